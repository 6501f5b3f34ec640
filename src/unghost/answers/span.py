"""The few words of a response that are its answer, found without gold."""

import re
from typing import NamedTuple

from unghost.answers.lexicon import NEGATIONS, NO, YES
from unghost.answers.numbers import ROMAN, is_number
from unghost.answers.questions import Question
from unghost.answers.sentences import first_sentence
from unghost.answers.words import content_words, fold, jaccard, singular, stem, words

_OPENING = re.compile(
    r"""[\s*_"'“`]*([^\s*_"”`,.;:!，。！、।،–—(]*)[*_"'”`]*(\s*$|[,;:!，。！、।،–—]|\.(?! ?\d)| [-–—(])?"""
)


class Span(NamedTuple):
    words: frozenset[str]
    numbers: frozenset[str] = frozenset()
    negated: bool = False


def yes_or_no(sentence: str, question: Question) -> str | None:
    """The yes or no that a sentence opens with. "No Country for Old Men" opens with neither."""
    opening = _OPENING.match(sentence)
    if opening is None or (opening[2] is None and not question.polar):
        return None
    word = fold(opening[1])
    return "yes" if word in YES else "no" if word in NO else None


def span(text: str, question: Question) -> Span:
    """The first sentence, less function words and the question's own words."""
    sentence = first_sentence(text)
    if verdict := yes_or_no(sentence, question):
        return Span(frozenset([verdict]))
    if question.options and (option := question.choice(sentence)):
        return Span(option, negated=not NEGATIONS.isdisjoint(words(sentence.partition(",")[0])))
    content = content_words(sentence)
    kept = frozenset([singular(word) for word in content if stem(word) not in question.echo])
    kept = kept or frozenset(map(singular, content_words(sentence.partition(" than ")[0])))
    numbers = frozenset([ROMAN.get(word, word) for word in kept if is_number(word) or word in ROMAN])
    return Span(kept, numbers, not NEGATIONS.isdisjoint(kept))


def spans_agree(first: Span, second: Span, tau: float, *, conflicts: bool = True) -> bool:
    """Whether two spans overlap by `tau` and, if `conflicts` count, differ in neither a number nor a negation."""
    if jaccard(first.words, second.words) < tau:
        return False
    same_numbers = first.numbers <= second.numbers or second.numbers <= first.numbers
    return not conflicts or (same_numbers and first.negated == second.negated)
