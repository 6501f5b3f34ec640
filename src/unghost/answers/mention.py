"""Whether a reply names an alias: in full, or in a part that nothing beside it contradicts."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from unghost.answers.lexicon import FUNCTION_WORDS, MONTHS, QUALIFIERS, TITLES, UNITS
from unghost.answers.numbers import is_number
from unghost.answers.questions import Question
from unghost.answers.spelling import same_word
from unghost.answers.words import CACHE, Words, is_unspaced, stem, words

_CLAUSE = re.compile(r"""[;:!?()\[\]"“”\n，。；]|,(?!\d)|(?<=\w{4})\.(?=\s)| [-–—] """)
_LOWER_CASE = re.compile(r"(?<![\w'’-])[a-z]+\b")
_LISTS = re.compile(r"\band\b|&|,.*,", re.IGNORECASE)
_WANTS_DATE = re.compile(r"\b(?:date|day|month|birthday)\b", re.IGNORECASE)
_WANTS_PERSON = re.compile(
    r"\bwho(?:m|se)?\b|\b(?:which|what) (?:\w+ ){0,2}(?:author|director|act(?:or|ress)|singer|composer|writer|artist)\b",
    re.IGNORECASE,
)
_UNIT_NAMES = frozenset(UNITS.values())


class Phrase(NamedTuple):
    """Content words, with the run of touching words that each is in. `common` are those written in lower case.

    `cased` says that some word is capitalised as a name, and `head` counts the words before the first comma.
    """

    words: Words
    runs: tuple[int, ...]
    common: frozenset[str]
    is_list: bool
    cased: bool
    head: int


@lru_cache(CACHE)
def phrase(text: str) -> Phrase:
    clauses = [words(clause) for clause in _CLAUSE.split(text) if any(map(str.isalnum, clause))] or [words(text)]
    kept, runs, run = [], [], 0
    for clause in clauses:
        for i, word in enumerate(clause):
            if word not in FUNCTION_WORDS or is_unspaced(word) or (word == "a" and i == len(clause) - 1):
                kept.append(word)
                runs.append(run)
            else:
                run += 1
        run += 1
    if not kept:
        kept = [word for clause in clauses for word in clause]
        runs = [0] * len(kept)
    head = len([word for word in clauses[0] if word not in FUNCTION_WORDS]) if ", " in text else len(kept)
    common = frozenset() if text.islower() else frozenset(_LOWER_CASE.findall(text))
    return Phrase(
        tuple(kept),
        tuple(runs),
        common,
        bool(_LISTS.search(text)),
        not common.issuperset(kept) and not text.islower(),
        head,
    )


def occurrences(alias: Phrase, reply: Phrase) -> int:
    """How often the reply has the alias letter for letter, wherever the spaces fall."""
    wanted, text = "".join(alias.words), "".join(reply.words)
    if not wanted or wanted not in text:
        return 0
    starts = dict(zip(accumulate(map(len, reply.words), initial=0), range(len(reply.words) + 1), strict=True))
    count = 0
    for offset, first in starts.items():
        if text.startswith(wanted, offset) and (end := starts.get(offset + len(wanted))):
            found = reply.words[first:end]
            same_numbers = sum(map(is_number, found)) == sum(map(is_number, alias.words)) or not is_number(wanted)
            renamed = first and reply.words[first - 1] in QUALIFIERS and reply.runs[first - 1] == reply.runs[first]
            count += same_numbers and not (renamed and reply.words[first - 1] not in reply.common)
    return count


def mentions(alias: Phrase, reply: Phrase, question: Question) -> bool:
    """Whether the reply gives the alias, allowing for spelling, order and missing parts of a name."""
    if occurrences(alias, reply):
        return True
    initials = {word[0] for word in reply.words}
    if not any(word[0] in initials for word in alias.words) and len(alias.words) > 1:
        return False
    if any(map(is_unspaced, alias.words)):
        return False
    new = [i for i, word in enumerate(alias.words) if stem(word) not in question.echo]
    anchors = [(i, at) for i in new for at, word in enumerate(reply.words) if same_word(alias.words[i], word)]
    return any(_enough(alias, reply, question, new, _align(alias, reply, i, at)) for i, at in anchors[:64])


