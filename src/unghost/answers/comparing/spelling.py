"""When two words are the same word."""

import re
from functools import lru_cache
from itertools import groupby

from rapidfuzz.distance import OSA, Indel

from unghost.answers.lexicon import FUNCTION_WORDS, NICKNAMES
from unghost.answers.memo import remembered
from unghost.answers.numbers import ROMAN
from unghost.answers.words import singular, words

_DERIVED = re.compile(
    r"(?<=[a-z]{5})(?:ing|ed|ers?|ists?|ry|ism|ical|ic|al|ure|(?:at)?ion|i[sz]ed|ive|ish|i?ans?|ese|s|e|a|y)$"
    r"|(?<=\w{3})(?:ies|y)$|(?:(?<=\w{3}o)|(?<=\w\wx)|(?<=\w[cs]h))es$"
)
_CHEMICAL = frozenset({"ate", "ite", "ide", "ane", "ene", "yne"})  # a nitrate is not a nitrite
SALT = re.compile(r"[a-z]*(?:ox|chlor|fluor|brom|iod|sul[fp]|nitr|carb|phosph|hydr)[a-z]*(?:ide|ate|ite)\b")
_SOUNDS = str.maketrans("kyz", "cis")
_ALIKE = str.maketrans("kyzp", "cisf")


def same_word(first: str, second: str, *, backed: bool = False) -> bool:
    """Whether two words differ only by an ending or a slip of spelling.

    A lone word may gain, lose or swap a letter but not change one, or Iceland would pass for Ireland. A word `backed`
    by the rest of its name may.
    """
    if ROMAN.get(first, first) == ROMAN.get(second, second) or singular(first) == singular(second):
        return True
    shortest = min(len(first), len(second))
    if shortest < 3 or not (first.isalpha() and second.isalpha()):
        return False
    if backed and {first, second} in NICKNAMES:
        return True
    if first[0] != second[0]:
        gains_a_letter = backed and shortest >= 6 and Indel.distance(first, second) == 1  # Evgenia and Yevgenia
        return gains_a_letter or (alike(first[0], second[0]) and _sounds_same(first, second, backed))
    if not backed and first[1] != second[1] and OSA.distance(first, second, score_cutoff=1) > 1:
        return _sounds_same(first, second)
    if _sounds_same(first, second, backed):
        return True
    if {first, _root(first)} & {second, _root(second)}:
        return True
    if first[:-3] == second[:-3] and {first[-3:], second[-3:]} <= _CHEMICAL:
        return False
    edits = OSA.distance(first, second, score_cutoff=2)
    if backed:
        return (shortest >= 4 and edits <= 1 + (shortest >= 7)) or first.startswith(second) or second.startswith(first)
    if shortest >= 9 and first[:3] == second[:3]:  # opposites differ at the start: microscopic and macroscopic
        return edits <= 1 + (shortest >= 10 and first[:6] == second[:6])
    swapped = sorted(first) == sorted(second)
    extended = first.startswith(second) or second.startswith(first)  # Paris is not Parish
    return shortest >= 5 + extended and edits == 1 and (swapped or Indel.distance(first, second) == 1)


@lru_cache(4096)  # its keys are single characters
def alike(first: str, second: str) -> bool:
    """Whether words that start with these letters can be the same word. Numerals can start with anything."""
    return first.translate(_ALIKE) == second.translate(_ALIKE) or first.isdigit() != second.isdigit()


@remembered
def beginnings(text: str) -> frozenset[str]:
    """How a text's words begin. Texts with no beginning in common share no word, however it is spelled."""
    written = words(text)
    starts = [
        "0" if word in ROMAN or word[0] in "-0123456789" else word[0] for word in written if word not in FUNCTION_WORDS
    ]
    return frozenset("".join(starts or [word[0] for word in written]).translate(_ALIKE))


def _sounds_same(first: str, second: str, backed: bool = False) -> bool:
    return (backed or min(len(first), len(second)) > 4) and _sound(first) == _sound(second)


@remembered
def _root(word: str) -> str:
    return _DERIVED.sub("", word)


@remembered
def _sound(word: str) -> str:
    single = "".join([letter for letter, _ in groupby(word)])
    return single.replace("ph", "f").replace("ck", "k").replace("x", "ks").replace("ou", "o").translate(_SOUNDS)
