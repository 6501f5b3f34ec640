"""The default guard's weights, which ship with unghost and need no labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import orjson

from unghost.answers.consensus import Attempt
from unghost.signals.default_features import sample_features, token_features
from unghost.verifiers.models import AGREES, DISSENTS
from unghost.verifiers.protocol import Evidence, Stance

# A user's function is taken at its word: this is what a sure verdict adds to the log-odds, or takes from them.
_FUNCTION_LOG_ODDS = {Stance.SUPPORTS: -3.0, Stance.CONTRADICTS: 3.0, Stance.SILENT: 0.0}


@dataclass(frozen=True)
class AnswerWeights:
    """The log-odds that an answer is wrong are `bias` plus a weight for each feature of each kind of evidence."""

    bias: float
    threshold: float
    weights: dict[str, dict[str, float]]
    discounts: dict[str, float]
    """The share of its weight that each of the model's own signals loses where outside knowledge speaks."""

    def own_drivers(self, attempt: Attempt) -> dict[str, float]:
        """What the model's own samples and token scores add, where it has them."""
        features = {"samples": sample_features(attempt), "tokens": token_features(attempt)}
        return {kind: self._log_odds(kind, values) for kind, values in features.items() if values}

    def drivers(self, own_drivers: Mapping[str, float], evidence: Sequence[Evidence]) -> dict[str, float]:
        """All but the other models' share. A model is sure of its Ghosts, so its sureness yields to their dissent."""
        heard = max((item.features.get("heard", 0.0) for item in evidence), default=0.0)
        agrees = sum(item.features.get(AGREES, 0.0) for item in evidence if item.kind == "model")
        dissents = sum(item.features.get(DISSENTS, 0.0) for item in evidence if item.kind == "model")
        dissent = dissents / (agrees + dissents) if dissents else 0.0
        discounted = {
            kind: value * (1 - self.discounts[kind] * (max(heard, dissent) if value < 0 else heard))
            for kind, value in own_drivers.items()
        }
        return discounted | self.outside_drivers(evidence)

    def outside_drivers(self, evidence: Sequence[Evidence]) -> dict[str, float]:
        """What documents and functions add. Other models are weighed together, by how far each is trusted."""
        drivers = {}
        for item in evidence:
            if item.kind == "function" and item.stance is not Stance.SILENT:
                drivers[item.verifier] = _FUNCTION_LOG_ODDS[item.stance] * item.strength
            elif item.kind in self.weights and item.features:
                drivers[item.verifier] = self._log_odds(item.kind, item.features)
        return drivers

    def _log_odds(self, kind: str, features: Mapping[str, float]) -> float:
        return sum(weight * features.get(name, 0.0) for name, weight in self.weights[kind].items())


@cache
def shipped_weights() -> AnswerWeights:
    saved = orjson.loads((Path(__file__).with_name("weights") / "answers.json").read_bytes())
    return AnswerWeights(saved["bias"], saved["threshold"], saved["weights"], saved["discounts"])
