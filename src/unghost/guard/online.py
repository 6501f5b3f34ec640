"""The early-warning detector: one logistic model for each checkpoint, and a warning when any passes the threshold."""

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.folds import out_of_fold
from unghost.stats.linear import Linear, logistic

C = 0.2


def fit_stages(features: Floats, labels: Mask) -> Linear:
    """Models over `features [rows, checkpoints, columns]`, which give logits `[rows, checkpoints]`."""
    stages = [logistic(features[:, stage], labels, C) for stage in range(features.shape[1])]
    return Linear(
        centre=np.array([stage.centre for stage in stages]),
        weights=np.array([stage.weights for stage in stages]),
        bias=np.array([stage.bias for stage in stages]),
    )


def staged_logits(features: Floats, labels: Mask, groups: Integers, seed: int = 0) -> Floats:
    """Out-of-fold logits `[rows, checkpoints]`."""
    return out_of_fold(
        lambda train, test: fit_stages(features[train], labels[train])(features[test]), labels, groups, seed=seed
    )


def margins(features: Floats, labels: Mask, groups: Integers, rate: float, seed: int = 0) -> Floats:
    """How far each row's logits pass a threshold that holds the cumulative false-positive rate on other rows."""

    def learner(train: Integers, test: Integers) -> Floats:
        peaks = staged_logits(features[train], labels[train], groups[train], seed).max(1)
        threshold = np.quantile(peaks[~labels[train]], 1 - rate, method="higher")
        return np.asarray(fit_stages(features[train], labels[train])(features[test]) - threshold)

    return out_of_fold(learner, labels, groups, seed=seed)
