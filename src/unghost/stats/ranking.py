"""How well a score ranks positives above negatives. Ties count one half, and nothing depends on row order."""

from math import erfc, sqrt

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.resample import Cells, Statistic


def ranks(scores: Floats) -> Floats:
    """Ranks from 1, with ties given their mean."""
    _, level, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(sizes) - (sizes - 1) / 2)[level])


def placements(scores: Floats, negatives: Floats) -> Floats:
    """For each score, the share of negatives below it. Their mean is the AUC."""
    ordered = np.sort(negatives)
    return (np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")) / (2 * len(ordered))


def auc(scores: Floats, positive: Mask, negative: Mask) -> float:
    """NaN if either class is empty."""
    return float(placements(scores[positive], scores[negative]).mean()) if positive.any() and negative.any() else np.nan


def weighted_auc(scores: Floats, positive: Mask, negative: Mask, strata: Integers | None = None) -> Statistic:
    """The AUC as a function of the rows' counts. With `strata`, only pairs within a stratum are compared."""
    levels, level = np.unique(scores, return_inverse=True)
    floor = np.zeros_like(level) if strata is None else strata * len(levels)
    key, above = floor + level, np.flatnonzero(positive)
    below = np.flatnonzero(negative)[np.argsort(key[negative], kind="stable")]
    start, left, right, end = (
        np.searchsorted(key[below], edge[above]) for edge in (floor, key, key + 1, floor + len(levels))
    )

    def statistic(counts: Integers) -> Floats:
        running = np.zeros((len(counts), len(below) + 1), dtype=np.int64)
        np.cumsum(counts.take(below, axis=1), axis=1, out=running[:, 1:])
        weights = counts.take(above, axis=1)

        def total(edge: Integers) -> Integers:
            return np.asarray(np.einsum("ij,ij->i", weights, running.take(edge, axis=1)))

        base, top = (0, weights.sum(1) * running[:, -1]) if strata is None else (total(start), total(end))
        return np.asarray(((total(left) + total(right)) / 2 - base) / (top - base))

    return statistic


def rank_test(scores: Floats, positive: Mask, negative: Mask, strata: Integers | None = None) -> tuple[float, float]:
    """Mann-Whitney p-values, two-sided and for positives ranking higher, summed over strata if there are any."""
    kept = positive | negative
    scores, positive = scores[kept], positive[kept]
    stratum = (
        np.zeros(len(scores), dtype=np.int64) if strata is None else np.unique(strata[kept], return_inverse=True)[1]
    )
    cells = Cells.by(stratum, scores)
    n, ones = np.bincount(stratum).astype(float), np.bincount(stratum, positive)
    rank = ranks(cells.of.astype(float)) - (np.cumsum(n) - n)[stratum]
    excess = rank[positive].sum() - (ones * (n + 1) / 2).sum()
    ties = np.bincount(stratum[cells.members], cells.sizes.astype(float) ** 3 - cells.sizes)
    variance = (ones * (n - ones) / 12 * (n + 1 - ties / np.maximum(n * (n - 1), 1))).sum()
    if variance < 1e-9:
        return 1.0, 1.0
    scale = sqrt(2 * variance)
    return min(1.0, erfc((abs(excess) - 0.5) / scale)), erfc((excess - 0.5) / scale) / 2


def spearman(first: Floats, second: Floats) -> float:
    """NaN if either is constant."""
    if len(first) < 2 or first.min() == first.max() or second.min() == second.max():
        return np.nan
    return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


def roc(scores: Floats, positive: Mask, negative: Mask) -> tuple[Floats, Floats]:
    """False and true positive rates at each distinct threshold, from (0, 0) to (1, 1)."""
    levels, level = np.unique(-scores, return_inverse=True)
    false, true = (np.cumsum([0, *np.bincount(level[mask], minlength=len(levels))]) for mask in (negative, positive))
    return false / false[-1], true / true[-1]


def average_precision(scores: Floats, positive: Mask) -> float:
    """The area under the precision-recall steps."""
    _, level, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
    hits = np.bincount(level, positive)
    return float((hits * np.cumsum(hits) / np.cumsum(sizes)).sum() / hits.sum())


def rejection_ratio(scores: Floats, positive: Mask) -> float:
    """The accuracy gained by rejecting the highest scores first: 0 for a random order and 1 for a perfect one."""
    kept = np.arange(1, len(scores) + 1)

    def area(order: Floats) -> float:
        _, level, sizes = np.unique(order, return_inverse=True, return_counts=True)
        return float((np.cumsum(np.repeat(np.bincount(level, ~positive) / sizes, sizes)) / kept).mean())

    chance = float((~positive).mean())
    return (area(scores) - chance) / (area(positive.astype(float)) - chance)
