"""Tests of hypotheses that need no ranking."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask, design_effect

_BLOCK = 1 << 21


def permutation_p(values: Floats, chosen: Mask, shuffles: int, seed: int, groups: Integers | None = None) -> float:
    """The two-sided p, (b + 1)/(B + 1), of the difference in means between the chosen rows and the rest.

    Where rows of one group move together, the observed difference is first shrunk by the root of the design effect.
    """
    levels, sizes = np.unique(values, return_counts=True)
    inside = int(chosen.sum())
    total = values.sum()

    def difference(sums: Floats | float) -> Floats:
        return np.asarray(np.abs(sums / inside - (total - sums) / (len(values) - inside)))

    terms = (chosen - chosen.mean()) * (values - values.mean())
    observed = difference(values[chosen].sum()) / sqrt(design_effect(terms, groups))
    random = np.random.default_rng(seed)
    block = max(1, _BLOCK // len(levels))
    extreme = 0
    for start in range(0, shuffles, block):
        # A shuffle is how many of each distinct value are chosen.
        counts = random.multivariate_hypergeometric(
            sizes, inside, min(block, shuffles - start), "marginals" if len(values) > 40 * len(levels) else "count"
        )
        extreme += int((difference(counts @ levels) >= observed - 1e-12).sum())
    return (extreme + 1) / (shuffles + 1)


def mcnemar_p(one_way: int, other_way: int) -> float:
    """The exact two-sided test that changes are as likely in each direction."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(one_way, other_way), one_way + other_way, 0.5)))


def mcnemar_p_by_group(one_way: Mask, other_way: Mask, groups: Integers) -> float:
    """McNemar's test in which each group counts once, in the direction that more of its rows moved."""
    net = np.bincount(groups, one_way) - np.bincount(groups, other_way)
    return mcnemar_p(int((net > 0).sum()), int((net < 0).sum()))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted for there being several."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return list(map(float, np.minimum(adjusted, 1)))
