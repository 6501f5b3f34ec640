"""How far to trust each of several models, learned without labels from how they agree.

This is a latent-class model. Each served answer is right or wrong, and each verifier backs right answers at one rate
and wrong ones at another. Expectation maximisation finds the rates. Verifiers that err together share one vote.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from unghost.stats.estimate import Floats
from unghost.stats.linear import sigmoid
from unghost.verifiers.opinions import Opinions

FEWEST_ROWS = 30
SHARED_DIFFICULTY = 0.25  # how far any two models' mistakes go together, since they find the same questions hard
SPELLING_WEIGHT = -0.6  # an answer that is spelt alike backs a little more than one that only passes for the same

# The defaults count for this many rows, or for this share of the rows if that is more. The model is only roughly
# true, and with no such share a large log would pull the rates to whatever best hides that.
_PRIOR_ROWS = 30
_PRIOR_SHARE = 0.1
_MOST_ROWS = 20_000
_ROUNDS = 40


@dataclass(frozen=True)
class Reliability:
    """How often a verifier backs a right answer, and how often a wrong one."""

    backs_right: float = 0.88
    backs_wrong: float = 0.17


@dataclass(frozen=True)
class Trust:
    """`Trust()` is the default, which also holds for any verifier that is not named.

    `overlaps` says how far two verifiers are copies of each other, from 0 to 1. `shift` is added to the log-odds of
    every row that a verifier answered, since the checked model may err more or less often than the guard expects.
    """

    reliabilities: Mapping[str, Reliability] = field(default_factory=dict)
    overlaps: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    shift: float = 0.0

    def log_odds(self, opinions: Opinions) -> Floats:
        """What the verifiers add to each row's log-odds that the served answer is wrong."""
        return np.asarray(self.contributions(opinions).sum(1))

    def drivers(self, opinions: Opinions) -> list[dict[str, float]]:
        """Each row's `log_odds`, divided among the verifiers that answered."""
        return [
            {name: value for name, value, spoke in zip(opinions.verifiers, values, answered, strict=True) if spoke}
            for values, answered in zip(self.contributions(opinions).tolist(), opinions.answered, strict=True)
        ]

    def contributions(self, opinions: Opinions) -> Floats:
        """`[rows, verifiers]`: each verifier's log likelihood ratio over the number that share its vote."""
        backs_right, backs_wrong = self.rates(opinions.verifiers)
        ratios = opinions.agrees * np.log(backs_wrong / backs_right)
        ratios += opinions.dissents * np.log((1 - backs_wrong) / (1 - backs_right))
        ratios += opinions.spelling * SPELLING_WEIGHT
        spoke = opinions.answered > 0
        shifts = self.shift * spoke / np.maximum(spoke.sum(1, keepdims=True), 1)
        return np.asarray(ratios / self._sharing(opinions) + shifts)

    def rates(self, verifiers: tuple[str, ...]) -> tuple[Floats, Floats]:
        """How often each verifier backs right answers, and how often wrong ones."""
        known = [self.reliabilities.get(name, Reliability()) for name in verifiers]
        return np.array([each.backs_right for each in known]), np.array([each.backs_wrong for each in known])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Trust:
        reliabilities = {name: Reliability(**rates) for name, rates in saved["reliabilities"].items()}
        return cls(reliabilities, saved["overlaps"], saved["shift"])

    def _sharing(self, opinions: Opinions) -> Floats:
        """`[rows, verifiers]`: how many ways each vote is split. Copies count as one, and then as other verifiers do.

        A weak verifier takes little from a strong one.
        """
        backs_right, backs_wrong = self.rates(opinions.verifiers)
        strengths = np.log(backs_right / backs_wrong * (1 - backs_wrong) / (1 - backs_right)) + 1e-9
        claims = np.minimum(strengths[:, None] / strengths, 1)
        overlaps = self._overlap_matrix(opinions.verifiers)
        copies = np.maximum(opinions.answered @ (overlaps * claims), 1)
        others = (opinions.answered / copies) @ ((1 - overlaps) * claims)
        return np.asarray(copies * (1 + SHARED_DIFFICULTY * others))

    def _overlap_matrix(self, verifiers: tuple[str, ...]) -> Floats:
        matrix = np.eye(len(verifiers))
        for i, first in enumerate(verifiers):
            for j, second in enumerate(verifiers):
                if i != j:
                    matrix[i, j] = self.overlaps.get(first, {}).get(second, 0.0)
        return matrix


