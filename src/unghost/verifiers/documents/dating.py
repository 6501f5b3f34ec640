"""Questions that ask which of two things came first. No passage says so, but each thing's passage gives a year."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from unghost.answers.questions import read_question
from unghost.answers.words import content_words, stems
from unghost.verifiers.documents.excerpts import Excerpt

_AGE = re.compile(r"\b(?:is|was) (?:the )?(?:old|young|new)(?:er|est)\b")
_EVENT = re.compile(r"\b(born|built|died|created|established|formed|founded|launched|opened|published|released)\b")
_EARLIER = re.compile(r"\b(?:first|(?:old|earli)(?:er|est))\b")
_LATER = re.compile(r"\b(?:last|(?:more|most) recent(?:ly)?|(?:young|new|lat)(?:er|est))\b")
_YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")


class Inquiry(NamedTuple):
    """What to ask of the passage about one option."""

    option: frozenset[str]
    question: str
    excerpt: Excerpt


def wants_earlier(question: str) -> bool:
    return _EARLIER.search(question) is not None


def inquiries(question: str, excerpts: Iterable[Excerpt]) -> list[Inquiry]:
    """One for each of two options, from the first excerpt that is titled with it. Empty if they cannot be dated."""
    asked = read_question(question)
    events = set(_EVENT.findall(question)) or ({"born or created"} if _AGE.search(question) else set())
    if len(asked.options) != 2 or len(events) != 1 or wants_earlier(question) == bool(_LATER.search(question)):
        return []
    [event] = events
    found: dict[frozenset[str], Inquiry] = {}
    for excerpt in excerpts:
        title = stems(content_words(excerpt.title.partition(" (")[0]))
        named = [option for option in asked.options if option <= title <= asked.echo]
        if len(named) == 1:
            found.setdefault(named[0], Inquiry(named[0], f"When was {excerpt.title} {event}?", excerpt))
    return list(found.values()) if len(found) == 2 else []


def year_in(text: str) -> int | None:
    found = _YEAR.search(text)
    return int(found[0]) if found else None
