"""Controls that need many samples a question. (Appendices F and G.)"""

from collections.abc import Iterable, Sequence

import numpy as np

from unghost.analysis.control_results import Depth, DisjointGap, DisjointGaps, SeedDepth
from unghost.analysis.controls.context import Context, ghost_share
from unghost.analysis.detectability import point_gap
from unghost.analysis.study import Study
from unghost.errors import Unavailable
from unghost.stats.estimate import ratio
from unghost.stats.ranking import spearman

SPLITS = 50
SUBSETS = 20
DEPTHS = (2, 3, 4, 6, 9, 12, 18)


def disjoint(context: Context) -> DisjointGaps:
    k = context.study.k
    if k < 6:
        raise Unavailable(f"needs at least 6 samples a question, to make two halves of 3, and there are {k}")
    half = k // 2
    random = np.random.default_rng(context.statistics.seed)
    gaps: dict[str, list[float]] = {}
    for _ in range(SPLITS):
        order = random.permutation(k).tolist()
        labelling = context.resampled(order[:half])
        scoring = context.resampled(order[half:])
        for name, scores in context.dispersion_of(scoring).items():
            gaps.setdefault(name, []).append(point_gap(scores, labelling))
    signals = {
        name: DisjointGap(
            mean=_mean(values), positive_share=_mean(np.heaviside(values, 0)), splits=int(np.isfinite(values).sum())
        )
        for name, values in gaps.items()
    }
    return DisjointGaps(labelling_samples=half, scoring_samples=k - half, splits=SPLITS, signals=signals)


def seed_depth(context: Context) -> SeedDepth:
    full = context.study
    if full.k < 5:
        raise Unavailable(f"needs at least 5 samples a question, and there are {full.k}")
    random = np.random.default_rng(context.statistics.seed)
    depths = []
    for k in DEPTHS:
        if k < full.k:
            subsets = [context.resampled(random.permutation(full.k)[:k].tolist()) for _ in range(SUBSETS)]
            depths.append(_depth(subsets, full))
    return SeedDepth(SUBSETS, [*depths, _depth([full], full)])


def _depth(subsets: Sequence[Study], full: Study) -> Depth:
    plurality = np.array([subset.plurality for subset in subsets])
    errors = plurality - full.plurality
    unmoved = [(subset.states == full.states)[full.wrong].mean() for subset in subsets]
    return Depth(
        k=subsets[0].k,
        bias=float(errors.mean()),
        error_of_one_draw=float(np.abs(errors).mean()),
        error_of_the_mean=float(np.abs(errors.mean(axis=0)).mean()),
        spearman=spearman(plurality.mean(axis=0).round(10), full.plurality),
        ghost_share=_mean(map(ghost_share, subsets)),
        same_regime_share=_mean(unmoved),
        gap=_mean(point_gap(subset.disagreement, subset) for subset in subsets),
        gap_with_full_regimes=_mean(point_gap(subset.disagreement, full) for subset in subsets),
    )


def _mean(values: Iterable[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return ratio(sum(known), len(known))
