"""Running checks in worker threads, so that a slow one delays only its request."""

import asyncio
import logging
from collections.abc import Sequence

from unghost.corpus.records import Record
from unghost.errors import InputError, UnghostError
from unghost.guard.pipeline import Pipeline
from unghost.guard.verdict import Checked
from unghost.server.monitor import Monitor
from unghost.server.threads import Threads
from unghost.server.verdicts import unchecked

log = logging.getLogger("unghost")

SERVED = "served"
"""The column of a record that holds the text that the client gets."""

TIMEOUTS_IN_A_CHECK = 3
"""A verifier that hangs uses up one, or two while it is first contacted, and the next still gets its turn."""


class Checks:
    """Admission bounds how many checks are awaited. One that is given up on runs until its verifier's deadline."""

    def __init__(self, timeout: float, monitor: Monitor) -> None:
        self._seconds = timeout * TIMEOUTS_IN_A_CHECK
        self._monitor = monitor
        self._threads = Threads()

    async def of_replies(self, pipeline: Pipeline, records: Sequence[Record], served: str | None) -> list[Checked]:
        """The verdicts on replies that are already paid for, which nothing that goes wrong here may lose."""
        try:
            return await self.of_records(pipeline, records, served)
        except InputError as error:
            return [unchecked(record, str(error)) for record in records]

    async def of_records(self, pipeline: Pipeline, records: Sequence[Record], served: str | None) -> list[Checked]:
        """The verdicts, which are `unchecked` if the check fails. Records that are at fault raise `InputError`."""
        try:
            with self._monitor.check_seconds.time():
                async with asyncio.timeout(self._seconds):
                    verdicts = await self._threads.run(lambda: pipeline.check_records(records, served))
        except InputError:
            raise
        except TimeoutError:
            reason = f"the check did not end within {self._seconds:g} s, which --timeout sets"
        except UnghostError as error:
            reason = str(error)
        except Exception as error:
            log.exception("A check failed.")
            reason = f"the check failed ({type(error).__name__})"
        else:
            self._monitor.checks.note(failed=False)
            return verdicts
        self._monitor.checks.note(failed=True)
        return [unchecked(record, reason) for record in records]
