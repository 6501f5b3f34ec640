"""What several models said of many statements, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from unghost.stats.estimate import Floats, Integers
from unghost.verifiers.models import AGREES, DISSENTS, SPELLING
from unghost.verifiers.protocol import Evidence, Stance


@dataclass(frozen=True)
class Opinions:
    """The features of other models' evidence, each `[rows, verifiers]`. Silence, or not being asked, is 0 in all."""

    verifiers: tuple[str, ...]
    agrees: Floats
    dissents: Floats
    spelling: Floats

    @classmethod
    def of(cls, evidence: Sequence[Sequence[Evidence]]) -> Opinions:
        """From each row's evidence. Verifiers are told apart by name, and only models count."""
        spoken = [
            (row, item)
            for row, items in enumerate(evidence)
            for item in items
            if item.kind == "model" and item.stance is not Stance.SILENT
        ]
        names = tuple(sorted({item.verifier for _, item in spoken}))
        rows = [row for row, _ in spoken]
        columns = [names.index(item.verifier) for _, item in spoken]

        def feature(name: str) -> Floats:
            values = np.zeros((len(evidence), len(names)))
            values[rows, columns] = [item.features[name] for _, item in spoken]
            return values

        return cls(names, feature(AGREES), feature(DISSENTS), feature(SPELLING))

    @property
    def answered(self) -> Floats:
        return self.agrees + self.dissents

    def take(self, rows: Integers) -> Opinions:
        return Opinions(self.verifiers, self.agrees[rows], self.dissents[rows], self.spelling[rows])
