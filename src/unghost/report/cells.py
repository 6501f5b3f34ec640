"""How figures are written, in every view."""

import re
from collections.abc import Sequence
from math import isnan

import numpy as np

from unghost.report.layout import Table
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


def shortened(text: str, most: int) -> str:
    """The text on one line, ending in an ellipsis if it is longer than `most` characters."""
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def joined(parts: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)


def heading(column: str) -> str:
    text = " ".join(_SPELLED.get(part, part) for part in column.split("_"))
    return text if column in ("tau", "p") else text[0].upper() + text[1:]


def cell(value: object, column: str = "") -> str:
    if isinstance(value, Estimate):
        low = _number(value.low, column).rstrip("%")
        high = _number(value.high, column).rstrip("%")
        return f"{_number(value.value, column)} ({low}{' to ' if value.low < 0 else '–'}{high})"
    if value is None or isinstance(value, Undefined):
        return GAP
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float | np.floating):
        return GAP if isnan(value) else _number(float(value), column)
    return inert(str(value))


def percent(value: object) -> str:
    return cell(value, "_share")


def risk_text(risk: float) -> str:
    """A risk with the digits that tell it from 0 and from 1."""
    for digits in range(2, 12):
        if 0 < round(risk, digits) < 1:
            return f"{risk:.{digits}f}"
    return f"{risk:.2f}"


def grid(table: Table) -> list[list[str]]:
    """The headings, then each row as text."""
    columns = list(table.rows[0]) if table.rows else []
    return [list(map(heading, columns)), *([cell(row[column], column) for column in columns] for row in table.rows)]


def is_numeric(table: Table) -> list[bool]:
    return [not any(isinstance(row[column], str) for row in table.rows) for column in table.rows[0]]


def footnote(table: Table) -> str:
    """The table's note, and why any of its figures is missing."""
    reasons = dict.fromkeys(
        value.reason for row in table.rows for value in row.values() if isinstance(value, Undefined)
    )
    if not reasons:
        return table.note
    return f"{table.note} {GAP} is undefined: {'; '.join(reasons)}.".strip()


def _number(value: float, column: str) -> str:
    if column.endswith(("_share", "_rate", "_recall", "_agreement")):
        return f"{value:.0%}" if value == 0 or abs(value) >= 0.0995 else f"{value:.1%}"
    if column == "p" or column.endswith("_p"):
        return "<0.001" if value < 0.001 else f"{value:.3f}"
    if abs(value) >= 100 or column.endswith(("step", "tokens")):
        return f"{value:,.0f}"
    return f"{value:z.2f}"
