"""Numbers that a table holds as text, with a decimal point or a decimal comma."""

import math
import re
import unicodedata
from collections.abc import Collection

SPREADSHEET_ERRORS = frozenset(
    ("#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!")
)
_GAPS = frozenset(("", "na", "n/a", "<na>", "none", "null", *map(str.lower, SPREADSHEET_ERRORS)))
_ENDING = r"(?:e[+-]?\d+)?%?"
_WITH_POINT = re.compile(rf"[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[, ']\d{{3}})+)(?:\.\d*)?{_ENDING}")
_WITH_COMMA = re.compile(rf"[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?{_ENDING}")


def written_number(text: str) -> float:
    """The number in a text, or NaN for a gap. 1,250 is refused, since its comma may mark decimals or thousands."""
    spelling = _spelling(text)
    if spelling in _GAPS:
        return math.nan
    if spelling in ("true", "false"):
        return float(spelling == "true")
    if _WITH_COMMA.fullmatch(spelling):
        if not _WITH_POINT.fullmatch(spelling):
            spelling = _with_point(spelling)
        elif "," in spelling:
            raise ValueError(f"the comma in {text!r} may mark decimals or thousands. Write a point, or no comma.")
    if _WITH_POINT.fullmatch(spelling):
        spelling = re.sub("[, ']", "", spelling)
    try:
        return float(spelling[:-1]) / 100 if spelling.endswith("%") else float(spelling)
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a number. Write numbers plainly, as in 1234.5.") from None


def settled_by_column(texts: Collection[str]) -> dict[str, str]:
    """A plain spelling for each of a column's texts that reads two ways, such as 1,250, where the others show which.

    Nothing is settled unless the column has decimal commas and no decimal point.
    """
    if not any("," in text for text in texts):
        return {}
    with_comma = {text for text in texts if _WITH_COMMA.fullmatch(_spelling(text))}
    with_point = {text for text in texts if _WITH_POINT.fullmatch(_spelling(text))}
    if not with_point < with_comma:
        return {}
    return {text: _with_point(_spelling(text)) for text in with_point if "," in text or "." in text}


def _spelling(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-")


def _with_point(spelling: str) -> str:
    return spelling.replace(".", "").replace(",", ".")
