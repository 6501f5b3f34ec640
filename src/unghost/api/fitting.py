"""`fit`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Unpack

import numpy as np

from unghost.analysis.audit import is_collapsed
from unghost.analysis.candidate import Candidate
from unghost.analysis.choices import Choice, Transfer, choice, growing, transfer
from unghost.analysis.guarding import Assessment, Trial, refuse_chance
from unghost.analysis.study import common_k
from unghost.api.choosing import Signals
from unghost.api.guard import Guard, as_the_guard_needs, has_outside_evidence, pipeline_for, require_evidence
from unghost.api.learning import Wanted, from_one_sample, usable_signals
from unghost.api.loading import LoadedSource, load, recorded
from unghost.api.opening import as_fitted
from unghost.api.results import Audit
from unghost.api.verifying import Verifiers, counting_calls, identified, one_model
from unghost.corpus.sources import with_column
from unghost.corpus.tables import paths_of
from unghost.errors import InputError, ModelError
from unghost.guard.deciding import ALL_SAMPLES, decide
from unghost.guard.examination import Examination
from unghost.guard.pipeline import Pipeline
from unghost.guard.saved import Learned, check_destination
from unghost.guard.spec import GuardSpec, KnownModel, familiar_kinds
from unghost.guard.threshold import FEWEST, Split, hold_out, hold_out_all, promising, require_right_answers
from unghost.options import FitOptions, Source, configured, flattened
from unghost.options.keywords import FitKeywords
from unghost.options.values import FilePath, GradeFunction
from unghost.report.cells import counted
from unghost.report.sentences import COLLAPSED
from unghost.sampling.plan import versions
from unghost.signals.signal import complete
from unghost.signals.text import served_text, size
from unghost.stats.estimate import Floats

# With outside evidence the default weights are hard to beat, so learning takes this many right and wrong answers.
_FEWEST_BESIDE_VERIFIERS = 40
_REGIME_K = 3
_MOST_FAILURES = 0.01  # of the questions


@dataclass(frozen=True, repr=False)
class Fit(Audit, Assessment):
    """The result of `fit`: the guard, and how well it does."""

    guard: Guard = field(repr=False)


@dataclass(frozen=True)
class _Weights:
    """A guard that lacks only its threshold, with what is known of it so far."""

    guard: Guard
    examination: Examination
    split: Split
    choices: Sequence[Choice] = ()
    transfer: Sequence[Transfer] = ()

    @property
    def learned_here(self) -> bool:
        return len(self.split.train) > 0


def fit(
    source: Source,
    out: FilePath | None = None,
    *,
    guard: Guard | FilePath | None = None,
    signals: Signals = "default",
    score: Signals = (),
    grader: GradeFunction | None = None,
    **keywords: Unpack[FitKeywords],
) -> Fit:
    """Make a guard that flags wrong served answers at a promised false-alarm rate, and save it in the folder `out`.

    It learns from every signal that the source supports at no further cost, from the verifiers, and from `score`: your
    own columns or functions. With too few labels for that, it sets only the default guard's threshold. Given a `guard`,
    or "default", it keeps those weights and sets only the threshold.
    """
    start = guard if isinstance(guard, Guard) else Guard() if guard in (None, "default") else Guard.load(guard or "")
    options = configured(FitOptions, as_fitted(start.spec, keywords))
    wanted = Wanted.of(signals, score)
    if guard is not None and (wanted.named or wanted.columns or not wanted.with_defaults):
        raise InputError("--guard keeps that guard's signals, so leave out --signals and --score")
    if out:
        check_destination(Path(out))
    grade = options.check.grade
    loaded = load(source, grade, grader, gather=grade.source.k != 1).with_gold()
    corpus = as_the_guard_needs(one_model(loaded.corpus, "a guard"), start)
    for column in wanted.columns:
        corpus = with_column(corpus, column, "--score")
    loaded = replace(loaded, corpus=corpus)
    candidate = _candidate(loaded, common_k(corpus.records, grade.source.k, corpus.name))
    require_right_answers(candidate.wrong, candidate.groups, options.fpr)

    pipeline, verifiers = pipeline_for(start, loaded, options.check, candidate.study.k)
    fitted_for = _spec(start.spec, loaded, candidate, verifiers, options)
    pipeline = replace(pipeline, guard=replace(start, spec=fitted_for), functions=wanted.own_signals)
    if start.learned and (
        added := [each.name for each in pipeline.verifiers if not start.spec.knows(each.name, each.kind)]
    ):
        raise InputError(f"that guard was not fitted with {added[0]}. Leave out --guard, to learn weights for it.")
    learns = guard is None and _can_learn(candidate, pipeline, wanted, options)
    with counting_calls(pipeline.verifiers, len(corpus.records)):
        if learns:
            weights = _learn(loaded, candidate, pipeline, wanted, options)
        else:
            weights = _keep(start, candidate, pipeline, options)
    _refuse_failures(weights.examination)
    spec = identified(verifiers).recorded_in(weights.guard.spec)
    result = _assess(replace(weights, guard=replace(weights.guard, spec=spec)), loaded, candidate, options)
    if not out:
        return result
    result.guard.save(out)
    return replace(result, saved_in=Path(out))


def _candidate(loaded: LoadedSource, k: int) -> Candidate:
    records = loaded.corpus.records
    study = loaded.study(records, k)
    if is_collapsed(study):
        raise InputError(f"{COLLAPSED} Or fit a one-sample guard, with -k 1.")
    regime_k = k if k > 1 else min(_REGIME_K, common_k(records, None, loaded.corpus.name))
    return Candidate(study, study if regime_k == k else loaded.study(records, regime_k))


def _can_learn(candidate: Candidate, pipeline: Pipeline, wanted: Wanted, options: FitOptions) -> bool:
    """Whether enough labels are left once the threshold has its own. Signals that were named must be learned."""
    split = hold_out(candidate.wrong, candidate.groups, options.fpr, options.statistics.seed)
    wrong, groups = candidate.wrong[split.train], candidate.groups[split.train]
    right_left, wrong_left = len(set(groups[~wrong])), len(set(groups[wrong]))
    if wanted.required or not wanted.with_defaults:
        if min(right_left, wrong_left) < FEWEST:
            raise InputError(
                f"learning needs {FEWEST} right and {FEWEST} wrong answers besides those that set the threshold, and "
                f"{right_left} right and {wrong_left} wrong are left. Add questions, raise --fpr, or leave out "
                "--signals and --score to set only the default guard's threshold."
            )
        return True
    fewest = _FEWEST_BESIDE_VERIFIERS if has_outside_evidence(pipeline, candidate.study.records) else FEWEST
    return min(right_left, wrong_left) >= fewest


def _keep(guard: Guard, candidate: Candidate, pipeline: Pipeline, options: FitOptions) -> _Weights:
    """The guard's own weights. None of these questions taught it, so all can set its threshold."""
    study = candidate.study
    if guard.is_default:
        require_evidence(pipeline, study.records, options.check.grade.source.served)
    for name in guard.spec.score_functions:
        if name not in pipeline.functions:
            raise InputError(f"the guard was fitted with your function {name}. Give it again, as score=.")
    examination = pipeline.examine(study.records, study.attempts)
    guard = replace(guard, spec=pipeline.guard.spec, trust=examination.trust)
    if guard.learned:
        guard = replace(guard, learned=_allowing_gaps(guard.learned, examination, candidate))
    return _Weights(guard, examination, hold_out_all(candidate.wrong, candidate.groups, options.statistics.seed))


