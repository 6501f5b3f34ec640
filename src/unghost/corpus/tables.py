"""Rows from the files and frames that users have. Every row comes with its number, for error messages."""

import zipfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from jiter import from_json

from unghost.corpus import limits
from unghost.corpus.records import Row, Rows
from unghost.corpus.sheets import IsHeader, delimited_rows, workbook_rows
from unghost.corpus.streams import PACKED_SUFFIXES, STANDARD_INPUT, File, Text, readable, regular_file, survey
from unghost.errors import InputError
from unghost.options.values import Source

type _Reader = Callable[[File, IsHeader], Rows]

_BLANK = " \t\r\n\x1a\ufeff"
# Where promptfoo and DeepEval keep their rows, among other lists of objects.
_KNOWN_TABLES = ("results.results", "testRunData.testCases", "testCases")


def table_name(source: object) -> str:
    """What messages call a source."""
    if not isinstance(source, str | PathLike):
        return "the table"
    return "standard input" if str(source) == STANDARD_INPUT else str(Path(source))


def paths_of(*sources: object) -> tuple[Path, ...]:
    """The absolute paths of those sources that are files or folders. Standard input may be a file too."""
    paths = [Path(source) for source in sources if isinstance(source, str | PathLike)]
    return tuple(Path("/dev/stdin") if str(path) == STANDARD_INPUT else path.absolute() for path in paths)


def read_rows(source: Source, is_header: IsHeader) -> Rows:
    """The rows of a file, standard input, a frame or a list of dicts. `is_header` finds a sheet's header row."""
    name = table_name(source)
    if not isinstance(source, str | PathLike):
        yield from _objects(_in_memory(source), name)
        return
    path = Path(source)
    reader = _reader_for(path)
    with regular_file(path, name) as file:
        yield from reader(file, is_header)


def parse_json(data: bytes, where: str) -> Any:
    try:
        return from_json(data.removeprefix(BOM_UTF8), catch_duplicate_keys=True)
    except ValueError as error:
        raise InputError(f"{where} is not valid JSON ({error}). Mend or remove it.") from None


def _reader_for(path: Path) -> _Reader:
    if str(path) == STANDARD_INPUT:
        return _unnamed
    if not path.exists():
        raise InputError(f"{path} does not exist")
    unpacked = path.with_suffix("") if path.suffix.lower() in PACKED_SUFFIXES else path
    reader = _TEXT_READERS.get(unpacked.suffix.lower()) or _BINARY_READERS.get(path.suffix.lower())
    if reader and not path.is_dir():
        return reader
    if path.is_fifo() or str(path) == "/dev/stdin":
        return _unnamed
    raise InputError(
        f"{path}: cannot tell its format. Its name should end in one of {', '.join(_TEXT_READERS | _BINARY_READERS)}."
    )


def _unnamed(file: File, is_header: IsHeader) -> Rows:
    """A pipe has no extension, so its first bytes say what it holds."""
    with readable(file.name, "a table"), file.unpacked() as stream:
        start = stream.read(4096)
    if start.startswith(b"PAR1"):
        return _parquet(file, is_header)
    if start.startswith(b"PK\x03\x04"):
        return workbook_rows(file, is_header)
    if start.lstrip(b" \t\r\n\0\xef\xbb\xbf\xfe\xff").startswith((b"{", b"[")):  # after any byte order mark
        return _json(file, is_header)
    return delimited_rows(file, is_header)


def _in_memory(source: Any) -> Iterable[Any]:
    if hasattr(source, "iter_rows"):  # Polars
        rows: Iterable[Any] = source.iter_rows(named=True)
    elif hasattr(source, "notna"):  # pandas
        frame = source.reset_index() if source.index.name and source.index.name not in source else source
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    elif isinstance(source, Mapping):
        rows = _transposed(source)
    elif isinstance(source, Iterable):
        rows = ({"question": row} if isinstance(row, str) else row for row in source)
    else:
        raise InputError(f"expected a path, a data frame or a list of dicts, not {type(source).__name__}")
    return rows


