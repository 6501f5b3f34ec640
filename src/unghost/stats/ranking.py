"""How well a score ranks positives above negatives. Ties count one half, and nothing depends on row order."""

from math import erfc, sqrt
from typing import NamedTuple

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask, design_effect
from unghost.stats.resample import Cells, Statistic


def ranks(scores: Floats) -> Floats:
    """Ranks from 1, with ties given their mean."""
    _, level, sizes = np.unique(scores, return_inverse=True, return_counts=True)
    return np.asarray(_mean_ranks(sizes)[level])


def _mean_ranks(sizes: Integers | Floats) -> Floats:
    """The mean rank of each run of ties, given how many each holds."""
    return np.asarray(np.cumsum(sizes) - (sizes - 1) / 2)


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
    key = floor + level  # orders the rows by stratum, and then by score
    positives = np.flatnonzero(positive)
    negatives = np.flatnonzero(negative)[np.argsort(key[negative], kind="stable")]

    def negatives_before(edge: Integers) -> Integers:
        return np.asarray(np.searchsorted(key[negatives], edge[positives]))

    stratum_start = negatives_before(floor)
    tie_start = negatives_before(key)
    tie_end = negatives_before(key + 1)
    stratum_end = negatives_before(floor + len(levels))

    def statistic(counts: Integers) -> Floats:
        running = np.zeros((len(counts), len(negatives) + 1), dtype=np.int64)
        np.cumsum(counts.take(negatives, axis=1), axis=1, out=running[:, 1:])
        weights = counts.take(positives, axis=1)

        def pairs_up_to(edge: Integers) -> Integers:
            return np.asarray(np.einsum("ij,ij->i", weights, running.take(edge, axis=1)))

        won = (pairs_up_to(tie_start) + pairs_up_to(tie_end)) / 2
        if strata is None:
            return np.asarray(won / (weights.sum(1) * running[:, -1]))
        across_strata = pairs_up_to(stratum_start)
        return np.asarray((won - across_strata) / (pairs_up_to(stratum_end) - across_strata))

    return statistic


class RankTest(NamedTuple):
    """P-values: that positives and negatives rank differently, and that positives rank higher."""

    two_sided: float
    higher: float


def rank_test(
    scores: Floats, positive: Mask, negative: Mask, strata: Integers | None = None, groups: Integers | None = None
) -> RankTest:
    """The Mann-Whitney test, summed over strata if there are any. Its variance allows for groups that move together."""
    kept = positive | negative
    scores = scores[kept]
    positive = positive[kept]
    stratum = np.zeros(len(scores), dtype=np.int64)
    if strata is not None:
        _, stratum = np.unique(strata[kept], return_inverse=True)
    cells = Cells.by(stratum, scores)
    sizes = np.bincount(stratum).astype(float)
    positives = np.bincount(stratum, positive)
    centred_ranks = _mean_ranks(cells.sizes) - _mean_ranks(sizes)[stratum[cells.members]]
    terms = (positive - (positives / sizes)[stratum]) * centred_ranks[cells.of]
    ties = np.bincount(stratum[cells.members], cells.sizes.astype(float) ** 3 - cells.sizes)
    variance = (positives * (sizes - positives) / 12 * (sizes + 1 - ties / np.maximum(sizes * (sizes - 1), 1))).sum()
    if variance < 1e-9:
        return RankTest(1.0, 1.0)
    excess = round(2 * float(terms.sum())) / 2  # ranks are whole or half
    scale = sqrt(2 * variance * design_effect(terms, None if groups is None else groups[kept]))
    return RankTest(min(1.0, erfc((abs(excess) - 0.5) / scale)), erfc((excess - 0.5) / scale) / 2)


def spearman(first: Floats, second: Floats) -> float:
    """NaN if either is constant."""
    if len(first) < 2 or first.min() == first.max() or second.min() == second.max():
        return np.nan
    return float(np.corrcoef(ranks(first), ranks(second))[0, 1])


def roc(scores: Floats, positive: Mask, negative: Mask) -> tuple[Floats, Floats]:
    """False and true positive rates at each distinct threshold, from (0, 0) to (1, 1)."""
    levels, level = np.unique(-scores, return_inverse=True)

    def rates(rows: Mask) -> Floats:
        flagged = np.cumsum([0, *np.bincount(level[rows], minlength=len(levels))])
        return np.asarray(flagged / flagged[-1])

    return rates(negative), rates(positive)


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
