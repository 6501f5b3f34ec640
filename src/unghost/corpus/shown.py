"""A workbook's dates, times, fractions and percentages as they are shown, which is not how they are stored.

Someone who types "July 1969" leaves a cell that holds 1969-07-01 and a format that hides the day.
"""

import re
from datetime import date, datetime, time, timedelta
from fractions import Fraction
from functools import lru_cache
from typing import Any, Self

_TOKEN = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|am/pm|y+|m+|d+|h+|s+|\.0+|.', re.IGNORECASE)
_FRACTION = re.compile(r"(?P<whole>[#0] +)?[?#0]+ */ *(?:(?P<denominator>[1-9]\d*)|(?P<digits>[?#0]+))")
_PERCENT = re.compile(r"0(?:\.(?P<decimals>0+))? ?%")
_DATE_CODES = {"yy": "%y", "yyyy": "%Y", "mm": "%m", "mmm": "%b", "mmmm": "%B", "dd": "%d", "ddd": "%a", "dddd": "%A"}
_SECONDS_IN = {"h": 3600, "m": 60, "s": 1}
_MIDNIGHT = datetime(1900, 1, 1)


class Shown(str):
    """A cell's text on the screen. `in_full` writes it another way, and `number` is the number behind it, if any."""

    in_full: str | None
    number: float | None

    def __new__(cls, text: str, in_full: str | None = None, number: float | None = None) -> Self:
        shown = super().__new__(cls, text.strip())
        shown.in_full = in_full
        shown.number = number
        return shown


def as_shown(value: Any, number_format: str) -> Any:
    """A `Shown`, or the value itself where its format does not change what it says."""
    if number_format == "General" or isinstance(value, str | bool):
        return value
    if isinstance(value, datetime | time | timedelta):
        return _moment(value, _tokens(number_format))
    if isinstance(value, int | float):
        return _number(value, number_format.partition(";")[0].replace("\\", ""))
    return value


def _number(value: float, number_format: str) -> Any:
    if fraction := _FRACTION.fullmatch(number_format):
        text = _fraction(value, fraction)
    elif percent := _PERCENT.fullmatch(number_format):
        text = f"{value:.{len(percent['decimals'] or '')}%}"
    elif re.fullmatch("00+", number_format):
        text = f"{value:0{len(number_format)}.0f}"
    else:
        return value
    return Shown(text, f"{value:.15g}", value)


def _fraction(value: float, layout: re.Match[str]) -> str:
    if layout["denominator"]:
        denominator = int(layout["denominator"])
    else:
        denominator = Fraction(value).limit_denominator(10 ** len(layout["digits"]) - 1).denominator
    numerator = round(abs(value) * denominator)
    whole, remainder = divmod(numerator, denominator)
    sign = "-" if value < 0 else ""
    if not remainder:
        return f"{sign}{whole}"
    if whole and layout["whole"]:
        return f"{sign}{whole} {remainder}/{denominator}"
    return f"{sign}{numerator}/{denominator}"


@lru_cache(256)
def _tokens(number_format: str) -> tuple[str, ...]:
    """A date format's codes in lower case, with `n` for the `m` that means minutes, and its other text as written."""
    tokens = [
        token if token[0] in '"\\' else token.lower() for token in _TOKEN.findall(number_format.partition(";")[0])
    ]
    codes = [i for i, token in enumerate(tokens) if re.fullmatch(r"\[?[ymdhs]+\]?", token)]
    units = ["", *(tokens[i].strip("[")[0] for i in codes), ""]
    for position, before, after in zip(codes, units, units[2:], strict=False):
        if tokens[position] in ("m", "mm") and (before == "h" or after == "s"):
            tokens[position] = tokens[position].replace("m", "n")
    return tuple(tokens)


def _moment(value: datetime | time | timedelta, tokens: tuple[str, ...]) -> Any:
    if isinstance(value, time):
        moment = datetime.combine(_MIDNIGHT, value)
    elif isinstance(value, timedelta):
        moment = _MIDNIGHT + value
    else:
        moment = value
    has_day = "d" in tokens or "dd" in tokens
    has_month = any(token[0] == "m" for token in tokens)
    has_year = any(token[0] == "y" for token in tokens)
    if has_day and has_year and "mmm" not in tokens and "mmmm" not in tokens:
        return value  # 01/02/2024 is shown in the reader's order of day and month, so it is read as 2024-02-01
    text = "".join(_token_text(token, moment, twelve_hours="am/pm" in tokens) for token in tokens)
    return Shown(text, _date_in_full(moment, has_day=has_day, has_year=has_year) if has_month else None)


def _date_in_full(day: date, *, has_day: bool, has_year: bool) -> str:
    text = f"{day:%B}"
    if has_day:
        text = f"{day.day} {text}"
    return f"{text} {day.year}" if has_year else text


def _token_text(token: str, moment: datetime, *, twelve_hours: bool) -> str:
    if token in _DATE_CODES:
        return moment.strftime(_DATE_CODES[token])
    hour = (moment.hour % 12 or 12) if twelve_hours else moment.hour
    numbers = {"d": moment.day, "m": moment.month, "h": hour, "n": moment.minute, "s": moment.second}
    if token[0] in numbers:
        return str(numbers[token[0]]).zfill(len(token))
    if elapsed := re.fullmatch(r"\[(h+|m+|s+)\]", token):
        return str(round((moment - _MIDNIGHT).total_seconds()) // _SECONDS_IN[elapsed[1][0]]).zfill(len(elapsed[1]))
    if token == "am/pm":
        return "AM" if moment.hour < 12 else "PM"
    if token.startswith(".0"):
        return f".{moment.microsecond:06}"[: len(token)]
    if token[0] in "[_*":  # a colour, a language or padding
        return ""
    return token.strip('"').removeprefix("\\")
