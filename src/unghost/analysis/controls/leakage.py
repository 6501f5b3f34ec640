"""Audits for information that a detector should not have. (Appendix N.)

Those here test unghost's own features and folds. Each takes the part under suspicion as an argument, so a test can
hand it one with a planted leak. Those in `leaky_data` test the source.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import sqrt

import numpy as np
from numpy.typing import NDArray

from unghost.analysis.audit import DEFAULT_GUARD
from unghost.analysis.control_results import Leakage, LeakageAudit
from unghost.analysis.controls.context import Context
from unghost.analysis.controls.leaky_data import data_audits
from unghost.analysis.scoring import labelled_features, learned_scores
from unghost.analysis.study import Study, study
from unghost.corpus.records import Record
from unghost.corpus.trajectory import Trajectory
from unghost.errors import Unavailable
from unghost.signals.catalogue import SIGNALS
from unghost.signals.online import checkpoints, features_at
from unghost.signals.trajectory import trajectory_of
from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.ranking import auc

type Detector = Callable[[Floats, Mask, Integers], Floats]

_QUESTIONS = 100  # enough for an exact check: one changed feature fails it
_TRIALS = 3
_RICHEST_FIRST = ("online", "trajectory", "probe", "sequence_logprob", "entropy", "disagreement", "length")


def leakage(context: Context) -> Leakage:
    graded = context.study
    seed = context.statistics.seed

    def all_features(records: Sequence[Record]) -> Floats:
        regraded = study(records, graded.k, context.models.interpreter)
        return np.hstack([values.reshape(len(records), -1) for values in _features(regraded, context).values()])

    signal, values = next(iter(_features(graded, context).items()))
    rows, features = labelled_features(graded, values, np.arange(len(graded.records)))
    detector = partial(learned_scores, signal, seed=seed)
    pipeline = [
        corrupted_gold(graded.records[:_QUESTIONS], all_features),
        permuted_labels(features, graded.wrong[rows], graded.groups[rows], detector),
        random_features(features, graded.wrong[rows], graded.groups[rows], detector),
    ]
    with suppress(Unavailable):
        pipeline.append(future_noise(graded))
    setting = context.setting
    user_scores = {name: scores for name, scores in setting.scores.items() if name not in (*SIGNALS, DEFAULT_GUARD)}
    return Leakage(list(data_audits(setting.study, user_scores, seed)), pipeline, signal)


def future_noise(diffused: Study, features: Callable[..., Floats] = features_at) -> LeakageAudit:
    """The largest change in a feature when every step after its checkpoint is overwritten with noise."""
    random = np.random.default_rng(0)
    changes = []
    for attempt in diffused.attempts[:_QUESTIONS]:
        real = [trajectory for sample in attempt.samples if (trajectory := trajectory_of(sample))]
        if len(real) < 2:
            continue
        for done in checkpoints(real[0].steps):
            noisy = [_scrambled(trajectory, done, random) for trajectory in real]
            before = features(attempt.prompt, real, done, diffused.rules)
            after = features(attempt.prompt, noisy, done, diffused.rules)
            changes.append(_change(before, after))
    if not changes:
        raise Unavailable("needs a run of a diffusion model")
    return LeakageAudit("noise after a checkpoint: change in features", max(changes), 0)


def corrupted_gold(records: Sequence[Record], features: Callable[[Sequence[Record]], Floats]) -> LeakageAudit:
    """The largest change in a feature when every gold answer and label is replaced."""
    corrupted = [record._replace(answers=("corrupted",), labels=None) for record in records]
    return LeakageAudit("corrupted gold: change in features", _change(features(records), features(corrupted)), 0)


def permuted_labels(features: Floats, labels: Mask, groups: Integers, detector: Detector) -> LeakageAudit:
    random = np.random.default_rng(0)
    aucs = [_auc(features, random.permutation(labels), groups, detector) for _ in range(_TRIALS)]
    return _at_chance("permuted labels", aucs, labels)


def random_features(features: Floats, labels: Mask, groups: Integers, detector: Detector) -> LeakageAudit:
    random = np.random.default_rng(0)
    noises = [random.standard_normal(features.shape).astype(features.dtype) for _ in range(_TRIALS)]
    return _at_chance("random features", [_auc(noise, labels, groups, detector) for noise in noises], labels)


def _features(of: Study, context: Context) -> dict[str, Floats]:
    found = {}
    for name in _RICHEST_FIRST:
        with suppress(Unavailable):
            found[name] = SIGNALS[name].vectors(context.for_signals(of))
    return found


def _auc(features: Floats, labels: Mask, groups: Integers, detector: Detector) -> float:
    return auc(detector(features, labels, groups), labels, ~labels)


def _at_chance(name: str, aucs: Sequence[float], labels: Mask) -> LeakageAudit:
    """A leak lifts the mean AUC. Three standard errors are allowed, doubled in variance because folds share data."""
    variance_of_one = (len(labels) + 1) / (12 * labels.sum() * (~labels).sum())
    error = sqrt(2 * variance_of_one / len(aucs))
    return LeakageAudit(f"{name}: AUC", float(np.mean(aucs)), 0.5 + 3 * error)


def _change(before: Floats, after: Floats) -> float:
    return float(np.abs(np.nan_to_num(before, nan=-1e9) - np.nan_to_num(after, nan=-1e9)).max())


def _scrambled(trajectory: Trajectory, done: int, random: np.random.Generator) -> Trajectory:
    def noisy[Scalar: np.generic](values: NDArray[Scalar], high: float) -> NDArray[Scalar]:
        noise = random.uniform(0, high, values[done:].shape).astype(values.dtype)
        return np.concatenate([values[:done], noise])

    later = (trajectory.commit_step < 0) | (trajectory.commit_step >= done)
    last_step = max(done, len(trajectory.drafts) - 1)
    random_steps = random.integers(done, last_step + 1, len(later))
    return replace(
        trajectory,
        commit_step=np.where(later, random_steps, trajectory.commit_step).astype(np.int32),
        candidate=noisy(trajectory.candidate, 1000),
        probability=noisy(trajectory.probability, 1),
        entropy=noisy(trajectory.entropy, 5),
        draft_length=noisy(trajectory.draft_length, len(later)),
        drafts=(*trajectory.drafts[:done], *(f"noise {random.random()}" for _ in trajectory.drafts[done:])),
    )
