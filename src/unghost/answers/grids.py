"""A batch of questions in columns. A grid is an array `[questions, K]` of Python objects, one for each sample."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import chain, count
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unghost.stats.estimate import Integers, Mask

type Objects = NDArray[np.object_]

_QUESTIONS = 1000  # few enough that their words are still remembered from one step to the next
_PAIRS = 1_000_000  # of samples


def batches[Item](questions: Sequence[Item], k: int) -> Iterator[Sequence[Item]]:
    """The questions, in parts that are small enough to compare every pair of samples at once."""
    size = min(_QUESTIONS, max(1, _PAIRS // max(1, k * k)))
    return (questions[start : start + size] for start in range(0, len(questions), size))


def column(values: Iterable[Any]) -> Objects:
    return np.fromiter(values, object)


def grid(rows: Sequence[Sequence[Any]]) -> Objects:
    """Rows of one length as an array."""
    return column(chain.from_iterable(rows)).reshape(len(rows), len(rows[0]) if rows else 0)


def attribute(name: str, values: Objects) -> Objects:
    """One attribute of every value."""
    return np.asarray(np.frompyfunc(attrgetter(name), 1, 1)(values))


def rows_of(values: NDArray[Any]) -> list[tuple[Any, ...]]:
    return list(zip(*values.T.tolist(), strict=True))


def shared[Value: Hashable](values: Sequence[Value]) -> list[Value]:
    """The same values, with one object for all that are equal, since a large audit holds millions."""
    seen: dict[Value, Value] = {}
    return list(map(seen.setdefault, values, values, strict=True))


class Distinct:
    """The different texts of each question, numbered from 0 through the whole batch.

    `owners` gives the question of each, and `positions` its first sample. Only the samples `among` count.
    """

    def __init__(self, texts: Objects, among: Mask | None = None) -> None:
        self.among = np.ones(texts.shape, dtype=np.bool_) if among is None else among
        seen: dict[object, int] = {}
        codes = np.fromiter(map(seen.setdefault, texts.flat, count()), np.int64).reshape(texts.shape)
        codes[~self.among] = -1
        first_copies = (codes[:, :, None] == codes[:, None, :]).argmax(axis=2)
        self._is_first = self.among & (first_copies == np.arange(texts.shape[1]))
        self.owners, self.positions = np.nonzero(self._is_first)
        numbers = self._is_first.cumsum().reshape(texts.shape) - 1
        self._numbers = np.take_along_axis(numbers, first_copies, axis=1)[self.among]

    def __len__(self) -> int:
        return len(self.owners)

    @property
    def copies(self) -> Integers:
        """How many samples have each text."""
        return np.bincount(self._numbers, minlength=len(self))

    def of(self, values: Objects) -> Objects:
        """A grid's value for each text."""
        return np.asarray(values[self._is_first])

    def spread(self, values: NDArray[Any], otherwise: Any = None) -> NDArray[Any]:
        """The grid in which each sample has its text's value. The samples that do not count have `otherwise`."""
        result = np.full(self.among.shape, otherwise, dtype=values.dtype)
        result[self.among] = values[self._numbers]
        return result

    def pairs(self) -> tuple[Integers, Integers]:
        """The numbers of every two texts of one question, the lower first."""
        numbers = np.arange(len(self))
        later = np.searchsorted(self.owners, self.owners, "right") - numbers - 1
        first = numbers.repeat(later)
        steps = np.arange(len(first)) - (later.cumsum() - later).repeat(later) + 1
        return first, first + steps
