"""Linear models that are nothing but arrays once fitted."""

from dataclasses import dataclass

import numpy as np

from unghost.stats.estimate import Floats, Mask


@dataclass(frozen=True)
class Linear:
    """`(features - centre) @ weights + bias`. Weights `[stages, features]` hold one model for each stage."""

    centre: Floats
    weights: Floats
    bias: Floats

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(np.einsum("...f,...f->...", features - self.centre, self.weights) + self.bias)

    def scaled(self, factor: float) -> "Linear":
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
    """L2 logistic regression on features `[rows, features]`, standardised on these rows alone."""
    from sklearn.linear_model import LogisticRegression

    scaled, centre, scale = standardise(features)
    if labels.all() or not labels.any() or not scaled.any():
        return Linear(centre, np.zeros_like(centre), np.log((labels.sum() + 0.5) / ((~labels).sum() + 0.5)))
    model = LogisticRegression(C=c, solver="newton-cholesky").fit(scaled, labels, weights)
    return Linear(centre, model.coef_[0] / scale, model.intercept_[0])
