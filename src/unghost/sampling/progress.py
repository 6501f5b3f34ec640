"""A progress bar on standard error."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("unghost")

_LOG_EVERY = 30.0


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A function that counts work done. Away from a terminal it logs a line now and then instead of drawing."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    visible = console.is_terminal or console.is_jupyter
    columns = TextColumn(label, markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    start = logged = time.monotonic()
    done = 0
    with Progress(*columns, console=console, transient=True, disable=not visible, speed_estimate_period=600) as bar:
        task = bar.add_task(label, total=total)

        def advance(count: int) -> None:
            nonlocal done, logged
            done += count
            bar.advance(task, count)
            if not visible and done and time.monotonic() - logged > _LOG_EVERY:
                logged = time.monotonic()
                log.info(
                    "%s: %d of %d, about %.0f s left", label, done, total, (logged - start) / done * (total - done)
                )

        yield advance
