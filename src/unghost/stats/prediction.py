"""Prediction-powered inference: counting with a prediction for every row and labels for a random few."""

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.resample import Cells

_PRIOR_ROWS = 0.5  # each stratum is taken to hold this many of the worst surprise in each direction


def predicted_counts(
    predictions: Floats, labels: Floats, strata: list[Mask], groups: Integers, draws: int, seed: int
) -> tuple[Floats, Floats]:
    """The number of positive rows in each stratum `[strata]`, and draws `[strata, draws]` of what it could be.

    `labels` are 0 or 1, and NaN for most rows. The predictions are summed, and the labelled rows measure how far off
    they are. They are scaled by how well they follow the labels, so useless ones cost nothing.

    The draws give the unlabelled rows the errors of labelled ones, from a Pólya urn. That keeps the skew that a normal
    interval loses when errors are rare. Labels of one group count as one.
    """
    labelled = ~np.isnan(labels)
    scaled = np.round(_slope(predictions, labels, strata) * predictions, 2)  # rounded, so that the urn has few colours
    label_weight = len(np.unique(groups[labelled])) / labelled.sum()
    random = np.random.default_rng(seed)
    counts = [_count(scaled[rows], labels[rows], label_weight, draws, random) for rows in strata]
    return np.array([count for count, _ in counts]), np.array([possible for _, possible in counts])


def _slope(predictions: Floats, labels: Floats, strata: list[Mask]) -> float:
    """The regression of labels on predictions within strata, between 0 and 1. Too few labels leave it near 1."""
    covariance = variance = 0.25
    for stratum in strata:
        rows = stratum & ~np.isnan(labels)
        if rows.any():
            centred = predictions[rows] - predictions[rows].mean()
            covariance += centred @ labels[rows]
            variance += centred @ centred
    return float(np.clip(covariance / variance, 0, 1))


def _count(
    predictions: Floats, labels: Floats, label_weight: float, draws: int, random: np.random.Generator
) -> tuple[float, Floats]:
    labelled = ~np.isnan(labels)
    known = float(labels[labelled].sum())
    unlabelled = predictions[~labelled]
    if not len(unlabelled):
        return known, np.full(draws, known)
    errors = labels[labelled] - predictions[labelled]
    cells = Cells.by(errors)
    colours = np.append(errors[cells.members], [1 - unlabelled.min(), -unlabelled.max()])
    urn = np.append(cells.sizes * label_weight, [_PRIOR_ROWS, _PRIOR_ROWS])
    drawn = random.multinomial(len(unlabelled), random.dirichlet(urn, draws)) @ colours
    expected = len(unlabelled) * errors.mean() if len(errors) else 0.0
    count = known + np.clip(unlabelled.sum() + expected, 0, len(unlabelled))
    return float(count), known + np.clip(unlabelled.sum() + drawn, 0, len(unlabelled))
