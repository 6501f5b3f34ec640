"""One spelling for each number: 1,200, twelve hundred and 1.2 thousand all become 1200."""

import re
from collections.abc import Sequence
from decimal import Decimal

from unghost.answers.lexicon import UNITS

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
)
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for names in (_SMALL, _ORDINALS) for value, word in enumerate(names.split())},
    **{word: 20 + 10 * i for i, word in enumerate(_TENS.split())},
}
_PARTS = {"half": 2, "quarter": 4, **{word: _VALUES[word] for word in _ORDINALS.split()[3:11]}}
_FRACTIONS = {
    (count, part + "s" * (above > 1)): f"{above}/{below}"
    for part, below in _PARTS.items()
    for above, count in enumerate(_SMALL.split()[1:below], 1)
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_ROMAN_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMAN = {"x" * (value // 10) + _ROMAN_UNITS[value % 10]: str(value) for value in range(1, 40)}
NUMBER_WORDS = frozenset({*_VALUES, *_SCALES, *(numeral for numeral in ROMAN if len(numeral) > 1)})
_IS_WHOLE = re.compile(r"[1-9][0-9]*").fullmatch
_CENTURIES = frozenset([*_SMALL.split()[11:], "twenty"])
_SHORT_MONTHS = {"jan": "january", "mar": "march"}  # elsewhere than beside a number, these are names
_MAY_BE_REWRITTEN = NUMBER_WORDS.union(UNITS, _SHORT_MONTHS)


def is_number(word: str) -> bool:
    return word[0].isdigit() or (word[0] == "-" and word[1:2].isdigit())


def numerals(tokens: Sequence[str]) -> list[str]:
    """The tokens with each number in digits, and each unit or month beside a number in one spelling."""
    result: list[str] = []
    i = 0
    while i < len(tokens):
        token = tokens[i]
        if token.isalpha() and token not in _MAY_BE_REWRITTEN:
            result.append(token)
            i += 1
            continue
        after_number = bool(result) and is_number(result[-1])
        if after_number and token in UNITS and not (token == "second" and _joins(result[-1], 2)):
            result.append(UNITS[token])
        elif token in _SHORT_MONTHS and (after_number or is_number("".join(tokens[i + 1 : i + 2]) or token)):
            result.append(_SHORT_MONTHS[token])
        elif token in ROMAN and len(token) > 1:
            result.append(ROMAN[token])
        elif (token in _VALUES or token in _SCALES or is_number(token)) and tuple(tokens[i : i + 2]) != ("one", "of"):
            number, i = _read(tokens, i)
            result.append("-" + number if result[-1:] in (["minus"], ["negative"]) and result.pop() else number)
            continue
        else:
            result.append(token)
        i += 1
    return result


def _joins(before: str, value: int) -> bool:
    """Whether `value` carries on the number before it, as one does twenty."""
    return before.isdigit() and before.endswith("0") and 0 < value < (100 if before.endswith("00") else 10)


def _read(tokens: Sequence[str], start: int) -> tuple[str, int]:
    """The number that begins at `start`, and where it ends."""
    first = tokens[start]
    following = "".join(tokens[start + 1 : start + 2])
    if fraction := _FRACTIONS.get((first, following)):
        return fraction, start + 2
    if _IS_WHOLE(first) and following not in _SCALES:
        return first, start + 1
    if is_number(first) and (len(first) > 24 or first.count(".") > 1 or "/" in first or not first[-1].isdigit()):
        return first, start + 1  # a serial number, a version, a fraction or a decade
    total = Decimal(0)
    group = Decimal(_VALUES.get(first) or _SCALES.get(first) or (first if is_number(first) else 0))
    end = start + 1
    while end < min(len(tokens), start + 16):
        skip = tokens[end] == "and" and tokens[end - 1] in _SCALES and end + 1 < len(tokens)
        token = tokens[end + skip]
        if token == "hundred":
            group *= 100
        elif token in _SCALES:
            total, group = total + group * _SCALES[token], Decimal(0)
        elif token in _VALUES and not is_number(first) and _joins(f"{total + group:f}", _VALUES[token]):
            group += _VALUES[token]
        elif first in _CENTURIES and end == start + 1 and _VALUES.get(token, 0) >= 10:
            group = group * 100 + _VALUES[token]  # a year: nineteen eighty
        else:
            break
        end += 1 + skip
    return f"{(total + group).normalize():f}", end
