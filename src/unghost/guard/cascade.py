"""Asking costly verifiers one after another, and only while a verdict is in doubt."""

from collections.abc import Callable, Sequence

import numpy as np

from unghost.stats.estimate import Floats
from unghost.verifiers.protocol import Evidence, Statement, Verifier

MARGIN = 2.5  # a verdict is in doubt while its log-odds are within this of the threshold's

# Given some rows and each one's evidence so far, their whole log-odds of being wrong.
Weigh = Callable[[Sequence[int], Sequence[Sequence[Evidence]]], Floats]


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
        if doubtful:
            log_odds = weigh(doubtful, [gathered[row] for row in doubtful])
            doubtful = [row for row, unsure in zip(doubtful, in_doubt(log_odds, threshold), strict=True) if unsure]
        if not doubtful:
            break
        for row, item in zip(doubtful, verifier.verify([statements[row] for row in doubtful]), strict=True):
            gathered[row].append(item)
    return gathered


def in_doubt(log_odds: Floats, threshold: float) -> list[bool]:
    """Whether more evidence could still change each verdict, or its rank among the rest.

    The doubt reaches from the threshold to even odds, so that no threshold keeps every verifier from being asked.
    """
    bounded = np.clip(threshold, 1e-6, 1 - 1e-6)
    boundary = float(np.log(bounded / (1 - bounded)))
    return [bool(min(boundary, 0) - MARGIN < value < max(boundary, 0) + MARGIN) for value in log_odds]
