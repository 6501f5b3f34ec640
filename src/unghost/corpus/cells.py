"""The values in a table's cells, however they were saved. A cell that makes no sense raises `ValueError`."""

import ast
import json
import math
import re
import unicodedata
from datetime import datetime, time
from typing import Any

import numpy as np
from jiter import from_json

from unghost.corpus.completions import PLACEHOLDER
from unghost.corpus.limits import MAX_TEXT
from unghost.corpus.numerals import SPREADSHEET_ERRORS, written_number
from unghost.corpus.records import Message
from unghost.corpus.shown import Shown

# What a spreadsheet, pandas or TriviaQA leaves where an answer is missing. "NA" and "None" may be answers.
_NO_ANSWER = SPREADSHEET_ERRORS | {"", "nan", "[nan]", "<NA>", "<unk>"}

_STARTS_A_LIST = re.compile(r"""\s*\[\s*(?:["'“‘\[{\]]|-?\d[^\]]*\]\s*$|null|None|[Tt]rue|[Ff]alse)""")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_SPACED_STRINGS = re.compile(rf"\[\s*(?:(?:{_QUOTED})\s*)+\]", re.DOTALL)

# With the words that Excel saves for TRUE and FALSE in German, French, Spanish, Italian, Portuguese and Dutch.
_TRUE = ("true", "1", "yes", "y", "correct", "right", "c", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar")
_FALSE = ("false", "0", "no", "n", "incorrect", "wrong", "i", "falsch", "faux", "falso", "onwaar")
_ROLES = {"human": "user", "ai": "assistant", "gpt": "assistant", "model": "assistant"}


def text(cell: Any) -> str | None:
    """A cell as text, or None for a gap. "NA" and "None" are text, and 1066.0 is "1066"."""
    if type(cell) is str:
        if len(cell) > MAX_TEXT:
            raise ValueError(f"a text of {len(cell):,} characters is over the limit of {MAX_TEXT:,}. Shorten it.")
        return cell
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return None
    if isinstance(cell, list | tuple | dict | np.ndarray):
        raise ValueError(f"expected text, and found {str(cell)[:60]}. --columns takes a dotted path into a cell.")
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date().isoformat()
    if isinstance(cell, bytes):  # as older writers of Parquet store text
        return text(cell.decode())
    return _written(cell) if isinstance(cell, float) else str(cell)


def _written(value: float) -> str:
    """A number as it was typed. Single precision stores 2.54 as 2.5399999618530273."""
    if value.is_integer():
        return str(int(value))
    is_widened = float(f"{value:.15g}") != value and abs(value) < 2**24 and float(np.float32(value)) == value
    return str(np.float32(value) if is_widened else value)


def name(cell: Any) -> str | None:
    """An id or another short name, without the spaces around it."""
    return (text(cell) or "").strip() or None


def canonical(text: str) -> str:
    """A text in the one form that it has however its accents and spaces were typed."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def listed(cell: Any) -> list[Any] | None:
    """The list in a cell, which may be written as JSON or as Python or NumPy print it. None if it holds no list."""
    if type(cell) is list:
        return cell
    if not isinstance(cell, str):
        return list(cell) if isinstance(cell, list | tuple | np.ndarray) else None
    if not _STARTS_A_LIST.match(cell):
        return None
    cell = cell.strip()
    try:
        return list(from_json(cell.encode()))
    except ValueError:
        return _printed_list(cell)


def _printed_list(cell: str) -> list[Any]:
    try:
        if _SPACED_STRINGS.fullmatch(cell):
            return [ast.literal_eval(item) for item in re.findall(_QUOTED, cell, re.DOTALL)]
        return list(ast.literal_eval(cell))
    except SyntaxError, ValueError, TypeError, MemoryError, RecursionError:
        raise ValueError(f'{cell[:60]} is not a readable list. Write it as JSON: ["a", "b"].') from None


def unnested(cell: Any) -> Any:
    """The object or list that a cell holds as JSON text, or else the cell itself."""
    if not isinstance(cell, str) or not cell.lstrip().startswith(("{", "[")):
        return cell
    try:
        return from_json(cell.encode())
    except ValueError:
        return cell


def aliases(cell: Any) -> list[str]:
    """Gold answers, the main one first, from a string, a number, a list, or TriviaQA's or SQuAD's object."""
    items = listed(cell)
    if items is None:
        return _aliases_of_one(cell)
    found = []
    for item in items:
        if type(item) is not str:
            found += aliases(item)
        elif (alias := item.strip()) not in _NO_ANSWER:
            found.append(unicodedata.normalize("NFC", alias))
    return found


def _aliases_of_one(cell: Any) -> list[str]:
    if isinstance(cell, dict):
        fields = {key.lower(): value for key, value in cell.items()}
        known = [fields[key] for key in ("value", "text", "aliases") if key in fields]
        if not known:
            raise ValueError(f"expected gold answers, and found an object with {', '.join(cell)}")
        return [alias for part in known for alias in aliases(part)]
    if isinstance(cell, Shown):
        return aliases([str(cell), cell.in_full])
    alias = name(cell)
    return [] if alias in (None, "NaN") else aliases([alias])  # in a list, "NaN" is an answer


def passages(cell: Any) -> tuple[str, ...]:
    """A row's passages, from one text or a list. An object is one passage of JSON text."""
    try:
        items = listed(cell)
    except ValueError:  # a passage may well start with a bracket
        items = None
    if items is None or (isinstance(cell, str) and not all(isinstance(item, str) for item in items)):
        items = [cell]
    return tuple(filter(None, map(_passage, items)))


def _passage(item: Any) -> str | None:
    if isinstance(item, dict | list):
        return name(json.dumps(item, ensure_ascii=False, default=str)) if item else None
    return name(item)


def truth(cell: Any) -> bool | None:
    """Whether a label says that a sample is right. An empty cell says nothing."""
    label = name(cell)
    if label is None or label in _NO_ANSWER:
        return None
    spelling = label.lower().removesuffix(".0")
    if spelling not in _TRUE and spelling not in _FALSE:
        raise ValueError(f"the label {label[:40]!r} is neither true nor false")
    return spelling in _TRUE


def number(cell: Any) -> float:
    """A cell as a number, NaN for a gap, and for a list the mean of its numbers."""
    if (items := listed(cell)) is not None:
        known = [value for value in map(number, items) if not math.isnan(value)]
        return sum(known) / len(known) if known else math.nan
    if isinstance(cell, Shown) and cell.number is not None:
        return cell.number
    if isinstance(cell, str):
        return written_number(cell)
    try:
        return math.nan if cell is None else float(cell)
    except TypeError, ValueError, OverflowError:
        raise ValueError(f"{str(cell)[:40]!r} is not a number") from None


def token_scores(cell: Any) -> list[float] | None:
    """One value a token, or None if there are none or one is a placeholder."""
    values = [item if type(item) is float else _token_score(item) for item in listed(cell) or ()]
    return values if values and all(PLACEHOLDER < value < math.inf for value in values) else None


def _token_score(item: Any) -> float:
    return number(item.get("logprob", item) if isinstance(item, dict) else item)


def messages(cell: Any) -> tuple[Message, ...]:
    """A conversation, with each turn's content as plain text."""
    return tuple(map(_turn, listed(cell) or ()))


def _turn(turn: Any) -> Message:
    """OpenAI calls the speaker `role`, ShareGPT `from`, and LangChain and Ragas `type`."""
    if not isinstance(turn, dict) or turn.keys().isdisjoint(("role", "from", "type")):
        raise ValueError("each chat message needs a role and a content")
    role = str(turn.get("role") or turn.get("from") or turn.get("type"))
    return {"role": _ROLES.get(role, role), "content": content(turn.get("content", turn.get("value")))}


def content(cell: Any) -> str:
    """A message's text. Its content may be a list of parts, some of which are not text."""
    parts = listed(cell) if not isinstance(cell, str) else None
    if parts is None:
        return text(cell) or ""
    return "\n".join(text(part.get("text") if isinstance(part, dict) else part) or "" for part in parts)
