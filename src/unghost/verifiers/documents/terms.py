"""The terms by which passages are found, in any script. An index depends on them: change its format with them."""

import unicodedata
from functools import cache
from itertools import pairwise
from threading import Lock

import regex
from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_UNSPACED_RUN = regex.compile(rf"[[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]+", regex.V1)
_OPTIONAL = regex.compile(r"[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\u0640\p{Cf}\p{Cs}]+")
_ARABIC_ARTICLE = regex.compile(r"\b(?:[وبفك]?ال|لل)(?=\p{Arabic}{3})")
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}\b)")
_CYRILLIC_ENDING = regex.compile(r"(?<=\p{Cyrillic}{4})(?:[ая]ми|[ое]го|[ое]му|[аяоеыи][мх]|[ое]в|[аеиоуыьэюя]{1,2})\b")
_ASKING = "what which who whom whose when where why how do does did has have had was were from its i we you s"
_ANALYZING = Lock()  # an analyzer serves one thread at a time


@cache
def analyzer() -> TextAnalyzer:
    """What turns `prepared` text into terms: English words lose their endings, and the commonest are dropped."""
    steps = [
        Filter.remove_long(80),
        Filter.lowercase(),
        Filter.ascii_fold(),
        Filter.stopword("english"),
        Filter.custom_stopword(_ASKING.split()),
        Filter.stemmer("english"),
    ]
    builder = TextAnalyzerBuilder(Tokenizer.regex(r"[\p{L}\p{M}\p{N}]+"))
    for step in steps:
        builder = builder.filter(step)
    return builder.build()


def prepared(text: str) -> str:
    """The text without optional marks, and with pairs of neighbouring characters as the words of unspaced scripts."""
    text = _THOUSANDS.sub("", text)
    if text.isascii():
        return text
    bare = unicodedata.normalize("NFC", _OPTIONAL.sub("", unicodedata.normalize("NFKD", text)))
    paired: str = _UNSPACED_RUN.sub(_pairs, _CYRILLIC_ENDING.sub("", _ARABIC_ARTICLE.sub("", bare)))
    return paired


def terms_of(text: str) -> list[str]:
    """The terms of a text, in order."""
    text = prepared(text)
    with _ANALYZING:
        return analyzer().analyze(text)


def _pairs(run: regex.Match[str]) -> str:
    pairs = [first + second for first, second in pairwise(run[0])]
    return f" {' '.join(pairs or run[0])} "
