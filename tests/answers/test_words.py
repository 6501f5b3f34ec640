"""The quick ways from a text to its words, against the full rules."""

import re
from random import Random

import pytest

from unghost.answers import numbers, words

PIECES = (
    "a", "b", "O", "ab", "C", "the", "word", "Zoë", "Ørsted", "st", "th", "s", "n't", "km", "second", "jan", "mar",
    "one", "of", "half", "twenty", "nineteen", "hundred", "million", "and", "minus", "xii", "WWII", "北京", "٣", "Ω",
    "0", "1", "7", "12", "70", "000", "007", "200", "1969", "2001", "9" * 30,
    *" " * 20, *"..,,--'’“”–—()[]^/+#%$&£?:\n",
)  # fmt: skip
ALWAYS = re.compile("").search
NEVER = re.compile("(?!)").search


@pytest.fixture(scope="module")
def texts():
    random = Random(0)
    return ["".join(random.choices(PIECES, k=random.randint(1, 8))) for _ in range(30_000)]


def test_simple_texts_are_split_as_any_other(texts, monkeypatch):
    quick = list(map(words.tokens, texts))
    monkeypatch.setattr(words, "_IS_SIMPLE", NEVER)
    assert list(map(words.tokens, texts)) == quick


def test_no_rewriting_is_skipped_that_would_change_a_text(texts, monkeypatch):
    quick = list(map(words.words_once, texts))
    monkeypatch.setattr(words, "_TIDYING", [(ALWAYS, rewritings) for _, rewritings in words._TIDYING])
    assert list(map(words.words_once, texts)) == quick


def test_ordinary_words_and_whole_numbers_are_read_as_any_other(texts, monkeypatch):
    sequences = list(map(words.tokens, texts))
    quick = list(map(numbers.numerals, sequences))
    monkeypatch.setattr(numbers, "_IS_WHOLE", NEVER)
    monkeypatch.setattr(numbers, "_MAY_BE_REWRITTEN", {token for sequence in sequences for token in sequence})
    assert list(map(numbers.numerals, sequences)) == quick
