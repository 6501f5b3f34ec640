"""The files that unghost keeps for itself: JSON documents and append-only logs, safe against a crash or a full disk."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Any, BinaryIO

import orjson

from unghost.errors import InputError

_JSON_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
_BLOCK = 2**16


def to_json(value: Any, *, indent: bool = False) -> bytes:
    """One line of JSON, or an indented document, ending in a newline. NaN becomes null."""
    options = _JSON_OPTIONS | orjson.OPT_INDENT_2 if indent else _JSON_OPTIONS
    try:
        return orjson.dumps(value, default=str, option=options)
    except orjson.JSONEncodeError as error:
        raise InputError(f"cannot save {ascii(value)[:200]}: {error}") from None


def real_path(path: Path) -> Path:
    """The absolute path with every symbolic link followed, whether or not the file exists."""
    return Path(os.path.realpath(path))


def write_whole(path: Path, content: bytes, *, like: Path | None = None) -> None:
    """Replace a file in one step, making its folder if need be. A path that a user named goes to `write_output`.

    A symbolic link stays, and its target is replaced. The new file has the owner and mode of the old one, or of `like`.
    """
    target = real_path(path)
    partial = target.with_name(f".unghost-{token_hex(8)}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _create_like(partial, like or target) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # names the file that was asked for
    finally:
        with suppress(OSError):
            partial.unlink()


@contextmanager
def _create_like(path: Path, original: Path) -> Iterator[BinaryIO]:
    """A new file that is at no time open to more people than `original` is."""
    if not original.exists():
        with path.open("xb") as file:
            yield file
        return
    status = original.stat()
    path.touch(mode=0o600, exist_ok=False)
    with path.open("wb") as file:
        if os.name == "posix":
            with suppress(OSError):  # a user may give a file only to a group of theirs
                os.chown(path, -1, status.st_gid)
                os.chown(path, status.st_uid, -1)
        path.chmod(stat.S_IMODE(status.st_mode))
        yield file


def read_versioned(path: Path, kind: str, latest: int) -> dict[str, Any]:
    """A JSON document with a format number from 1 to `latest`. Any other format is refused by name."""
    try:
        document: dict[str, Any] = orjson.loads(path.read_bytes())
        found = document["format"]
    except FileNotFoundError, NotADirectoryError:
        raise InputError(f"{path.parent} is not a {kind}: it has no {path.name}") from None
    except (orjson.JSONDecodeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged, or is not from unghost ({error})") from None
    if found not in range(1, latest + 1):
        raise InputError(
            f"{path.parent} is a {kind} of format {found}, and this unghost reads format {latest}. Upgrade unghost."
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
def append_log(path: Path) -> Iterator[Callable[[Any], None]]:
    """A function that adds an entry to a log, after mending a torn last line."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+b") as log:
        _mend_last_line(log)

        def append(entry: Any) -> None:
            log.write(to_json(entry))
            log.flush()

        try:
            yield append
        finally:
            os.fsync(log.fileno())


def _mend_last_line(log: BinaryIO) -> None:
    """Cut off half an entry, or give a whole one the newline that it lacks."""
    start = _start_of_last_line(log)
    log.seek(start)
    line = log.read()
    if not line:
        return
    try:
        orjson.loads(line)
        log.write(b"\n")
    except orjson.JSONDecodeError:
        log.truncate(start)


def _start_of_last_line(log: BinaryIO) -> int:
    """The position after the last newline, found by reading backwards."""
    end = log.seek(0, os.SEEK_END)
    while end > 0:
        start = log.seek(max(0, end - _BLOCK))
        newline = log.read(end - start).rfind(b"\n")
        if newline >= 0:
            return start + newline + 1
        end = start
    return 0
