"""Writing to the paths that a user names, from Python and from the command line alike."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from io import TextIOWrapper
from pathlib import Path

from unghost.corpus import guard_folder, run
from unghost.corpus.files import real_path, write_whole
from unghost.errors import InputError
from unghost.options.values import FilePath

# DEL and the C1 controls in UTF-8. JSON allows them unescaped, and a terminal obeys them.
_TERMINAL_CONTROLS = re.compile(rb"\x7f|\xc2[\x80-\x9f]")
_DESCRIPTOR = re.compile(r"/dev/stderr|/dev/fd/\d+|/proc/self/fd/\d+")


def write_output(path: FilePath, content: bytes, inputs: Sequence[Path] = ()) -> None:
    """Write a file whole or not at all, unless `check_output` refuses it. `-` is standard output."""
    check_output(path, inputs)
    if is_standard_output(path):
        print_lines([content])
    elif _is_stream(Path(path)):
        with Path(path).open("ab") as stream:
            stream.write(content)
    else:
        write_whole(Path(path), content)


def check_output(path: FilePath, inputs: Sequence[Path] = ()) -> None:
    """Refuse a path that cannot be written, or that would replace an input or a file of any run or guard.

    `inputs` are files or folders. Nothing is written, so this can be called before any work is done.
    """
    path = Path(path)
    if is_standard_output(path) or _is_stream(path):
        return
    target = real_path(path)
    if target.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    for source in inputs:
        if _is_part_of(target, source):
            raise InputError(f"writing {path} would replace an input ({source}). Choose another name.")
    _refuse_kept_file(path, target)
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"{path} is read-only. Choose another name.")
    _check_can_create_in(target.parent, path)


def check_outputs(paths: Sequence[FilePath], inputs: Sequence[Path] = ()) -> None:
    """`check_output` for all the files of one command, which must also differ from each other."""
    for position, path in enumerate(paths):
        check_output(path, inputs)
        for earlier in paths[:position]:
            if _same_file(Path(path), Path(earlier)) and str(path) != os.devnull:
                raise InputError(f"{path} would replace another output ({earlier}). Choose another name.")


def check_output_folder(folder: FilePath) -> None:
    """Refuse a folder in which files cannot be made. It need not exist yet."""
    if is_standard_output(folder):
        raise InputError("a folder of files cannot be written to standard output. Give a folder's name.")
    _check_can_create_in(real_path(Path(folder)), Path(folder))


def is_standard_output(path: FilePath) -> bool:
    return str(path) in ("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


def print_lines(lines: Iterable[bytes]) -> None:
    """Write lines of JSON to standard output, with the characters that a terminal would obey as JSON escapes."""
    escaped = (_TERMINAL_CONTROLS.sub(lambda control: b"\\u%04x" % control[0][-1], line) for line in lines)
    sys.stdout.flush()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.buffer.writelines(escaped)  # UTF-8, whatever the console's encoding is
    else:
        sys.stdout.writelines(line.decode() for line in escaped)  # a notebook takes only text
    sys.stdout.flush()


def _is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor, which is written to and never replaced."""
    if _DESCRIPTOR.fullmatch(str(path)):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def _same_file(first: Path, second: Path) -> bool:
    if is_standard_output(first) and is_standard_output(second):
        return True
    if first.exists() and second.exists():
        return first.samefile(second)
    return real_path(first) == real_path(second)


def _is_part_of(target: Path, source: Path) -> bool:
    """Whether `target` is the file `source`, or a file that is read from the folder `source`."""
    if not target.exists():
        return False
    return any(file.exists() and file.samefile(target) for file in _files_read_from(source))


def _files_read_from(source: Path) -> Iterator[Path]:
    """A report may be kept beside a run's or a guard's files. Any other folder is an input as a whole."""
    if not source.is_dir():
        yield source
    elif run.is_run(source):
        yield from (source / name for name in run.FILES)
        yield from (source / run.ARRAYS).glob("*")
    elif guard_folder.is_guard(source):
        yield from (source / name for name in guard_folder.FILES)
    else:
        yield from source.rglob("*")


def _refuse_kept_file(path: Path, target: Path) -> None:
    """Runs and guards are protected whether or not this command reads them."""
    for file in (target, real_path(path.parent) / path.name):  # either end of a link may be in the folder
        folder = file.parent
        name = file.name.lower()  # some file systems ignore case
        in_arrays = folder.name.lower() == run.ARRAYS and run.is_run(folder.parent)
        if in_arrays or (name in run.FILES and run.is_run(folder)):
            raise InputError(f"writing {path} would replace a file of a run ({file}). Choose another name.")
        if name in guard_folder.FILES and guard_folder.is_guard(folder):
            raise InputError(f"writing {path} would replace a file of a guard ({file}). Choose another name.")


def _check_can_create_in(folder: Path, path: Path) -> None:
    existing = next(parent for parent in (folder, *folder.parents) if parent.exists())
    if not existing.is_dir():
        raise InputError(f"{path} cannot be written, because {existing} is a file and not a folder.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"{path} cannot be written, because the folder {existing} is read-only.")
