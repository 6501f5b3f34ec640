"""The one bootstrap. Questions that a statistic cannot tell apart form a cell, and a resample is a count for each cell.

Drawing those counts has exactly the distribution of drawing questions, and costs the same for a million questions
with tied scores as for a thousand.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unghost.stats.estimate import Floats, Integers

# Takes counts `[resamples, cells]` and gives a value for each resample.
Statistic = Callable[[Integers], Floats]

_BLOCK = 1 << 17  # counts drawn at a time; this many stay in the CPU's cache


@dataclass(frozen=True)
class Cells:
    """`members[c]` is one question of cell c, which holds `sizes[c]`; `of[q]` is the cell of question q."""

    members: Integers
    sizes: Integers
    of: Integers

    @classmethod
    def by(cls, *columns: NDArray[Any]) -> "Cells":
        """Group questions that are equal in every column. Cells are sorted by the first column, then the second."""
        key = np.zeros(len(columns[0]), dtype=np.int64)
        for column in columns:
            levels, codes = np.unique(column, return_inverse=True)
            _, members, key, sizes = np.unique(key * len(levels) + codes, True, True, True)
        return cls(members, sizes, key)


def bootstrap(cells: Cells, statistics: list[Statistic], resamples: int, seed: int) -> tuple[Floats, Floats]:
    """Each statistic on the data `[statistics]`, and on the same resamples of questions `[statistics, resamples]`."""
    with np.errstate(invalid="ignore", divide="ignore"):
        values = np.array([statistic(cells.sizes[None])[0] for statistic in statistics])
        blocks = [[statistic(counts) for statistic in statistics] for counts in _counts(cells, resamples, seed)]
    return values, np.concatenate(blocks, axis=1)


def _counts(cells: Cells, resamples: int, seed: int) -> Iterator[Integers]:
    random, questions, width = np.random.default_rng(seed), len(cells.of), len(cells.sizes)
    tied = questions > 12 * width  # a multinomial costs about twelve single draws a cell
    block = max(1, _BLOCK // (width if tied else questions))
    owners = np.sort(cells.of)  # sorted, so that the order of the questions changes nothing
    for start in range(0, resamples, block):
        size = min(block, resamples - start)
        if tied:
            yield random.multinomial(questions, cells.sizes / questions, size)
        else:
            drawn = owners[random.integers(questions, size=(size, questions))] + width * np.arange(size)[:, None]
            yield np.bincount(drawn.ravel(), minlength=size * width).reshape(size, width)
