"""Scores for the signals that are learned from labels. No question is scored by a model that saw it."""

import numpy as np

from unghost.errors import Unavailable
from unghost.guard.online import staged_logits
from unghost.guard.probe import fit_probe
from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.folds import FOLDS, out_of_fold
from unghost.stats.linear import logistic, sigmoid

SHUFFLES = 10


def need_both_classes(labels: Mask) -> None:
    if min(labels.sum(), (~labels).sum()) < 2 * FOLDS:
        raise Unavailable(f"needs {2 * FOLDS} right and {2 * FOLDS} wrong questions to learn from")


def learned_scores(name: str, features: Floats, labels: Mask, groups: Integers, seed: int) -> Floats:
    """The probe, the online detector, or the paper's L2 logistic regression over ten shuffles of five folds."""
    need_both_classes(labels)
    if name == "online":
        return sigmoid(staged_logits(features, labels, groups, seed).max(1))

    def learner(train: Integers, test: Integers) -> Floats:
        if name == "probe":
            return fit_probe(features[train], labels[train], groups[train])[0](features[test].reshape(len(test), -1))
        return sigmoid(logistic(features[train], labels[train])(features[test]))

    return np.asarray(out_of_fold(learner, labels, groups, 1 if name == "probe" else SHUFFLES, seed))
