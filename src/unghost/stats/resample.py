"""The one bootstrap. Rows that a statistic cannot tell apart form a cell, and a resample is a count for each cell.

Drawing those counts has exactly the distribution of drawing rows, and costs the same for a million rows with tied
scores as for a thousand.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from unghost.stats.estimate import Floats, Integers, repeats

# Takes counts `[resamples, cells]` and gives a value for each resample.
type Statistic = Callable[[Integers], Floats]

_BLOCK = 1 << 17  # counts drawn at a time; this many stay in the CPU's cache


@dataclass(frozen=True)
class Cells:
    """`members[c]` is one row of cell c, which holds `sizes[c]`; `of[r]` is the cell of row r."""

    members: Integers
    sizes: Integers
    of: Integers

    @classmethod
    def by(cls, *columns: NDArray[np.generic]) -> Cells:
        """Gather rows that are equal in every column. Cells are sorted by the first column, then the second."""
        rows = len(columns[0])
        cell: Integers = np.zeros(rows, dtype=np.int64)
        count = 1
        for column in columns:
            levels, codes = np.unique(column, return_inverse=True)
            cell, count = _renumbered(cell * len(levels) + codes, count * len(levels))
        members = np.full(count, rows)
        np.minimum.at(members, cell, np.arange(rows))
        return cls(members, np.bincount(cell), cell)


def _renumbered(codes: Integers, limit: int) -> tuple[Integers, int]:
    """Codes below `limit` with the gaps between them closed, and how many are in use. Few codes need no sorting."""
    if limit > len(codes):
        used, numbers = np.unique(codes, return_inverse=True)
        return numbers, len(used)
    is_used = np.bincount(codes) > 0
    return (is_used.cumsum() - 1)[codes], int(is_used.sum())


def bootstrap(
    cells: Cells, statistics: list[Statistic], resamples: int, seed: int, groups: Integers | None = None
) -> tuple[Floats, Floats]:
    """Each statistic on the data `[statistics]`, and on the same resamples `[statistics, resamples]`.

    Rows with the same number in `groups` are drawn together, so repeating a row does not narrow an interval.
    """
    if groups is not None and repeats(groups):
        drawn = _counts_by_group(cells, groups, resamples, seed)
    else:
        drawn = _counts(cells, resamples, seed)
    with np.errstate(invalid="ignore", divide="ignore"):
        values = np.array([statistic(cells.sizes[None])[0] for statistic in statistics])
        blocks = [[statistic(counts) for statistic in statistics] for counts in drawn]
    return values, np.concatenate(blocks, axis=1)


def _counts(cells: Cells, resamples: int, seed: int) -> Iterator[Integers]:
    """Blocks of resamples, each `[resamples, cells]`."""
    random = np.random.default_rng(seed)
    rows = len(cells.of)
    width = len(cells.sizes)
    tied = rows > 12 * width  # a multinomial costs about twelve single draws a cell
    block = max(1, _BLOCK // (width if tied else rows))
    sorted_cells = np.sort(cells.of)  # sorted, so that the order of the rows changes nothing
    for start in range(0, resamples, block):
        size = min(block, resamples - start)
        if tied:
            yield random.multinomial(rows, cells.sizes / rows, size)
        else:
            drawn = sorted_cells[random.integers(rows, size=(size, rows))] + width * np.arange(size)[:, None]
            yield np.bincount(drawn.ravel(), minlength=size * width).reshape(size, width)


def _counts_by_group(cells: Cells, groups: Integers, resamples: int, seed: int) -> Iterator[Integers]:
    """The same, drawing whole groups. Groups with the same rows in the same cells are of one kind, and drawn as one."""
    from scipy.sparse import csr_array

    _, group = np.unique(groups, return_inverse=True)
    contents = csr_array((np.ones(len(group), dtype=np.int64), (group, cells.of)))
    # A sum of random numbers, one for each cell, tells the kinds apart.
    marks = np.random.default_rng(0).integers(1 << 63, size=len(cells.sizes), dtype=np.int64)
    kinds = Cells.by(contents @ marks)
    cells_by_kind = contents[kinds.members].T.tocsr()
    block = max(1, _BLOCK // len(cells.sizes))
    for counts in _counts(kinds, resamples, seed):
        for start in range(0, len(counts), block):
            yield np.ascontiguousarray((cells_by_kind @ counts[start : start + block].T).T)
