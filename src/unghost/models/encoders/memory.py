"""A disk cache of encoder outputs. It holds hashes and numbers, never text."""

import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from hashlib import blake2b
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from unghost.corpus.files import to_json
from unghost.errors import InputError

Item = TypeVar("Item")
Vectors = NDArray[np.float32]


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("UNGHOST_CACHE") or user_cache_path("unghost"))


def remembered(
    folder: Path | None,
    model: str,
    items: Sequence[Item],
    compute: Callable[[list[Item]], Iterator[tuple[list[Item], Vectors]]],
) -> dict[Item, Vectors]:
    """Each item's vector. `compute` is given the distinct items that the cache lacks; each batch is saved."""
    keys = {item: blake2b(to_json([model, item]), digest_size=16).digest() for item in dict.fromkeys(items)}
    found: dict[Item, Vectors] = {}
    try:
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(folder / "encoders.sqlite" if folder else ":memory:", timeout=60)) as database:
            database.execute("create table if not exists outputs (key blob primary key, value blob)")
            for item, key in keys.items():
                for (value,) in database.execute("select value from outputs where key = ?", (key,)):
                    found[item] = np.frombuffer(value, np.float32)
            missing = [item for item in keys if item not in found]
            for batch, vectors in compute(missing) if missing else ():
                found.update(zip(batch, vectors, strict=True))
                with database:
                    rows = [(keys[item], found[item].tobytes()) for item in batch]
                    database.executemany("insert or replace into outputs values (?, ?)", rows)
    except (sqlite3.Error, OSError) as error:
        raise InputError(
            f"cannot use the cache in {folder} ({error}). Delete it, or set UNGHOST_CACHE to another folder."
        ) from None
    return found
