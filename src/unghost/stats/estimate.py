"""A figure with its 95% interval, or the reason that there is none."""

from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Integers = NDArray[np.integer]

_Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Undefined:
    reason: str


Measured = Estimate | Undefined


def percentile(value: float, replicates: Floats) -> Estimate:
    """The percentile interval, over the resamples in which the statistic exists."""
    low, high = np.quantile(replicates[~np.isnan(replicates)], [0.025, 0.975])
    return Estimate(float(value), float(low), float(high))


def share(count: int, total: int, otherwise: str) -> Measured:
    """A proportion with its Wilson interval."""
    if not total:
        return Undefined(otherwise)
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    margin = _Z * sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    value = count / total
    return Estimate(value, min(value, max(0.0, centre - margin)), max(value, min(1.0, centre + margin)))
