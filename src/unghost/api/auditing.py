"""`audit`, `grade` and `compare`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from unghost.analysis import controls as control_list
from unghost.analysis.audit import Setting, audited, measure, with_holm
from unghost.analysis.comparison import changes
from unghost.analysis.controls.context import Context
from unghost.analysis.scoring import scores_of
from unghost.analysis.splitting import by_column, by_model_and_dataset
from unghost.analysis.study import common_k, need_column
from unghost.answers.consensus import Attempt
from unghost.api.results import Audit, Comparison, Listing
from unghost.api.wiring import GradeFunction, Source, Workbench, bulk, configured, one_model, recorded
from unghost.corpus.pairing import pair
from unghost.corpus.records import Corpus
from unghost.errors import InputError
from unghost.models.encoders.memory import cache_folder
from unghost.models.encoders.readers import Embedder
from unghost.options import AuditOptions, CheckOptions, CompareOptions, GradeOptions
from unghost.sampling.plan import differences, versions
from unghost.sampling.progress import progress
from unghost.signals.catalogue import Signal, select

SignalFunction = Callable[[Attempt], float | None]
Names = str | Sequence[str]
Signals = str | SignalFunction | Sequence[str | SignalFunction]

_OPTIONAL = ("probe", "trajectory", "verifier", "verifier_likelihood")


@dataclass(frozen=True)
class Graded:
    """One question's samples. `correct` is None for a sample that is lost or cannot be graded."""

    id: str
    correct: list[bool | None]
    alias: list[str | None]
    status: list[str]
    state: str
    model: str | None
    dataset: str | None


def listed(value: Any) -> list[Any]:
    """A list from one item, a comma-separated string or a sequence of those."""
    items = [value] if isinstance(value, str) or callable(value) else list(value)
    return [
        own
        for item in items
        for own in ([name.strip() for name in item.split(",")] if isinstance(item, str) else [item])
        if own
    ]


@bulk()
def audit(
    *sources: Source,
    signals: Signals = "default",
    score: Names | SignalFunction = (),
    controls: Names = (),
    grader: GradeFunction | None = None,
    verifier: Source = None,
    **options: Any,
) -> Audit:
    """How many of each model's errors are Ghosts, and which signals see them.

    A source is a run folder, a file, a Polars or pandas frame or a list of dicts. `signals` are names, or functions of
    an `Attempt`; `score` names columns that hold your own detector. `options` are those of `AuditOptions`.
    """
    own = configured(AuditOptions, options)
    scored = [score] if isinstance(score, str) or callable(score) else list(score)
    columns, wanted = [item for item in scored if isinstance(item, str)], control_list.select(listed(controls))
    chosen = select([*listed(signals), *filter(callable, scored)])
    if not sources:
        raise InputError("name a source: a run folder, a file of generations, or example")
    bench = Workbench(own, grader, verifier)
    corpora = [bench.read(source) for source in sources]
    settings, notes = [], list[str]()
    for corpus in corpora:
        for column, option in [*((column, "--score") for column in columns), *[(own.by, "--by")] * bool(own.by)]:
            need_column(corpus, str(column), option)
        found = _settings(bench, own, corpus, chosen, columns, notes)
        if "default" in listed(signals):  # what needs another kind of run is not worth a line each time
            found = [
                replace(
                    s,
                    skipped={
                        name: why for name, why in s.skipped.items() if name not in _OPTIONAL or not _is_absent(why)
                    },
                )
                for s in found
            ]
        settings += [_controlled(setting, found, wanted, bench, own, corpus) for setting in found] if wanted else found
    record = recorded(
        own, sources=[corpus.name for corpus in corpora], signals=[signal.name for signal in chosen], score=columns
    )
    record |= {
        "grader": grader and getattr(grader, "__name__", "a function"),
        "verifier": bench.verifier_corpus and bench.verifier_corpus.name,
    }
    sampled = {corpus.name: corpus.settings for corpus in corpora}
    return Audit(
        record, with_holm(settings) if own.holm else settings, sampled, versions(), bench.notes(corpora) + notes
    )