def _transposed(columns: Row) -> list[Row]:
    """The rows of an object of columns. Any other object is one row."""
    values = list(columns.values())
    if values and all(isinstance(cells, Mapping) and cells.keys() == values[0].keys() for cells in values):
        values = [[cells[key] for key in values[0]] for cells in values]  # as pandas writes them
    if not all(isinstance(cells, list) for cells in values) or len(set(map(len, values))) != 1:
        return [columns]
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*values, strict=True)]


def _objects(rows: Iterable[Any], name: str) -> Rows:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict | Mapping):
            raise _not_an_object(row, f"{name}, row {number}")
        yield number, row


def _not_an_object(row: object, where: str) -> InputError:
    return InputError(f"{where} is a {type(row).__name__}. Each row must be an object with named fields.")


def _json_lines(text: Text) -> Rows:
    name = text.file.name
    text.check_line_length()
    limits.check_size(name, rows=text.lines)
    with text.open() as lines:
        for number, line in enumerate(lines, 1):
            try:
                row = from_json(line.encode(), cache_mode="all", catch_duplicate_keys=True)
            except ValueError:
                if not line.strip(_BLANK):
                    continue
                if number == 1 and line.strip(_BLANK) in ("[", "{"):
                    message = f"{name} spreads its JSON over many lines. Rename it .json, or put a row on each."
                    raise InputError(message) from None
                row = parse_json(line.strip(_BLANK).encode(), f"{name}, row {number}")
            if type(row) is not dict:
                raise _not_an_object(row, f"{name}, row {number}")
            yield number, row


def _json(file: File, is_header: IsHeader) -> Rows:
    text = survey(file)
    with text.open() as stream:
        start = stream.readline(limits.MAX_LINE).strip(_BLANK)
        following = stream.read(4096)
        if start.startswith("{") and start.endswith("}") and following.strip(_BLANK).startswith("{"):
            return _json_lines(text)  # JSON Lines under a .json name
    with text.open() as stream:
        document = parse_json(stream.read().strip(_BLANK).encode(), file.name)
    rows = _rows_in(document, file.name, is_header)
    limits.check_size(file.name, rows=len(rows))
    return _objects(rows, file.name)


def _rows_in(document: Any, name: str, is_header: IsHeader) -> list[Any]:
    """A JSON document is a list of rows, one row, an object of columns, or a wrapper around one of these."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if "eval" in document and "samples" in document:
        return [document]  # an Inspect log
    if is_header(list(document)):
        return _transposed(document)
    tables = dict(_lists_of_objects(document, ""))
    known = [path for path in _KNOWN_TABLES if path in tables]
    headed = [path for path, rows in tables.items() if is_header(list(rows[0]))]
    if len(headed) > 1 and not known:
        raise InputError(f"{name} has a table under each of {', '.join(headed[:5])}. Keep one.")
    candidates = known[:1] or headed or list(tables)
    if len(candidates) == 1:
        return tables[candidates[0]]
    return _transposed(document["data"] if isinstance(document.get("data"), dict) else document)


def _lists_of_objects(document: Row, prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, dict):
            yield from _lists_of_objects(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield prefix + key, value


def _inspect_archive(file: File, _: IsHeader) -> Rows:
    with readable(file.name, "an Inspect log"), zipfile.ZipFile(file.path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(file.name, file.path.stat().st_size, unpacked)
        names = dict.fromkeys(archive.namelist())
        header = from_json(archive.read("header.json" if "header.json" in names else "_journal/start.json"))
        samples = [from_json(archive.read(name)) for name in names if name.startswith("samples/")]
    yield 1, header | {"samples": samples}


def _parquet(file: File, _: IsHeader) -> Rows:
    from unghost.corpus.parquet import parquet_rows  # Polars is slow to import

    return parquet_rows(file)


_TEXT_READERS: dict[str, _Reader] = {
    ".jsonl": lambda file, _: _json_lines(survey(file)),
    ".ndjson": lambda file, _: _json_lines(survey(file)),
    ".json": _json,
    ".csv": delimited_rows,
    ".tsv": delimited_rows,
    ".txt": delimited_rows,
}
_BINARY_READERS: dict[str, _Reader] = {".parquet": _parquet, ".xlsx": workbook_rows, ".eval": _inspect_archive}