def _learn(
    loaded: LoadedSource, candidate: Candidate, pipeline: Pipeline, wanted: Wanted, options: FitOptions
) -> _Weights:
    study, fpr, seed = candidate.study, options.fpr, options.statistics.seed
    spec = replace(pipeline.guard.spec, score_columns=tuple(wanted.columns), score_functions=tuple(wanted.own_signals))
    pipeline = replace(pipeline, guard=Guard(spec), learning=True, weighs_claims=wanted.with_defaults)
    examination = pipeline.examine(study.records, study.attempts)
    expenses = usable_signals(wanted, pipeline, examination, candidate)
    names = list(expenses)
    trainer = candidate.trainer(examination, names)
    split = hold_out(candidate.wrong, candidate.groups, fpr, seed)
    scorer = trainer.fit(names, split.train)
    risks = np.full(len(candidate.rows), np.nan)
    risks[split.held_out] = scorer.risk(trainer.of(names, split.held_out))
    refuse_chance(trainer, names, split.held_out, risks[split.held_out], seed)

    learned = Learned(scorer, {name: examination.feature_names(name) for name in names})
    guard = Guard(spec, _allowing_gaps(learned, examination, candidate), trust=examination.trust)
    choices = [choice(label, candidate, trainer, some, expenses, fpr, seed) for label, some in growing(names)]
    if study.k > 1 and (alone := from_one_sample(examination, names)):
        single = Candidate(loaded.study(study.records, 1), study)
        of_one = pipeline.examine_signals(single.study.attempts, examination)
        if len(hold_out(single.wrong, single.groups, fpr, seed).train) >= 2 * FEWEST:
            choices.append(choice("one sample", single, single.trainer(of_one, alone), alone, expenses, fpr, seed))
    return _Weights(guard, examination, split, choices, transfer(candidate, trainer, names, risks))


