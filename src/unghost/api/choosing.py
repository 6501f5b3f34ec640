"""The signals, scores and controls that a caller chooses by name or as functions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from unghost.errors import InputError
from unghost.signals.catalogue import SignalFunction

type Names = str | Sequence[str]
type Signals = str | SignalFunction | Sequence[str | SignalFunction]


class Scores(NamedTuple):
    """The user's own detectors."""

    columns: list[str]
    functions: list[SignalFunction]


def scores_in(score: Signals) -> Scores:
    items = [score] if isinstance(score, str) or callable(score) else list(score)
    if not all(isinstance(item, str) or callable(item) for item in items):
        raise InputError(
            "score takes names of columns, or functions of one attempt, and not the values themselves. "
            "Put them in a column of the source, and name that."
        )
    return Scores([item for item in items if isinstance(item, str)], [item for item in items if callable(item)])


def listed(value: Signals) -> list[Any]:
    """A list from one item, a comma-separated string or a sequence of those."""
    items: list[Any] = []
    for item in [value] if isinstance(value, str) or callable(value) else value:
        items += filter(None, map(str.strip, item.split(","))) if isinstance(item, str) else [item]
    return items
