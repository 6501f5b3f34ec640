"""Scores that a source already holds in a column."""

from collections.abc import Sequence

import numpy as np

from unghost.corpus import cells
from unghost.corpus.records import Record
from unghost.errors import InputError
from unghost.stats.estimate import Floats


def column_scores(records: Sequence[Record], name: str, k: int) -> Floats:
    """A numeric column, with NaN for its gaps. Values for each sample are averaged over the first K."""
    values = np.empty(len(records))
    for row, record in enumerate(records):
        try:
            cell = record.columns.get(name)
            each = cells.listed(cell)
            values[row] = cells.number(each[:k] if each and len(each) == len(record.samples) else cell)
        except ValueError as error:
            raise InputError(f"column {name}, question {record.prompt.id}: {error}") from None
    return values
