"""The next command to type, with the options that the result was made with."""

import shlex
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from unghost.options import CheckOptions, flag, flattened

# How a result records an input that exists only inside a Python program.
_IN_MEMORY = ("the table", "a table", "a function")


def command(verb: str, sources: Sequence[str], options: Mapping[str, Any], *more: str) -> str | None:
    """A shell command, or None if it would need a frame or a function."""
    if options.get("grader") or any(source in _IN_MEMORY for source in sources):
        return None
    arguments = [f"./{source}" if source.startswith("-") else source for source in sources]
    for name, value in _changed(options):
        if isinstance(value, bool):
            arguments.append(name if value else name.replace("--", "--no-", 1))
        elif isinstance(value, str | int | float | PathLike) and value not in _IN_MEMORY:
            arguments += option(name, str(value))
        else:
            return None
    return shlex.join(["unghost", verb, *arguments, *more])


def option(name: str, value: str) -> list[str]:
    """A value that starts with a hyphen must be joined to its option."""
    return [f"{name}={value}"] if value.startswith("-") else [name, value]


def _changed(options: Mapping[str, Any]) -> list[tuple[str, object]]:
    """The flag and value of each option of reading, grading and verifying that is not at its default."""
    changed: list[tuple[str, object]] = []
    for name, default in flattened(CheckOptions()).items():
        value = options.get(name, default)
        if isinstance(value, Mapping):
            changed += [(f"{flag(name)}.{part}", column) for part, column in value.items()]
        elif isinstance(value, list | tuple):
            changed += [(flag(name), item) for item in value]
        elif value is not None and value != default:
            changed.append((flag(name), value))
    return changed
