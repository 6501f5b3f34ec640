"""A ridge probe on hidden states, whose layer and penalty are chosen on its training rows alone."""

from functools import cache

import numpy as np
from cachetools import LRUCache

from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.linear import Linear, standardise
from unghost.stats.ranking import auc
from unghost.stats.ridge import SubsetRidge

MOST_ROWS = 6000  # the solution is cubic in rows, and more than this add little
_CHOOSING_ROWS = 1500
_PENALTIES = (2.0, 0.7, 6.0)
_CLEARLY_BETTER = 0.01  # in held-out AUC. Smaller gains are mostly noise, and each new choice needs its own inverse.
_KEPT_BYTES = 600_000_000  # for the inverses of one set of rows

Layers = tuple[int, ...]


class Probes:
    """Fits probes to many subsets of `states [rows, layers, width]`, and does the costly work once for them all.

    The states are standardised over rows of every subset, which reads no label. Nothing else crosses between subsets.
    """

    def __init__(self, states: Floats, labels: Mask, groups: Integers) -> None:
        self._states = states
        self._learning = _Ridges(states, labels, groups, MOST_ROWS)
        fewer = len(states) > _CHOOSING_ROWS
        self._choosing = _Ridges(states, labels, groups, _CHOOSING_ROWS) if fewer else self._learning

    def fit(self, rows: Integers) -> tuple[Linear, Floats]:
        """The probe over flattened states that these rows give, and each one's score had its group been left out."""
        probe, held_out = self._learning.probe(rows, *self._choose(rows))
        scores = np.empty(len(self._states))
        scores[self._learning.rows] = held_out
        unused = np.setdiff1d(rows, self._learning.rows)
        scores[unused] = probe(self._states[unused].reshape(len(unused), probe.weights.size))
        return probe, scores[rows]

    def _choose(self, rows: Integers) -> tuple[Layers, float]:
        """The middle layer and the first penalty, unless one other layer, all layers or another penalty does better."""

        @cache
        def quality(layers: Layers, penalty: float) -> float:
            return self._choosing.held_out_auc(rows, layers, penalty)

        every = tuple(range(self._states.shape[1]))
        middle = (every[(len(every) - 1) // 2],)
        layers = max([every, *((layer,) for layer in every)], key=lambda layers: quality(layers, _PENALTIES[0]))
        if quality(layers, _PENALTIES[0]) < quality(middle, _PENALTIES[0]) + _CLEARLY_BETTER:
            layers = middle
        penalty = max(_PENALTIES, key=lambda penalty: quality(layers, penalty))
        if quality(layers, penalty) < quality(layers, _PENALTIES[0]) + _CLEARLY_BETTER:
            penalty = _PENALTIES[0]
        return layers, penalty


class _Layer:
    """How one layer's states are standardised, and the Gram matrix of the result."""

    def __init__(self, states: Floats) -> None:
        scaled, self.centre, self.scale = standardise(states)
        self.gram = scaled @ scaled.T
        self.gram /= states.shape[1]


class _Ridges:
    """Ridge regressions on subsets of about `count` of the rows. A layer or an inverse is made when first needed."""

    def __init__(self, states: Floats, labels: Mask, groups: Integers, count: int) -> None:
        self.rows = _whole_groups(groups, count)
        self._states = states
        self._labels = labels[self.rows]
        self._groups = groups[self.rows]
        self._layers: dict[int, _Layer] = {}
        room = max(1, _KEPT_BYTES // (len(self.rows) ** 2 * states.itemsize))
        self._solved: LRUCache[tuple[Layers, float], SubsetRidge] = LRUCache(room)

    def held_out_auc(self, rows: Integers, layers: Layers, penalty: float) -> float:
        kept = np.isin(self.rows, rows)
        _, held_out = self._ridge(layers, penalty).fit(kept, self._labels, self._groups)
        return float(np.nan_to_num(auc(held_out, self._labels & kept, ~self._labels & kept)))

    def probe(self, rows: Integers, layers: Layers, penalty: float) -> tuple[Linear, Floats]:
        """The probe learned from those of `self.rows` that are in `rows`, and a held-out score for each of them."""
        dual, held_out = self._ridge(layers, penalty).fit(np.isin(self.rows, rows), self._labels, self._groups)
        centre, weights = np.zeros((2, *self._states.shape[1:]), dtype=dual.dtype)
        dual_of_all = np.zeros(len(self._states), dtype=dual.dtype)  # so that the states need not be copied
        dual_of_all[self.rows] = dual
        for index in layers:
            layer = self._layer(index)
            centre[index] = layer.centre
            centred_sum = dual_of_all @ self._states[:, index] - dual.sum() * layer.centre
            weights[index] = centred_sum / (layer.scale**2 * len(layer.scale) * len(layers))
        return Linear(centre.ravel(), weights.ravel(), np.asarray(dual.sum(), dtype=float)), held_out

    def _ridge(self, layers: Layers, penalty: float) -> SubsetRidge:
        if (layers, penalty) not in self._solved:
            grams = [self._layer(index).gram for index in layers]
            gram = grams[0] if len(grams) == 1 else np.asarray(sum(grams)) / len(grams)
            self._solved[layers, penalty] = SubsetRidge(gram, penalty)
        return self._solved[layers, penalty]

    def _layer(self, index: int) -> _Layer:
        if index not in self._layers:
            self._layers[index] = _Layer(self._states[self.rows, index])
        return self._layers[index]


def _whole_groups(groups: Integers, count: int) -> Integers:
    """About `count` rows, of groups drawn at random. A smaller count gives a subset of a larger one."""
    shuffled = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    return np.flatnonzero(shuffled <= np.sort(shuffled)[:count][-1])
