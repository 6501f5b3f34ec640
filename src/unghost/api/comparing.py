"""`compare`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Unpack

from unghost.analysis.audit import Setting, measure
from unghost.analysis.comparison import DifferingSetting, changes
from unghost.analysis.study import common_k
from unghost.api.loading import for_agreement, load, recorded
from unghost.api.results import Comparison
from unghost.api.verifying import one_model
from unghost.corpus.pairing import pair, prompts_of
from unghost.corpus.records import Corpus, Record
from unghost.errors import InputError
from unghost.options import CompareOptions, Source, configured, flattened
from unghost.options.keywords import CompareKeywords
from unghost.options.values import GradeFunction
from unghost.sampling.plan import differences


class _Side(NamedTuple):
    """One source, with its paired records and how many samples they have."""

    corpus: Corpus
    records: Sequence[Record]
    k: int


def compare(
    first: Source, second: Source, *, grader: GradeFunction | None = None, **keywords: Unpack[CompareKeywords]
) -> Comparison:
    """How the states of the same questions differ between two sources. The keywords are the command's options."""
    options = configured(CompareOptions, keywords)
    if options.grade.grading.labels is not None:
        raise InputError("one --labels file cannot label two sources. Give each source a column of labels.")
    loaded = [load(source, options.grade, grader).with_gold() for source in (first, second)]
    corpora = [one_model(source.corpus, "a comparison") for source in loaded]
    sides = _paired(corpora[0], corpora[1], options.grade.source.k)
    shallower = min(sides, key=lambda side: side.k)
    k = for_agreement(shallower.k, shallower.corpus)
    studies = [source.study(side.records, k) for source, side in zip(loaded, sides, strict=True)]
    before, after = (measure(study, {}, options.statistics) for study in studies)
    unpaired = [len(side.corpus.records) - len(side.records) for side in sides]
    found = changes(before, after, _names(before, after, corpora), unpaired, _differing(sides))
    return replace(
        Comparison(**vars(found)),
        options=recorded(flattened(options)),
        sources={corpus.name: corpus.settings for corpus in corpora},
        versions=loaded[0].versions(),
        notes=[note for source in loaded for note in source.notes()] + _notes(sides),
        inputs=[path for corpus in corpora for path in corpus.inputs],
    )


def _paired(first: Corpus, second: Corpus, k: int | None) -> list[_Side]:
    by_gold = not (first.has_ids and second.has_ids)
    partners = pair(prompts_of(first, by_gold=by_gold), prompts_of(second, by_gold=by_gold))
    of_first = [first.records[row] for row, partner in enumerate(partners) if partner is not None]
    of_second = [second.records[partner] for partner in partners if partner is not None]
    if not of_first:
        raise InputError(f"{first.name} and {second.name} have no question in common")
    return [
        _Side(first, of_first, common_k(of_first, k, first.name)),
        _Side(second, of_second, common_k(of_second, k, second.name)),
    ]


def _names(first: Setting, second: Setting, corpora: Sequence[Corpus]) -> list[str]:
    if first.model and second.model and first.model != second.model:
        return [first.model, second.model]
    one, other = (corpus.name for corpus in corpora)
    return [one, other] if one != other else [f"{one} (first)", f"{other} (second)"]


def _differing(sides: Sequence[_Side]) -> list[DifferingSetting]:
    """A run records a setting as it was asked for, and then as it was used. The latter is shown."""
    first, second = ({"model": side.records[0].model, "samples": side.k, **side.corpus.settings} for side in sides)
    values = {name: (str(before), str(after)) for name, before, after in differences(first, second)}
    return [DifferingSetting(name, *both) for name, both in values.items()]


def _notes(sides: Sequence[_Side]) -> list[str]:
    notes = [f"How {side.corpus.name} was sampled is not recorded." for side in sides if not side.corpus.settings]
    pairs = zip(sides[0].records, sides[1].records, strict=True)
    if regraded := sum(set(first.answers) != set(second.answers) for first, second in pairs):
        notes.append(f"{regraded:,} paired questions have different gold answers in the two sources.")
    return notes
