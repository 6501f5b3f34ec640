"""Linear models that are nothing but arrays once fitted."""

from dataclasses import dataclass

import numpy as np

from unghost.stats.estimate import Floats, Mask


@dataclass(frozen=True)
class Linear:
    """`(features - centre) @ weights + bias`. A missing feature counts as its training mean."""

    centre: Floats
    weights: Floats
    bias: float

    def contributions(self, features: Floats) -> Floats:
        centred = features - self.centre
        return np.where(np.isnan(centred), 0.0, centred) * self.weights

    def __call__(self, features: Floats) -> Floats:
        return np.asarray(self.contributions(features).sum(-1) + self.bias)


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def standardise(features: Floats) -> tuple[Floats, Floats, Floats]:
    """The features at mean 0 and deviation 1 with gaps at 0, their means, and their deviations."""
    known = ~np.isnan(features)
    centre = np.where(known, features, 0).sum(0) / np.maximum(known.sum(0), 1)
    centred = np.where(known, features - centre, 0).astype(features.dtype)
    scale = centred.std(0)
    scale[scale < 1e-6] = np.inf  # a constant feature gets no weight
    return centred / scale, centre, scale


def logistic(features: Floats, labels: Mask, c: float = 1.0) -> Linear:
    """L2 logistic regression on features `[rows, features]`, standardised on these rows alone."""
    from sklearn.linear_model import LogisticRegression

    scaled, centre, scale = standardise(features)
    if labels.all() or not labels.any():
        return Linear(centre, np.zeros_like(centre), float(np.log((labels.sum() + 0.5) / ((~labels).sum() + 0.5))))
    model = LogisticRegression(C=c, solver="newton-cholesky").fit(scaled, labels)
    return Linear(centre, model.coef_[0] / scale, float(model.intercept_[0]))
