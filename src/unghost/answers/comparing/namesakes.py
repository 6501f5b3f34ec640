"""Answers that hold the gold's name, or nearly, and yet name something else."""

import re
from functools import cache

from rapidfuzz.distance import Hamming

from unghost.answers.comparing.spelling import SALT, sounds_same
from unghost.answers.lexicon import FUNCTION_WORDS, TITLES
from unghost.answers.questions import Question
from unghost.answers.words import stem, words

_ASKS_FOR_TERRITORY = re.compile(r"(?i)\b(?:which|what) (?:\w+ )?(?:country|nation|state|province|city|capital)\b")
_ASKS_FOR_SUCCESSOR = re.compile(r"(?i)\b(?:first|second|third|\w{3,}th|\d+(?:st|nd|rd|th)) ((?:[\w.]+ ){0,2}\w+)")
_FORMS_OF_STATE = frozenset({"republic", "kingdom", "state", "city", "greater", "ancient", "mainland", "central"})
_CAPITALISED = r"[A-Z][a-z]+"
_NAME = re.compile(rf"{_CAPITALISED}(?: {_CAPITALISED})*")
_NAME_BEFORE = re.compile(rf"\b({_CAPITALISED})[ -]$")
_NAME_AFTER = re.compile(rf"-({_CAPITALISED})")
_ASKS_WHO = re.compile(r"(?i)\bwho\b")
_FULL_NAME = re.compile(rf"{_CAPITALISED} {_CAPITALISED}")
_SURNAME_AFTER = re.compile(r" ([A-Z][a-z]{2,})(?![\w'’]| [A-Z])")
_AFTER_A_NAME = frozenset({"junior", "senior", "band", "group", "orchestra", "trio", "quartet", "company"})
_INSTITUTION = re.compile(rf"({_CAPITALISED}) of ({_CAPITALISED})")
_LOOKS_ALIKE = 4  # letters at the start of two names
_PREFIX = 3  # letters


def is_namesake(question: Question, alias: str, answer: str) -> bool:
    return (
        _has_another_prefix(alias, answer)
        or _is_longer_place(question, alias, answer)
        or _is_relative(question, alias, answer)
        or _has_another_surname(question, alias, answer)
        or _is_another_country(alias, answer)
        or _is_another_institution(alias, answer)
        or _is_compound(alias, answer)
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


def _has_another_surname(question: Question, alias: str, answer: str) -> bool:
    """A full name with a surname added is someone who was named after its bearer: George Washington Carver."""
    _, found, rest = answer.partition(alias)
    added = _SURNAME_AFTER.match(rest) if found and alias not in rest else None
    if not added or not _FULL_NAME.fullmatch(alias) or not _ASKS_WHO.search(question.text):
        return False
    is_only_a_first_name = words(alias)[0] in TITLES
    return not is_only_a_first_name and _AFTER_A_NAME.isdisjoint(words(added[1])) and _adds_a_name(added[1], question)


def _is_another_country(alias: str, answer: str) -> bool:
    """Two names that look alike are no slip if each is a country's: Dominica and the Dominican Republic."""
    if alias.lower() in answer.lower():
        return False
    alike = [name for name in _NAME.findall(answer) if name[:_LOOKS_ALIKE] == alias[:_LOOKS_ALIKE] or name in alias]
    return bool(alike) and alias in _countries() and _countries().issuperset(alike)


@cache
def _countries() -> frozenset[str]:
    from babel import Locale

    return frozenset(Locale("en").territories.values())


def _is_another_institution(alias: str, answer: str) -> bool:
    """The University of Michigan is also Michigan University, but not Michigan State University."""
    name = _INSTITUTION.fullmatch(alias)
    return bool(name and alias not in answer and re.search(rf"{name[2]} {_CAPITALISED} {name[1]}", answer))


def _is_compound(alias: str, answer: str) -> bool:
    """An element's salt or oxide is not the element."""
    _, *after_each = answer.lower().split(alias.lower() or " ")
    return bool(after_each) and all(SALT.match(rest.removeprefix(" ")) for rest in after_each)
