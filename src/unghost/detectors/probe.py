"""A ridge probe on hidden states, whose layer and penalty are chosen on its training rows alone."""

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.linear import Linear, standardise
from unghost.stats.ranking import auc

_PENALTIES = (2.0, 0.7, 6.0)
_MOST_ROWS = 4000  # the solution is cubic in rows; more than this add little


def fit_probe(states: Floats, labels: Mask, groups: Integers) -> tuple[Linear, Floats]:
    """The probe over flattened `states [rows, layers, width]`, and each row's score had its group been left out."""
    shuffled = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    rows = np.flatnonzero(shuffled <= np.sort(shuffled)[:_MOST_ROWS][-1])
    scaled, centre, scale = standardise(states[rows])
    layers = range(states.shape[1])
    grams = [(scaled[:, layer] @ scaled[:, layer].T).astype(float) / states.shape[2] for layer in layers]
    targets = labels[rows] - labels[rows].mean()

    def trial(chosen: list[int], penalty: float) -> tuple[float, list[int], Floats, Floats]:
        dual, held_out = _ridge(np.mean([grams[layer] for layer in chosen], axis=0), targets, groups[rows], penalty)
        return float(np.nan_to_num(auc(held_out, labels[rows], ~labels[rows]))), chosen, dual, held_out

    choices = [[layer] for layer in layers] + [list(layers)]
    best = max((trial(chosen, _PENALTIES[0]) for chosen in choices), key=lambda result: result[0])
    _, chosen, dual, held_out = max(
        [best, *(trial(best[1], penalty) for penalty in _PENALTIES[1:])], key=lambda result: result[0]
    )
    weights = np.zeros_like(centre)
    for layer in chosen:
        weights[layer] = dual.astype(scaled.dtype) @ scaled[:, layer] / (scale[layer] * states.shape[2] * len(chosen))
    probe = Linear(centre.ravel(), weights.ravel(), np.asarray(dual.sum()))
    scores = probe(states.reshape(len(states), -1))
    scores[rows] = held_out
    return probe, scores


def _ridge(gram: Floats, targets: Floats, groups: Integers, penalty: float) -> tuple[Floats, Floats]:
    """Dual coefficients, and exact leave-one-group-out predictions, from one inverse."""
    from scipy.linalg import lapack

    factor, _ = lapack.dpotrf(gram + 1 + penalty * np.eye(len(gram)))
    upper, _ = lapack.dpotri(factor)
    inverse = upper + np.triu(upper, 1).T
    dual = inverse @ targets
    residuals = dual / inverse.diagonal()
    for group in np.flatnonzero(np.bincount(groups) > 1):
        members = np.flatnonzero(groups == group)
        residuals[members] = np.linalg.solve(inverse[np.ix_(members, members)], dual[members])
    return dual, targets - residuals
