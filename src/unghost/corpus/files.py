"""Writing files so that a crash or a full disk never leaves half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from unghost.errors import InputError


def to_json(value: Any, *, indent: bool = False) -> bytes:
    """One line of JSON, or an indented document, ending in a newline. NaN becomes null."""
    layout = orjson.OPT_INDENT_2 if indent else 0
    flags = layout | orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    try:
        return orjson.dumps(value, default=str, option=flags)
    except orjson.JSONEncodeError as error:
        raise InputError(f"cannot save {ascii(value)[:200]}: {error}") from None


def write_whole(path: Path, content: bytes) -> None:
    """Replace a file in one step, making its folder if need be."""
    if path.exists() and not path.is_file():  # a device or a pipe, such as /dev/stdout
        path.write_bytes(content)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read_versioned(path: Path, kind: str, known: int) -> dict[str, Any]:
    """A JSON document that carries a format number. A later format is refused by name."""
    try:
        document: dict[str, Any] = orjson.loads(path.read_bytes())
        found = document["format"]
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"{path.parent} is not a {kind}: it has no {path.name}") from None
    except (orjson.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not from unghost ({error})") from None
    if found != known:
        raise InputError(
            f"{path.parent} is a {kind} of format {found}, and this unghost reads format {known}. Upgrade unghost."
        )
    return document


def read_log(path: Path) -> Iterator[tuple[int, Any]]:
    """The numbered entries of an append-only log. A last line that was torn by a crash is not one."""
    if not path.exists():
        return
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    yield number, orjson.loads(line)
            except orjson.JSONDecodeError as error:
                if line.endswith(b"\n"):
                    raise InputError(f"{path}, line {number} is damaged ({error}). Delete that line.") from None


@contextmanager
def append_log(path: Path) -> Iterator[Any]:
    """A function that adds an entry to a log, after mending a torn last line."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as log:
        log.seek(0)
        last = b"\n"
        for last in log:  # noqa: B007
            pass
        if not last.endswith(b"\n"):
            try:
                orjson.loads(last)
                log.write(b"\n")
            except orjson.JSONDecodeError:
                log.truncate(log.tell() - len(last))

        def append(entry: Any) -> None:
            log.write(to_json(entry))
            log.flush()

        try:
            yield append
        finally:
            os.fsync(log.fileno())
