"""The command line: argument parsing, exit codes and messages. Nothing heavy is imported until a command runs."""

import gc
import logging
import os
import re
import sys
from collections.abc import Sequence
from io import TextIOWrapper

from cyclopts import CycloptsError

from unghost.cli.commands import app
from unghost.errors import UnghostError

log = logging.getLogger("unghost")

_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_COLLECTIONS_BETWEEN_DEEPER_ONES = 25


class _Messages(logging.Handler):
    """Writes to whatever standard error is at the time, without the control characters that a terminal would obey."""

    def emit(self, record: logging.LogRecord) -> None:
        print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", record.getMessage()), file=sys.stderr)


def _spare_the_collector() -> None:
    """torch and transformers make a million lasting objects, and walking them again and again takes seconds."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, _COLLECTIONS_BETWEEN_DEEPER_ONES)


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit 0 on success, 1 if a threshold is crossed, 2 on anything that the user can fix, and 130 on Ctrl-C."""
    _spare_the_collector()
    log.handlers, log.propagate = [_Messages()], False
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a console that lacks a character must not stop the command
    try:
        sys.exit(app(arguments, exit_on_error=False, print_error=False, result_action="return_value") or 0)
    except BrokenPipeError:  # the reader of our output, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except (UnghostError, CycloptsError, OSError) as error:
        log.error("unghost: %s", error)
        sys.exit(2)
    except KeyboardInterrupt:
        log.error("Stopped.")
        sys.exit(130)
