"""Whether a reply names an alias: in full, or in a part that nothing beside it contradicts."""

import re

from unghost.answers.lexicon import MONTHS, QUALIFIERS, TITLES
from unghost.answers.numbers import is_number
from unghost.answers.phrase import Phrase, occurrences
from unghost.answers.quantities import counts_something, in_range, same_quantity
from unghost.answers.questions import Question
from unghost.answers.spelling import alike, same_word
from unghost.answers.words import is_unspaced, stem

_WANTS_PERSON = re.compile(
    r"\b(?:who|whom|whose|wh(?:ich|at) (?:\w+ ){0,2}(?:author|director|act(?:or|ress)|singer|composer|writer))\b",
    re.IGNORECASE,
)


def mentions(alias: Phrase, reply: Phrase, question: Question) -> bool:
    """Whether the reply gives the alias, allowing for spelling, order and missing parts of a name."""
    if occurrences(alias, reply) or _abbreviates(alias, reply, question) or _abbreviates(reply, alias, question):
        return True
    if any(map(is_number, alias.words)) and in_range(alias, reply, question):
        return True
    if any(map(is_unspaced, alias.words)):
        return False
    new = [i for i, word in enumerate(alias.words) if stem(word) not in question.echo]
    anchors = [
        (i, at)
        for i in new
        for at, word in enumerate(reply.words)
        if alike(word[0], alias.words[i][0]) and same_word(alias.words[i], word)
    ]
    return any(_enough(alias, reply, question, new, _align(alias, reply, i, at)) for i, at in anchors[:64])


def _abbreviates(short: Phrase, long: Phrase, question: Question) -> bool:
    """Whether one is nothing but the other's initials, in capitals, and the question has not given them away."""
    if (
        len(short.words) != 1
        or len(long.words) < 2
        or not short.text.removeprefix("The ").isupper()
        or short.words[0] in question.echo
    ):
        return False
    return short.words[0] == "".join(word[0] for word in long.words) and long.cased and not long.common & {*long.words}


def _align(alias: Phrase, reply: Phrase, anchor: int, at: int) -> dict[int, int]:
    """Where each of the alias's words stands in the reply, near the one found at `at`."""
    reach = 60 if alias.is_list else len(alias.words) + 8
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
    if any(map(is_number, alias.words)) and not same_quantity(alias, reply, question, missing, places):
        return False
    if any(is_number(alias.words[i]) for i in new if i in places):
        return all(word in MONTHS or is_number(word) for word in missing) or counts_something(alias, question, missing)
    if not set(found) - TITLES - QUALIFIERS and (missing or not found):
        return False
    if _has_rival(alias, reply, question, places):
        return not alias.cased and not _WANTS_PERSON.search(question.text) and len(found) > max(1, len(missing))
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
    return len(found) >= min(2, len(missing) - (terse and not alias.cased))


def _has_rival(alias: Phrase, reply: Phrase, question: Question, places: dict[int, int]) -> bool:
    """Whether a word that the alias lacks touches the part found: James Horner for James Cameron."""
    used = set(places.values())
    together = len({reply.runs[at] for at in used}) == 1 or max(used) - min(used) < len(places)
    whole = len(places) == len(alias.words) and (alias.is_list or together)
    initials = "".join(word[0] for word in alias.words)
    for at in used:
        for other in (at - 1, at + 1):
            if not 0 <= other < len(reply.words) or other in used or reply.runs[other] != reply.runs[at]:
                continue
            word = reply.words[other]
            if word in QUALIFIERS and other < at and word not in reply.common:
                return True
            initial = (len(word) < 4 and word in initials) or (len(word) == 1 and min(used) < other < max(used))
            harmless = initial or word in TITLES or stem(word) in question.echo
            describes = word in reply.common and (len(reply.words) > 4 or alias.cased)
            if not (whole or harmless or describes):
                return True
    return False
