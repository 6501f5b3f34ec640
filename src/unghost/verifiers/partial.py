"""Answers that stop short. Their words are all in the whole answer, so they would pass for it."""

import re

from unghost.answers.lexicon import ABBREVIATIONS
from unghost.answers.questions import read_question
from unghost.answers.words import content_words, stems, words

_LONGEST = 300  # characters. A longer answer is an explanation, not a name or a list.
_ITEM_WORDS = 3
_STUB_SHARE = 0.25
_INITIAL = re.compile("[F-Z]")  # the letters before these may label an option
_ASKS_FOR_SEVERAL = re.compile(
    r"\b(?:what|which|who|name|list)(?: (?:are|were))?(?: (?:the|all))?(?: names of the)?"
    r" (two|three|four|five|six|seven|[2-7])\b(?!-| (?:word|letter))",
    re.IGNORECASE,
)
_BETWEEN_ITEMS = re.compile(r"[,;&]|\band\b")


def completeness(question: str, answer: str, whole: str) -> float:
    """How much of another answer this one gives: 1, unless it is only an initial, a title or part of a list."""
    asked = read_question(question)
    if asked.choices or asked.options or asked.polar or len(whole) > _LONGEST:
        return 1.0
    if _is_stub(answer.strip().removesuffix("."), whole):
        return _STUB_SHARE
    several = _ASKS_FOR_SEVERAL.search(asked.text)
    if several is None:
        return 1.0
    parts = [stems(content_words(part)) - asked.echo for part in _BETWEEN_ITEMS.split(whole)]
    items = [part for part in parts if 0 < len(part) <= _ITEM_WORDS]
    if words(several[1]) != (str(len(items)),):  # then the commas do not all stand between items
        return 1.0
    given = stems(content_words(answer))
    named = sum(not item.isdisjoint(given) for item in items)
    return named / len(items) if named else 1.0


def _is_stub(answer: str, whole: str) -> bool:
    """Whether the answer is the "J" of "J. Howard Marshall", or the "Mr" of "Mr Jinks"."""
    if _INITIAL.fullmatch(answer):
        return re.search(rf"\b{answer}\. ?[A-Z]", whole) is not None
    is_title = answer.istitle() and answer.lower() in ABBREVIATIONS
    return is_title and re.search(rf"\b{answer}\.? [A-Z]", whole) is not None
