"""The values in a table's cells, however they were saved. A cell that makes no sense raises `ValueError`."""

import ast
import math
import re
from datetime import datetime, time
from typing import Any

from jiter import from_json

from unghost.corpus.completions import PLACEHOLDER
from unghost.corpus.records import Message

MAX_TEXT = 1_000_000

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_SPACED_STRINGS = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*)+\]", re.DOTALL)
_TRUTH = {
    **dict.fromkeys(("true", "1", "yes", "y", "correct", "right", "c"), True),
    **dict.fromkeys(("false", "0", "no", "n", "incorrect", "wrong", "i"), False),
}


def text(cell: Any) -> str | None:
    """A cell as text, or None for a gap. "NA" and "None" are text, and 1066.0 is "1066"."""
    if type(cell) is str:
        if len(cell) > MAX_TEXT:
            raise ValueError(f"a text of {len(cell):,} characters is over the limit of {MAX_TEXT:,}. Shorten it.")
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return None
    if isinstance(cell, list | tuple | dict) or getattr(cell, "shape", None):
        raise ValueError(f"expected text, and found {str(cell)[:60]}")
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def name(cell: Any) -> str | None:
    """An id or another short name, without the spaces around it."""
    return (text(cell) or "").strip() or None


def listed(cell: Any) -> list[Any] | None:
    """The list in a cell, which may be written as JSON or as Python or NumPy print it. None if it holds no list."""
    if type(cell) is list:
        return cell
    if isinstance(cell, tuple) or getattr(cell, "shape", None):
        return list(cell)
    if not isinstance(cell, str) or not re.match(
        r"""\s*\[\s*(?:["'“‘\[{\]]|-?\d[^\]]*\]\s*$|null|None|[Tt]rue|[Ff]alse)""", cell
    ):
        return None
    cell = cell.strip()
    try:
        return list(from_json(cell.encode()))
    except ValueError:
        try:
            if _SPACED_STRINGS.fullmatch(cell):
                return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell, re.DOTALL)]
            return list(ast.literal_eval(cell))
        except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
            raise ValueError(f'{cell[:60]} is not a readable list. Write it as JSON: ["a", "b"].') from None


def aliases(cell: Any) -> list[str]:
    """Gold answers, the main one first, from a string, a number, a list, or TriviaQA's or SQuAD's object."""
    if isinstance(cell, dict):
        fields = {key.lower(): value for key, value in cell.items()}
        known = [fields[key] for key in ("value", "text", "aliases") if key in fields]
        if not known:
            raise ValueError(f"expected gold answers, and found an object with {', '.join(cell)}")
        return [alias for part in known for alias in aliases(part) if alias != "<unk>"]
    items = listed(cell)
    if items is None:
        return [alias] if (alias := name(cell)) else []
    return [alias for item in items for alias in ([item.strip()] if type(item) is str else aliases(item)) if alias]


def passages(cell: Any) -> tuple[str, ...]:
    """A row's passages, from one text or a list of them."""
    return tuple(filter(None, map(name, cell if isinstance(cell, list) else [cell])))


def truth(cell: Any) -> bool | None:
    """Whether a label says that a sample is right. An empty cell says nothing."""
    label = name(cell)
    if label is not None and label.lower() not in _TRUTH:
        raise ValueError(f"the label {label[:40]!r} is neither true nor false")
    return None if label is None else _TRUTH[label.lower()]


def number(cell: Any) -> float:
    """A cell as a number, NaN for a gap, and for a list the mean of its numbers."""
    if (items := listed(cell)) is not None:
        known = [value for value in map(number, items) if not math.isnan(value)]
        return sum(known) / len(known) if known else math.nan
    if cell is None or str(cell).strip().lower() in ("", "na", "n/a", "#n/a", "none", "null"):
        return math.nan
    try:
        return float({"true": 1, "false": 0}.get(cell.strip().lower(), cell) if isinstance(cell, str) else cell)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{str(cell)[:40]!r} is not a number. Write numbers plainly, with a decimal point.") from None


def token_scores(cell: Any) -> list[float] | None:
    """One value a token, or None if there are none or one is a placeholder."""
    items = listed(cell)
    values = [
        item if type(item) is float else number(item.get("logprob", item) if isinstance(item, dict) else item)
        for item in items or ()
    ]
    return values if values and all(PLACEHOLDER < value < math.inf for value in values) else None


def messages(cell: Any) -> tuple[Message, ...] | None:
    """A conversation, with each turn's content as plain text."""
    turns = []
    for turn in listed(cell) or ():
        if not isinstance(turn, dict) or "role" not in turn:
            raise ValueError("each chat message needs a role and a content")
        content = turn.get("content")
        parts = content if isinstance(content, list) else [content]
        texts = [text(part.get("text") if isinstance(part, dict) and part is not content else part) for part in parts]
        turns.append({"role": str(turn["role"]), "content": "\n".join(own or "" for own in texts)})
    return tuple(turns) or None
