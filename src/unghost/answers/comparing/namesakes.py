"""Answers that hold the gold's name, or a part of it, and yet name something else."""

import re

from unghost.answers.comparing.places import is_city, is_country
from unghost.answers.comparing.spelling import SALT
from unghost.answers.lexicon import FUNCTION_WORDS, TITLES, listed
from unghost.answers.questions import Question
from unghost.answers.words import stem, words

_ASKS_FOR_PLACE = re.compile(r"(?i)\b(?:which|what) (?:\w+ ){0,2}(?:country|nation|state|province|city|capital)\b")
_ASKS_FOR_CITY = re.compile(r"(?i)\b(?:where|city|town|capital)\b")
_ASKS_FOR_SUCCESSOR = re.compile(r"(?i)\b(?:first|second|third|\w{3,}th|\d+(?:st|nd|rd|th)) ((?:[\w.]+ ){0,2}\w+)")
_NAME = re.compile(r"[A-Z][a-z]+(?:[ -][A-Z][a-z]+)*")
_DESCRIBING = FUNCTION_WORDS | listed(
    "republic kingdom state city greater ancient mainland central maybe perhaps "
    "junior senior band group orchestra trio quartet company"
)


def is_namesake(question: Question, alias: str, answer: str) -> bool:
    """Whether an answer that passes for the alias by its words is the name of something else."""
    gold = alias.lower()
    _, *after_each = answer.lower().split(gold or " ")
    if after_each and all(SALT.match(rest.removeprefix(" ")) for rest in after_each):
        return True  # an element's salt or oxide is not the element
    short = gold.removesuffix(" city")
    if not after_each and short in answer.lower() and _ASKS_FOR_CITY.search(question.text):
        return not is_city(short)  # New York is a city, and Kansas is not
    names = [name for name in _NAME.findall(answer) if any(word[:4] in name.lower() for word in gold.split())]
    if not names or gold in map(str.lower, names):
        return False
    return all(_is_longer_name(question, alias, name) or (is_country(gold) and is_country(name)) for name in names)


def _is_longer_name(question: Question, alias: str, name: str) -> bool:
    """Whether a name has all of the alias and another name besides, at a place where that changes what is meant."""
    wanted = [word for word in words(alias) if word not in FUNCTION_WORDS]
    given = words(name)
    if not wanted or not set(wanted) < set(given):
        return False
    first, last = min(map(given.index, wanted)), max(map(given.index, wanted))
    if " of " in alias:  # Michigan State University, for the University of Michigan
        return last - first >= len(wanted)
    added = [i for i, word in enumerate(given) if not _describes(word) and stem(word) not in question.echo]
    if _ASKS_FOR_PLACE.search(question.text):  # Lower Saxony, or Kansas City for the state
        is_its_city = given[-1] == "city" and not _ASKS_FOR_CITY.search(question.text)
        return is_its_city or (first - 1 in added and given[first - 1] not in TITLES)
    if len(wanted) != 2 or wanted[0] in TITLES:
        return False
    if (rank := _ASKS_FOR_SUCCESSOR.search(question.text)) and not TITLES.isdisjoint(words(rank[1])):
        return first + 1 in added and first + 1 < last  # John Quincy Adams, who held the office of John Adams
    return "who" in words(question.text) and added[-1:] == [last + 1]  # George Washington Carver


def _describes(word: str) -> bool:
    """Whether a word can stand beside a name, and leave it the same: Probably Spain, or Modern Greece."""
    return word in _DESCRIBING or word.endswith(("ern", "ly"))
