"""How figures are written, in every view."""

import re
from math import isnan
from typing import Any

import numpy as np

from unghost.analysis.table import Table
from unghost.stats.estimate import Estimate, Undefined

GAP = "–"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")
_SPELLED = {
    "auc": "AUC", "auprc": "AUPRC", "ece": "ECE", "prr": "PRR", "k": "K", "p": "p", "tau": "τ", "ghost": "Ghost",
    "ghosts": "Ghosts", "flickering": "Flickering", "holm": "Holm", "whitney": "Whitney",
}  # fmt: skip


def inert(text: str) -> str:
    """Text without the control characters that a terminal would obey or XML forbids."""
    return _CONTROL.sub("\ufffd", text)


def heading(column: str) -> str:
    parts = [_SPELLED.get(part, part) for part in column.split("_")]
    return " ".join([parts[0] if column in ("tau", "p") else parts[0][0].upper() + parts[0][1:], *parts[1:]])


def cell(value: Any, column: str = "") -> str:
    if isinstance(value, Estimate):
        low, high = (_number(edge, column, 2).rstrip("%") for edge in (value.low, value.high))
        return f"{_number(value.value, column, 2)} ({low}{' to ' if value.low < 0 else '–'}{high})"
    if value is None or isinstance(value, Undefined) or (isinstance(value, float) and isnan(value)):
        return GAP
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    return _number(float(value), column, 2) if isinstance(value, float | np.floating) else inert(str(value))


def percent(value: Any) -> str:
    return cell(value, "_share")


def grid(table: Table) -> list[list[str]]:
    """The headings, then each row as text."""
    columns = list(table.rows[0]) if table.rows else []
    return [list(map(heading, columns)), *([cell(row[column], column) for column in columns] for row in table.rows)]


def is_numeric(table: Table) -> list[bool]:
    return [not any(isinstance(row[column], str) for row in table.rows) for column in table.rows[0]]


def footnote(table: Table) -> str:
    """The table's note, and why any of its figures is missing."""
    reasons = {value.reason: None for row in table.rows for value in row.values() if isinstance(value, Undefined)}
    return " ".join(filter(None, [table.note, f"{GAP} is undefined: {'; '.join(reasons)}." if reasons else ""]))


def _number(value: float, column: str, digits: int) -> str:
    if column.endswith(("_share", "_rate", "_recall", "_agreement")):
        return f"{value:.0%}" if value == 0 or abs(value) >= 0.0995 else f"{value:.1%}"
    if column == "p" or column.endswith("_p"):
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    return (
        f"{value:,.0f}"
        if abs(value) >= 100 or column.endswith(("step", "tokens"))
        else f"{round(value, digits) + 0.0:.{digits}f}"
    )
