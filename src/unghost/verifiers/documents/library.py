"""Keeping the index of a folder or a file in the cache folder, and in step with the files."""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from time import monotonic

import orjson
from filelock import FileLock

from unghost.corpus.files import to_json, write_whole
from unghost.errors import InputError
from unghost.verifiers.documents.excerpts import Excerpt
from unghost.verifiers.documents.formats import READERS, UNREAD, read_file, read_table
from unghost.verifiers.documents.index import SearchIndex

log = logging.getLogger("unghost")

FORMAT = 1
KEPT_INDEXES = 32
_LEAST_PAUSE = 2.0  # seconds between two looks at the files
_PAUSE_A_SECOND_OF_LOOKING = 20
_NAMED_FILES = 5
_LARGE = 10 << 20  # bytes, from which indexing takes long enough to be announced

type Stamps = dict[str, list[int]]  # for each file, its size and the times at which it last changed


class Library:
    """Safe for threads and processes: a lock guards each update, and a search sees all of an update or none."""

    def __init__(self, path: Path, cache: Path) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist. --documents takes a folder, a document or a table.")
        self._path = path.resolve()
        name = blake2b(os.fsencode(f"{FORMAT} {self._path}"), digest_size=12).hexdigest()
        self._folder = cache / "documents" / name
        self._looking = Lock()
        self._next_look = 0.0
        self._stamps: Stamps | None = None
        self._files: dict[str, Path]
        self._index: SearchIndex
        self._update()
        _drop_unused(self._folder.parent)
        if not len(self._index):
            raise InputError(f"{path} holds no text to check against. A folder is searched for {', '.join(READERS)}.")

    def index(self) -> SearchIndex:
        """The index, brought up to date if it has not been for a while. No thread waits for another's update."""
        if monotonic() >= self._next_look and self._looking.acquire(blocking=False):
            try:
                self._update()
            finally:
                self._looking.release()
        return self._index

    def _update(self) -> None:
        start = monotonic()
        try:
            self._files = _files(self._path)
            stamps = {name: _stamp(file) for name, file in self._files.items()}
            pause = max(_LEAST_PAUSE, _PAUSE_A_SECOND_OF_LOOKING * (monotonic() - start))
            if stamps != self._stamps or not self._folder.exists():
                self._folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with FileLock(self._folder.with_suffix(".lock")):
                    self._index = self._synchronised(stamps)
        except InputError:
            raise
        except (OSError, ValueError) as error:
            raise InputError(
                f"cannot index {self._path} in {self._folder} ({error}). If that folder is at fault, delete it or "
                "set UNGHOST_CACHE to another."
            ) from None
        self._stamps = stamps
        self._next_look = monotonic() + pause

    def _synchronised(self, stamps: Stamps) -> SearchIndex:
        self._folder.mkdir(exist_ok=True)
        self._folder.touch()
        index = SearchIndex(self._folder)
        record = self._folder / "files.json"
        indexed = orjson.loads(record.read_bytes()) if record.exists() else {"stamps": {}, "skipped": {}}
        changed = sorted(name for name in stamps | indexed["stamps"] if stamps.get(name) != indexed["stamps"].get(name))
        skipped = {name: reason for name, reason in indexed["skipped"].items() if name not in changed}
        if changed:
            # Marked first, so that after a crash these files are done again whatever happens to them meanwhile.
            write_whole(record, to_json({"stamps": indexed["stamps"] | dict.fromkeys(changed, ()), "skipped": skipped}))
            if sum(stamps[name][0] for name in changed if name in stamps) > _LARGE:
                log.info("Indexing %s, which is done once", self._path)
            index.replace((name, self._read(name, skipped) if name in stamps else ()) for name in changed)
            write_whole(record, to_json({"stamps": stamps, "skipped": skipped}))
        if skipped:
            named = "; ".join(f"{name} ({reason})" for name, reason in list(skipped.items())[:_NAMED_FILES])
            log.warning(
                "%d of the files in %s could not be read and were left out: %s", len(skipped), self._path, named
            )
        return index

    def _read(self, name: str, skipped: dict[str, str]) -> Iterable[Excerpt]:
        in_folder = self._path.is_dir()
        if not in_folder and self._path.suffix.lower() not in READERS:
            return read_table(self._path, name)
        try:
            return read_file(self._files[name], name)
        except InputError as error:
            if not in_folder:
                raise InputError(f"{self._path} cannot be read: {error}") from None
            skipped[name] = str(error)
            return ()


def _files(path: Path) -> dict[str, Path]:
    """Each file, by the name that its excerpts carry."""
    if path.is_dir():
        named = {file.relative_to(path).as_posix(): file for file in _documents_under(path)}
    else:
        named = {path.name: path}
    return {name.encode(errors="backslashreplace").decode(): file for name, file in named.items()}


def _documents_under(folder: Path) -> Iterator[Path]:
    """Hidden files and folders are passed over, as are links to folders."""
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in files:
            file = Path(parent, name)
            if not name.startswith(".") and file.suffix.lower() in (*READERS, *UNREAD) and file.is_file():
                yield file


def _stamp(file: Path) -> list[int]:
    status = file.stat()
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _drop_unused(indexes: Path) -> None:
    """Delete all but the indexes that were used last."""
    with FileLock(indexes / "dropping.lock"):
        folders = sorted(filter(Path.is_dir, indexes.iterdir()), key=lambda folder: -folder.stat().st_mtime)
        for folder in folders[KEPT_INDEXES:]:
            with FileLock(folder.with_suffix(".lock")):
                shutil.rmtree(folder)
