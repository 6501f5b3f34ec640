"""Detectors learn one score from one signal's features. The features' shape decides which is used."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property

import numpy as np

from unghost.errors import Unavailable
from unghost.guard.online import fit_stages, staged_logits
from unghost.guard.probe import Probes, Rows
from unghost.signals.signal import Shape
from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.folds import FOLDS, out_of_fold
from unghost.stats.linear import Linear, logistic, sigmoid

SHUFFLES = 10


class Detector(ABC):
    """One signal's features for some labelled rows, from any subset of which a model can be learned."""

    def __init__(self, features: Rows, wrong: Mask, groups: Integers) -> None:
        self._rows = features
        self.wrong = wrong
        self.groups = groups

    @cached_property
    def features(self) -> Floats:
        return np.asarray(self._rows)

    @abstractmethod
    def fit(self, rows: Integers) -> tuple[Linear, Floats]:
        """A model learned from these rows alone, and their scores from models that never saw their group."""

    @abstractmethod
    def out_of_fold(self, seed: int) -> Floats:
        """Each row's score, where every choice was made without its group."""


class LogisticDetector(Detector):
    """The paper's L2 logistic regression, over ten shuffles of five folds."""

    def fit(self, rows: Integers) -> tuple[Linear, Floats]:
        def log_odds(train: Integers, test: Integers) -> Floats:
            return self._model(rows[train])(self.features[rows[test]])

        return self._model(rows), out_of_fold(log_odds, self.wrong[rows], self.groups[rows])

    def out_of_fold(self, seed: int) -> Floats:
        def risks(train: Integers, test: Integers) -> Floats:
            return sigmoid(self._model(train)(self.features[test]))

        return out_of_fold(risks, self.wrong, self.groups, SHUFFLES, seed)

    def _model(self, rows: Integers) -> Linear:
        return logistic(self.features[rows], self.wrong[rows])


class ProbeDetector(Detector):
    """A ridge regression on hidden states."""

    def __init__(self, features: Rows, wrong: Mask, groups: Integers) -> None:
        super().__init__(features, wrong, groups)
        self._probes = Probes(features, wrong, groups)

    def fit(self, rows: Integers) -> tuple[Linear, Floats]:
        return self._probes.fit(rows)

    def out_of_fold(self, seed: int) -> Floats:
        def scores(train: Integers, test: Integers) -> Floats:
            probe, _ = self.fit(train)
            return self._probes.scores(probe, test)

        return out_of_fold(scores, self.wrong, self.groups, seed=seed)


class OnlineDetector(Detector):
    """One logistic model for each checkpoint of denoising. The score is the highest of them."""

    def fit(self, rows: Integers) -> tuple[Linear, Floats]:
        features, wrong = self.features[rows], self.wrong[rows]
        return fit_stages(features, wrong), staged_logits(features, wrong, self.groups[rows]).max(1)

    def out_of_fold(self, seed: int) -> Floats:
        return sigmoid(staged_logits(self.features, self.wrong, self.groups, seed).max(1))


DETECTORS: dict[Shape, Callable[[Rows, Mask, Integers], Detector]] = {
    Shape.COLUMNS: LogisticDetector,
    Shape.LAYERS: ProbeDetector,
    Shape.STAGES: OnlineDetector,
}


def scores_by(model: Linear, features: Floats) -> Floats:
    """One score a row. A model with several stages gives the highest of them."""
    features = features.reshape(len(features), *model.weights.shape)
    if model.weights.ndim > 1:
        return np.asarray(model(features).max(1))
    weighed = np.flatnonzero(model.weights)  # a probe has weights for only some layers
    span = slice(weighed[0], weighed[-1] + 1) if len(weighed) else slice(0)
    return Linear(model.centre[span], model.weights[span], model.bias)(features[:, span])


def need_both_classes(labels: Mask) -> None:
    if min(labels.sum(), (~labels).sum()) < 2 * FOLDS:
        raise Unavailable(f"needs {2 * FOLDS} right and {2 * FOLDS} wrong questions to learn from")
