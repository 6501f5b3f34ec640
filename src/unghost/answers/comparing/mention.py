"""Whether a reply names an alias: in full, or in a part that nothing beside it contradicts.

`places` gives the position in the reply of each of the alias's words that was found.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

from unghost.answers.comparing.phrase import Phrase, occurrences, phrase
from unghost.answers.comparing.quantities import counts_something, in_range, same_quantity
from unghost.answers.comparing.spelling import SALT, alike, same_word
from unghost.answers.lexicon import QUALIFIERS, TITLES
from unghost.answers.numbers import is_number
from unghost.answers.questions import Question
from unghost.answers.words import initials, is_unspaced, stem, stems, words

_WANTS_PERSON = re.compile(
    r"\b(?:who|whom|whose|wh(?:ich|at) (?:\w+ ){0,2}(?:author|director|act(?:or|ress)|singer|composer|writer))\b",
    re.IGNORECASE,
)
_WANTS_PLACE = re.compile(r"\bwhere\b", re.IGNORECASE)
_WANTS_KIND = re.compile(r"\bwh(?:at|ich) (?:kind|type|sort|genre|style|sport|breed|species)\b", re.IGNORECASE)
_ITEMS = re.compile(r",? (?:and|&) |, |–")
_ACRONYM = re.compile(r"\b(?:[A-Z]\.?){2,6}(?!\w)")
_NAME = re.compile(r"[A-Z][a-z]+(?: (?:of |and |the |for ){0,2}[A-Z][a-z]+)+")
_INITIALS = re.compile(r"\b(?:[A-Z]\. ?){2,3}")


def mentions(alias: Phrase, reply: Phrase, question: Question) -> bool:
    """Whether the reply gives the alias, allowing for spelling, order and missing parts of a name."""
    if occurrences(alias, reply) or _abbreviates(alias, reply, question):
        return True
    if alias.is_list and Counter(alias.words) <= Counter(reply.words):
        return True
    if alias.is_list and _WANTS_PERSON.search(question.text) and len(people := _ITEMS.split(alias.text, 16)) > 1:
        return all(mentions(phrase(person), reply, question) for person in people)
    if any(map(is_number, alias.words)) and in_range(alias, reply, question):
        return True
    if any(map(is_unspaced, alias.words)):
        return False
    new = [i for i, word in enumerate(alias.words) if stem(word) not in question.echo]
    anchors = [
        (i, at)
        for i in new
        for at, word in enumerate(reply.words)
        if alike(word[0], alias.words[i][0]) and same_word(alias.words[i], word) and stem(word) not in question.echo
    ]
    return any(_enough(alias, reply, question, new, _align(alias, reply, i, at)) for i, at in anchors[:64])


def _abbreviates(alias: Phrase, reply: Phrase, question: Question) -> bool:
    """Whether the reply has the alias's initials in capitals, or a name whose initials are the alias.

    The question must not have given either away.
    """
    if len(alias.words) == 1:
        if not _ACRONYM.search(alias.text):
            return False
        names = map(phrase, _NAME.findall(reply.text))
        return any(initials(name.words) == alias.words[0] and not stems(name.words) <= question.echo for name in names)
    short = initials(alias.words)
    written = alias.cased and not alias.common and short not in question.echo
    return written and any(words(acronym) == (short,) for acronym in _ACRONYM.findall(reply.text))


def _align(alias: Phrase, reply: Phrase, anchor: int, at: int) -> dict[int, int]:
    """Where each of the alias's words stands in the reply, near the one found at `at`."""
    reach = 60 if alias.is_list else len(alias.words) + 8
    nearby = range(max(0, at - reach), min(len(reply.words), at + reach + 1))
    places = {anchor: at}
    for i, word in enumerate(alias.words):
        if i == anchor:
            continue
        for place in sorted(nearby, key=lambda place: abs(place - (at + i - anchor))):
            other = reply.words[place]
            touching = abs(place - at) <= abs(i - anchor)
            initial = touching and (word[0] == other or other[0] == word) and not is_number(word)
            if place not in places.values() and (same_word(word, other, backed=touching or alias.is_list) or initial):
                places[i] = place
                break
    if anchor == 1 and _INITIALS.match(alias.text):  # Joanne Rowling for J. K. Rowling
        given = [reply.words[place] for place in range(max(0, at - 4), at) if reply.runs[place] == reply.runs[at]]
        if given and alias.words[0].startswith(initials([name for name in given if name not in TITLES])):
            places[0] = at - 1
    return places


