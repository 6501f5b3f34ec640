"""A ridge probe on hidden states, whose layer and penalty are chosen on its training rows alone."""

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.linear import Linear, standardise
from unghost.stats.ranking import auc

MOST_ROWS = 6000  # the solution is cubic in rows, and more than this add little
_CHOOSING_ROWS = 2000
_PENALTIES = (2.0, 0.7, 6.0)


def fit_probe(states: Floats, labels: Mask, groups: Integers) -> tuple[Linear, Floats]:
    """The probe over flattened `states [rows, layers, width]`, and each row's score had its group been left out."""
    rows, few = _whole_groups(groups, MOST_ROWS), _whole_groups(groups, _CHOOSING_ROWS)
    scaled, centre, scale = standardise(states[rows])
    grams = np.array([scaled[:, layer] @ scaled[:, layer].T for layer in range(states.shape[1])]) / states.shape[2]
    part = np.searchsorted(rows, few)
    layers, penalty = _choose(grams[:, part][:, :, part], labels[few], groups[few])
    dual, held_out = _ridge(grams[layers].mean(0), labels[rows], groups[rows], penalty)
    weights = np.zeros_like(centre)
    for layer in layers:
        weights[layer] = dual.astype(scaled.dtype) @ scaled[:, layer] / (scale[layer] * states.shape[2] * len(layers))
    probe = Linear(centre.ravel(), weights.ravel(), np.asarray(dual.sum()))
    scores = probe(states.reshape(len(states), -1))
    scores[rows] = held_out
    return probe, scores


def _whole_groups(groups: Integers, count: int) -> Integers:
    """About `count` rows, of groups drawn at random. A smaller count gives a subset of a larger one."""
    shuffled = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    return np.flatnonzero(shuffled <= np.sort(shuffled)[:count][-1])


def _choose(grams: Floats, labels: Mask, groups: Integers) -> tuple[list[int], float]:
    """The one layer or all of them, and then the penalty, that rank held-out rows best."""

    def quality(layers: list[int], penalty: float) -> float:
        return float(np.nan_to_num(auc(_ridge(grams[layers].mean(0), labels, groups, penalty)[1], labels, ~labels)))

    every = list(range(len(grams)))
    layers = max([every, *([layer] for layer in every)], key=lambda own: quality(own, _PENALTIES[0]))
    return layers, max(_PENALTIES, key=lambda penalty: quality(layers, penalty))


def _ridge(gram: Floats, labels: Mask, groups: Integers, penalty: float) -> tuple[Floats, Floats]:
    """Dual coefficients, and exact leave-one-group-out predictions, from one inverse."""
    from scipy.linalg import lapack

    targets = labels - labels.mean()
    factor, _ = lapack.dpotrf(gram + 1 + penalty * np.eye(len(gram)))
    upper, _ = lapack.dpotri(factor)
    inverse = upper + np.triu(upper, 1).T
    dual = inverse @ targets
    residuals = dual / inverse.diagonal()
    for group in np.flatnonzero(np.bincount(groups) > 1):
        members = np.flatnonzero(groups == group)
        residuals[members] = np.linalg.solve(inverse[np.ix_(members, members)], dual[members])
    return dual, targets - residuals