def _align(alias: Phrase, reply: Phrase, anchor: int, at: int) -> dict[int, int]:
    """Where each of the alias's words stands in the reply, near the one found at `at`."""
    reach = 60 if alias.is_list else len(alias.words) + 2
    nearby = range(max(0, at - reach), min(len(reply.words), at + reach + 1))
    places = {anchor: at}
    for i, word in enumerate(alias.words):
        for place in sorted(nearby, key=lambda place: abs(place - (at + i - anchor))) if i != anchor else ():
            other, touching = reply.words[place], abs(place - at) <= abs(i - anchor)
            initial = touching and (word[0] == other or other[0] == word) and not is_number(word)
            if place not in places.values() and (same_word(word, other, backed=touching or alias.is_list) or initial):
                places[i] = place
                break
    return places


def _enough(alias: Phrase, reply: Phrase, question: Question, new: list[int], places: dict[int, int]) -> bool:
    missing = [alias.words[i] for i in new if i not in places and alias.words[i] not in TITLES]
    found = [alias.words[i] for i in new if i in places and len(reply.words[places[i]]) > 1]
    if any(map(is_number, alias.words)) and not _same_quantity(alias, reply, question, missing, places):
        return False
    if any(is_number(alias.words[i]) for i in new if i in places):
        return all(word in MONTHS or is_number(word) for word in missing) or _counts_something(alias, question, missing)
    if not set(found) - TITLES - QUALIFIERS and (missing or not found):
        return False
    if _has_rival(alias, reply, question, places):
        return not alias.cased and not _WANTS_PERSON.search(question.text) and len(found) > max(1, len(missing)) + 1
    if not missing or (not alias.is_list and places.keys() >= set(range(alias.head or 1))):
        return True  # all of it, or all before the comma of "Landover, Maryland"
    if alias.is_list or not QUALIFIERS.isdisjoint(missing):
        return alias.is_list and len(found) > 3 * len(missing)
    names = [i for i, word in enumerate(alias.words) if word not in alias.common and word not in ("junior", "senior")]
    if alias.common and names and all(i in places for i in names) and not set(new).isdisjoint(names):
        return True  # every name in a description: "the ARPANET project"
    head = (names or new)[-1]
    if _WANTS_PERSON.search(question.text) and not alias.common:
        return head in places and head in new and len(missing) <= 2
    terse = all(stem(word) in question.echo or at in places.values() for at, word in enumerate(reply.words))
    return len(found) > len(missing) or (len(found) == len(missing) and (terse or head in places))


def _same_quantity(
    alias: Phrase, reply: Phrase, question: Question, missing: list[str], places: dict[int, int]
) -> bool:
    """Whether the numbers and units agree. A date may lose its day or month unless the question asks for them."""
    used = set(places.values())
    beside = {reply.words[at + step] for at in used for step in (-2, -1, 1) if 0 <= at + step < len(reply.words)}
    strangers = beside - set(alias.words)
    if not _UNIT_NAMES.isdisjoint(missing) and strangers & _UNIT_NAMES:
        return False
    lost = [word for word in missing if is_number(word) or word in MONTHS]
    if not lost:
        return True
    if set(MONTHS).isdisjoint(alias.words) or _WANTS_DATE.search(question.text):
        return False
    other_day = any(word.isdigit() and len(word) <= 2 for word in strangers)
    return all(len(word) < 3 or word in MONTHS for word in lost) and not other_day and strangers.isdisjoint(MONTHS)


def _counts_something(alias: Phrase, question: Question, missing: list[str]) -> bool:
    """Whether the number is the answer, as in "8 legs", and not just part of a name, as in "Henry 8"."""
    numbered = [i for i, word in enumerate(alias.words) if is_number(word)]
    before = [word for word in alias.words[: numbered[0]] if word in missing]
    asks_number = re.search(r"(?i)\b(?:how (?:many|much|old|long)|when|year|age)\b", question.text)
    return not before or bool(asks_number) or set(before) <= alias.common


def _has_rival(alias: Phrase, reply: Phrase, question: Question, places: dict[int, int]) -> bool:
    """Whether a word that the alias lacks touches the part found: James Horner for James Cameron."""
    used = set(places.values())
    whole = len(places) == len(alias.words) and (alias.is_list or max(used) - min(used) <= len(places) + 1)
    initials = "".join(word[0] for word in alias.words)
    for at in used:
        for other in (at - 1, at + 1):
            if not 0 <= other < len(reply.words) or other in used or reply.runs[other] != reply.runs[at]:
                continue
            word = reply.words[other]
            if word in QUALIFIERS and other < at and word not in reply.common:
                return True
            harmless = word in TITLES or stem(word) in question.echo or (len(word) < 4 and word in initials)
            describes = word in reply.common and (len(reply.words) > 4 or alias.cased)
            if not (whole or harmless or describes):
                return True
    return False
