"""The guard's model: one linear part for each signal, summed into the chance that the served answer is wrong.

Flickering errors are easy and many, so a plain fit leans on agreement and pulls Ghosts down. Here they are given the
least weight at which they are still ranked nearly as well as disagreement ranks them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from unghost.guard.online import fit_stages, staged_logits
from unghost.guard.probe import fit_probe
from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.linear import Linear, logistic, sigmoid
from unghost.stats.ranking import auc

Features = Mapping[str, Floats]

_C = 0.05
_SCATTERED_WEIGHTS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)
_SLACK = 0.012  # the AUC on scattered errors that may be given up, in any one data set


@dataclass(frozen=True)
class Scorer:
    parts: Mapping[str, Linear]
    bias: float

    def contributions(self, features: Features) -> dict[str, Floats]:
        """Each signal's share of the log-odds. The online detector's is its highest at any checkpoint."""
        return {
            name: part(features[name].reshape(len(features[name]), *part.weights.shape))
            .reshape(len(features[name]), -1)
            .max(1)
            for name, part in self.parts.items()
        }

    def risk(self, features: Features) -> Floats:
        return sigmoid(np.asarray(sum(self.contributions(features).values()) + self.bias, dtype=float))


@dataclass
class Trainer:
    """Questions with every feature. `scattered` marks the wrong ones whose samples have no majority.

    The probe also learns from `unserved` samples, which are each a question's row, its states and whether it is wrong.
    """

    features: Features
    wrong: Mask
    scattered: Mask
    disagreement: Floats
    groups: Integers
    datasets: Integers
    unserved: Sequence[tuple[int, Floats, bool]] = ()
    _probes: dict[bytes, tuple[Linear, Floats]] = field(default_factory=dict)

    def fit(self, names: Sequence[str], rows: Integers) -> Scorer:
        """Learn from these rows alone: the probe's layer, the weight of scattered errors and the calibration too."""
        wrong = self.wrong[rows]
        if "online" in names:
            features = self.features["online"][rows]
            peaks = staged_logits(features, wrong, self.groups[rows]).max(1)
            return _calibrated({"online": fit_stages(features, wrong)}, peaks, wrong)
        columns = [self._probe(rows)[1][:, None] if name == "probe" else self.features[name][rows] for name in names]
        matrix = np.hstack(columns, dtype=float)
        for weight in _SCATTERED_WEIGHTS if "disagreement" in names else (1.0,):
            head = logistic(matrix, wrong, _C, np.where(self.scattered[rows], weight, 1.0))
            if self._keeps_up(head(matrix), rows):
                break
        edges = np.cumsum([column.shape[1] for column in columns])[:-1]
        parts = {
            name: Linear(centre, weights, np.zeros(()))
            for name, centre, weights in zip(
                names, np.split(head.centre, edges), np.split(head.weights, edges), strict=True
            )
        }
        if "probe" in parts:
            probe, outer = self._probe(rows)[0], parts["probe"]
            parts["probe"] = Linear(probe.centre, probe.weights, probe.bias - outer.centre[0]).scaled(
                float(outer.weights[0])
            )
        return _calibrated(parts, head(matrix) - head.bias, wrong)

    def risk(self, names: Sequence[str], train: Integers, test: Integers) -> Floats:
        return self.fit(names, train).risk(self.of(names, test))

    def of(self, names: Sequence[str], rows: Integers) -> Features:
        return {name: self.features[name][rows] for name in names}

    def _probe(self, rows: Integers) -> tuple[Linear, Floats]:
        if rows.tobytes() not in self._probes:
            allowed, served = set(rows.tolist()), zip(rows, self.features["probe"][rows], self.wrong[rows], strict=True)
            examples = [*served, *(sample for sample in self.unserved if sample[0] in allowed)]
            owners, states, wrong = map(np.array, zip(*examples, strict=True))
            probe, held_out = fit_probe(states, wrong, self.groups[owners])
            self._probes[rows.tobytes()] = probe, held_out[: len(rows)]
        return self._probes[rows.tobytes()]

    def _keeps_up(self, scores: Floats, rows: Integers) -> bool:
        datasets, scattered, right = self.datasets[rows], self.scattered[rows], ~self.wrong[rows]
        masks = [(scattered & (datasets == own), right & (datasets == own)) for own in np.unique(datasets)]
        return not any(auc(scores, *pair) < auc(self.disagreement[rows], *pair) - _SLACK for pair in masks)


def _calibrated(parts: Mapping[str, Linear], scores: Floats, wrong: Mask) -> Scorer:
    """Platt scaling on every error at its full weight, folded into the parts."""
    platt = logistic(scores[:, None], wrong, 10.0)
    slope = max(float(platt.weights[0]), 0.0)
    return Scorer(
        {name: part.scaled(slope) for name, part in parts.items()}, float(platt.bias - slope * platt.centre[0])
    )
