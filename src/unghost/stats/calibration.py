"""Whether probabilities mean what they say, and thresholds that keep a promise."""

from math import ceil, log

import numpy as np

from unghost.stats.estimate import Floats, Mask

CONFIDENCE = 0.95


def reliability(probabilities: Floats, happened: Mask, bins: int = 10) -> tuple[Floats, Floats, Floats]:
    """The mean probability, observed rate and size of each occupied bin of equal width."""
    index = np.clip((probabilities * bins).astype(int), 0, bins - 1)
    sizes = np.bincount(index).astype(float)
    used = sizes > 0
    return (
        np.bincount(index, probabilities)[used] / sizes[used],
        np.bincount(index, happened)[used] / sizes[used],
        sizes[used],
    )


def calibration_error(probabilities: Floats, happened: Mask) -> float:
    """The expected calibration error over ten bins."""
    stated, observed, sizes = reliability(probabilities, happened)
    return float(np.average(np.abs(stated - observed), weights=sizes))


def negatives_needed(rate: float) -> int:
    """The fewest negatives from which `promised_threshold` can promise this rate."""
    return ceil(log(1 - CONFIDENCE) / log(1 - rate))


def promised_threshold(negatives: Floats, rate: float) -> float:
    """A threshold that, with 95% confidence, at most `rate` of new negatives will lie strictly above.

    The negatives must be new to whatever scored them. The threshold is an order statistic, so the promise holds for any
    distribution, ties included.
    """
    from scipy.special import bdtr

    n = len(negatives)
    allowed = int((bdtr(np.arange(n), n, rate) <= 1 - CONFIDENCE).sum())
    if not allowed:
        raise ValueError(f"{negatives_needed(rate)} negatives are needed, and there are {n}")
    return float(np.sort(negatives)[n - allowed])
