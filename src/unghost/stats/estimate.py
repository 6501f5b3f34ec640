"""A figure with its 95% interval, or the reason that there is none."""

from dataclasses import dataclass
from math import isnan, sqrt

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]
type Integers = NDArray[np.integer]

_Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Undefined:
    reason: str


type Measured = Estimate | Undefined
type Number = float | Undefined


def defined(value: float, otherwise: str) -> Number:
    return Undefined(otherwise) if isnan(value) else float(value)


def ratio(count: float | np.integer, total: float | np.integer) -> float:
    """NaN if the total is 0."""
    return float(count / total) if total else float("nan")


def percentile(value: float, replicates: Floats) -> Estimate:
    """The percentile interval, over the resamples in which the statistic exists."""
    low, high = np.quantile(replicates[~np.isnan(replicates)], [0.025, 0.975])
    return Estimate(float(value), float(low), float(high))


def share(count: int, total: int, otherwise: str) -> Measured:
    """A proportion of independent rows, with its Wilson interval."""
    return _wilson(count, total) if total else Undefined(otherwise)


def share_among(hits: Mask, among: Mask, groups: Integers, otherwise: str) -> Measured:
    """The share of some rows that are hits. Its Wilson interval counts a group's rows only as far as they differ."""
    if not among.any():
        return Undefined(otherwise)
    hits = hits[among]
    all_alike = hits.all() or not hits.any()
    deviations = np.ones(len(hits)) if all_alike else hits - hits.mean()
    return _wilson(int(hits.sum()), len(hits), design_effect(deviations, groups[among]))


def design_effect(terms: Floats, groups: Integers | None) -> float:
    """How many times the variance of a sum grows because terms of one group move together. It is at least 1."""
    if groups is None or not repeats(groups) or not terms.any():
        return 1.0
    totals = np.bincount(groups, terms)
    return max(1.0, float(totals @ totals / (terms @ terms)))


def repeats(groups: Integers) -> bool:
    """Whether any group has more than one row."""
    return bool(np.bincount(groups).max(initial=0) > 1)


def _wilson(count: int, total: int, inflation: float = 1.0) -> Estimate:
    hits = count / inflation
    rows = total / inflation
    centre = (hits + _Z**2 / 2) / (rows + _Z**2)
    margin = _Z * sqrt(hits * (rows - hits) / rows + _Z**2 / 4) / (rows + _Z**2)
    value = count / total
    return Estimate(value, min(value, max(0.0, centre - margin)), max(value, min(1.0, centre + margin)))
