"""A fitted guard's weights: one linear part for each signal, summed into the log-odds that an answer is wrong."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from unghost.guard.detectors import scores_by
from unghost.signals.signal import complete
from unghost.stats.estimate import Floats
from unghost.stats.linear import Linear, sigmoid

# Each signal's values `[questions, ...]`, with NaN where a question lacks them.
type Features = Mapping[str, Floats]


@dataclass(frozen=True)
class Scorer:
    parts: Mapping[str, Linear]
    bias: float

    def contributions(self, features: Features) -> dict[str, Floats]:
        """Each signal's share of the log-odds. A signal that a question lacks has none."""
        return {
            name: np.where(complete(features[name]), scores_by(part, features[name]), 0.0)
            for name, part in self.parts.items()
        }

    def risk(self, features: Features) -> Floats:
        return sigmoid(np.sum([*self.contributions(features).values()], axis=0, dtype=float) + self.bias)
