"""Linear models that are nothing but arrays once fitted."""

from dataclasses import dataclass

import numpy as np

from unghost.stats.estimate import Floats, Mask

_MOST_STEPS = 100
_TOLERANCE = 1e-10  # the share of the loss that a step must promise to remove


@dataclass(frozen=True)
class Linear:
    """`(features - centre) @ weights + bias`. Weights `[stages, features]` hold one model for each stage."""

    centre: Floats
    weights: Floats
    bias: Floats

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(np.einsum("...f,...f->...", features - self.centre, self.weights) + self.bias)

    def scaled(self, factor: float) -> Linear:
        return Linear(self.centre, self.weights * factor, self.bias * factor)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def standardise(features: Floats) -> tuple[Floats, Floats, Floats]:
    """The features at mean 0 and deviation 1, their means, and their deviations."""
    centre = features.mean(0)
    scaled = features - centre
    scale = np.sqrt(np.einsum("i...,i...->...", scaled, scaled) / len(scaled))  # with no copy of a large array
    scale[scale < 1e-6] = np.inf  # a constant feature gets no weight
    scaled /= scale
    return scaled, centre, scale


def logistic(features: Floats, labels: Mask, c: float = 1.0, weights: Floats | None = None) -> Linear:
    """L2 logistic regression on features `[rows, features]`, standardised on these rows alone.

    It is scikit-learn's model, with the same `c`. Importing scikit-learn would take longer than most fits do.
    """
    scaled, centre, scale = standardise(features)
    if labels.all() or not labels.any() or not scaled.any():
        log_odds = np.log((labels.sum() + 0.5) / ((~labels).sum() + 0.5))
        return Linear(centre, np.zeros_like(centre), np.asarray(log_odds))
    design = np.column_stack([scaled, np.ones(len(scaled))])
    penalties = np.append(np.full(len(scale), 1 / c), 0.0)  # the bias has none
    coefficients = _newton(design, labels, np.ones(len(labels)) if weights is None else weights, penalties)
    return Linear(centre, coefficients[:-1] / scale, coefficients[-1])


def _newton(design: Floats, labels: Mask, weights: Floats, penalties: Floats) -> Floats:
    """The coefficients with the least penalised log loss. A step that overshoots is halved until it helps."""

    def loss(coefficients: Floats) -> float:
        logits = design @ coefficients
        return float(weights @ np.logaddexp(0, np.where(labels, -logits, logits)) + penalties @ coefficients**2 / 2)

    coefficients = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        chances = sigmoid(design @ coefficients)
        gradient = (weights * (chances - labels)) @ design + penalties * coefficients
        hessian = (design.T * (weights * chances * (1 - chances))) @ design + np.diag(penalties)
        step = np.linalg.solve(hessian, gradient)
        before = loss(coefficients)
        if gradient @ step < _TOLERANCE * before:
            return np.asarray(coefficients - step)
        while loss(coefficients - step) > before:
            step /= 2
        coefficients -= step
    return coefficients
