"""Numbers, dates, units and Chinese characters, rewritten as `words` expects them.

Number words, month names, unit names and decimal signs come from the Unicode CLDR.
"""

import re
import warnings
from decimal import Decimal
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING

from unghost.answers.lexicon import MONTHS
from unghost.answers.words import fold

if TYPE_CHECKING:
    from opencc import OpenCC

_HAS_DIGIT = re.compile(r"\d").search
_THIN_GROUPS = re.compile(r"(?<![\d.,])\d{1,3}(?:[\u00a0\u2009\u202f'’]\d{3})+(?!\d)")
_SPACED_GROUPS = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?!\d)")
_POINTED_GROUPS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:\.\d{3})+(?!\d|\.\d)")
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d+),(\d+)(?![\d]|[.,]\d)")
_ONLY_A_DECIMAL = re.compile(r"\W{0,3}-?(?:\d+,(?:\d{1,2}|\d{4,})|0,\d{3}|\d{1,3}(?:\.\d{3})+,\d+)(?: ?[^\s\d,]+)?\.?")
_NO_THOUSANDS = re.compile(r"(?<= )\d+,\d{1,2}(?=[ .]|$)")
_EASTERN_DATE = re.compile(r"(?:(\d{3,4}) ?[年년] ?)?(?<!\d)(1[0-2]|0?[1-9]) ?[月월](?: ?(\d{1,2}) ?[日号일])?")
_EASTERN_YEAR = re.compile(r"(?<=\d{4}) ?[年년]")
# A search assistant's footnote number, run into a year or a name when its reply was copied: "in 19691."
_FOOTNOTED = re.compile(
    r"((?:\b(?i:in|since|until)|\d,|[A-Z][a-z]{2,8})\s(?:1\d|20)\d\d|\b(?:[A-Z][a-z]{2,}|[IVX]{2,}))[1-9]{1,3}(?=[.,]?(?:\s|$))"
)
# A small m is metres, and a capital K kelvins, unless the amount is money.
_SHORT_SCALE = re.compile(r"([$£€]\d[\d,.]*) ?((?i:[kmb]|[mbt]n))\b|(?<![\w.])(\d[\d,.]*)([kMB]| ?[mbt]n)\b")
_SCALE_LETTERS = {"k": "thousand", "m": "million", "b": "billion", "t": "trillion"}
_MYRIADS = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([万亿])")
_WORD = re.compile(r"\d+(?:\.\d+)?|[^\s\d.,;:!?()\"'*।،-]+")
_UNITS = {
    "length": "kilometer meter centimeter millimeter mile",
    "mass": "kilogram gram milligram tonne",
    "volume": "liter milliliter",
    "duration": "second minute hour day week month year",
    "concentr": "percent",
}
_SCALES = {10**6: "million", 10**9: "billion"}
_LONGEST_NAME = 6  # words in one number
_LOADING = Lock()


def local_spellings(text: str, language: str) -> tuple[str, ...]:
    """The text as its language means it and then, where that differs, as English would: 3.420 is 3420 or 3.42."""
    if language == "en" and not _HAS_DIGIT(text):
        return (text,)
    text = _THIN_GROUPS.sub(_digits_of, text)
    if language == "en":
        if _ONLY_A_DECIMAL.fullmatch(text) or len(_NO_THOUSANDS.findall(text)) == 1 == text.count(","):
            return (_with_decimal_point(text),)
        return tuple(dict.fromkeys([_SHORT_SCALE.sub(_in_full, text), text, _FOOTNOTED.sub(r"\1", text)]))
    if language in ("zh", "ja"):
        return (_eastern(text, language),)
    if language == "und":
        return (text,)
    text = _SPACED_GROUPS.sub(_digits_of, _EASTERN_DATE.sub(_english_date, text))
    spellings = [text]
    if _has_decimal_comma(language) or _ONLY_A_DECIMAL.fullmatch(text):
        ambiguous = re.search(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?!\d|[.,]\d)", text)
        spellings = [_with_decimal_point(text), text] if ambiguous else [_with_decimal_point(text)]
    return tuple(_translated(spelling, language) for spelling in spellings)


def _digits_of(number: re.Match[str]) -> str:
    return re.sub(r"\D", "", number[0])


def _in_full(amount: re.Match[str]) -> str:
    number, suffix = filter(None, amount.groups())
    return f"{number} {_SCALE_LETTERS[suffix.strip()[0].lower()]}"


def _with_decimal_point(text: str) -> str:
    return _DECIMAL_COMMA.sub(r"\1.\2", _POINTED_GROUPS.sub(_digits_of, text))


