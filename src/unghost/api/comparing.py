"""`compare`."""

from typing import Unpack

from unghost.analysis.audit import measure
from unghost.analysis.comparison import changes
from unghost.analysis.study import common_k
from unghost.api.results import Comparison
from unghost.api.wiring import Workbench, bulk, for_agreement, one_model, recorded
from unghost.corpus.pairing import pair, prompts_of
from unghost.errors import InputError
from unghost.options import CheckOptions, CompareOptions, Source, configured
from unghost.options.keywords import CompareKeywords
from unghost.options.values import GradeFunction
from unghost.sampling.plan import differences, versions


@bulk()
def compare(
    first: Source, second: Source, *, grader: GradeFunction | None = None, **options: Unpack[CompareKeywords]
) -> Comparison:
    """How the states of the same questions differ between two sources. `options` are those of `CompareOptions`."""
    own = configured(CompareOptions, options)
    if own.grade.grading.labels is not None:
        raise InputError("one --labels file cannot label two sources. Give each source a column of labels.")
    bench = Workbench(CheckOptions(grade=own.grade), grader)
    corpora = [one_model(bench.read(source), "a comparison") for source in (first, second)]
    partners = pair(*(prompts_of(corpus, by_gold=not all(own.has_ids for own in corpora)) for corpus in corpora))
    positions = [[i for i, j in enumerate(partners) if j is not None], [j for j in partners if j is not None]]
    if not positions[0]:
        raise InputError(f"{corpora[0].name} and {corpora[1].name} have no question in common")
    records = [[corpus.records[i] for i in rows] for corpus, rows in zip(corpora, positions, strict=True)]
    depths = [common_k(side, own.grade.source.k, corpus.name) for side, corpus in zip(records, corpora, strict=True)]
    k = for_agreement(min(depths), corpora[depths.index(min(depths))])
    one, other = (
        measure(bench.study(corpus, side, k), {}, own.statistics) for corpus, side in zip(corpora, records, strict=True)
    )
    names = (
        [one.model, other.model]
        if one.model and other.model and one.model != other.model
        else [corpus.name for corpus in corpora]
    )
    described = [
        {"model": side.model, "samples": depth, **corpus.settings}
        for side, depth, corpus in zip((one, other), depths, corpora, strict=True)
    ]
    differing = [{"setting": name, "first": str(a), "second": str(b)} for name, a, b in differences(*described)]
    unpaired = [len(corpus.records) - len(positions[0]) for corpus in corpora]
    notes = bench.notes(corpora) + [
        f"How {corpus.name} was sampled is not recorded." for corpus in corpora if not corpus.settings
    ]
    if regraded := sum(set(a.answers) != set(b.answers) for a, b in zip(*records, strict=True)):
        notes.append(f"{regraded:,} paired questions have different gold answers in the two sources.")
    found = vars(changes(one, other, names, unpaired, differing))
    sampled = {corpus.name: corpus.settings for corpus in corpora}
    found |= {"options": recorded(own), "sources": sampled, "versions": versions(), "notes": notes}
    return Comparison(**found)