def _enough(alias: Phrase, reply: Phrase, question: Question, new: list[int], places: dict[int, int]) -> bool:
    missing = [alias.words[i] for i in new if i not in places and alias.words[i] not in TITLES]
    found = [alias.words[i] for i in new if i in places and len(reply.words[places[i]]) > 1]
    if any(map(is_number, alias.words)) and not same_quantity(alias, reply, question, missing, places):
        return False
    if any(is_number(alias.words[i]) for i in new if i in places):
        return counts_something(alias, question, missing)
    if not set(found) - TITLES - QUALIFIERS and (missing or not found):
        return False
    if _has_rival(alias, reply, question, places):
        return not alias.cased and not _WANTS_PERSON.search(question.text) and len(found) > max(1, len(missing))
    if any(map(SALT.match, missing)):
        return False
    is_sentence_case = alias.text[1:].islower() and not alias.is_list  # its capital does not make a name
    if is_sentence_case and _replaces(alias, reply, question, places):
        return False
    if not missing or any(places.keys() >= set(part) for part in _main_parts(alias, question, new)):
        return True
    if alias.is_list or any(alias.words[i - 1] in QUALIFIERS.intersection(missing) for i in places if i):
        return alias.is_list and len(found) > 3 * len(missing)
    if _replaces(alias, reply, question, places):
        return False
    if min(places) >= alias.head:  # only what follows the comma of "Theresa, New York"
        return False
    if _WANTS_PERSON.search(question.text) and not alias.common:
        surname = len(alias.words) - 1 - (alias.words[-1] in ("junior", "senior"))
        return surname in places or (len(found) > 1 and bool(alias.joins[surname]))  # "of America" is no surname
    if _WANTS_KIND.search(question.text) and not alias.cased and found == [alias.words[-1]]:
        return False  # a wider kind than was asked for: tennis for table tennis
    terse = all(stem(word) in question.echo or at in places.values() for at, word in enumerate(reply.words))
    return len(found) >= min(2, len(missing) - (terse and not alias.cased))


def _main_parts(alias: Phrase, question: Question, new: list[int]) -> Iterator[Sequence[int]]:
    """The positions of each part that stands for the whole alias."""
    if not alias.is_list:
        yield range(alias.head or 1)  # all before the comma of "Landover, Maryland"
        names = [i for i, word in enumerate(alias.words) if word not in alias.common]
        last = [i for i in names if alias.common.isdisjoint(alias.words[i:])] or names
        if not set(new).isdisjoint(last):
            yield last  # the name in "the ARPANET project" or "American band Aerosmith"
    if alias.cased and "and" not in alias.joins[1:] and _WANTS_PLACE.search(question.text):
        exact = range(next((i for i, join in enumerate(alias.joins) if i and join in (",", "in")), len(alias.words)))
        if not set(new).isdisjoint(exact):
            yield exact  # the first of "Wembley Stadium in London, England"


def _has_rival(alias: Phrase, reply: Phrase, question: Question, places: dict[int, int]) -> bool:
    """Whether a word that the alias lacks touches the part found: James Horner for James Cameron."""
    used = set(places.values())
    together = len({reply.runs[at] for at in used}) == 1 or max(used) - min(used) < len(places)
    whole = len(places) == len(alias.words) and (alias.is_list or together)
    for at in used:
        for other in (at - 1, at + 1):
            if not 0 <= other < len(reply.words) or other in used or reply.runs[other] != reply.runs[at]:
                continue
            word = reply.words[other]
            if word in QUALIFIERS and other < at and word not in reply.common:
                return True
            describes = word in reply.common and (len(reply.words) > 4 or alias.cased)
            if not (whole or describes or _harmless(word, alias, question)):
                return True
    return False


def _replaces(alias: Phrase, reply: Phrase, question: Question, places: dict[int, int]) -> bool:
    """Whether another word stands where a missing one would: the Gulf of Aden for the Gulf of Mexico.

    A word that only says what kind of thing it is may be a synonym: the Peace of Paris, or a skin condition for a skin
    disease. One that rhymes is not: carbon monoxide.
    """
    for (i, at), step in product(places.items(), (-1, 1)):
        gap = i + step
        other = at + step
        inside = 0 <= gap < len(alias.words) and 0 <= other < len(reply.words)
        if not inside or gap in places or other in places.values():
            continue
        lost = alias.words[gap]
        word = reply.words[other]
        join = alias.joins[max(i, gap)]
        plain = word in reply.common or not reply.cased
        same_slot = join == reply.joins[max(at, other)] and (not alias.cased or plain == (lost in alias.common))
        kind = join == "of" if step < 0 else plain and not join and lost[-3:] != word[-3:]
        if same_slot and not (kind or _harmless(word, alias, question)):
            return True
    return False


def _harmless(word: str, alias: Phrase, question: Question) -> bool:
    """Whether a word beside the part found can be no other answer: a title, initials, or the question's own."""
    return (len(word) < 4 and word in initials(alias.words)) or word in TITLES or stem(word) in question.echo