def _english_date(date: re.Match[str]) -> str:
    return f" {date[3] or ''} {MONTHS[int(date[2]) - 1]} {date[1] or ''} "


def _eastern(text: str, language: str) -> str:
    import cn2an

    with _LOADING, warnings.catch_warnings(action="ignore"):  # it warns of each run of numerals that is no number
        text = cn2an.transform(_MYRIADS.sub(_multiplied, simplified(text)))
    text = _EASTERN_YEAR.sub(" ", _EASTERN_DATE.sub(_english_date, text))
    names = _names(language)
    return re.sub(r"(?<=\d) ?([^\W\d]{1,7})", lambda unit: _eastern_unit(unit[1], names), text).strip()


def _multiplied(amount: re.Match[str]) -> str:
    return f"{(Decimal(amount[1]) * (10**4 if amount[2] == '万' else 10**8)).normalize():f}"


def _eastern_unit(following: str, names: dict[str, str]) -> str:
    for size in range(len(following), 0, -1):
        if unit := names.get(following[:size]):
            return f" {unit} {following[size:]}"
    return f" {following}"


def simplified(text: str) -> str:
    """Traditional Chinese characters as simplified ones."""
    return str(_converter().convert(text.encode(errors="replace").decode()))


@cache
def _converter() -> OpenCC:
    from opencc import OpenCC

    return OpenCC("t2s")


def _translated(text: str, language: str) -> str:
    """The text with its number words in digits, and the months, units and scales beside a number in English."""
    numbers = _number_words(language)
    names = _names(language)
    found = list(_WORD.finditer(text))
    folded = [fold(word[0]) for word in found]
    edits: list[tuple[int, int, str]] = []
    i = 0
    while i < len(found):
        size = next((n for n in range(_LONGEST_NAME, 0, -1) if tuple(folded[i : i + n]) in numbers), 0)
        size = min(size, len(found) - i)
        if size:
            edits.append((found[i].start(), found[i + size - 1].end(), str(numbers[tuple(folded[i : i + size])])))
        elif folded[i] in names:
            edits.append((found[i].start(), found[i].end(), names[folded[i]]))
        i += size or 1
    counts = [new for _, _, new in edits if new.isdigit()] + [word for word in folded if word[0].isdigit()]
    if not counts:
        return text
    for start, end, new in reversed(edits):
        if new != "1" or len(counts) == 1:  # beside another number, the word for one is an article
            text = f"{text[:start]} {new} {text[end:]}"
    text = " ".join(text.split())
    if language == "sw":  # Swahili puts the scale first
        text = re.sub(r"\b(million|billion) ([\d.]*\d)", r"\2 \1", text)
    return text


@cache
def _has_decimal_comma(language: str) -> bool:
    from babel.numbers import get_decimal_symbol

    return get_decimal_symbol(language) == ","


@cache
def _number_words(language: str) -> dict[tuple[str, ...], int]:
    """Every spelling of the numbers up to 100, and the usual one of the rest up to 2,100 and of the thousands."""
    from unicode_rbnf import RbnfEngine

    if language == "ko":  # its short numerals are also its commonest particles
        return {}
    engine = RbnfEngine.for_language(language)
    table: dict[tuple[str, ...], int] = {}
    for number in (*range(2100), *range(3000, 100_001, 1000)):
        rulesets = None if number <= 100 else ["spellout-numbering"]
        for spelling in engine.format_number(number, ruleset_names=rulesets).text_by_ruleset.values():
            table.setdefault(tuple(_WORD.findall(fold(spelling))), number)
    return {spelling: number for spelling, number in table.items() if spelling and spelling[0] not in _names(language)}


@cache
def _names(language: str) -> dict[str, str]:
    """The English for the language's months, units and scales."""
    from babel.dates import get_month_names
    from babel.numbers import format_compact_decimal
    from babel.units import format_unit

    spellings = []
    for context in ("format", "stand-alone"):
        spellings += [(name, MONTHS[n - 1]) for n, name in get_month_names("wide", context, language).items()]
    for count in (1, 2, 5):  # one for each plural form
        for kind, units in _UNITS.items():
            for unit in units.split():
                spellings += [
                    (format_unit(count, f"{kind}-{unit}", length, locale=language), unit)
                    for length in ("long", "short")
                ]
        for scale, name in _SCALES.items():
            spellings.append((format_compact_decimal(count * scale, format_type="long", locale=language), name))
    names: dict[str, str] = {}
    for spelling, english in spellings:
        written = [word for word in _WORD.findall(fold(spelling)) if not word[0].isdigit()]
        if len(written) == 1 and (len(written[0]) > 2 or not written[0].isascii()):
            names.setdefault(written[0], english)
    return names
