"""One model shared by many threads. Calls that arrive while it is busy are run together, in the next batch."""

from collections import deque
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock


@dataclass
class _Call[Item: Hashable, Result]:
    items: Sequence[Item]
    results: list[Result] | None = None


class Merger[Item: Hashable, Result]:
    """`compute` runs in one thread at a time. No call waits for company, so a lone call is not delayed."""

    def __init__(self, compute: Callable[[Sequence[Item]], list[Result]]) -> None:
        self._compute = compute
        self._waiting: deque[_Call[Item, Result]] = deque()
        self._turn = Lock()

    def __call__(self, items: Sequence[Item]) -> list[Result]:
        call = _Call[Item, Result](items)
        self._waiting.append(call)
        with self._turn:
            if call.results is None:
                self._run_waiting()
            if call.results is None:
                return self._compute(items)
            return call.results

    def _run_waiting(self) -> None:
        calls = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if len(calls) < 2:
            return
        items = list(dict.fromkeys(item for call in calls for item in call.items))
        # After a failure each caller runs alone, so that the error reaches only the one whose input caused it.
        with suppress(Exception):
            results = dict(zip(items, self._compute(items), strict=True))
            for call in calls:
                call.results = [results[item] for item in call.items]
