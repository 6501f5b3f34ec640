"""A titled table of figures, which every view can draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isnan
from typing import Any

from unghost.stats.estimate import Undefined


@dataclass(frozen=True)
class Table:
    """A column's name sets its format: `_share`, `_rate` and `_recall` end percentages, and `_p` a p-value."""

    name: str
    title: str
    rows: Sequence[Mapping[str, Any]]
    note: str = ""


def defined(value: float, otherwise: str) -> float | Undefined:
    return Undefined(otherwise) if isnan(value) else float(value)


def ratio(count: float, total: float) -> float:
    return float(count / total) if total else float("nan")
