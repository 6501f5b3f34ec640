"""Controls that need many samples a question. (Appendices F and G.)"""

from collections.abc import Iterable

import numpy as np

from unghost.analysis.controls.context import Context, ghost_share
from unghost.analysis.detectability import point_gap
from unghost.analysis.table import Table, ratio
from unghost.errors import Unavailable
from unghost.stats.ranking import spearman

SPLITS = 50
SUBSETS = 20
DEPTHS = (2, 3, 4, 6, 9, 12, 18)


def disjoint(context: Context) -> list[Table]:
    k, random = context.study.k, np.random.default_rng(context.statistics.seed)
    if k < 6:
        raise Unavailable(f"needs at least 6 samples a question, to make two halves of 3, and there are {k}")
    gaps: dict[str, list[float]] = {}
    for _ in range(SPLITS):
        order = random.permutation(k).tolist()
        assigning, scoring = context.resampled(order[: k // 2]), context.resampled(order[k // 2 :])
        for name, scores in context.dispersion_of(scoring).items():
            gaps.setdefault(name, []).append(point_gap(scores, assigning))
    rows = [
        {
            "signal": name,
            "mean_gap": _mean(own),
            "positive_share": _mean(np.heaviside(own, 0)),
            "splits": int(np.isfinite(own).sum()),
        }
        for name, own in gaps.items()
    ]
    note = (
        f"Labels and regimes come from {k // 2} samples and scores from the other {k - k // 2}, "
        f"over {SPLITS} random splits."
    )
    return [Table("disjoint", "The gap on disjoint generations", rows, note)]


def seed_depth(context: Context) -> list[Table]:
    full, random = context.study, np.random.default_rng(context.statistics.seed)
    if full.k < 5:
        raise Unavailable(f"needs at least 5 samples a question, and there are {full.k}")
    estimates, regimes = [], []
    for k in [*(depth for depth in DEPTHS if depth < full.k), full.k]:
        subsets = (
            [full]
            if k == full.k
            else [context.resampled(random.permutation(full.k)[:k].tolist()) for _ in range(SUBSETS)]
        )
        plurality = np.array([own.plurality for own in subsets])
        errors = plurality - full.plurality
        estimates.append(
            {
                "k": k,
                "bias": errors.mean(),
                "error_of_one_draw": np.abs(errors).mean(),
                "error_of_the_mean": np.abs(errors.mean(0)).mean(),
                "spearman": spearman(plurality.mean(0).round(10), full.plurality),
            }
        )
        regimes.append(
            {
                "k": k,
                "ghost_share": _mean(map(ghost_share, subsets)),
                "same_regime_share": _mean(
                    ratio((own.states == full.states)[full.wrong].sum(), full.wrong.sum()) for own in subsets
                ),
                "gap": _mean(point_gap(own.disagreement, own) for own in subsets),
                "gap_with_full_regimes": _mean(point_gap(own.disagreement, full) for own in subsets),
            }
        )
    bias = (
        "Few samples overstate plurality: it cannot fall below 1/K, and chance repeats count. "
        "Averaging draws does not remove that."
    )
    return [
        Table("depth_plurality", f"Plurality from K samples against all {full.k}", estimates, bias),
        Table(
            "depth",
            "Regimes and the disagreement gap by K",
            regimes,
            f"Means over {SUBSETS} subsets. At even K a tie is Flickering.",
        ),
    ]


def _mean(values: Iterable[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return ratio(sum(known), len(known))
