"""Telling, for many short texts at once, which have nothing to do with each other. Most wrong answers need no more.

A text's outline is the set of ways in which its words begin: the first letter, with two of the next three. Two
spellings of one word always share one of these. Numbers, months and the other words that have quite different
spellings all share one more. So English texts whose outlines are disjoint neither agree nor pass for each other.
"""

import re
from collections.abc import Sequence
from itertools import combinations, repeat
from string import ascii_letters, ascii_lowercase
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from unghost.answers.languages import language_of
from unghost.answers.lexicon import FUNCTION_WORDS, MONTHS, NO, SPELLINGS, YES
from unghost.answers.numbers import NUMBER_WORDS
from unghost.answers.questions import Question
from unghost.stats.estimate import Integers, Mask

# One row of bits for each text.
type Outlines = NDArray[np.uint64]

_ACCENTS = re.compile("[\u0300-\u036f’]")
_CAPITALS = re.compile(rb"[A-Z]\.? ?[A-Z]")
_DOTTED_LETTERS = re.compile(rb"\. ?[a-z]\.")
# What stands among the words for the end of a text, for what could be anything, and for a figure or its sign.
_NEXT_TEXT, _ANYTHING, _FIGURE = b"\0", b"\1", b"\2"
_READ_AS = {
    **{ord(letter): letter.lower().encode() for letter in ascii_letters},
    **dict.fromkeys(b"0123456789%$&", _FIGURE),
    **dict.fromkeys(b"\\?" + _ANYTHING, _ANYTHING),
    ord(_NEXT_TEXT): _NEXT_TEXT,
}
_TRANSLATION = b"".join(_READ_AS.get(byte, b" ") for byte in range(256))

_WORD, _RESPELT, _SKIPPED, _UNKNOWN, _BOUNDARY = range(5)
_WRITTEN_OUT = " ".join(SPELLINGS.values()).split()
_RESPELT_WORDS = (*ascii_lowercase, *NUMBER_WORDS, *MONTHS, *YES, *NO, *SPELLINGS, *_WRITTEN_OUT)
_KINDS = {
    **{word.encode(): _SKIPPED for word in FUNCTION_WORDS},
    **{word.encode(): _RESPELT for word in _RESPELT_WORDS},
    _FIGURE: _RESPELT,
    _ANYTHING: _UNKNOWN,
    _NEXT_TEXT: _BOUNDARY,
}
_SAME_SOUND = np.frombuffer(bytes.maketrans(b"kxpyz", b"ccfis"), np.uint8).astype(np.int64)
_BITS = 2048  # beginnings that share a bit only leave more texts in doubt
_SHORT = 3  # letters, below which a word may be written together with the next


def can_be_outlined(question: Question) -> bool:
    """Whether answers to a question are compared by their English words alone."""
    return not (question.polar or question.options or question.choices) and language_of(question.text) == "en"


def outlines(texts: Sequence[str]) -> Outlines:
    """An acronym, a formula, another script or a text with no telling word has the full outline."""
    found = _words_and_marks(texts)
    kinds = np.frombuffer(bytes(map(_KINDS.get, found, repeat(_WORD))), np.uint8)
    owners = np.cumsum(kinds == _BOUNDARY)
    is_word = kinds <= _RESPELT
    starts = np.array(found, dtype="S4")[is_word]
    word_owners = owners[is_word]
    short = np.flatnonzero(np.strings.str_len(starts[:-1]) < _SHORT)
    joined = np.strings.add(starts[short], starts[short + 1]).astype("S4")  # X-Men may be Xmen

    result = np.zeros((len(texts), _BITS // 8), dtype=np.uint8)
    _mark(result, word_owners, starts)
    _mark(result, word_owners[short], joined)
    result[owners[kinds == _RESPELT], 0] |= 1
    result[owners[kinds == _UNKNOWN]] = 0xFF
    result[np.bincount(word_owners, minlength=len(texts)) == 0] = 0xFF
    return result.view(np.uint64)


def unrelated(first: Outlines, second: Outlines) -> Mask:
    """For each two rows, whether their texts are sure to be different answers."""
    return np.asarray(~(first & second).any(axis=1))


def _mark(rows: NDArray[np.uint8], owners: Integers, starts: NDArray[np.bytes_]) -> None:
    """Set the bits of each word's beginnings in its text's row."""
    first, *following = _SAME_SOUND.take(starts.view(np.uint8).reshape(-1, 4).T)
    for second, third in combinations(following, 2):
        bits = (729 * first + 27 * second + third) & (_BITS - 1)
        np.bitwise_or.at(rows.ravel(), owners * rows.shape[1] + (bits >> 3), (1 << (bits & 7)).astype(np.uint8))


def _words_and_marks(texts: Sequence[str]) -> list[bytes]:
    """The words of all the texts in lower case, and the marks that stand among them."""
    joined = "\0".join([text.replace("\0", "\1") for text in texts]).replace("?", " ")
    if not joined.isascii():
        joined = _ACCENTS.sub("", normalize("NFKD", joined))
    written = joined.encode("ascii", errors="replace")  # another script becomes question marks
    written = _DOTTED_LETTERS.sub(_ANYTHING, _CAPITALS.sub(_ANYTHING, written)).translate(_TRANSLATION, b"'")
    for mark in (_NEXT_TEXT, _ANYTHING, _FIGURE):
        written = written.replace(mark, b" %b " % mark)
    return written.replace(b"ph", b"f").split()
