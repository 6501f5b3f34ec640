"""Worker threads for the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from threading import Semaphore, Thread
from typing import Any

_SECONDS_IDLE = 30


class Threads:
    """Gives each call a thread at once, and reuses idle ones.

    The standard pool would make calls wait for each other, and would keep the program from ending while a dead server
    holds one of its threads.
    """

    def __init__(self) -> None:
        self._calls: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
        self._idle = Semaphore(0)

    async def run[Result](self, work: Callable[[], Result]) -> Result:
        """If the caller is cancelled, work that has begun goes on, and its result is dropped."""
        if not self._idle.acquire(blocking=False):
            Thread(target=self._serve, daemon=True).start()
        result: Future[Result] = Future()
        self._calls.put((work, result))
        return await asyncio.wrap_future(result)

    def _serve(self) -> None:
        while True:
            try:
                _carry_out(*self._calls.get(timeout=_SECONDS_IDLE))
            except Empty:
                if self._idle.acquire(blocking=False):  # or else a call that counts on this thread is on its way
                    return
            else:
                self._idle.release()


def _carry_out[Result](work: Callable[[], Result], result: Future[Result]) -> None:
    if result.set_running_or_notify_cancel():
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)
