"""What the local checker finds of one claim in one source."""

from collections.abc import Mapping, Sequence
from math import log
from typing import NamedTuple

from unghost.verifiers.claims.sources import Unit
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


def log_odds(chance: float) -> float:
    chance = min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE)
    return log(chance / (1 - chance))


def lacking_reason(claim: str, lacking: frozenset[str]) -> str:
    """Why a claim is unsupported, with the words that the evidence lacks as the claim writes them."""
    written = [word.strip(".,;:!?()\"'“”") for word in claim.split() if terms_of(word).every & lacking]
    if not written:
        return "unsupported: the evidence does not say this"
    return f"unsupported: the evidence lacks {', '.join(list(dict.fromkeys(written))[:_SHOWN_WORDS])}"
