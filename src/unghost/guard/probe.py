"""A ridge probe on hidden states, whose layer and penalty are chosen on its training rows alone."""

from functools import cache

import numpy as np
from cachetools import LRUCache

from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.linear import Linear, standardise
from unghost.stats.ranking import auc
from unghost.stats.ridge import SubsetRidge

MOST_ROWS = 6000  # the solution is cubic in rows, and more than this add little
_CHOOSING_ROWS = 2000
_PENALTIES = (2.0, 0.7, 6.0)
_KEPT_BYTES = 600_000_000  # for the inverses of one pool

Layers = tuple[int, ...]


class Probes:
    """Fits probes to many subsets of `states [rows, layers, width]`, and does the costly work once for them all.

    The states are standardised over every row, which reads no label. Nothing else is taken from outside a subset.
    """

    def __init__(self, states: Floats, labels: Mask, groups: Integers) -> None:
        self._states = states
        self._rows = _whole_groups(groups, MOST_ROWS)
        self._labels = labels[self._rows]
        self._groups = groups[self._rows]
        self._scaled, self._centre, self._scale = standardise(states[self._rows])
        self._few = np.searchsorted(self._rows, _whole_groups(groups, _CHOOSING_ROWS))
        self._ridges = _Ridges(self._scaled)
        self._small_ridges = self._ridges if len(self._few) == len(self._rows) else _Ridges(self._scaled[self._few])

    def fit(self, rows: Integers) -> tuple[Linear, Floats]:
        """The probe over flattened states that these rows give, and each one's score had its group been left out."""
        kept = np.isin(self._rows, rows)
        layers, penalty = self._choose(kept[self._few])
        dual, held_out = self._ridges.of(layers, penalty).fit(kept, self._labels, self._groups)
        weights = np.zeros_like(self._centre)
        for layer in layers:
            weights[layer] = dual @ self._scaled[:, layer] / (self._scale[layer] * weights.shape[1] * len(layers))
        probe = Linear(self._centre.ravel(), weights.ravel(), np.asarray(dual.sum(), dtype=float))
        scores = np.empty(len(self._states))
        scores[self._rows] = held_out
        unused = np.setdiff1d(rows, self._rows)
        scores[unused] = probe(self._states[unused].reshape(len(unused), weights.size))
        return probe, scores[rows]

    def _choose(self, kept: Mask) -> tuple[Layers, float]:
        """The one layer or all of them, and then the penalty, that rank held-out rows best."""
        labels = self._labels[self._few]

        @cache
        def quality(layers: Layers, penalty: float) -> float:
            _, held_out = self._small_ridges.of(layers, penalty).fit(kept, labels, self._groups[self._few])
            return float(np.nan_to_num(auc(held_out, labels & kept, ~labels & kept)))

        every = tuple(range(self._states.shape[1]))
        best = max([every, *((layer,) for layer in every)], key=lambda layers: quality(layers, _PENALTIES[0]))
        return best, max(_PENALTIES, key=lambda penalty: quality(best, penalty))


def fit_probe(states: Floats, labels: Mask, groups: Integers) -> tuple[Linear, Floats]:
    """One probe, learned from every row."""
    return Probes(states, labels, groups).fit(np.arange(len(states)))


class _Ridges:
    """The ridge regressions on some standardised states. Each Gram matrix and inverse is made when first needed."""

    def __init__(self, scaled: Floats) -> None:
        self._scaled = scaled
        self._grams: dict[int, Floats] = {}
        room = max(1, _KEPT_BYTES // (len(scaled) ** 2 * scaled.itemsize))
        self._solved: LRUCache[tuple[Layers, float], SubsetRidge] = LRUCache(room)

    def of(self, layers: Layers, penalty: float) -> SubsetRidge:
        if (layers, penalty) not in self._solved:
            gram = np.asarray(sum(map(self._gram, layers))) / (len(layers) * self._scaled.shape[2])
            self._solved[layers, penalty] = SubsetRidge(gram, penalty)
        return self._solved[layers, penalty]

    def _gram(self, layer: int) -> Floats:
        if layer not in self._grams:
            states = self._scaled[:, layer]
            self._grams[layer] = states @ states.T
        return self._grams[layer]


def _whole_groups(groups: Integers, count: int) -> Integers:
    """About `count` rows, of groups drawn at random. A smaller count gives a subset of a larger one."""
    shuffled = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    return np.flatnonzero(shuffled <= np.sort(shuffled)[:count][-1])
