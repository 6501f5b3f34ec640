"""When two words are the same word."""

import re
from functools import lru_cache

from rapidfuzz.distance import OSA, Indel

from unghost.answers.numbers import ROMAN
from unghost.answers.words import CACHE, singular

_DERIVED = re.compile(
    r"(?<=[a-z]{5})(?:ing|ed|ers?|ists?|ry|ism|ical|ic|al|ure|ion|ive|ish|i?ans?|ese|s|e|a|y)$|(?<=\w{3})(?:ies|y)$"
)
_SOUNDS = [(re.compile(r"(.)\1"), r"\1"), (re.compile("ph"), "f"), (re.compile("ck|k"), "c"), (re.compile("y"), "i")]


@lru_cache(CACHE)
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
    if _sound(first) == _sound(second) and (backed or shortest > 4):
        return True
    if first[0] != second[0]:
        return False
    if {first, _DERIVED.sub("", first)} & {second, _DERIVED.sub("", second)}:
        return True
    edits = OSA.distance(first, second, score_cutoff=2)
    if backed:
        return (shortest >= 4 and edits <= 1 + (shortest >= 7)) or first.startswith(second) or second.startswith(first)
    if shortest >= 9:
        return edits <= 1 + (shortest >= 12 and first[:6] == second[:6])
    swapped = sorted(first) == sorted(second)
    extended = first.startswith(second) or second.startswith(first)  # Paris is not Parish
    return shortest >= 5 + extended and edits == 1 and (swapped or Indel.distance(first, second) == 1)


def _sound(word: str) -> str:
    for pattern, replacement in _SOUNDS:
        word = pattern.sub(replacement, word)
    return word.replace("z", "s").replace("ou", "o")
