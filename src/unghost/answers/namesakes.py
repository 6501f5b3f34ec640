"""Answers that hold the gold's name, or nearly, and yet name something else."""

import re

from rapidfuzz.distance import Hamming

from unghost.answers.lexicon import FUNCTION_WORDS, TITLES
from unghost.answers.questions import Question
from unghost.answers.spelling import sounds_same
from unghost.answers.words import stem, words

_ASKS_FOR_TERRITORY = re.compile(r"(?i)\b(?:which|what) (?:\w+ )?(?:country|nation|state|province|city|capital)\b")
_ASKS_FOR_SUCCESSOR = re.compile(r"(?i)\b(?:first|second|third|\w{3,}th|\d+(?:st|nd|rd|th)) ((?:[\w.]+ ){0,2}\w+)")
_FORMS_OF_STATE = frozenset({"republic", "kingdom", "state", "city", "greater", "ancient", "mainland", "central"})
_CAPITALISED = r"[A-Z][a-z]+"
_NAME_BEFORE = re.compile(rf"\b({_CAPITALISED})[ -]$")
_NAME_AFTER = re.compile(rf"-({_CAPITALISED})")
_PREFIX = 3  # letters


def is_namesake(question: Question, alias: str, answer: str) -> bool:
    return (
        _has_another_prefix(alias, answer)
        or _is_longer_place(question, alias, answer)
        or _is_relative(question, alias, answer)
    )


def _has_another_prefix(alias: str, answer: str) -> bool:
    """Slips of spelling seldom come at the start of a word, where opposites differ: microscopic and macroscopic."""
    if " " in alias or len(wanted := words(alias)) != 1 or wanted[0] in words(answer):
        return False
    return any(
        word[_PREFIX:] == wanted[0][_PREFIX:]
        and Hamming.distance(word, wanted[0]) == 1
        and not sounds_same(word, wanted[0])
        for word in words(answer)
        if len(word) > 2 * _PREFIX and word.isalpha()
    )


def _is_longer_place(question: Question, alias: str, answer: str) -> bool:
    """A territory's name with another name joined on is another territory's: Papua New Guinea, Guinea-Bissau."""
    if len(answer) <= len(alias) + 2 or not _ASKS_FOR_TERRITORY.search(question.text):
        return False
    start = answer.lower().find(alias.lower())
    if start < 0 or answer.lower().count(alias.lower()) > 1:
        return False
    joined = _NAME_BEFORE.search(answer, 0, start) or _NAME_AFTER.match(answer, start + len(alias))
    return joined is not None and _adds_a_name(joined[1], question)


def _adds_a_name(word: str, question: Question) -> bool:
    lowered = word.lower()
    is_name = lowered not in FUNCTION_WORDS and not lowered.endswith(("ern", "ly"))
    return is_name and lowered not in _FORMS_OF_STATE and stem(lowered) not in question.echo


def _is_relative(question: Question, alias: str, answer: str) -> bool:
    """Holders of one office who share a name are told apart by a middle name, so there it cannot be added freely."""
    names = alias.split()
    if len(names) != 2 or len(answer) <= len(alias) + 2 or not (rank := _ASKS_FOR_SUCCESSOR.search(question.text)):
        return False
    first, last = map(re.escape, names)
    has_middle_name = re.search(rf"(?i:{first}) {_CAPITALISED} (?i:{last})", answer)
    return bool(has_middle_name) and not TITLES.isdisjoint(words(rank[1])) and alias.lower() not in answer.lower()