def learn_trust(opinions: Opinions, other_log_odds: Floats) -> Trust:
    """The trust that best explains the opinions. `other_log_odds` is each row's log-odds from all other evidence.

    A verifier's rates come from the rows that it answered, so silence and a cascade's early stop need no correction.
    With one verifier there is no telling who errs, and with a few rows no telling anything, so both get the default.
    """
    rows = np.flatnonzero(opinions.answered.any(1))
    if len(opinions.verifiers) < 2 or len(rows) < FEWEST_ROWS:
        return Trust()
    if len(rows) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)
    opinions = opinions.take(rows)
    other_log_odds = other_log_odds[rows]
    trust = Trust()
    for _ in range(_ROUNDS):
        wrong = sigmoid(other_log_odds + trust.log_odds(opinions))
        trust = Trust(
            _reliabilities(opinions, wrong),
            _overlaps(opinions, wrong, trust),
            _next_shift(trust.shift, other_log_odds, wrong),
        )
    return trust


def _reliabilities(opinions: Opinions, wrong: Floats) -> dict[str, Reliability]:
    prior_rows = np.maximum(_PRIOR_ROWS, _PRIOR_SHARE * opinions.answered.sum(0))

    def backing(weights: Floats, default: float) -> Floats:
        backed = weights @ opinions.agrees + prior_rows * default
        return np.asarray(backed / (weights @ opinions.answered + prior_rows))

    backs_right = backing(1 - wrong, Reliability.backs_right)
    # A verifier may be useless, but its agreement is never taken as a sign of error.
    backs_wrong = np.minimum(backing(wrong, Reliability.backs_wrong), backs_right)
    return {
        name: Reliability(float(backs_right[i]), float(backs_wrong[i])) for i, name in enumerate(opinions.verifiers)
    }


def _overlaps(opinions: Opinions, wrong: Floats, trust: Trust) -> dict[str, dict[str, float]]:
    """How much of what each two verifiers say against expectation they say together: a squared correlation."""
    answered = opinions.answered
    backs_right, backs_wrong = trust.rates(opinions.verifiers)
    surprises = opinions.agrees - answered * (np.outer(1 - wrong, backs_right) + np.outer(wrong, backs_wrong))
    covariance = surprises.T @ surprises
    variance = surprises.T**2 @ (answered > 0)
    correlation = np.clip(covariance / np.sqrt(variance * variance.T + 1e-12), 0, 1)
    shared_rows = answered.T @ answered
    overlap = correlation**2 * shared_rows / (shared_rows + _PRIOR_ROWS)
    return {
        first: {second: float(overlap[i, j]) for j, second in enumerate(opinions.verifiers) if i != j}
        for i, first in enumerate(opinions.verifiers)
    }


def _next_shift(shift: float, other_log_odds: Floats, wrong: Floats) -> float:
    """One Newton step towards the shift at which the other evidence expects as many errors as there seem to be."""
    prior_rows = max(_PRIOR_ROWS, _PRIOR_SHARE * len(wrong))
    target = (wrong.sum() + prior_rows * sigmoid(other_log_odds).mean()) / (len(wrong) + prior_rows)
    expected = sigmoid(other_log_odds + shift)
    step = (target - expected.mean()) / ((expected * (1 - expected)).mean() + 1e-3)
    return float(shift + np.clip(step, -1, 1))
