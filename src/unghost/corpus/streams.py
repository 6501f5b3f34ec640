"""From a path or standard input to text: unpacked, measured and decoded."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import TextIOWrapper
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from unghost.corpus import limits
from unghost.errors import InputError

log = logging.getLogger("unghost")

STANDARD_INPUT = "-"
PACKED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
_BLOCK = 2**18
_LEAST_CONFIDENCE = 0.05  # a few accents fit every Latin code page alike, and Excel's usual one is then the likeliest


class File(NamedTuple):
    """A regular file, and what messages call it."""

    path: Path
    name: str

    def unpacked(self) -> BinaryIO:
        from xopen import xopen

        return xopen(self.path, "rb", threads=0)


@dataclass(frozen=True)
class Text:
    """What one pass over a text file found. `longest_line` is exact only for lines longer than a block."""

    file: File
    encoding: str
    lines: int
    longest_line: int

    @contextmanager
    def open(self, newline: str | None = None) -> Iterator[TextIOWrapper]:
        try:
            with TextIOWrapper(self.file.unpacked(), self.encoding, newline=newline) as stream:
                yield stream
        except UnicodeError as error:
            raise InputError(
                f"{self.file.name} is damaged, or mixes text encodings ({error}). Save it as UTF-8."
            ) from None

    def check_line_length(self) -> None:
        if self.longest_line > limits.MAX_LINE:
            raise InputError(f"{self.file.name} has a line that is over the limit of {limits.MAX_LINE:,} bytes")


@contextmanager
def readable(name: str, kind: str, *panics: type[BaseException]) -> Iterator[None]:
    """Name the file when a library cannot open it. Each library has errors of its own."""
    caught: tuple[type[BaseException], ...] = (Exception, *panics)
    try:
        yield
    except InputError, PermissionError:
        raise
    except caught as error:
        raise InputError(f"{name} cannot be read as {kind} ({str(error)[:200]}). Export it again.") from None


@contextmanager
def regular_file(path: Path, name: str) -> Iterator[File]:
    """The file itself, or for standard input and other pipes a temporary copy, which can be read twice."""
    if str(path) != STANDARD_INPUT and path.is_file():
        yield File(path, name)
        return
    with ExitStack() as stack:
        pipe = sys.stdin.buffer if str(path) == STANDARD_INPUT else stack.enter_context(path.open("rb"))
        if pipe.isatty():
            raise InputError(f"{name} is a terminal. Pipe a table into the command, or give a file's name.")
        copy = Path(stack.enter_context(TemporaryDirectory())) / "piped"
        with copy.open("wb") as kept:
            while block := pipe.read(_BLOCK):
                kept.write(block)
                if kept.tell() > limits.MAX_PIPED:
                    raise InputError(f"{name} is over the limit of {limits.MAX_PIPED:,} bytes. Give a file instead.")
        yield File(copy, name)


def survey(file: File) -> Text:
    """Count a file's lines and find its encoding, holding little of it at a time."""
    packed = file.path.stat().st_size
    size = lines = line_length = longest_line = 0
    encoding = None
    with readable(file.name, "text"), file.unpacked() as stream:
        while block := stream.read(_BLOCK) + stream.readline(_BLOCK):
            size += len(block)
            limits.check_unpacked(file.name, packed, size)
            line_ends = block.count(b"\n") or block.count(b"\r")
            lines += line_ends
            line_length = len(block) if line_ends else line_length + len(block)
            longest_line = max(longest_line, line_length)
            if encoding is None and not _is_plain(block):
                encoding = _encoding(block, file.name)
    return Text(file, encoding or "utf-8", lines, longest_line)


def _is_plain(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data  # UTF-16 puts a NUL beside each ASCII letter


def _encoding(block: bytes, name: str) -> str:
    """Lines of plain ASCII say nothing of the encoding, so those at the start are left out."""
    import chardet

    lines = block.splitlines(keepends=True)
    start = next(position for position, line in enumerate(lines) if not _is_plain(line))
    sample = b"".join(lines[start:])
    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(sample, encoding_era=era, max_bytes=len(sample), prefer_superset=True)
    encoding = guess["encoding"] if guess["confidence"] >= _LEAST_CONFIDENCE else "Windows-1252"
    if encoding and not encoding.lower().startswith("utf"):
        log.warning("%s is not UTF-8, and is read as %s. If its letters look wrong, save it as UTF-8.", name, encoding)
    return encoding or "utf-8"
