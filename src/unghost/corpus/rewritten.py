"""Recognising a text after a spreadsheet has opened and saved it."""

import math
import re
import unicodedata

from unghost.corpus.numerals import SPREADSHEET_ERRORS

_WORKBOOK_CELL = 32_767
_LONGEST_VALUE = 40  # a spreadsheet takes nothing longer for a date or a number
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?(?:E[+-]?\d+)?")
# 7/20/1969, 20.07.1969, 1969-07-20 00:00:00, 2:20:00 AM, Jul-69, 4-Jul, 04. Jul and 20-Jul-69
_DATE_OR_TIME = re.compile(
    r"\d+[-/.:]\d+(?:[-/.: T]\d+)*(?: [AP]M)?|(?:\d\d?[-. ]+)?[^\W\d]{3,5}\.?(?:[- ]\d\d(?:\d\d)?)?"
)


def letters(text: str) -> str:
    """What is left of a text whose case, spaces and punctuation may have changed."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", text))).casefold()


def may_be_rewritten(original: str, cell: str) -> bool:
    """Whether a spreadsheet could have made `cell` of `original`."""
    cell = cell.strip()
    in_another_encoding = (original.encode("cp1252", "replace"), original.encode(errors="replace"))
    forms = [original, original[:_WORKBOOK_CELL], *(form.decode("cp1252", "ignore") for form in in_another_encoding)]
    if letters(cell) in map(letters, forms):
        return True
    if cell in SPREADSHEET_ERRORS:
        return original.lstrip().startswith(("=", "+", "-", "@"))
    if len(original) > _LONGEST_VALUE:
        return False
    if _NUMBER.fullmatch(cell):
        return _same_number(original, cell)
    return _DATE_OR_TIME.fullmatch(cell) is not None and not _date_parts(original).isdisjoint(_date_parts(cell))


def _same_number(original: str, cell: str) -> bool:
    """Scientific notation keeps three digits or more, and a plain number ten."""
    try:
        before = float(original.replace(",", ""))
    except ValueError:
        return False
    return math.isclose(before, float(cell.replace(",", ".")), rel_tol=5e-3 if "E" in cell else 1e-9)


def _date_parts(text: str) -> set[int]:
    """Its numbers, with years as their last two digits."""
    return {int(digits[-2:]) for digits in re.findall(r"\d+", text)}
