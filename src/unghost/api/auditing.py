"""`audit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np

from unghost.analysis import controls as control_list
from unghost.analysis.audit import DEFAULT_GUARD, Setting, audited, with_holm
from unghost.analysis.claims import audit_claims
from unghost.analysis.controls.context import Context
from unghost.analysis.estimate import estimate_errors
from unghost.analysis.scoring import scores_of
from unghost.analysis.splitting import by_column, by_model_and_dataset
from unghost.analysis.study import Study, common_k
from unghost.api.choosing import Names, Signals, listed, scores_in
from unghost.api.guard import Guard, has_outside_evidence, pipeline_for, require_evidence
from unghost.api.loading import LoadedSource, for_agreement, load, recorded
from unghost.api.results import Audit
from unghost.api.verifying import counting_calls
from unghost.corpus.records import Corpus, Record
from unghost.corpus.sources import with_column
from unghost.corpus.tables import paths_of
from unghost.errors import InputError
from unghost.guard.deciding import decide
from unghost.guard.pipeline import Pipeline
from unghost.guard.verdict import Checked
from unghost.models.encoders.memory import cache_folder
from unghost.models.encoders.readers import Embedder
from unghost.models.function import function_name
from unghost.options import AuditOptions, Source, configured, flattened
from unghost.options.keywords import AuditKeywords
from unghost.options.values import GradeFunction
from unghost.sampling.progress import progress
from unghost.signals.catalogue import Signal, select
from unghost.signals.columns import column_scores
from unghost.signals.context import Need
from unghost.stats.estimate import Floats
from unghost.verifiers.protocol import Cost

_ALWAYS_SPLIT = ("model", "dataset")


def audit(
    *sources: Source | Corpus,
    signals: Signals = "default",
    score: Signals = (),
    controls: Names = (),
    grader: GradeFunction | None = None,
    **keywords: Unpack[AuditKeywords],
) -> Audit:
    """How many of each model's errors are Ghosts, and what sees them. Without gold, the verifiers give an estimate.

    A source is a run folder, a file, a Polars or pandas frame or a list of dicts. `signals` are names, or functions of
    an `Attempt`; `score` names columns that hold your own detector.
    """
    options = configured(AuditOptions, keywords)
    columns, functions = scores_in(score)
    plan = _Plan(options, select([*listed(signals), *functions]), columns, control_list.select(listed(controls)))
    if not sources:
        raise InputError("name a source: a run folder, a file of generations, or example")
    loaded = [load(source, options.check.grade, grader, beside=sources) for source in sources]
    settings: list[Setting] = []
    notes: list[str] = []
    for source in loaded:
        found = plan.settings(source, notes)
        settings += [replace(setting, source=source.corpus.name) for setting in found] if len(loaded) > 1 else found
    if len({(setting.model, setting.dataset, setting.group) for setting in settings}) < len(settings):
        settings = [replace(setting, named_by_source=True) for setting in settings]
    record = recorded(flattened(options)) | {
        "sources": [source.corpus.name for source in loaded],
        "signals": [signal.name for signal in plan.signals],
        "score": columns,
        "grader": function_name(grader) if grader else None,
    }
    verifying = options.check.verifying
    inputs = [path for source in loaded for path in source.corpus.inputs]
    return Audit(
        record,
        with_holm(settings) if options.auditing.holm else settings,
        {source.corpus.name: source.corpus.settings for source in loaded},
        loaded[0].versions(),
        [*(note for source in loaded for note in source.notes()), *notes],
        inputs=[*inputs, *paths_of(*verifying.verifier, verifying.documents)],
    )


@dataclass(frozen=True)
class _Plan:
    """What is measured of each source."""

    options: AuditOptions
    signals: Sequence[Signal]
    columns: Sequence[str]
    controls: Sequence[str]

    @property
    def by(self) -> str | None:
        return None if self.options.auditing.by in _ALWAYS_SPLIT else self.options.auditing.by

    def settings(self, source: LoadedSource, notes: list[str]) -> list[Setting]:
        corpus = source.corpus
        for column in self.columns:
            corpus = with_column(corpus, column, "--score")
        if self.by:
            corpus = with_column(corpus, self.by, "--by")
        wanted_k = self.options.check.grade.source.k
        pipeline, _ = pipeline_for(Guard(), source, self.options.check, common_k(corpus.records, wanted_k, corpus.name))
        if not source.has_gold and not has_outside_evidence(pipeline, corpus.records):
            self._refuse_unless_own_evidence(source, pipeline)
            notes.append(f"{source.lacks_gold} Without a verifier, this estimate cannot see the errors that repeat.")
        settings = []
        with counting_calls(pipeline.verifiers, len(corpus.records)):
            for records in by_model_and_dataset(corpus.records):
                k = common_k(records, wanted_k, corpus.name)
                if not wanted_k and (longer := sum(len(record.samples) > k for record in records)):
                    notes.append(
                        f"K is uneven in {corpus.name}: most questions have {k} samples, "
                        f"so {longer:,} with more use their first {k}."
                    )
                settings += self._of_one_model(source, pipeline, records, k)
        return [self._controlled(setting, settings, pipeline) for setting in settings] if self.controls else settings

    def _refuse_unless_own_evidence(self, source: LoadedSource, pipeline: Pipeline) -> None:
        try:
            require_evidence(pipeline, source.corpus.records, self.options.check.grade.source.served)
        except InputError as error:
            raise InputError(f"{source.lacks_gold} Without gold, {error}") from None

    def _of_one_model(
        self, source: LoadedSource, pipeline: Pipeline, records: Sequence[Record], k: int
    ) -> list[Setting]:
        verified = has_outside_evidence(pipeline, records)
        if source.has_gold and not verified:
            for_agreement(k, source.corpus)
        study = source.study(records, k)
        try:
            columns = {column: column_scores(records, column, k) for column in self.columns}
        except InputError as error:
            raise InputError(f"{source.corpus.name}, {error}") from None
        checks, models = None, pipeline.signal_models()
        if verified or _lacks_gold(study):
            examination = pipeline.examine(records, study.attempts)
            checks = decide(pipeline.guard, examination)
            if not self._asks_every_verifier(study):
                models = pipeline.signal_models([each for each in pipeline.verifiers if each.cost < Cost.CALL])
        signals = self.signals if study.correct.any() or study.wrong.any() or checks is None else []
        scores, skipped = scores_of(study, signals, models, self.options.statistics.seed)
        scores |= {f"{column}_column" if column in scores else column: values for column, values in columns.items()}
        if checks and verified:
            scores[DEFAULT_GUARD] = np.array([check.risk for check in checks], dtype=float)
        if not self.by:
            return [self._setting(study, scores, skipped, checks)]
        settings = []
        for group, rows in by_column(records, self.by).items():
            in_group = {name: values[rows] for name, values in scores.items()}
            setting = self._setting(study.take(rows), in_group, skipped, checks and [checks[row] for row in rows])
            settings.append(replace(setting, group=group))
        return settings

    def _asks_every_verifier(self, study: Study) -> bool:
        """The signal verifier needs every model's answer to every question, which only gold makes worth the calls."""
        return not _lacks_gold(study) and any(Need.VERIFIER in signal.needs for signal in self.signals)

    def _setting(
        self, study: Study, scores: Mapping[str, Floats], skipped: Mapping[str, str], checks: Sequence[Checked] | None
    ) -> Setting:
        statistics = self.options.statistics
        setting = audited(study, scores, skipped, statistics)
        if not checks:
            return setting
        has_claims = any(check.claims is not None for check in checks)
        return replace(
            setting,
            checks=checks,
            estimate=estimate_errors(study, checks, statistics) if _lacks_gold(study) else None,
            claims=audit_claims(study.records, study.attempts, checks, statistics) if has_claims else None,
        )

    def _controlled(self, setting: Setting, settings: Sequence[Setting], pipeline: Pipeline) -> Setting:
        options = self.options
        others = [other for other in settings if other is not setting and other.model == setting.model]
        embedder = Embedder(options.auditing.reassess_embedder, options.check.grade.runtime, cache_folder(), progress)
        models = pipeline.signal_models()
        context = Context(setting, others, models, embedder, options.statistics, options.auditing.online_fpr)
        results, skipped = control_list.run(self.controls, context)
        return replace(setting, controls=results, skipped={**setting.skipped, **skipped})


def _lacks_gold(study: Study) -> bool:
    """Whether some served answer has neither gold nor a label."""
    return any(
        not record.answers and attempt.answer is not None and verdict.served_correct is None
        for record, attempt, verdict in zip(study.records, study.attempts, study.verdicts, strict=True)
    )
