"""Tests of hypotheses that need no ranking."""

from collections.abc import Sequence

import numpy as np

from unghost.stats.estimate import Floats, Mask

_BLOCK = 1 << 21


def permutation_p(values: Floats, group: Mask, shuffles: int, seed: int) -> float:
    """The two-sided p, (b + 1)/(B + 1), of the difference in means between a group and the rest."""
    levels, sizes = np.unique(values, return_counts=True)
    inside, total, random = int(group.sum()), values.sum(), np.random.default_rng(seed)

    def difference(sums: Floats) -> Floats:
        return np.asarray(np.abs(sums / inside - (total - sums) / (len(values) - inside)))

    observed, extreme = difference(values[group].sum()), 0
    block = max(1, _BLOCK // len(levels))
    for start in range(0, shuffles, block):
        # A shuffle is how many of each distinct value land in the group.
        counts = random.multivariate_hypergeometric(
            sizes, inside, min(block, shuffles - start), "marginals" if len(values) > 40 * len(levels) else "count"
        )
        extreme += int((difference(counts @ levels) >= observed - 1e-12).sum())
    return (extreme + 1) / (shuffles + 1)


def mcnemar_p(one_way: int, other_way: int) -> float:
    """The exact two-sided test that changes are as likely in each direction."""
    from scipy.special import bdtr

    return min(1.0, 2 * float(bdtr(min(one_way, other_way), one_way + other_way, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """P-values adjusted for there being several."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return list(map(float, np.minimum(adjusted, 1)))
