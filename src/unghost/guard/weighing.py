"""Asking the verifiers about each reply, and weighing what they say with the default weights."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.answers.splitting import claims_of
from unghost.guard.cascade import cascade, in_doubt
from unghost.guard.claims import ClaimWeights, weigh_claims
from unghost.guard.default import AnswerWeights
from unghost.guard.verdict import CheckedClaim
from unghost.stats.estimate import Floats
from unghost.stats.linear import sigmoid
from unghost.verifiers.claims import ClaimChecker
from unghost.verifiers.opinions import Opinions
from unghost.verifiers.protocol import Cost, Evidence, Stance, Statement, Verifier
from unghost.verifiers.trust import Trust, learn_trust

# The signals under which a fitted guard learns from outside evidence. Other verifiers' are named after them.
OTHER_MODELS = "other_models"
CLAIMS = "claims"


@dataclass(frozen=True)
class Weighing:
    """One reply's evidence, and its risk under the default weights: None if nothing had anything to say of it.

    `signals` holds the named features that a fitted guard may learn from.
    """

    risk: float | None
    threshold: float
    drivers: Mapping[str, float]
    evidence: Sequence[Evidence]
    signals: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    claims: Sequence[CheckedClaim] | None = None

    @property
    def by_claims(self) -> bool:
        return self.claims is not None

    @property
    def lost_its_verifiers(self) -> bool:
        """Whether a verifier failed and no other spoke. The model's own signals cannot stand in for them."""
        outside = [item for item in self.evidence if item.kind != "samples"]
        return any(item.failed for item in outside) and not _any_spoke(outside)


@dataclass(frozen=True)
class AnswerWeigher:
    """Judges final answers. Costly verifiers are asked while the risk is near `doubt_around`, or always if it is None.

    Without a `trust`, it is learned from the replies being judged.
    """

    weights: AnswerWeights
    verifiers: Sequence[Verifier]
    trust: Trust | None
    doubt_around: float | None

    def weigh(self, attempts: Sequence[Attempt]) -> tuple[list[Weighing], Trust]:
        statements = [_statement(attempt) for attempt in attempts]
        own_drivers = [self.weights.own_drivers(attempt) for attempt in attempts]
        evidence = self._gather(statements, own_drivers)
        drivers = [
            self.weights.drivers(from_model, items) for from_model, items in zip(own_drivers, evidence, strict=True)
        ]
        opinions = Opinions.of(evidence)
        trust = self.trust or learn_trust(opinions, self._log_odds(drivers))
        weighings = [self._weighing(*row) for row in zip(drivers, trust.drivers(opinions), evidence, strict=True)]
        return weighings, trust

    def _gather(self, statements: Sequence[Statement], own_drivers: Sequence[dict[str, float]]) -> list[list[Evidence]]:
        always, costly = _by_cost(self.verifiers, self.doubt_around)
        evidence: list[list[Evidence]] = [[] for _ in statements]
        for verifier in always:
            for items, item in zip(evidence, verifier.verify(statements), strict=True):
                items.append(item)
        if self.doubt_around is None:
            return evidence

        def log_odds_so_far(rows: Sequence[int], gathered: Sequence[Sequence[Evidence]]) -> Floats:
            drivers = [self.weights.drivers(own_drivers[row], items) for row, items in zip(rows, gathered, strict=True)]
            opinions = Opinions.of(gathered)
            return self._log_odds(drivers) + Trust().log_odds(opinions)

        return cascade(statements, evidence, costly, log_odds_so_far, self.doubt_around)

    def _log_odds(self, drivers: Sequence[Mapping[str, float]]) -> Floats:
        return np.array([self.weights.bias + sum(row.values()) for row in drivers], dtype=float)

    def _weighing(self, drivers: dict[str, float], of_models: dict[str, float], evidence: list[Evidence]) -> Weighing:
        has_own_signals = drivers.keys() - {item.verifier for item in evidence}
        if not has_own_signals and not _any_spoke(evidence):
            risk = None
        else:
            risk = float(sigmoid(self._log_odds([drivers]) + sum(of_models.values()))[0])
        signals = {OTHER_MODELS: {"log_odds": sum(of_models.values())}}
        for item in evidence:
            if item.kind != "model":
                signals[item.verifier] = {"log_odds": drivers.get(item.verifier, 0.0)}
        return Weighing(risk, self.weights.threshold, drivers | of_models, evidence, signals)


@dataclass(frozen=True)
class ClaimWeigher:
    """Judges every claim of a reply. `doubt_around` is as for `AnswerWeigher`."""

    weights: ClaimWeights
    verifiers: Sequence[Verifier]
    checker: ClaimChecker
    doubt_around: float | None

    def weigh(self, attempts: Sequence[Attempt]) -> list[Weighing]:
        asked, costly = _by_cost(self.verifiers, self.doubt_around)
        weighings = self._weigh_with(attempts, asked)
        rows = list(range(len(attempts)))
        for verifier in costly:
            rows = [row for row in rows if self._in_doubt(weighings[row])]
            asked = [*asked, verifier]
            for row, weighing in zip(rows, self._weigh_with([attempts[row] for row in rows], asked), strict=True):
                weighings[row] = weighing
        return weighings

    def _in_doubt(self, weighing: Weighing) -> bool:
        outside = [item for claim in weighing.claims or () for item in claim.evidence if item.kind != "samples"]
        if weighing.claims == []:
            return False
        if weighing.risk is None or not _any_spoke(outside):
            return True
        risk = np.clip(weighing.risk, 1e-9, 1 - 1e-9)
        return in_doubt(np.log([risk / (1 - risk)]), weighing.threshold)[0]

    def _weigh_with(self, attempts: Sequence[Attempt], verifiers: Sequence[Verifier]) -> list[Weighing]:
        evidence = self.checker.verify(attempts, verifiers) if attempts else []
        return [self._weighing(attempt, by_claim) for attempt, by_claim in zip(attempts, evidence, strict=True)]

    def _weighing(self, attempt: Attempt, evidence: Sequence[Sequence[Evidence]]) -> Weighing:
        threshold = self.weights.threshold
        found = weigh_claims(attempt, evidence, self.weights)
        if found is None:
            silent = {item.verifier: item for items in evidence for item in items if item.stance is Stance.SILENT}
            return Weighing(None, threshold, {}, list(silent.values()), claims=None if evidence else [])
        claims = [
            CheckedClaim(claim.start, claim.end, claim.text, risk, risk > threshold, items)
            for claim, risk, items in zip(claims_of(attempt.answer or ""), found.claims, evidence, strict=True)
        ]
        worst = max(claims, key=lambda claim: claim.risk)
        return Weighing(found.risk, threshold, found.drivers, worst.evidence, {CLAIMS: found.features}, claims)


def _statement(attempt: Attempt) -> Statement:
    reading = attempt.reading
    assert reading is not None
    return Statement(attempt.prompt, reading.answer or reading.text, reading.text)


def _by_cost(verifiers: Sequence[Verifier], doubt_around: float | None) -> tuple[list[Verifier], list[Verifier]]:
    """The verifiers that are always asked, and those that are asked only in doubt."""
    costly = [verifier for verifier in verifiers if verifier.cost is Cost.CALL and doubt_around is not None]
    return [verifier for verifier in verifiers if verifier not in costly], costly


def _any_spoke(evidence: Sequence[Evidence]) -> bool:
    return any(item.stance is not Stance.SILENT for item in evidence)
