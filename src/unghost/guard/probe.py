"""A ridge probe on hidden states, whose layer and penalty are chosen on its training rows alone."""

from collections.abc import Sequence
from functools import cache, reduce

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.linear import Linear, standardise
from unghost.stats.ranking import auc
from unghost.stats.ridge import lower_gram, ridge

MOST_ROWS = 6000  # the solution is cubic in rows, and more than this add little
_CHOOSING_ROWS = 1500
_PENALTIES = (2.0, 0.7, 6.0)
_CLEARLY_BETTER = 0.01  # in held-out AUC. Smaller gains are mostly noise, and each other layer is more work.

type Layers = tuple[int, ...]
type Rows = Sequence[Floats] | Floats  # hidden states are large, so their rows need not be copied into one array


class Probes:
    """Fits probes to many subsets of `states`, each `[layers, width]`, and does the costly work once for them all.

    The states are standardised over rows of every subset, which reads no label. Nothing else crosses between subsets.
    """

    def __init__(self, states: Rows, labels: Mask, groups: Integers) -> None:
        self._states = states
        self._learning = _Ridges(states, labels, groups, MOST_ROWS)
        fewer = len(states) > _CHOOSING_ROWS
        self._choosing = _Ridges(states, labels, groups, _CHOOSING_ROWS) if fewer else self._learning

    def fit(self, rows: Integers) -> tuple[Linear, Floats]:
        """The probe over flattened states that these rows give, and each one's score had its group been left out."""
        used, unused = np.intersect1d(rows, self._learning.rows), np.setdiff1d(rows, self._learning.rows)
        scores = np.empty(len(self._states))
        probe, scores[used] = self._learning.probe(used, *self._choose(rows))
        scores[unused] = self.scores(probe, unused)
        return probe, scores[rows]

    def scores(self, probe: Linear, rows: Integers) -> Floats:
        return np.array([probe(self._states[row].ravel()) for row in rows])

    def _choose(self, rows: Integers) -> tuple[Layers, float]:
        """The middle layer and the first penalty, unless one other layer, all layers or another penalty does better."""

        @cache
        def quality(layers: Layers, penalty: float) -> float:
            return self._choosing.held_out_auc(rows, layers, penalty)

        every = tuple(range(len(self._states[0])))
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
        self.gram = lower_gram(scaled)


class _Ridges:
    """Ridge regressions on subsets of about `count` of the rows. A layer's Gram matrix is made when first needed."""

    def __init__(self, states: Rows, labels: Mask, groups: Integers, count: int) -> None:
        self.rows = _whole_groups(groups, count)
        self._states = states
        self._labels = labels
        self._groups = groups
        self._layers: dict[int, _Layer] = {}

    def held_out_auc(self, rows: Integers, layers: Layers, penalty: float) -> float:
        rows = np.intersect1d(rows, self.rows)
        _, held_out = self._ridge(rows, layers, penalty)
        return float(np.nan_to_num(auc(held_out, self._labels[rows], ~self._labels[rows])))

    def probe(self, rows: Integers, layers: Layers, penalty: float) -> tuple[Linear, Floats]:
        """The probe learned from `rows`, which are in order and among `self.rows`, and a held-out score for each."""
        dual, held_out = self._ridge(rows, layers, penalty)
        centre, weights = np.zeros((2, *self._states[0].shape), dtype=dual.dtype)
        for index in layers:
            layer = self._layer(index)
            centre[index] = layer.centre
            centred_sum = dual @ self._states_at(rows, index) - dual.sum() * layer.centre
            weights[index] = centred_sum / (layer.scale**2 * len(layer.scale) * len(layers))
        return Linear(centre.ravel(), weights.ravel(), np.asarray(dual.sum(), dtype=float)), held_out

    def _ridge(self, rows: Integers, layers: Layers, penalty: float) -> tuple[Floats, Floats]:
        places = np.searchsorted(self.rows, rows)
        gram = reduce(np.add, (self._layer(index).gram[np.ix_(places, places)] for index in layers))
        gram /= len(layers)
        return ridge(gram, self._labels[rows], self._groups[rows], penalty)

    def _layer(self, index: int) -> _Layer:
        if index not in self._layers:
            self._layers[index] = _Layer(self._states_at(self.rows, index))
        return self._layers[index]

    def _states_at(self, rows: Integers, layer: int) -> Floats:
        states: Floats = np.array([self._states[row][layer] for row in rows], dtype=np.float32)
        return states.reshape(len(rows), self._states[0].shape[1])


def _whole_groups(groups: Integers, count: int) -> Integers:
    """About `count` rows, of groups drawn at random. A smaller count gives a subset of a larger one."""
    shuffled = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    return np.flatnonzero(shuffled <= np.sort(shuffled)[:count][-1])
