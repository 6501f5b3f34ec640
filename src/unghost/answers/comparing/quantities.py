"""When a reply's numbers, units and dates are an alias's."""

import re
from collections.abc import Sequence
from math import isclose

from unghost.answers.comparing.phrase import Phrase
from unghost.answers.lexicon import MONTHS, UNITS
from unghost.answers.numbers import is_number
from unghost.answers.questions import Question

_WANTS_DATE = re.compile(r"\b(?:date|day|month|birthday)\b", re.IGNORECASE)
_UNIT_NAMES = frozenset(UNITS.values())
_PLAIN_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d+)?")
_PERIOD = re.compile(r"(?:(early|mid|late) )?(?:(\d{3}0)s|(\d{1,2}) century)(?: ad)?")
_THIRDS = {None: (0, 1), "early": (0, 0.4), "mid": (0.3, 0.7), "late": (0.6, 1)}
_RANGE = re.compile(r"\d\s*(?:[-–]|to)\s*\d")
_ANY_YEAR = re.compile(r"\b(?:a|any) year\b", re.IGNORECASE)
_ROUGHLY = re.compile(r"\b(?:approx\w*|about|around|roughly|nearest|estimated)\b", re.IGNORECASE)
_TOLERANCE = 0.02


def in_range(alias: Phrase, reply: Phrase, question: Question) -> bool:
    """Whether the reply's first number lies in the alias's period or range, or near it where either is only rough."""
    given = [float(word) for word in reply.words if _PLAIN_NUMBER.fullmatch(word) and word not in question.echo]
    if not given:
        return False
    if period := _PERIOD.fullmatch(" ".join(alias.words)):
        start = int(period[2]) if period[2] else 100 * (int(period[3]) - 1)
        low, high = (start + share * (10 if start % 100 else 100) for share in _THIRDS[period[1]])
        return low <= given[0] < high and (start > 0 and "bc" not in reply.words)
    wanted = [float(word) for word in alias.words if _PLAIN_NUMBER.fullmatch(word)]
    units, other_units = (_UNIT_NAMES.intersection(side.words) for side in (alias, reply))
    if len(alias.words) == len(wanted) == 1 and "percent" in other_units and isclose(100 * wanted[0], given[0]):
        return True  # a spreadsheet stores 71% as 0.71
    if not wanted or in_other_units(alias.words, reply.words):
        return False
    if len(wanted) == 2 and _RANGE.search(alias.text):  # a span of years or a score is not a range of answers
        return bool(units or _ANY_YEAR.search(question.text)) and wanted[0] <= given[0] <= wanted[1]
    is_year = not units and 1000 <= wanted[0] <= 2100
    if len(wanted) > 1 or is_year or abs(given[0] - wanted[0]) > _TOLERANCE * abs(wanted[0]):
        return False
    rounded = given[0] in (round(wanted[0], digits) for digits in range(-12, 4))
    return bool(_ROUGHLY.search(f"{alias.text} {question.text} {reply.text if rounded else ''}"))


def same_quantity(alias: Phrase, reply: Phrase, question: Question, missing: list[str], places: dict[int, int]) -> bool:
    """Whether the numbers and units agree. A date may lose its day or month unless the question asks for them."""
    used = set(places.values())
    beside = {reply.words[at + step] for at in used for step in (-2, -1, 1) if 0 <= at + step < len(reply.words)}
    strangers = beside - set(alias.words)
    unplaced = [word for i, word in enumerate(alias.words) if i not in places]  # even if the question has them
    if not _UNIT_NAMES.isdisjoint(unplaced) and strangers & _UNIT_NAMES:
        return False
    order = [at for i, at in sorted(places.items()) if is_number(alias.words[i])]
    if order != sorted(order) and not alias.is_list and set(MONTHS).isdisjoint(alias.words):
        return False  # 1-3 is not 3-1
    lost = [word for word in missing if is_number(word) or word in MONTHS]
    if not lost:
        return True
    if set(MONTHS).isdisjoint(alias.words) or _WANTS_DATE.search(question.text):
        return False
    other_day = any(word.isdigit() and len(word) <= 2 for word in strangers)
    return all(len(word) < 3 or word in MONTHS for word in lost) and not other_day and strangers.isdisjoint(MONTHS)


def in_other_units(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether two answers' words each have a unit, and share none."""
    units = _UNIT_NAMES.intersection(first)
    return bool(units) and not _UNIT_NAMES.isdisjoint(second) and units.isdisjoint(second)


def counts_something(alias: Phrase, question: Question, missing: list[str]) -> bool:
    """Whether the number is the answer, as in "8 legs", and not just part of a name, as in "Henry 8"."""
    numbered = [i for i, word in enumerate(alias.words) if is_number(word)]
    before = [word for word in alias.words[: numbered[0]] if word in missing]
    asks_number = re.search(r"(?i)\b(?:how (?:many|much|old|long)|when|year|age)\b", question.text)
    return not before or bool(asks_number) or set(before) <= alias.common
