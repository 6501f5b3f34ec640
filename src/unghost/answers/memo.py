"""Remembering what was worked out from a text, in a bounded amount of memory.

A hit costs one dictionary lookup, which matters for functions that take a microsecond and run millions of times.
"""

from collections.abc import Callable

LIMIT = 300_000  # characters of text that one function remembers; what is made from them takes a few megabytes
_ENTRY = 20  # what an entry costs besides its text, in the same unit


class _Memo[Value](dict[str, Value]):
    """Starts afresh when it is full. Threads may share it: at worst, two work out the same value."""

    def __init__(self, function: Callable[[str], Value]) -> None:
        self.function = function
        self.size = 0

    def __missing__(self, text: str) -> Value:
        value = self.function(text)
        self.size += len(text) + _ENTRY
        if self.size > LIMIT:
            self.clear()
            self.size = 0
        else:
            self[text] = value
        return value


def remembered[Value](function: Callable[[str], Value]) -> Callable[[str], Value]:
    """The same function of one text, with its recent results kept."""
    return _Memo(function).__getitem__