def _refuse_failures(examination: Examination) -> None:
    """A threshold that is set while a verifier is down does not hold once it is up."""
    weighings = examination.weighings.values()
    failed = [item for weighing in weighings for item in weighing.evidence if item.failed]
    if len(failed) > _MOST_FAILURES * len(weighings):
        raise ModelError(
            f"no guard was saved, because verifiers failed {len(failed):,} times. The first was {failed[0].verifier}: "
            f"{(failed[0].reason or '').rstrip('.')}. The same command asks only what is missing."
        )


def _allowing_gaps(learned: Learned, examination: Examination, candidate: Candidate) -> Learned:
    """The weights, marked with what some questions lack. The threshold is set on those questions too."""
    rows = list(examination.weighings)
    may_lack = {
        name
        for name in learned.scorer.parts
        if not complete(examination.features(name, learned.feature_names.get(name, ())))[rows].all()
    }
    if not candidate.study.complete[rows].all():
        may_lack.add(ALL_SAMPLES)
    return replace(learned, may_lack=frozenset(may_lack))


def _spec(
    spec: GuardSpec, loaded: LoadedSource, candidate: Candidate, verifiers: Verifiers, options: FitOptions
) -> GuardSpec:
    grade, records = options.check.grade, loaded.corpus.records
    model = KnownModel.of(loaded.corpus)
    return replace(
        verifiers.recorded_in(spec),
        model=spec.model if spec.model.name and not model.decoding else model,
        k=candidate.study.k,
        served=grade.source.served,
        rules=grade.rules,
        encoders=grade.encoders,
        encoder_dtype=grade.runtime.encoder_dtype,
        reader=replace(grade.reader, reader_key_env=None),
        reading=dict(loaded.opener.interpreter.versions),
        checking=replace(options.check.checking, checker_key_env=None),
        had_passages=any(record.prompt.passages for record in records),
        prompt_kinds=familiar_kinds([record.prompt for record in records]),
        datasets=tuple(sorted({record.dataset for record in records if record.dataset})),
        versions=versions(),
    )


def _baselines(weights: _Weights, candidate: Candidate) -> dict[str, Floats]:
    """What the guard must beat, for each question. The one that is learned has the guard's own training questions."""
    attempts, rows, split = candidate.study.attempts, candidate.rows, weights.split
    scores: dict[str, Floats] = {
        "disagreement": candidate.regimes.disagreement[rows],
        "length": np.array([size(served_text(attempts[row])) for row in rows], dtype=float),
    }
    if weights.learned_here:
        trainer = candidate.trainer(weights.examination, ["question"])
        scores["question"] = trainer.risk(["question"], split.train, np.arange(len(rows)))
    return {name: candidate.spread(values) for name, values in scores.items()}


def _assess(weights: _Weights, loaded: LoadedSource, candidate: Candidate, options: FitOptions) -> Fit:
    """Set the threshold on the guard's own verdicts, and measure the guard that results."""
    examination, rows, statistics = weights.examination, candidate.rows, options.statistics
    verdicts = decide(weights.guard, examination)
    risks = np.array([verdict.risk for verdict in verdicts], dtype=float)
    never_flagged = np.array([verdict.status == "declined" for verdict in verdicts])
    threshold = promising(np.where(never_flagged, 0.0, risks)[rows[weights.split.right]], options.fpr)
    guard = replace(weights.guard, chosen_threshold=threshold, fpr=options.fpr)
    held_out = np.isin(np.arange(len(risks)), rows[weights.split.held_out])
    trial = Trial(candidate, decide(guard, examination), held_out, statistics)
    guard = replace(guard, warning=trial.blindness(options.fpr))

    baselines = _baselines(weights, candidate)
    datasets = trial.datasets()
    settings, against_correct = zip(*(trial.setting(among, baselines) for among in datasets), strict=True)
    calibration, calibration_error = trial.calibration()
    corpus, verifying = loaded.corpus, options.check.verifying
    notes = loaded.notes()
    if unused := len(corpus.records) - len(rows):
        notes.append(f"This leaves out {counted(unused, 'question')} with no answer that is graded.")
    return Fit(
        options=recorded(flattened(options)) | {"source": corpus.name},
        settings=settings,
        sources={corpus.name: corpus.settings},
        versions=loaded.versions(),
        notes=notes,
        inputs=[*corpus.inputs, *paths_of(*verifying.verifier, verifying.documents)],
        signals=guard.signals or list({name: None for check in trial.checks for name in check.drivers}),
        fpr=options.fpr,
        threshold=threshold,
        learned=weights.learned_here,
        warning=guard.warning,
        held_out=[held_out[among] for among in datasets],
        overall=trial.performance(),
        by_setting=[trial.performance(among) for among in datasets],
        against_correct=against_correct,
        calibration=calibration,
        calibration_error=calibration_error,
        choices=weights.choices,
        transfer=weights.transfer,
        guard=guard,
    )
