"""Whether a claim goes against the fields of a JSON record, which an entailment model reads poorly."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from unghost.answers.lexicon import NEGATIONS
from unghost.answers.words import singular, words
from unghost.verifiers.claims.records import SHORT_VALUE, Field, spaced
from unghost.verifiers.claims.terms import DAYS, TIME, clock, days_meant

_CLAUSE_BREAK = re.compile(
    r";|\b(?:but|however|while|although|though|whereas|with|making|so)\b"
    r"|(?:,|\band) (?=(?:it|its|they|there|this|is|has|does|do(?= not)|offers|provides|accepts|takes|allows)\b"
    r"|(?:the )?[\w-]+(?: \w+)? (?:is|has|does|offers|provides|can)\b)",
    re.IGNORECASE,
)
_DENIALS = NEGATIONS | {"without", "lack", "lacks", "nor", "cannot", "non", "rather"}
_DENIED_AFTERWARDS = re.compile(r"\b(?:is|are)(?: \w+ly)?(?: not|n't| unavailable)\b|: (?:no|none|not|false)\b", re.I)
_LEFT_OPEN = re.compile(
    r"\b(?:unknown|unclear|information|details?|specif\w+|mention\w*|listed|require\w*|only|null|n/a)\b", re.IGNORECASE
)
_PARTICLES = ("out", "in", "up", "on", "off")
_TIME_RANGE = re.compile(r"\s*(?:to|until|till|through|and|[-–—])\s*", re.IGNORECASE)
_HEDGED = re.compile(r"\b(?:clos(?:ed|ure)|except\w*|not|extended|longer|shorter|later|vary\w*)\b", re.IGNORECASE)


class Conflicts(NamedTuple):
    """The fields that a claim names and goes against.

    It says yes for a `denied` field's no, or no for its yes. It takes a side on an `unknown` field, which is null.
    It gives `other_hours` for a day, or has something open on a day that the record leaves out.
    """

    denied: list[Field]
    unknown: list[Field]
    other_hours: list[Field]


class FieldIndex:
    """Finds the fields that a claim names. A key that several objects repeat is left to the entailment model."""

    def __init__(self, fields: Sequence[Field]) -> None:
        repeats = Counter(field.path for field in fields)
        single = [field for field in fields if field.path and repeats[field.path] == 1]
        values = [field.value for field in single if isinstance(field.value, str) and len(field.value) <= SHORT_VALUE]
        in_values = {word for value in values for word in _plain_words(value)}
        self._hours = {field.path[-1].lower(): field for field in single if _is_hours(field)}
        self._switches: dict[str, list[Field]] = {}
        for field in filter(_is_switch, single):
            for name in _names(field.path[-1]) - in_values:
                self._switches.setdefault(name, []).append(field)

    def conflicts(self, claim: str) -> Conflicts:
        found = Conflicts([], [], list(self._other_hours(claim)))
        for clause in _CLAUSE_BREAK.split(claim):
            if _LEFT_OPEN.search(clause):
                continue
            for field, affirmed in self.stated(clause):
                if field.truth is None:
                    found.unknown.append(field)
                elif field.truth != affirmed:
                    found.denied.append(field)
        return found

    def stated(self, clause: str) -> list[tuple[Field, bool]]:
        """Each field that a clause names, and whether it is said to hold. A name that two keys share is passed over."""
        found = []
        affirmed = not _DENIED_AFTERWARDS.search(clause)
        for before, word in pairwise(["", *_plain_words(clause)]):
            named = self._switches.get(before + word) or self._switches.get(word, [])
            if word in _DENIALS:
                affirmed = False
            elif len(named) == 1 and (before, word) != ("a", "lot"):
                found.append((named[0], affirmed))
        return found

    def _other_hours(self, claim: str) -> Iterator[Field]:
        """Times must be one of the ranges that the claim gives. Which range goes with which day is not checked."""
        if not self._hours:
            return
        times = list(TIME.finditer(claim))
        ranges = [
            [clock(first), clock(last)]
            for first, last in pairwise(times)
            if _TIME_RANGE.fullmatch(claim[first.end() : last.start()].lstrip("."))
        ]
        says_open = not _HEDGED.search(claim) and (bool(times) or "open" in claim.lower())
        for day in days_meant(claim):
            field = self._hours.get(day, Field((day.title(),), None))
            held = [clock(time) for time in TIME.finditer(str(field.value))]
            if len(set(held)) < 2:
                if says_open and not (day in self._hours and held in ranges):
                    yield field
            elif ranges and len(ranges) * 2 == len(times) and held not in ranges and not _HEDGED.search(claim):
                yield field


def _is_hours(field: Field) -> bool:
    return field.path[-1].lower() in DAYS and isinstance(field.value, str) and len(field.value) <= SHORT_VALUE


def _is_switch(field: Field) -> bool:
    """Whether a field says that something is so or not: true, false, null, or one word such as "free" or "no"."""
    if isinstance(field.value, str):
        return field.value.isalpha() and (field.value.islower() or not field.truth)
    return field.value is None or isinstance(field.value, bool)


def _names(key: str) -> set[str]:
    """What a key is called in prose: its last word, or its last two as one, as TakeOut is takeout."""
    parts = _plain_words(spaced(key))
    names = {"".join(parts[-2:])}
    if parts and parts[-1] not in _PARTICLES:
        names.add(parts[-1])
    return names


def _plain_words(text: str) -> list[str]:
    return [singular(word) for word in words(text)]
