"""Dividing a source into settings."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from unghost.corpus import cells
from unghost.corpus.records import Record
from unghost.errors import InputError
from unghost.stats.estimate import Floats

_FEW_NUMBERS = 12
_MOST_GROUPS = 200
_QUARTILES = (0, 0.25, 0.5, 0.75, 1)


def by_model_and_dataset(records: Sequence[Record]) -> list[list[Record]]:
    settings: dict[tuple[str | None, str | None], list[Record]] = {}
    for record in records:
        settings.setdefault((record.model, record.dataset), []).append(record)
    return list(settings.values())


def by_column(records: Sequence[Record], column: str) -> dict[str, list[int]]:
    """The positions of the records under each value of a column, or each quartile if it holds many numbers."""
    values = [record.columns.get(column) for record in records]
    for record, value in zip(records, values, strict=True):
        if isinstance(value, list | dict):
            raise InputError(
                f"--by needs one value a question, and question {record.prompt.id} has several in {column}. "
                "If its samples come from different settings, name that column with --columns.model."
            )
    labels = list(map(cells.name, values))
    order = sorted(set(filter(None, labels)))
    numbers = _numbers(values)
    if numbers is not None and len(order) <= _FEW_NUMBERS:
        order.sort(key=cells.number)
    elif numbers is not None:
        edges = _quartile_edges(numbers)
        order = [f"{low:.12g} to {high:.12g}" for low, high in pairwise(edges)]
        places = np.searchsorted(edges[1:-1], numbers)
        labels = [None if np.isnan(number) else order[place] for number, place in zip(numbers, places, strict=True)]
    if len(order) > _MOST_GROUPS:
        raise InputError(f"--by {column} would make {len(order):,} groups, and the limit is {_MOST_GROUPS}")
    groups: dict[str | None, list[int]] = {label: [] for label in (*order, None)}
    for position, label in enumerate(labels):
        groups[label].append(position)
    return {f"{column} = {label or '(empty)'}": rows for label, rows in groups.items() if rows}


def _quartile_edges(numbers: Floats) -> Floats:
    known = numbers[~np.isnan(numbers)]
    edges = np.unique(np.quantile(known, _QUARTILES, method="nearest"))
    if len(edges) < 3:  # most values are the same one
        edges = np.quantile(np.unique(known), _QUARTILES, method="nearest")
    return edges


def _numbers(values: Sequence[object]) -> Floats | None:
    try:
        return np.array([cells.number(value) for value in values])
    except ValueError:
        return None
