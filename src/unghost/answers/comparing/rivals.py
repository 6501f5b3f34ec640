"""Whether the words around a part of an alias make it another answer.

`places` gives the position in the reply of each of the alias's words that was found.
"""

from itertools import product

from unghost.answers.comparing.phrase import Phrase
from unghost.answers.lexicon import QUALIFIERS, TITLES
from unghost.answers.questions import Question
from unghost.answers.words import initials, stem


def has_rival(alias: Phrase, reply: Phrase, question: Question, places: dict[int, int]) -> bool:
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
            middle_initial = len(word) == 1 and min(used) < other < max(used)
            describes = word in reply.common and (len(reply.words) > 4 or alias.cased)
            if not (whole or middle_initial or describes or _harmless(word, alias, question)):
                return True
    return False


def replaces(alias: Phrase, reply: Phrase, question: Question, places: dict[int, int]) -> bool:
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
        if same_slot and not (kind or _harmless(word, alias, question) or _harmless(lost, alias, question)):
            return True
    return False


def _harmless(word: str, alias: Phrase, question: Question) -> bool:
    """Whether a word beside the part found can be no other answer: a title, initials, or the question's own."""
    return (len(word) < 4 and word in initials(alias.words)) or word in TITLES or stem(word) in question.echo