@bulk()
def grade(source: Source, *, grader: GradeFunction | None = None, **options: Any) -> Listing[Graded]:
    """Each sample's grade, the alias that it matched, and its status. `options` are those of `GradeOptions`."""
    bench = Workbench(CheckOptions(**vars(configured(GradeOptions, options))), grader)
    corpus = bench.read(source)
    common_k(corpus.records, bench.options.k, corpus.name)
    by_size: dict[int, list[int]] = {}
    for i, record in enumerate(corpus.records):
        by_size.setdefault(max(1, len(record.samples[: bench.options.k])), []).append(i)
    rows: dict[int, Graded] = {}
    for k, positions in by_size.items():
        study = bench.study(corpus, [corpus.records[i] for i in positions], k)
        for i, record, one, verdict in zip(positions, study.records, study.attempts, study.verdicts, strict=True):
            correct, alias = [own.correct for own in verdict.grades], [own.alias for own in verdict.grades]
            rows[i] = Graded(
                one.prompt.id,
                correct,
                alias,
                [own.value for own in one.statuses],
                verdict.state.value,
                record.model,
                record.dataset,
            )
    return Listing([rows[i] for i in range(len(rows))])


@bulk()
def compare(first: Source, second: Source, *, grader: GradeFunction | None = None, **options: Any) -> Comparison:
    """How the states of the same questions differ between two sources. `options` are those of `CompareOptions`."""
    own = configured(CompareOptions, options)
    if own.labels is not None:
        raise InputError("one --labels file cannot label two sources. Give each source a column of labels.")
    bench = Workbench(CheckOptions(**own.of(GradeOptions)), grader)
    corpora = [one_model(bench.read(source), "a comparison") for source in (first, second)]
    partners = pair(*([record.prompt for record in corpus.records] for corpus in corpora))
    positions = [[i for i, j in enumerate(partners) if j is not None], [j for j in partners if j is not None]]
    if not positions[0]:
        raise InputError(f"{corpora[0].name} and {corpora[1].name} have no question in common")
    records = [[corpus.records[i] for i in rows] for corpus, rows in zip(corpora, positions, strict=True)]
    depths = [common_k(side, own.k, corpus.name) for side, corpus in zip(records, corpora, strict=True)]
    k = _for_agreement(min(depths), corpora[depths.index(min(depths))])
    one, other = (measure(bench.study(corpus, side, k), {}, own) for corpus, side in zip(corpora, records, strict=True))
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
    return Comparison(**found | {"options": recorded(own), "sources": sampled, "versions": versions(), "notes": notes})


def _settings(
    bench: Workbench, options: AuditOptions, corpus: Corpus, signals: list[Signal], columns: list[str], notes: list[str]
) -> list[Setting]:
    settings = []
    for records in by_model_and_dataset(corpus.records):
        k = _for_agreement(common_k(records, options.k, corpus.name), corpus)
        if not options.k and (longer := sum(len(record.samples) > k for record in records)):
            notes.append(
                f"K is uneven in {corpus.name}: most questions have {k} samples, so {longer:,} with more use their first {k}."
            )
        study = bench.study(corpus, records, k)
        own = {column: study.column(column) for column in columns}
        scores, skipped = scores_of(study, signals, bench.aids(corpus, k), options.seed)
        scores |= {f"{column}_column" if column in scores else column: values for column, values in own.items()}
        if not options.by:
            settings.append(audited(study, scores, skipped, options))
            continue
        for group, rows in by_column(records, options.by).items():
            part = audited(study.take(rows), {name: values[rows] for name, values in scores.items()}, skipped, options)
            settings.append(replace(part, group=group))
    return settings


def _controlled(
    setting: Setting, settings: list[Setting], names: list[str], bench: Workbench, options: AuditOptions, corpus: Corpus
) -> Setting:
    others = [other for other in settings if other is not setting and other.model == setting.model]
    retriever = Embedder(options.reassess_embedder, options, cache_folder(), progress)
    tables, skipped = control_list.run(
        names, Context(setting, others, bench.aids(corpus, setting.k), retriever, options)
    )
    return replace(setting, controls=tables, skipped={**setting.skipped, **skipped})


def _for_agreement(k: int, corpus: Corpus) -> int:
    if k < 2:
        raise InputError(
            f"agreement needs at least 2 samples a question, and K is 1 for {corpus.name}. Use -k 3 or more."
        )
    return k


def _is_absent(reason: str) -> bool:
    return reason.startswith(("needs a run", "needs --verifier", "needs a local"))
