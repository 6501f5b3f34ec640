"""`audit`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Unpack

from unghost.analysis import controls as control_list
from unghost.analysis.audit import Setting, audited, with_holm
from unghost.analysis.controls.context import Context
from unghost.analysis.scoring import scores_of
from unghost.analysis.splitting import by_column, by_model_and_dataset
from unghost.analysis.study import common_k
from unghost.answers.consensus import Attempt
from unghost.api.results import Audit
from unghost.api.wiring import Workbench, bulk, for_agreement, listed, recorded
from unghost.corpus.records import Corpus
from unghost.corpus.sources import with_column
from unghost.errors import InputError
from unghost.models.encoders.memory import cache_folder
from unghost.models.encoders.readers import Embedder
from unghost.models.function import function_name
from unghost.options import AuditOptions, Source, configured
from unghost.options.keywords import AuditKeywords
from unghost.options.values import GradeFunction
from unghost.sampling.plan import versions
from unghost.sampling.progress import progress
from unghost.signals.catalogue import Signal, select

SignalFunction = Callable[[Attempt], float | None]
Names = str | Sequence[str]
Signals = str | SignalFunction | Sequence[str | SignalFunction]


_ALWAYS_SPLIT = ("model", "dataset")


@bulk()
def audit(
    *sources: Source,
    signals: Signals = "default",
    score: Names | SignalFunction = (),
    controls: Names = (),
    grader: GradeFunction | None = None,
    **options: Unpack[AuditKeywords],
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
    bench = Workbench(own.check, grader)
    corpora = [bench.read(source, beside=sources) for source in sources]
    settings, notes = [], list[str]()
    for corpus in corpora:
        for column in columns:
            corpus = with_column(corpus, column, "--score")
        if own.auditing.by and own.auditing.by not in _ALWAYS_SPLIT:
            corpus = with_column(corpus, own.auditing.by, "--by")
        found = _settings(bench, own, corpus, chosen, columns, notes)
        found = [replace(setting, source=corpus.name) for setting in found] if len(corpora) > 1 else found
        settings += [_controlled(setting, found, wanted, bench, own, corpus) for setting in found] if wanted else found
    if len({(setting.model, setting.dataset, setting.group) for setting in settings}) < len(settings):
        settings = [replace(setting, named_by_source=True) for setting in settings]
    record = recorded(
        own, sources=[corpus.name for corpus in corpora], signals=[signal.name for signal in chosen], score=columns
    )
    record |= {
        "grader": function_name(grader) if grader else None,
        "verifier": bench.verifier_corpus and bench.verifier_corpus.name,
    }
    sampled = {corpus.name: corpus.settings for corpus in corpora}
    return Audit(
        record,
        with_holm(settings) if own.auditing.holm else settings,
        sampled,
        versions(),
        bench.notes(corpora) + notes,
    )


def _settings(
    bench: Workbench, options: AuditOptions, corpus: Corpus, signals: list[Signal], columns: list[str], notes: list[str]
) -> list[Setting]:
    settings = []
    for records in by_model_and_dataset(corpus.records):
        k = for_agreement(common_k(records, options.check.grade.source.k, corpus.name), corpus)
        if not options.check.grade.source.k and (longer := sum(len(record.samples) > k for record in records)):
            notes.append(
                f"K is uneven in {corpus.name}: most questions have {k} samples, "
                f"so {longer:,} with more use their first {k}."
            )
        study = bench.study(corpus, records, k)
        try:
            own = {column: study.column(column) for column in columns}
        except InputError as error:
            raise InputError(f"{corpus.name}, {error}") from None
        scores, skipped = scores_of(study, signals, bench.models(corpus, k), options.statistics.seed)
        scores |= {f"{column}_column" if column in scores else column: values for column, values in own.items()}
        if not options.auditing.by or options.auditing.by in _ALWAYS_SPLIT:
            settings.append(audited(study, scores, skipped, options.statistics))
            continue
        for group, rows in by_column(records, options.auditing.by).items():
            part = audited(
                study.take(rows), {name: values[rows] for name, values in scores.items()}, skipped, options.statistics
            )
            settings.append(replace(part, group=group))
    return settings


def _controlled(
    setting: Setting, settings: list[Setting], names: list[str], bench: Workbench, options: AuditOptions, corpus: Corpus
) -> Setting:
    others = [other for other in settings if other is not setting and other.model == setting.model]
    retriever = Embedder(options.auditing.reassess_embedder, bench.runtime, cache_folder(), progress)
    tables, skipped = control_list.run(
        names,
        Context(
            setting, others, bench.models(corpus, setting.k), retriever, options.statistics, options.auditing.online_fpr
        ),
    )
    return replace(setting, controls=tables, skipped={**setting.skipped, **skipped})
