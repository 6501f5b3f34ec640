"""Telling, for many short texts at once, which have nothing to do with each other. Most wrong answers need no more.

A text's outline is the set of ways in which its words begin: the first letter with the second, and with the third. Two
spellings of one word always share one of these. Numbers, months and the other words that have quite different
spellings all share one more. So English texts whose outlines are disjoint neither agree nor pass for each other.
"""

import re
from collections.abc import Sequence
from itertools import repeat
from string import ascii_lowercase, ascii_uppercase
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from unghost.answers.languages import language_of
from unghost.answers.lexicon import FUNCTION_WORDS, MONTHS, NO, SPELLINGS, YES
from unghost.answers.numbers import NUMBER_WORDS
from unghost.answers.questions import Question
from unghost.stats.estimate import Mask

# One row of bits for each text.
Outlines = NDArray[np.uint8]

_UNMARKED = re.compile("[\u0300-\u036f'’]")
_ACRONYM_FORMULA_OR_SCRIPT = re.compile(r"[A-Z]\.? ?[A-Z]|[^\0-\[\]-\x7f]")
_FIGURE = re.compile("[0-9%$&]+")
_ANYTHING = b"\1"
_NEXT_TEXT = b"\0"
_KEPT = (ascii_lowercase + ascii_uppercase).encode() + _ANYTHING + _NEXT_TEXT
_LOWER_CASE_OR_SPACE = bytes(byte if byte in _KEPT else ord(" ") for byte in range(256)).lower()

_WORD, _RESPELT, _SKIPPED, _UNKNOWN, _BOUNDARY = range(5)
_WRITTEN_OUT = " ".join(SPELLINGS.values()).split()
_RESPELT_WORDS = (*ascii_lowercase, *NUMBER_WORDS, *MONTHS, *YES, *NO, *SPELLINGS, *_WRITTEN_OUT)
_KINDS = {
    **{word.encode(): _SKIPPED for word in FUNCTION_WORDS},
    **{word.encode(): _RESPELT for word in _RESPELT_WORDS},
    _ANYTHING: _UNKNOWN,
    _NEXT_TEXT: _BOUNDARY,
}
_SAME_SOUND = bytes.maketrans(b"kxpyz", b"ccfis")
_SOUND_OF_BYTE = np.frombuffer(_SAME_SOUND, np.uint8) % 32  # 1 to 26 for a letter, and 0 past the end of a word
_SOUNDS = 27


def can_be_outlined(question: Question) -> bool:
    """Whether answers to a question are compared by their English words alone."""
    return not (question.polar or question.options or question.choices) and language_of(question.text) == "en"


def outlines(texts: Sequence[str]) -> Outlines:
    """An acronym, a formula, another script or a text with no telling word has the full outline."""
    found = _words_and_marks(texts)
    kinds = np.fromiter(map(_KINDS.get, found, repeat(_WORD)), np.int8)
    owners = np.cumsum(kinds == _BOUNDARY)
    sounds = _SOUND_OF_BYTE[np.array(found, dtype="S3").view(np.uint8).reshape(-1, 3)]

    begins = np.zeros((len(texts), _SOUNDS, _SOUNDS), dtype=np.bool_)
    is_word = kinds <= _RESPELT
    begins[owners[is_word, None], sounds[is_word, :1], sounds[is_word, 1:]] = True
    is_letter = is_word & (sounds[:, 1] == 0)
    begins[owners[is_letter], sounds[is_letter, 0]] = True  # X-Men may be written Xmen
    begins[owners[kinds == _RESPELT], 0, 0] = True
    result = np.packbits(begins.reshape(len(texts), -1), axis=1)
    result[owners[kinds == _UNKNOWN]] = 0xFF
    result[np.bincount(owners[is_word], minlength=len(texts)) == 0] = 0xFF
    return result


def unrelated(first: Outlines, second: Outlines) -> Mask:
    """For each two rows, whether their texts are sure to be different answers."""
    return np.asarray(~(first & second).any(axis=1))


def _words_and_marks(texts: Sequence[str]) -> list[bytes]:
    """The words of all the texts, in lower case, with `_NEXT_TEXT` between texts and `_ANYTHING` for the unknown."""
    joined = " \0 ".join([text.replace("\0", "\1") for text in texts])
    joined = _UNMARKED.sub("", normalize("NFKD", joined))
    joined = _FIGURE.sub(" one ", _ACRONYM_FORMULA_OR_SCRIPT.sub(" \1 ", joined))
    return joined.encode().translate(_LOWER_CASE_OR_SPACE).replace(b"ph", b"f").split()
