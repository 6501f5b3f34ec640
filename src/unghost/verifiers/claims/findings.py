"""What the local checker finds of one claim in one source."""

from collections.abc import Mapping, Sequence
from math import exp, log
from statistics import fmean
from typing import NamedTuple

from unghost.models.encoders.readers import Pair
from unghost.verifiers.claims.sources import Unit, premise
from unghost.verifiers.claims.terms import terms_of
from unghost.verifiers.protocol import Stance

_LEAST_CHANCE = 2e-4  # beyond this, a model's certainty says nothing more
_SHOWN_WORDS = 6


class Inference(NamedTuple):
    """The chances that the evidence entails a claim, and that it contradicts it."""

    entails: float
    contradicts: float

    @property
    def features(self) -> dict[str, float]:
        return {"entailment": log_odds(self.entails) / 4, "contradiction": log_odds(self.contradicts) / 4}


UNRELATED = Inference(0.002, 0.02)  # what the model typically says where no sentence bears on the claim


class Finding(NamedTuple):
    stance: Stance
    strength: float
    units: Sequence[Unit]
    reason: str | None = None
    features: Mapping[str, float] = {}


def narrow_then_wide(closest: Unit | None, units: Sequence[Unit], statement: str) -> list[Pair]:
    """Entailment models learned from single sentences, and one more that is beside the point can mislead them."""
    if closest is None:
        return []
    return list(dict.fromkeys([(premise([closest]), statement), (premise(units), statement)]))


def combined(inferences: Sequence[Inference]) -> Inference:
    """What either reading entails is entailed. A contradiction is as sure as the mean of their log-odds."""
    if not inferences:
        return UNRELATED
    against = fmean(log_odds(inference.contradicts) for inference in inferences)
    entails = max(inference.entails for inference in inferences)
    return Inference(entails, min(1 - entails, 1 / (1 + exp(-against))))


def log_odds(chance: float) -> float:
    chance = min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE)
    return log(chance / (1 - chance))


def lacking_reason(claim: str, lacking: frozenset[str]) -> str:
    """Why a claim is unsupported, with the words that the evidence lacks as the claim writes them."""
    written = [word.strip(".,;:!?()\"'“”") for word in claim.split() if terms_of(word).every & lacking]
    if not written:
        return "unsupported: the evidence does not say this"
    return f"unsupported: the evidence lacks {', '.join(list(dict.fromkeys(written))[:_SHOWN_WORDS])}"
