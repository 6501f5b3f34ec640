"""From the evidence on a reply's claims to the risk of each, and of the reply."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib.resources import files
from math import exp, log, log1p, prod
from statistics import fmean
from typing import Any

import orjson

from unghost.answers.consensus import Attempt
from unghost.verifiers.claims.protocol import PLAINLY_UNSUPPORTED
from unghost.verifiers.protocol import Evidence, Stance

REPLY_FEATURES = ("claims_log_odds", "worst_claim", "mean_claim", "claim_count", "contradicted_claims")
_MOST_LOG_ODDS = 12.0
_SIGNS = {Stance.SUPPORTS: -1, Stance.CONTRADICTS: 1}


@dataclass(frozen=True)
class ClaimWeights:
    """`features` holds the weight of each feature of `Evidence`, and the rest say how log-odds are put together."""

    features: Mapping[str, float]
    with_samples: Mapping[str, float]
    """The weights that take their place for a claim that has both passages and samples, which are learned together."""
    function: float
    """The log-odds that a user's function adds by contradicting a claim with full strength."""
    second_opinion: float
    """The share of their doubt that samples and other models add, where better evidence does not support a claim."""
    other_claims: float
    """How much each claim but the worst counts. At 1 they would be independent, but errors come together."""
    plain_fault: float
    """The least risk of a claim that the best evidence contradicts, or plainly lacks."""
    threshold: float
    """A reply or a claim with a higher risk is flagged."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> ClaimWeights:
        return cls(**saved)

    def log_odds(self, evidence: Evidence) -> float:
        return _weighted(evidence, self.features)

    def joint_log_odds(self, passages: Evidence, samples: Evidence) -> float | None:
        """None unless these two forms of evidence were learned together."""
        if any(self.with_samples.keys().isdisjoint(item.features) for item in (passages, samples)):
            return None
        return _weighted(passages, self.with_samples) + _weighted(samples, self.with_samples)


@dataclass(frozen=True)
class ReplyRisk:
    """`risk` is the chance that any claim is wrong or unsupported, and `claims` holds that of each.

    `drivers` are the worst claim's log-odds by kind of evidence, and what `other_claims` add; they sum to the reply's.
    `features` has the `REPLY_FEATURES`, from which a guard can learn.
    """

    risk: float
    claims: tuple[float, ...]
    drivers: dict[str, float]
    features: dict[str, float]


@cache
def default_weights() -> ClaimWeights:
    return ClaimWeights.from_dict(orjson.loads(files("unghost.guard").joinpath("weights/claims.json").read_bytes()))


def weigh_claims(
    attempt: Attempt, evidence: Sequence[Sequence[Evidence]], weights: ClaimWeights | None = None
) -> ReplyRisk | None:
    """The risks of a served reply. None if it has no claim, or one that nothing could judge."""
    weights = weights or default_weights()
    drivers = [_claim_drivers(found, weights) for found in evidence]
    if attempt.answer is None or not drivers or not all(drivers):
        return None
    risks = [_chance(sum(parts.values())) for parts in drivers]
    worst = max(risks)
    risk = reply_risk(risks, weights.other_claims)
    of_worst = drivers[risks.index(worst)]
    if len(risks) > 1:
        of_worst = of_worst | {"other_claims": _log_odds(risk) - _log_odds(worst)}
    contradicted = sum(any(item.stance is Stance.CONTRADICTS for item in found) for found in evidence)
    values = (_log_odds(risk), _log_odds(worst), fmean(risks), log(len(risks)), log1p(contradicted))
    return ReplyRisk(
        risk,
        tuple(risks),
        drivers=dict(sorted(of_worst.items(), key=lambda driver: -abs(driver[1]))),
        features=dict(zip(REPLY_FEATURES, values, strict=True)),
    )


def reply_risk(risks: Sequence[float], other_claims: float) -> float:
    *others, worst = sorted(risks)
    return max(worst, 1 - (1 - worst) * float(prod(1 - risk for risk in others) ** other_claims))


def _claim_drivers(evidence: Sequence[Evidence], weights: ClaimWeights) -> dict[str, float]:
    """A claim's log-odds by kind of evidence, or nothing if there is no evidence.

    They rest on the best kind at hand. A lesser kind can add doubt but never clear a claim, so a model cannot hide an
    error by repeating it.
    """
    if any(item.failed and item.kind == "passages" for item in evidence):
        return {}
    heard = [item for item in evidence if not item.failed]
    weighed = [item for item in heard if item.features and item.kind != "function"]
    grounds = [item for item in weighed if item.kind in ("passages", "documents")]
    models = [item for item in weighed if item.kind == "model"]
    samples = [item for item in weighed if item.kind == "samples"]
    if models and all(item.kind == "documents" and item.stance is Stance.SILENT for item in grounds):
        grounds = []  # documents need not cover everything
    ranked = [group for group in (_deciding(grounds, weights), models, samples) if group]
    drivers: dict[str, float] = {}
    if ranked:
        best, *lesser = ranked
        drivers[best[0].kind] = fmean(map(weights.log_odds, best))
        if 2 * sum(map(_is_plain_fault, best)) > len(best):
            drivers[best[0].kind] = max(drivers[best[0].kind], _log_odds(weights.plain_fault))
        for group in lesser:
            if best[0].stance is not Stance.SUPPORTS or group[0].stance is Stance.CONTRADICTS:
                drivers[group[0].kind] = _second_opinion(best[0], drivers[best[0].kind], group, weights)
    opinions = [item for item in heard if (item.kind == "function" or not item.features) and item.stance in _SIGNS]
    if opinions:
        drivers["function"] = weights.function * sum(_SIGNS[item.stance] * item.strength for item in opinions)
    return drivers


def _second_opinion(best: Evidence, so_far: float, lesser: Sequence[Evidence], weights: ClaimWeights) -> float:
    """What lesser evidence adds to the log-odds. Samples may temper a high risk from passages that do not contradict
    the claim, but only as far as that of a plain fault."""
    joint = None
    if best.kind == "passages" and lesser[0].kind == "samples":
        joint = weights.joint_log_odds(best, lesser[0])
    if joint is None:
        return weights.second_opinion * max(0.0, fmean(map(weights.log_odds, lesser)))
    least = so_far if best.stance is Stance.CONTRADICTS else min(so_far, _log_odds(weights.plain_fault))
    return max(joint, least) - so_far


def _weighted(evidence: Evidence, weights: Mapping[str, float]) -> float:
    return sum(weights.get(name, 0.0) * value for name, value in evidence.features.items())


def _is_plain_fault(evidence: Evidence) -> bool:
    lacked = sum(value for name, value in evidence.features.items() if name.endswith(PLAINLY_UNSUPPORTED))
    return evidence.stance is Stance.CONTRADICTS or lacked > 0.5


def _deciding(grounds: Sequence[Evidence], weights: ClaimWeights) -> list[Evidence]:
    """Of passages and documents, the one that decides: a claim needs support from only one of them, but what the
    row's passages contradict stays contradicted."""
    against = [item for item in grounds if item.kind == "passages" and item.stance is Stance.CONTRADICTS]
    spoken = [item for item in grounds if item.stance is not Stance.SILENT]
    return sorted(against or spoken or grounds, key=weights.log_odds)[:1]


def _chance(log_odds: float) -> float:
    return 1 / (1 + exp(-min(max(log_odds, -_MOST_LOG_ODDS), _MOST_LOG_ODDS)))


def _log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-12), 1 - 1e-12)
    return log(chance / (1 - chance))
