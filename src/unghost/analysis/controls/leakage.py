"""Audits for information that a detector should not have. (Appendix N.)

Each takes the part under suspicion as an argument, so a test can hand it one with a planted leak.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from math import sqrt
from typing import Any, NamedTuple

import numpy as np

from unghost.analysis.controls.context import Context
from unghost.analysis.scoring import labelled_features
from unghost.analysis.study import Study, study
from unghost.analysis.table import Table
from unghost.answers.words import words
from unghost.corpus.records import Record
from unghost.corpus.trajectory import Trajectory
from unghost.errors import Unavailable
from unghost.guard.learned import learned_scores
from unghost.signals.catalogue import SIGNALS
from unghost.signals.online import checkpoints, features_at
from unghost.signals.trajectory import trajectory_of
from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.folds import FOLDS, Splitter, splits
from unghost.stats.ranking import auc

Detector = Callable[[Floats, Mask, Integers], Floats]

_QUESTIONS = 100  # enough for an exact check: one changed feature fails it
_TRIALS = 3


class Check(NamedTuple):
    audit: str
    found: float
    allowed: float

    @property
    def passed(self) -> bool:
        return self.found <= self.allowed


def future_noise(own: Study, features: Callable[..., Floats] = features_at) -> Check:
    """The largest change in a feature when every step after its checkpoint is overwritten with noise."""
    random, changes = np.random.default_rng(0), []
    for one in own.attempts[:_QUESTIONS]:
        real = [trajectory for sample in one.samples if (trajectory := trajectory_of(sample))]
        for done in checkpoints(real[0].steps) if len(real) > 1 else ():
            noisy = [_scrambled(trajectory, done, random) for trajectory in real]
            changes.append(
                _change(features(one.prompt, real, done, own.rules), features(one.prompt, noisy, done, own.rules))
            )
    if not changes:
        raise Unavailable("needs a run of a diffusion model")
    return Check("noise after a checkpoint: change in features", max(changes), 0)


def corrupted_gold(records: Sequence[Record], features: Callable[[Sequence[Record]], Floats]) -> Check:
    """The largest change in a feature when every gold answer and label is replaced."""
    corrupted = [record._replace(answers=("corrupted",), labels=None) for record in records]
    return Check("corrupted gold: change in features", _change(features(records), features(corrupted)), 0)


def permuted_labels(features: Floats, labels: Mask, groups: Integers, detector: Detector) -> Check:
    random = np.random.default_rng(0)
    trials = [(features, random.permutation(labels)) for _ in range(_TRIALS)]
    return _at_chance("permuted labels", trials, groups, detector)


def random_features(features: Floats, labels: Mask, groups: Integers, detector: Detector) -> Check:
    random = np.random.default_rng(0)
    trials = [(random.standard_normal(features.shape).astype(features.dtype), labels) for _ in range(_TRIALS)]
    return _at_chance("random features", trials, groups, detector)


def crossed_folds(own: Study, splitter: Splitter = splits) -> Check:
    """How many questions are in both the training and the test rows of a fold."""
    texts = [words(one.question) for one in own.attempts]
    crossed = sum(
        len({texts[i] for i in train} & {texts[i] for i in test})
        for train, test in splitter(own.wrong, own.groups, FOLDS, 0)
    )
    return Check("duplicate questions across folds", crossed, 0)


def leakage(context: Context) -> list[Table]:
    own = context.study

    def vectors(of: Study) -> dict[str, Floats]:
        found = {}
        for name in ("online", "trajectory", "probe", "sequence_logprob", "entropy", "disagreement", "length"):
            with suppress(Unavailable):
                found[name] = SIGNALS[name].vectors(context.evidence(of))
        return found

    def flat(records: Sequence[Record]) -> Floats:
        regraded = study(records, own.k, context.models.interpreter)
        return np.hstack([values.reshape(len(records), -1) for values in vectors(regraded).values()])

    name, values = next(iter(vectors(own).items()))  # the richest that the source has
    rows, features = labelled_features(own, values, np.arange(len(own.records)))
    checks = [corrupted_gold(own.records[:_QUESTIONS], flat), crossed_folds(own)]
    checks += [
        audit(features, own.wrong[rows], own.groups[rows], partial(learned_scores, name, seed=context.statistics.seed))
        for audit in (permuted_labels, random_features)
    ]
    with suppress(Unavailable):
        checks.append(future_noise(own))
    table: list[dict[str, Any]] = [check._asdict() | {"passed": check.passed} for check in checks]
    return [Table("leakage", "Leakage audits", table, f"The chance audits learn from the features of {name}.")]


def _at_chance(name: str, trials: Sequence[tuple[Floats, Mask]], groups: Integers, detector: Detector) -> Check:
    """A leak lifts the mean AUC. Three standard errors are allowed, doubled in variance because folds share data."""
    mean = np.mean([auc(detector(features, labels, groups), labels, ~labels) for features, labels in trials])
    labels = trials[0][1]
    error = sqrt(2 * (len(labels) + 1) / (12 * labels.sum() * (~labels).sum() * len(trials)))
    return Check(f"{name}: AUC", float(mean), 0.5 + 3 * error)


def _change(before: Floats, after: Floats) -> float:
    return float(np.abs(np.nan_to_num(before, nan=-1e9) - np.nan_to_num(after, nan=-1e9)).max())


def _scrambled(trajectory: Trajectory, done: int, random: np.random.Generator) -> Trajectory:
    def noisy(values: Any, high: float) -> Any:
        return np.concatenate([values[:done], random.uniform(0, high, values[done:].shape).astype(values.dtype)])

    later = (trajectory.commit_step < 0) | (trajectory.commit_step >= done)
    last = max(done, len(trajectory.drafts) - 1)
    return replace(
        trajectory,
        commit_step=np.where(later, random.integers(done, last + 1, len(later)), trajectory.commit_step).astype(
            np.int32
        ),
        candidate=noisy(trajectory.candidate, 1000),
        probability=noisy(trajectory.probability, 1),
        entropy=noisy(trajectory.entropy, 5),
        draft_length=noisy(trajectory.draft_length, len(later)),
        drafts=(*trajectory.drafts[:done], *(f"noise {random.random()}" for _ in trajectory.drafts[done:])),
    )
