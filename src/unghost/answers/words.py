"""Text to words, in any script.

Scripts written without spaces are cut into grapheme clusters, and pairs of neighbouring clusters stand in for their
words wherever sets of words are compared.
"""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby, pairwise
from string import punctuation

import regex

from unghost.answers.lexicon import FUNCTION_WORDS, MONTHS, SPELLINGS
from unghost.answers.memo import remembered
from unghost.answers.numbers import NUMBER_WORDS, is_number, numerals

type Words = tuple[str, ...]

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_IS_UNSPACED = regex.compile(rf"[{_UNSPACED}]").match
# Accents, Hebrew points, Arabic vowel marks and invisible characters. Indic and Thai marks spell, so they stay.
_OPTIONAL_MARKS = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u0640\p{Cf}\ufe0f]+")
_ARABIC_ARTICLE = regex.compile(r"\b(?:[وبفك]?ال|لل)(?=\p{Arabic}{3})")
_FOREIGN_DIGIT = regex.compile(r"[^\P{Nd}0-9]")
_DASH_AS_MINUS = re.compile(r"(?<![^\s(])(?<![0-9] )–(?=[0-9])")
_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i", "ة": "ه", "ى": "ي"}
_PUNCTUATION = {"’": "'", "‘": "'", "ʻ": "'", "−": "-", "‐": "-", "٫": ".", "٬": ",", "⁄": "/"}
_USUAL_FORMS = _LETTERS | _PUNCTUATION
_UNUSUAL_FORM = re.compile(f"[{''.join(_USUAL_FORMS)}]")

_FRACTION = r"(?<![0-9/.])[0-9]{1,2}/[0-9]{1,3}(?![0-9/])"
_SIGNS = r"(?:(?=[+#-])(?:\+\+|#|(?<=\b[abo])[+-](?![\w ]\w)|(?<=\bab)[+-](?!\w)))?"  # C++, C#, O-
_NUMBER = (
    rf"{_FRACTION}|"
    r"(?:(?<![\w)%.-])-)?(?:(?<![\w.])\.)?[0-9]+(?:(?:,[0-9]{2})*(?:,[0-9]{3})+(?![0-9]))?(?:\.[0-9]+)*(?:(?<=0)s\b)?"
)
_ASCII_TOKENS = re.compile(rf"[a-z][a-z0-9]*{_SIGNS}|(?=[-.0-9])(?:{_NUMBER})|[%$&]").findall
_ANY_TOKENS = regex.compile(
    rf"[[{_UNSPACED}]&&\p{{L}}]\p{{M}}*|[\p{{L}}--[{_UNSPACED}]][[\p{{L}}\p{{M}}0-9]--[{_UNSPACED}]]*{_SIGNS}"
    rf"|(?=[-.0-9])(?:{_NUMBER})|[%$&£€°]",
    regex.V1,
).findall
# Where there are only words, whole numbers that stand alone and punctuation, the punctuation just parts the tokens.
_IS_SIMPLE = re.compile(
    r"""(?:[a-z \n,.:;!?'"“”–—()]++|(?<![^ (])[0-9]++(?![a-z]|[.,][0-9])|(?<=[a-z]{3})-(?=[a-z]))*"""
).fullmatch
_PUNCTUATION_AS_SPACES = bytes.maketrans(punctuation.encode(), b" " * len(punctuation))
_PUNCTUATED_NUMBER = re.compile(r"[.,][0-9]").search
_NEEDS_TIDYING = re.compile(r"['0-9.](?:(?<!\.)|\w| \w\.)").search
type _Rewritings = list[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]]
_OF_APOSTROPHES: _Rewritings = [
    (re.compile(r"n't\b"), " not"),
    (re.compile(r"(?<=[a-z])'(?:s|re|ve|ll|m)\b|'(?=\w)(?<=\w')"), ""),
]
_OF_DOTS: _Rewritings = [
    (re.compile(r"\b[a-z](?:\. ?[a-z](?=\.)|\.[a-z]\b)+"), lambda dotted: re.sub("[. ]", "", dotted[0])),
]
_OF_DIGITS: _Rewritings = [
    (re.compile(r"(?<=[0-9])(?:st|nd|rd|th)\b|\[\^?[0-9]+\^?\]"), ""),
    (re.compile(r"(?<=[a-z]{4})(?=[0-9])"), " "),
    (re.compile(r"(?<![0-9.,])[0-9]{1,3}(?: [0-9]{3}){2,}\b|\b[0-9]{1,3} 000\b"), lambda n: n[0].replace(" ", "")),
    (re.compile(r"\b([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})\b"), lambda d: _date(d[3], d[2], d[1])),
    (re.compile(r"\b([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4})\b"), lambda d: _date(*_day_first(d[1], d[2]), d[3])),
    (re.compile(r"\b(1[0-9]|20)([0-9]{2})[-–/]([0-9]{2})\b"), lambda years: _both_years(*years.groups())),
]
# Each list of rewritings is tried only on a text that has its sign.
_TIDYING = [
    (re.compile("'").search, _OF_APOSTROPHES),
    (re.compile(r"\. ?[a-z]").search, _OF_DOTS),
    (re.compile(r"[0-9](?:[a-z^\]]|[-–/. ][0-9]|(?<=[a-z][0-9]))").search, _OF_DIGITS),
]
_SPECIAL = NUMBER_WORDS | SPELLINGS.keys()
# Most answers are a few English words with nothing to tidy, and are told apart from the rest in one step.
is_plain = re.compile(r"[A-Za-z][A-Za-z ]*+(?<! )[.?]?").fullmatch
_PLURAL = re.compile(r"(?<=[a-z]{2}[^su0-9])s$")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ing|ed|[eo]rs?|i?es|(?<!s)s|e|y)$")


