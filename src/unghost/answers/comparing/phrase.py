"""An alias or a reply as the grader compares them."""

import re
from itertools import accumulate
from typing import NamedTuple

from unghost.answers.lexicon import FUNCTION_WORDS, QUALIFIERS
from unghost.answers.memo import remembered
from unghost.answers.numbers import is_number
from unghost.answers.words import Words, is_unspaced, words

_CLAUSE = re.compile(r"""[;:!?()\[\]"“”\n，。；]|,(?!\d)|(?<=\w{4})\.(?=\s)| [-–—] |(?<=[a-z] A) (?![A-Z])""")
_LOWER_CASE = re.compile(r"(?<![\w'’-])[a-z]+\b")
_NOT_NAMES = re.compile(
    r"(?<=[a-z] )(?:us\b|may(?= [a-z]))|\bI(?= think| believe| guess|['’][md]\b)"
)  # unlike US or May
_HAN_DIGITS = frozenset("零〇一二三四五六七八九十百千万亿两")
_LISTS = re.compile(r"(?<!\bin )\band\b|&|,.*,|[a-z]–[a-z]", re.IGNORECASE)


class Phrase(NamedTuple):
    """Content words, each with the run of touching words that it is in and what joins it to the one before.

    `common` are those in lower case, `cased` says that some is capitalised, and `head` counts those before a comma.
    """

    words: Words
    runs: tuple[int, ...]
    joins: Words
    common: frozenset[str]
    is_list: bool
    cased: bool
    head: int
    text: str


@remembered
def phrase(text: str) -> Phrase:
    meant = text if text.islower() else _NOT_NAMES.sub("", text)
    parts = _CLAUSE.split(meant)
    clauses = [words(part) for part in parts if len(parts) > 1 and any(map(str.isalnum, part))] or [words(meant)]
    kept = []
    joins = []
    join = ""
    for clause in clauses:
        for i, word in enumerate(clause):
            if word not in FUNCTION_WORDS or is_unspaced(word) or (word == "a" and i == len(clause) - 1):
                kept.append(word)
                joins.append(join)
                join = ""
            else:
                join = join or word
        join = ","
    if not kept:
        kept = [word for clause in clauses for word in clause]
        joins = [""] * len(kept)
    head = len([word for word in clauses[0] if word not in FUNCTION_WORDS]) if ", " in text else len(kept)
    common = frozenset() if text.islower() else frozenset(_LOWER_CASE.findall(text)).intersection(kept)
    return Phrase(
        tuple(kept),
        tuple(accumulate(map(bool, joins))),
        tuple(joins),
        common,
        bool(_LISTS.search(text)),
        not (common.issuperset(kept) or text.islower() or text.isupper()),
        head,
        text,
    )


def occurrences(alias: Phrase, reply: Phrase) -> int:
    """How often the reply has the alias letter for letter, wherever the spaces fall."""
    wanted = "".join(alias.words)
    text = "".join(reply.words)
    if not wanted or wanted not in text:
        return 0
    starts = dict(zip(accumulate(map(len, reply.words), initial=0), range(len(reply.words) + 1), strict=True))
    count = 0
    for offset, first in starts.items():
        if text.startswith(wanted, offset) and (end := starts.get(offset + len(wanted))):
            found = reply.words[first:end]
            same_numbers = sum(map(is_number, found)) == sum(map(is_number, alias.words)) or not is_number(wanted)
            edges = reply.words[max(first - 1, 0) : first + 1], reply.words[end - 1 : end + 1]
            same_numbers &= not any(len(edge) == 2 and _HAN_DIGITS.issuperset(edge) for edge in edges)  # 八 in 十八
            renamed = first and reply.words[first - 1] in QUALIFIERS and reply.runs[first - 1] == reply.runs[first]
            if same_numbers and not (renamed and reply.words[first - 1] not in reply.common):
                count += 1
    return count
