"""What several models said of many statements, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from unghost.answers.interpreter import Interpreter
from unghost.stats.estimate import Floats, Integers
from unghost.verifiers.models import AGREES, DISSENTS
from unghost.verifiers.protocol import Evidence, Stance, Statement


@dataclass(frozen=True)
class Opinions:
    """Each array is `[rows, verifiers]`. A verifier that was silent or was not asked has 0 in all three.

    `alone` is 1 for a dissenter whose answer differs from that of every other verifier that answered, if any did.
    """

    verifiers: tuple[str, ...]
    agrees: Floats
    dissents: Floats
    alone: Floats

    @property
    def answered(self) -> Floats:
        return self.agrees + self.dissents

    def take(self, rows: Integers) -> "Opinions":
        return Opinions(self.verifiers, self.agrees[rows], self.dissents[rows], self.alone[rows])


def opinions_of(
    statements: Sequence[Statement], evidence: Sequence[Sequence[Evidence]], interpreter: Interpreter
) -> Opinions:
    """The opinions in each statement's evidence. Verifiers are told apart by name, and only models count."""
    spoken = [[item for item in row if item.kind == "model" and item.stance is not Stance.SILENT] for row in evidence]
    names = sorted({item.verifier for row in spoken for item in row})
    column = {name: position for position, name in enumerate(names)}
    agrees, dissents, alone = np.zeros((3, len(statements), len(names)))
    for row, items in enumerate(spoken):
        for item in items:
            agrees[row, column[item.verifier]] = item.features[AGREES]
            dissents[row, column[item.verifier]] = item.features[DISSENTS]
            alone[row, column[item.verifier]] = item.stance is Stance.CONTRADICTS and len(items) > 1

    dissenters = [[item for item in items if item.stance is Stance.CONTRADICTS] for items in spoken]
    pairs = [(row, first, second) for row, items in enumerate(dissenters) for first, second in combinations(items, 2)]
    triples = [(statements[row].prompt, first.quote or "", second.quote or "") for row, first, second in pairs]
    for (row, first, second), support in zip(pairs, interpreter.support(triples), strict=True):
        for item in (first, second):
            place = row, column[item.verifier]
            alone[place] = min(alone[place], 1 - support)
    return Opinions(tuple(names), agrees, dissents, alone)
