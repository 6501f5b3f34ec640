"""Asking costly verifiers one after another, and only while a verdict is in doubt."""

from collections.abc import Callable, Sequence
from math import log
from typing import NamedTuple

from unghost.stats.estimate import Floats
from unghost.verifiers.protocol import Evidence, Stance, Statement, Verifier

# Given some rows and each one's evidence so far, their whole log-odds of being wrong.
type Weigh = Callable[[Sequence[int], Sequence[Sequence[Evidence]]], Floats]


class Doubt(NamedTuple):
    """How far below and above the threshold's log-odds a verdict is still in doubt."""

    below: float
    above: float

    def holds(self, log_odds: float, threshold: float) -> bool:
        """The doubt also reaches from the threshold to even odds, so that no threshold settles everything unasked."""
        bounded = min(max(threshold, 1e-6), 1 - 1e-6)
        boundary = log(bounded / (1 - bounded))
        return min(boundary, 0) - self.below < log_odds < max(boundary, 0) + self.above


# One verifier shares about one Ghost in ten, so its agreement alone seldom clears an answer.
AFTER_ONE_OPINION = Doubt(below=4.5, above=1.5)
AFTER_MORE_OPINIONS = Doubt(below=1.0, above=1.0)


def cascade(
    statements: Sequence[Statement],
    evidence: Sequence[Sequence[Evidence]],
    verifiers: Sequence[Verifier],
    weigh: Weigh,
    threshold: float,
) -> list[list[Evidence]]:
    """Each statement's evidence, with that of the verifiers that it needed. They are given best first.

    Each verifier is called at most once, on all the statements that are still in doubt.
    """
    gathered = [list(items) for items in evidence]
    doubtful = list(range(len(statements)))
    for verifier in verifiers:
        log_odds = weigh(doubtful, [gathered[row] for row in doubtful])
        doubtful = [
            row for row, value in zip(doubtful, log_odds, strict=True) if _needs_more(gathered[row], value, threshold)
        ]
        if not doubtful:
            break
        for row, item in zip(doubtful, verifier.verify([statements[row] for row in doubtful]), strict=True):
            gathered[row].append(item)
    return gathered


def _needs_more(evidence: Sequence[Evidence], log_odds: float, threshold: float) -> bool:
    """A model is sure of its Ghosts too, so nothing is settled until some verifier has spoken."""
    opinions = sum(item.stance is not Stance.SILENT for item in evidence)
    if not opinions:
        return True
    doubt = AFTER_ONE_OPINION if opinions == 1 else AFTER_MORE_OPINIONS
    return doubt.holds(log_odds, threshold)


def in_doubt(log_odds: Floats, threshold: float) -> list[bool]:
    """Whether each verdict is close to the threshold."""
    return [AFTER_MORE_OPINIONS.holds(value, threshold) for value in log_odds]