def fold(text: str) -> str:
    """Lower case, without optional marks, with every script's digits as 0 to 9."""
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    bare = _UNUSUAL_FORM.sub(lambda form: _USUAL_FORMS[form[0]], bare)
    if bare.isascii():
        return bare
    bare = _DASH_AS_MINUS.sub("-", bare)
    bare = _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], 0)), _ARABIC_ARTICLE.sub("", bare))
    return unicodedata.normalize("NFC", bare)


def tokens(text: str) -> list[str]:
    """Folded words and numbers as written. Text with neither, such as "!!!", is a single token."""
    return text.lower().rstrip(".?").split() if is_plain(text) else _split(fold(text))


def words_once(text: str) -> Words:
    """Tokens with one spelling for each number, date, unit and common abbreviation.

    This is for a text that will not come again, where remembering costs more than splitting. `words` remembers.
    """
    if is_plain(text) and _SPECIAL.isdisjoint(plain := text.lower().rstrip(".?").split()):
        return tuple(plain)
    folded = fold(text)
    tidy = _NEEDS_TIDYING(folded)
    if tidy:
        for has_sign, rewritings in _TIDYING:
            if has_sign(folded):
                for pattern, replacement in rewritings:
                    folded = pattern.sub(replacement, folded)
    found = _split(folded)
    if not _SPECIAL.isdisjoint(found):
        return tuple(numerals(" ".join(map(SPELLINGS.get, found, found, strict=True)).split()))
    return tuple(numerals(found) if tidy else found)


words = remembered(words_once)


def terms(sequence: Sequence[str]) -> frozenset[str]:
    """The content words of a sequence, or all its words if it has none."""
    if "".join(sequence).isascii():
        return frozenset(sequence) - FUNCTION_WORDS or frozenset(sequence)
    found: list[str] = []
    for unspaced, group in groupby(sequence, lambda word: is_unspaced(word) and word not in FUNCTION_WORDS):
        run = list(group)
        found += map("".join, pairwise(run)) if unspaced and len(run) > 1 else run
    return frozenset(found) - FUNCTION_WORDS or frozenset(found)


@remembered
def content_words(text: str) -> frozenset[str]:
    return terms(words(text))


def content_words_once(text: str) -> frozenset[str]:
    """The same, for a text that will not come again."""
    return terms(words_once(text))


def jaccard(first: frozenset[str], second: frozenset[str]) -> float:
    """Shared words over all words, and 0 for two empty sets."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0


def initials(names: Sequence[str]) -> str:
    return "".join([name[0] for name in names])


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_IS_UNSPACED(word))


def singular(word: str) -> str:
    return _PLURAL.sub("", word) if word.endswith("s") else word


@remembered
def stem(word: str) -> str:
    """An English word without its inflection, so that composer and composed meet."""
    return _ENDING.sub("", word) if word[-1:] in "gdrsey" else word


def stems(sequence: Iterable[str]) -> frozenset[str]:
    return frozenset(map(stem, sequence))


def _split(folded: str) -> list[str]:
    found = _between_punctuation(folded) if _IS_SIMPLE(folded) else _matched_tokens(folded)
    if not found and folded.strip():
        return ["".join(folded.split())]
    return found


def _between_punctuation(folded: str) -> list[str]:
    """Bytes are translated several times faster than text. A dash or a curly quote is encoded as a question mark."""
    return folded.encode("ascii", errors="replace").translate(_PUNCTUATION_AS_SPACES).decode().split()


def _matched_tokens(folded: str) -> list[str]:
    found: list[str] = _ASCII_TOKENS(folded) if folded.isascii() else _ANY_TOKENS(folded)
    if _PUNCTUATED_NUMBER(folded):
        return [_digits(token) if not token[0].isalpha() else token for token in found]
    return found


def _digits(token: str) -> str:
    token = token.replace(",", "")
    return token if is_number(token) else token.replace(".", "0.", 1)


def _both_years(century: str, first: str, last: str) -> str:
    return f"{century}{first} {century}{last}" if last > first else f"{century}{first} {last}"


def _day_first(first: str, second: str) -> tuple[str, str]:
    return (second, first) if int(second) > 12 else (first, second)


def _date(day: str, month: str, year: str) -> str:
    return f"{day} {MONTHS[int(month) - 1] if 1 <= int(month) <= 12 else month} {year}"
