"""Learning a guard's weights from labels.

Flickering errors are easy and many, so a plain fit leans on agreement and pulls Ghosts down. Here they are given the
least weight at which they are still ranked nearly as well as disagreement ranks them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from unghost.guard.detectors import DETECTORS, Detector
from unghost.guard.scorer import Features, Scorer
from unghost.signals.signal import Shape, complete
from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.linear import Linear, logistic
from unghost.stats.ranking import auc

_C = 0.05
_SCATTERED_WEIGHTS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 1.0)
_SLACK = 0.012  # the AUC on scattered errors that may be given up, in any one data set


class Example(NamedTuple):
    """A sample that a detector learns from: its question's row, its features, and whether it is wrong."""

    row: int
    features: Floats
    wrong: bool


@dataclass
class Trainer:
    """Questions whose served answer is graded. `scattered` marks the wrong ones whose samples have no majority.

    A signal with a shape in `shapes` is first reduced to one score by its detector, which may also learn from the
    `unserved` samples.
    """

    features: Features
    shapes: Mapping[str, Shape]
    wrong: Mask
    scattered: Mask
    disagreement: Floats
    groups: Integers
    datasets: Integers
    unserved: Mapping[str, Sequence[Example]] = field(default_factory=dict)
    _detectors: dict[str, tuple[Detector, Integers]] = field(default_factory=dict)
    _detected: dict[tuple[str, bytes], tuple[Linear, Floats]] = field(default_factory=dict)

    def fit(self, names: Sequence[str], rows: Integers) -> Scorer:
        """Learn from these rows alone: the probe's layer, the weight of scattered errors and the calibration too."""
        columns = {name: _gaps_filled(self._columns(name, rows)) for name in names}
        matrix = np.hstack(list(columns.values()), dtype=float)
        head = self._head(matrix, rows, favour_ghosts="disagreement" in names)
        parts, start = {}, 0
        for name, values in columns.items():
            place = slice(start, start + values.shape[1])
            start = place.stop
            parts[name] = Linear(head.centre[place], head.weights[place], np.zeros(()))
            if name in self.shapes:
                parts[name] = _composed(self._detector(name, rows)[0], parts[name])
        return _calibrated(parts, head(matrix) - head.bias, self.wrong[rows])

    def risk(self, names: Sequence[str], train: Integers, test: Integers) -> Floats:
        return self.fit(names, train).risk(self.of(names, test))

    def of(self, names: Sequence[str], rows: Integers) -> Features:
        return {name: self.features[name][rows] for name in names}

    def _columns(self, name: str, rows: Integers) -> Floats:
        if name not in self.shapes:
            return self.features[name][rows]
        _, scores = self._detector(name, rows)
        return scores[:, None]

    def _detector(self, name: str, rows: Integers) -> tuple[Linear, Floats]:
        """The signal's detector as learned from these rows, and their held-out scores."""
        key = name, rows.tobytes()
        if key not in self._detected:
            detector, owners = self._examples(name)
            chosen = np.flatnonzero(np.isin(owners, rows))
            scores = np.full(len(self.wrong), np.nan)
            model, held_out = detector.fit(chosen)
            served = chosen < len(owners) - len(self.unserved.get(name, ()))
            scores[owners[chosen[served]]] = held_out[served]
            self._detected[key] = model, scores[rows]
        return self._detected[key]

    def _examples(self, name: str) -> tuple[Detector, Integers]:
        """A detector over every served sample that has the signal and then the unserved, and the row of each."""
        if name not in self._detectors:
            features = self.features[name]
            examples = [
                Example(row, features[row], self.wrong[row]) for row in np.flatnonzero(complete(features)).tolist()
            ]
            examples.extend(self.unserved.get(name, ()))
            owners = np.array([example.row for example in examples])
            wrong = np.array([example.wrong for example in examples])
            values = [example.features for example in examples]
            self._detectors[name] = DETECTORS[self.shapes[name]](values, wrong, self.groups[owners]), owners
        return self._detectors[name]

    def _head(self, matrix: Floats, rows: Integers, *, favour_ghosts: bool) -> Linear:
        if not favour_ghosts:
            return logistic(matrix, self.wrong[rows], _C)
        for weight in _SCATTERED_WEIGHTS:
            head = logistic(matrix, self.wrong[rows], _C, np.where(self.scattered[rows], weight, 1.0))
            if self._keeps_up(head(matrix), rows):
                break
        return head

    def _keeps_up(self, scores: Floats, rows: Integers) -> bool:
        """Whether scattered errors are ranked nearly as well as by disagreement, in every data set."""
        for dataset in np.unique(self.datasets[rows]):
            inside = self.datasets[rows] == dataset
            scattered, right = self.scattered[rows] & inside, ~self.wrong[rows] & inside
            if auc(scores, scattered, right) < auc(self.disagreement[rows], scattered, right) - _SLACK:
                return False
        return True


def _gaps_filled(columns: Floats) -> Floats:
    """Rows that lack a signal take its mean, where it adds nothing to the log-odds."""
    present = complete(columns)
    mean = columns[present].mean(0) if present.any() else 0.0
    return np.where(present[:, None], columns, mean)


def _composed(inner: Linear, outer: Linear) -> Linear:
    """A detector, followed by the weight that its one score is given."""
    (centre,), (weight,) = outer.centre, outer.weights
    return Linear(inner.centre, inner.weights, inner.bias - centre).scaled(float(weight))


def _calibrated(parts: Mapping[str, Linear], scores: Floats, wrong: Mask) -> Scorer:
    """Platt scaling on every error at its full weight, folded into the parts."""
    platt = logistic(scores[:, None], wrong, 10.0)
    slope = max(float(platt.weights[0]), 0.0)
    scaled = {name: part.scaled(slope) for name, part in parts.items()}
    return Scorer(scaled, float(platt.bias - slope * platt.centre[0]))
