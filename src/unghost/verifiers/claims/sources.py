"""Texts that claims are judged against, indexed so that the few sentences that bear on a claim are found at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from math import log
from typing import NamedTuple

from unghost.answers.splitting.layout import sentences_in
from unghost.answers.splitting.wording import Subjects, plain
from unghost.verifiers.claims.conflicts import FieldIndex
from unghost.verifiers.claims.records import SHORT_VALUE, Field, fields_in
from unghost.verifiers.claims.terms import Terms, terms_of
from unghost.verifiers.protocol import Passage

_OVERLAP_WORTH = 0.2  # what a word that an earlier pick already covers is worth, beside a new one
_CANDIDATES = 50
_HOLDERS_TRIED = 100  # of the units that have one word; beyond these, a unit is found by a rarer word of the claim
_READ_WHOLE = 300  # characters; a source this short is read even if it has no word of a claim, as a translation may not


class Unit(NamedTuple):
    """A sentence or a field. `text` is what a model reads, after `owner`; `quote` is what the passage has."""

    text: str
    quote: str
    source: str | None
    owner: str = ""
    path: tuple[str, ...] = ()

    @property
    def terms(self) -> frozenset[str]:
        return terms_of(self.text).every | terms_of(self.owner).every

    @classmethod
    def of(cls, field: Field) -> Unit:
        return cls(field.statement, field.quote, field.source, field.owner, field.path)


class Source:
    """Passages, or one reply. Every sentence is indexed, however long the whole is."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.units: list[Unit] = []
        fields: list[Field] = []
        for passage in passages:
            if found := fields_in(passage):
                fields += found
                self.units += [unit for field in found for unit in _field_units(field)]
            else:
                self.units += _sentence_units(passage.text, passage.source)
        self.keys = frozenset(term for label in {field.label for field in fields} for term in terms_of(label).every)
        self.record = FieldIndex(fields) if fields else None
        self.is_short = sum(len(unit.text) for unit in self.units) <= _READ_WHOLE
        self.pairs: set[tuple[str, str]] = set()
        self._measured_in: dict[str, set[str]] = defaultdict(set)
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._terms = [unit.terms for unit in self.units]
        for position, unit in enumerate(self.units):
            found_terms = terms_of(unit.text)
            self.pairs |= found_terms.pairs
            for number, measured_in in found_terms.measures:
                self._measured_in[number].add(measured_in)
            for term in self._terms[position]:
                self._holders[term].append(position)

    def lacks(self, wanted: frozenset[str]) -> frozenset[str]:
        return frozenset(term for term in wanted if term not in self._holders) - self.keys

    def has_other_unit(self, claim: Terms) -> bool:
        """Whether a claim says 400 g where the text has 400 only in other units, such as mg."""
        return any(unit not in self._measured_in.get(number, {unit}) for number, unit in claim.measures)

    def pick(self, claim: Terms, characters: int, most: int) -> list[Unit]:
        """The units that together cover most of a claim's rarer words, in their order in the text."""
        worth, shared = self._matches(claim)
        if self.is_short and not shared:
            return list(self.units)
        covered: set[str] = set()

        def gain(position: int) -> tuple[float, int]:
            total = sum(worth[term] * (_OVERLAP_WORTH if term in covered else 1) for term in shared[position])
            return total, -position

        candidates = sorted(shared, key=gain, reverse=True)[:_CANDIDATES]
        picked: list[int] = []
        while candidates and len(picked) < most:
            best = max(candidates, key=gain)
            picked.append(best)
            covered.update(shared[best])
            characters -= len(self.units[best].text)
            candidates = [
                position
                for position in candidates
                if not covered.issuperset(shared[position]) and len(self.units[position].text) <= characters
            ]
        return [self.units[position] for position in sorted(picked)]

    def best(self, wanted: Terms, characters: int) -> list[Unit]:
        """The units that each have most of these words, as many as fit, in their order in the text."""
        if self.is_short and not self.record:
            return list(self.units)
        worth, shared = self._matches(wanted)
        picked: list[int] = []
        for position in sorted(shared, key=lambda position: (-sum(map(worth.__getitem__, shared[position])), position)):
            characters -= len(self.units[position].text)
            if picked and characters < 0:
                break
            picked.append(position)
        return [self.units[position] for position in sorted(picked)]

    def _matches(self, wanted: Terms) -> tuple[dict[str, float], dict[int, list[str]]]:
        """What each word is worth, by its rarity, and which of the words each unit has."""
        present = sorted(term for term in wanted.every if term in self._holders)
        positions = {position for term in present for position in self._holders[term][:_HOLDERS_TRIED]}
        shared = {position: sorted(wanted.every & self._terms[position]) for position in positions}
        if self.record:
            shared = {position: shared[position] for position in self._of_named_objects(shared, wanted)}
        return {term: log(1 + len(self.units) / len(self._holders[term])) for term in present}, shared

    def _of_named_objects(self, positions: Iterable[int], wanted: Terms) -> list[int]:
        """Where a claim names one object of a list, the same fields of the others are no evidence."""
        units = {position: self.units[position] for position in positions}
        named = {owner for owner in {unit.owner for unit in units.values()} if terms_of(owner).every <= wanted.every}
        lists = {unit.path[:-1] for unit in units.values() if unit.owner and unit.owner in named}
        return [position for position, unit in units.items() if unit.owner in named or unit.path[:-1] not in lists]


def premise(units: Sequence[Unit]) -> str:
    """Units as one text, with each object's name said once."""
    parts = []
    for owner, owned in groupby(units, lambda unit: unit.owner):
        if owner:
            parts.append(f"{owner}:")
        parts += [unit.text for unit in owned]
    return " ".join(parts)


def _sentence_units(text: str, source: str | None) -> Iterator[Unit]:
    subjects = Subjects()
    heading = ""
    for sentence in sentences_in(text):
        quote = text[sentence.start : sentence.end]
        if sentence.role == "heading" or quote.endswith(":"):
            heading = plain(quote).rstrip(":")[-SHORT_VALUE:]
            yield Unit(plain(quote), quote, source)
        else:
            owner = heading if sentence.role in ("item", "row") else ""
            yield Unit(subjects.resolve(plain(sentence.plain)), quote, source, owner)


def _field_units(field: Field) -> Iterator[Unit]:
    if isinstance(field.value, str) and len(field.value) > SHORT_VALUE:
        for unit in _sentence_units(field.value, field.source):
            yield unit._replace(owner=field.owner, path=field.path)
    else:
        yield Unit.of(field)
