"""A cache of encoder outputs, in memory and on disk. It holds hashes and numbers, never text."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Lock

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from unghost.errors import InputError

type Vectors = NDArray[np.float32]

MEMORY_BYTES = 64 << 20
DISK_BYTES = 2 << 30
_ENTRY_BYTES = 400  # what Python spends on a key and an array, apart from the numbers


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("UNGHOST_CACHE") or user_cache_path("unghost"))


class VectorCache:
    """Safe for threads and processes. When the file outgrows `disk_bytes`, its older half is dropped."""

    def __init__(self, folder: Path, memory_bytes: int = MEMORY_BYTES, disk_bytes: int = DISK_BYTES) -> None:
        self._folder = folder
        self._disk_bytes = disk_bytes
        self._recent: LRUCache[bytes, Vectors] = LRUCache(memory_bytes, lambda vector: vector.nbytes + _ENTRY_BYTES)
        self._lock = Lock()

    def get(self, keys: Iterable[bytes]) -> dict[bytes, Vectors]:
        """The vectors of those keys that are held."""
        wanted = set(keys)
        with self._lock:
            found = {key: self._recent[key] for key in wanted if key in self._recent}
        if len(found) == len(wanted):
            return found
        stored = {}
        with self._database() as database:
            database.execute("begin")  # one lock for all the reads
            for key in wanted - found.keys():
                for (value,) in database.execute("select value from outputs where key = ?", (key,)):
                    stored[key] = np.frombuffer(value, np.float32)
        with self._lock:
            self._recent.update(stored)
        return found | stored

    def put(self, vectors: Mapping[bytes, Vectors]) -> None:
        with self._lock:
            self._recent.update(vectors)
        with self._database() as database:
            rows = [(key, vector.tobytes()) for key, vector in vectors.items()]
            database.executemany("insert or replace into outputs values (?, ?)", rows)
            (used,) = database.execute(
                "select (page_count - freelist_count) * page_size "
                "from pragma_page_count, pragma_freelist_count, pragma_page_size"
            ).fetchone()
            if used > self._disk_bytes:
                database.execute(
                    "delete from outputs where rowid <= (select (min(rowid) + max(rowid)) / 2 from outputs)"
                )

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._folder / "encoders.sqlite", timeout=60)) as database, database:
                database.execute("create table if not exists outputs (key blob primary key, value blob)")
                yield database
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"cannot use the cache in {self._folder} ({error}). Delete it, or set UNGHOST_CACHE to another folder."
            ) from None
