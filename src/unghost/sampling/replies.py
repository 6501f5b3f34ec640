"""The file in which replies are kept: one JSON line each, of bounded size, shared by threads and processes."""

import os
from collections.abc import Iterable
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO, TypedDict

import msgspec
import orjson

from unghost.corpus.files import to_json, write_whole
from unghost.corpus.records import Finish

MOST_BYTES = 256 * 2**20

type Row = dict[str, Any]


class SampleRow(TypedDict):
    text: str
    finish: Finish
    logprobs: list[float | None] | None
    usage: list[float]


class ScoresRow(TypedDict):
    values: list[float]
    usage: list[float]


class ReplyFile:
    """Rows by their `key`, the latest winning. Memory holds only where each row starts, and no line is indexed twice.

    A line that cannot be read is a reply that is asked again. Past `most_bytes`, the older half is dropped.
    """

    def __init__(self, path: Path, most_bytes: int = MOST_BYTES) -> None:
        from filelock import FileLock

        self._path = path
        self._most_bytes = most_bytes
        self._writing = FileLock(path.with_name(f".{path.name}.lock"))
        self._indexing = Lock()
        self._offsets: dict[str, int] = {}
        self._indexed_bytes = 0
        self._indexed_file: int | None = None

    def get(self, keys: Iterable[str]) -> dict[str, Row]:
        """The rows that the file has for these keys."""
        if not self._path.exists():
            return {}
        found = {}
        with self._indexing, self._path.open("rb") as file:
            self._index_new_lines(file)
            for key in keys:
                if key in self._offsets:
                    file.seek(self._offsets[key])
                    row = _row(file.readline())
                    if row and row["key"] == key:
                        found[key] = row
        return found

    def add(self, row: Row) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._writing:
            with self._path.open("a+b") as file:
                file.seek(max(0, file.tell() - 1))
                if file.read(1) not in (b"", b"\n"):  # a crash tore the last line
                    file.write(b"\n")
                file.write(to_json(row))
                size = file.tell()
            if size > self._most_bytes:
                self._drop_older_half(size)

    def _index_new_lines(self, file: BinaryIO) -> None:
        status = os.fstat(file.fileno())
        if status.st_ino != self._indexed_file or status.st_size < self._indexed_bytes:
            self._offsets = {}
            self._indexed_bytes = 0
            self._indexed_file = status.st_ino
        file.seek(self._indexed_bytes)
        for line in file:
            if not line.endswith(b"\n"):  # it may still be on its way
                return
            if row := _row(line):
                self._offsets[row["key"]] = self._indexed_bytes
            self._indexed_bytes += len(line)

    def _drop_older_half(self, size: int) -> None:
        with self._path.open("rb") as file:
            file.seek(size - self._most_bytes // 2)
            file.readline()
            newer = file.read()
        write_whole(self._path, newer)


def has_shape(row: Row, shape: type) -> bool:
    """Whether a row is whole. One that was edited or damaged is a reply that is asked again."""
    try:
        msgspec.convert(row, shape)
    except msgspec.ValidationError:
        return False
    return True


def _row(line: bytes) -> Row | None:
    try:
        row = orjson.loads(line)
    except orjson.JSONDecodeError:
        return None
    return row if isinstance(row, dict) and isinstance(row.get("key"), str) else None
