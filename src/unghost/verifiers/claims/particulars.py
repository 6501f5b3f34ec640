"""The names, dates and numbers in a claim, with their offsets."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from unghost.answers.lexicon import MONTHS
from unghost.verifiers.claims.terms import terms_of

KINDS = ("names", "dates", "numbers")

_MONTH = "|".join(month.title() for month in MONTHS)
_YEAR = r"(?:1\d|20)\d\d"
_WORD = rf"(?!(?:{_MONTH})\b)\p{{Lu}}[\p{{L}}\p{{M}}'’-]+"
_PARTICULAR = regex.compile(
    rf"(?<![\w.,])(?:(?P<dates>(?:\d\d? )?(?:{_MONTH})(?: \d\d?\b)?(?:,? {_YEAR})?\b"
    rf"|{_YEAR}(?:-\d\d-\d\d)?\b(?![.,]\d))"
    r"|(?P<numbers>\d+(?:[.,:]\d+)*)"
    rf"|(?P<names>{_WORD}(?: (?:(?:of|de|van|von|the) )?{_WORD})*))"
)


class Particular(NamedTuple):
    """A text says the same if it has all the `terms`."""

    kind: str
    start: int
    end: int
    terms: frozenset[str]


def particulars_in(claim: str) -> Iterator[Particular]:
    of_claim = terms_of(claim)
    for found in _PARTICULAR.finditer(claim):
        terms = terms_of(found[0]).every & (of_claim.names | of_claim.numbers)
        if terms:
            yield Particular(found.lastgroup, found.start(), found.end(), terms)
