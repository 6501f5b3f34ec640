"""Clocks, and the rows of the table."""

import os
import subprocess
import sys
from time import perf_counter


def timed(work):
    """Seconds, and the result."""
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def command(*arguments, checkout=None):
    """The seconds and peak gigabytes of one unghost command, in a process of its own. `checkout` has other code."""
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")} if checkout else None
    start = perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "unghost", *map(str, arguments)], stdout=subprocess.DEVNULL, env=environment
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"unghost {arguments[0]} failed")
    return perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def seconds(value):
    return f"{value:.3g} s" if value < 100 else f"{value:.0f} s"


def faster(work, against, theirs, ours):
    return work, against, seconds(theirs), seconds(ours), f"{theirs / ours:.3g}x faster"
