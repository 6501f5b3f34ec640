"""The words by which two answers are compared, where there is no gold."""

import re

from unghost.answers.denials import asserted
from unghost.answers.lexicon import MONTHS, NEGATIONS, NO, YES
from unghost.answers.numbers import ROMAN, is_number
from unghost.answers.questions import Question
from unghost.answers.words import content_words, fold, jaccard, singular, stem, stems, words
from unghost.corpus.records import Compact

_OPENING = re.compile(
    r"""[\s*_"'“`]*([^\s*_"”`,.;:!，。！、।،–—(]*)[*_"'”`]*(\s*$|[,;:!，。！、।،–—]|\.(?! ?\d)| [-–—(])?"""
)
_BOTH = re.compile(r"\W*yes(?: and | or |/)no\b", re.IGNORECASE)
_CAN_CONFLICT = NEGATIONS.union(ROMAN)
_FIRST_LETTERS = frozenset(letter for word in YES | NO for letter in (word[0], word[0].upper()))
_ASSENT = frozenset({"absolutely", "certainly", "definitely", "correct", "right", "indeed", "course"})


class Span(Compact, frozen=True):
    """`denied` holds the words that a negation rules out: Cusco, in "Lima, not Cusco"."""

    words: frozenset[str]
    numbers: frozenset[str] = frozenset()
    negated: bool = False
    denied: frozenset[str] = frozenset()


def yes_or_no(sentence: str, question: Question) -> str | None:
    """The yes or no that a sentence opens with or, to a yes/no question, implies. "No Exit" is neither."""
    if not question.polar and sentence.isascii() and sentence[:1].isalpha() and sentence[0] not in _FIRST_LETTERS:
        return None
    if _BOTH.match(sentence):
        return None
    opening = _OPENING.match(sentence)
    if opening and (opening[2] is not None or (question.polar and not sentence.lower().startswith("no doubt"))):
        word = fold(opening[1])
        if word in YES or word in NO:
            return "yes" if word in YES else "no"
    return _implied(sentence.partition(", not ")[0], question) if question.polar else None


def _implied(sentence: str, question: Question) -> str | None:
    """The yes or no of a sentence that restates the question: "They are not of the same nationality"."""
    content = content_words(sentence)
    if (content & NEGATIONS and "doubt" not in content) or "different" in content:
        return "no" if NEGATIONS.isdisjoint(words(question.text)) else None
    restates = len(content) > 1 and stems(content) <= question.echo
    return "yes" if restates or "both" in words(sentence) or (content and content <= _ASSENT) else None


def span(sentence: str, question: Question) -> Span:
    """An answer, less function words and the question's own words."""
    if verdict := yes_or_no(sentence, question):
        return Span(frozenset([verdict]))
    if question.options and (option := question.choice(sentence)):
        return Span(option, negated=not NEGATIONS.isdisjoint(words(sentence.partition(",")[0])))
    content = content_words(sentence)
    kept = frozenset([singular(word) for word in content if stem(word) not in question.echo])
    kept = kept or frozenset(map(singular, content_words(sentence.partition(" than ")[0])))
    if "".join(kept).isalpha() and _CAN_CONFLICT.isdisjoint(kept):
        return Span(kept)
    numbers = frozenset([ROMAN.get(word, word) for word in kept if is_number(word) or word in ROMAN])
    numbers = numbers and numbers | kept.intersection(MONTHS)
    if NEGATIONS.isdisjoint(kept):
        return Span(kept, numbers)
    claimed = set(map(singular, content_words(asserted(sentence, question))))
    return Span(kept, numbers, negated=True, denied=kept - NEGATIONS - claimed)


def spans_agree(first: Span, second: Span, tau: float, *, conflicts: bool = True) -> bool:
    """Whether two spans overlap by `tau` and, if `conflicts` count, differ in neither a number nor a negation."""
    if jaccard(first.words, second.words) < tau:
        return False
    same_numbers = first.numbers <= second.numbers or second.numbers <= first.numbers
    swapped = first.denied & (second.words - second.denied) and second.denied & (first.words - first.denied)
    return not conflicts or (same_numbers and first.negated == second.negated and not swapped)
