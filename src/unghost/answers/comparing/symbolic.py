"""Whether two formulas are equal, by math-verify.

It runs in a process of its own, because that is the only kind of work that any thread can stop at a time limit.
"""

import atexit
import logging
from concurrent.futures import BrokenExecutor
from threading import Lock
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

if TYPE_CHECKING:
    from loky import ProcessPoolExecutor

SECONDS = 5.0  # for one comparison
_SECONDS_TO_START = 120.0
_LONGEST = 400  # characters of a formula
_REMEMBERED = 2000  # pairs, each of a bounded length


class _Worker:
    def __init__(self) -> None:
        self._lock = Lock()
        self._process: ProcessPoolExecutor | None = None

    def compare(self, first: str, second: str) -> bool | None:
        from loky import ProcessPoolExecutor

        with self._lock:
            if self._process is None:
                self._process = ProcessPoolExecutor(max_workers=1)
                self._process.submit(_verify, "x", "x").result(_SECONDS_TO_START)
            try:
                return bool(self._process.submit(_verify, first, second).result(SECONDS))
            except TimeoutError, BrokenExecutor:
                self.stop()
                return None

    def stop(self) -> None:
        if self._process is not None:
            self._process.shutdown(kill_workers=True)
            self._process = None


_WORKER = _Worker()
atexit.register(_WORKER.stop)
_compare = cached(LRUCache(_REMEMBERED), lock=Lock())(_WORKER.compare)


def same_formula(gold: str, answer: str) -> bool | None:
    """None where either is too long, or the comparison takes too long."""
    return _compare(gold, answer) if max(len(gold), len(answer)) <= _LONGEST else None


def _verify(gold: str, answer: str) -> bool:
    from math_verify import LatexExtractionConfig, parse, verify

    logging.getLogger("math_verify").setLevel(logging.CRITICAL)  # it warns that its own time limit is off
    first, second = (
        parse(rf"\boxed{{{formula}}}", [LatexExtractionConfig()], parsing_timeout=None) for formula in (gold, answer)
    )
    return bool(verify(first, second, timeout_seconds=None))
