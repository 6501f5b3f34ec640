"""Rows from the files and frames that users have. Every row comes with its number, for error messages."""

import csv
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from jiter import from_json

from unghost.errors import InputError

Row = Mapping[str, Any]
Rows = Iterator[tuple[int, Row]]
IsHeader = Callable[[Sequence[str]], bool]

MAX_LINE = 64 * 2**20
_HEADER_WITHIN = 20


def table_name(source: Any) -> str:
    return str(Path(source)) if isinstance(source, str | PathLike) else "the table"


def paths_of(*sources: object) -> tuple[Path, ...]:
    """The absolute paths of those sources that are files or folders."""
    return tuple(Path(source).absolute() for source in sources if isinstance(source, str | PathLike))


def read_rows(source: Any, is_header: IsHeader) -> Rows:
    """The rows of a file, a Polars or pandas frame, or a list of dicts. `is_header` finds a sheet's header row."""
    if not isinstance(source, str | PathLike):
        yield from _objects(enumerate(_frame(source), 1), "the table")
        return
    path = Path(source)
    reader = _READERS.get(path.suffix.lower())
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if reader is None or path.is_dir():
        raise InputError(f"{path}: cannot tell its format. Its name should end in one of {', '.join(_READERS)}.")
    try:
        yield from reader(path, is_header)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8 (in Excel: CSV UTF-8, or xlsx).") from None


def parse_json(data: bytes, where: str) -> Any:
    try:
        return from_json(data.removeprefix(BOM_UTF8), catch_duplicate_keys=True)
    except ValueError as error:
        data.decode()  # names the cause if the file is in another encoding
        raise InputError(f"{where} is not valid JSON ({error}). Mend or remove it.") from None


@contextmanager
def readable(path: Path, kind: str, *panics: type[BaseException]) -> Iterator[None]:
    """Name the file when a library cannot open it. Each library has errors of its own."""
    caught: tuple[type[BaseException], ...] = (Exception, *panics)
    try:
        yield
    except caught as error:
        raise InputError(f"{path} cannot be read as {kind} ({str(error)[:200]}). Export it again.") from None


def _frame(source: Any) -> Iterable[Any]:
    if hasattr(source, "iter_rows"):
        return source.iter_rows(named=True)  # type: ignore[no-any-return]
    if hasattr(source, "notna"):
        frame = source.reset_index() if source.index.name and source.index.name not in source else source
        return frame.astype(object).where(frame.notna(), None).to_dict("records")  # type: ignore[no-any-return]
    if isinstance(source, Mapping):
        return _transpose(source)
    if isinstance(source, Iterable):
        return ({"question": row} if isinstance(row, str) else row for row in source)
    raise InputError(f"expected a path, a data frame or a list of dicts, not {type(source).__name__}")


def _transpose(columns: Mapping[str, Any]) -> list[Row]:
    lists = [list(cells.values()) if isinstance(cells, Mapping) else cells for cells in columns.values()]
    if not all(isinstance(cells, list) for cells in lists) or len(set(map(len, lists))) != 1:
        return [columns]  # a single row
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*lists, strict=True)]


def _objects(rows: Iterable[tuple[int, Any]], name: str) -> Rows:
    for number, row in rows:
        if not isinstance(row, dict | Mapping):
            raise InputError(
                f"{name}, row {number} is a {type(row).__name__}. Each row must be an object with named fields."
            )
        yield number, row


def _json_lines(path: Path, _: IsHeader) -> Rows:
    def parsed() -> Iterator[tuple[int, Any]]:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise InputError(f"{path}, row {number} is longer than the limit of {MAX_LINE:,} characters")
                if number == 1 and line.strip() in ("[", "{"):
                    raise InputError(f"{path} spreads its JSON over many lines. Rename it .json, or put a row on each.")
                if line.strip(" \t\n\x1a"):
                    yield number, parse_json(line.encode(), f"{path}, row {number}")

    return _objects(parsed(), str(path))


def _json(path: Path, is_header: IsHeader) -> Rows:
    data = path.read_bytes()
    first, _, rest = data.strip().partition(b"\n")
    if first.rstrip().endswith(b"}") and rest.lstrip().startswith(b"{"):  # JSON Lines under a .json name
        return _json_lines(path, is_header)
    document = parse_json(data, str(path))
    if isinstance(document, dict):
        if "eval" in document and "samples" in document:
            return iter([(1, document)])  # an Inspect log
        document = document["data"] if isinstance(document.get("data"), dict) else document
        tables = [
            value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)
        ]
        document = tables[0] if len(tables) == 1 and not is_header(list(document)) else _transpose(document)
    return _objects(enumerate(document if isinstance(document, list) else [document], 1), str(path))


def _inspect_archive(path: Path, _: IsHeader) -> Rows:
    if sys.version_info >= (3, 14):
        import zipfile
    else:
        from backports.zstd import zipfile

    with readable(path, "an Inspect log"), zipfile.ZipFile(path) as archive:
        names = dict.fromkeys(archive.namelist())
        header = from_json(archive.read("header.json" if "header.json" in names else "_journal/start.json"))
        samples = [from_json(archive.read(name)) for name in names if name.startswith("samples/")]
    yield 1, header | {"samples": samples}


def _parquet(path: Path, _: IsHeader) -> Rows:
    import polars as pl

    with readable(path, "Parquet", pl.exceptions.PanicException):
        frame = pl.read_parquet(path, glob=False)
    return enumerate(frame.iter_rows(named=True), 1)


def _delimited(path: Path, is_header: IsHeader) -> Rows:
    csv.field_size_limit(MAX_LINE)
    with path.open(encoding="utf-8-sig", newline="") as file:
        top = list(islice(file, _HEADER_WITHIN))

        def fit(delimiter: str) -> tuple[bool, int]:
            lines = [next(csv.reader([line], delimiter=delimiter), []) for line in top]
            headers = [cells for cells in lines if is_header(cells)]
            return bool(headers), max(map(len, headers or lines[:1] or [[]]))

        delimiter = max("\t,;|" if path.suffix.lower() == ".tsv" else ",;\t|", key=fit)
        file.seek(0)
        reader = csv.reader(file, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            yield from _sheet(((reader.line_num, cells) for cells in reader), str(path), is_header)
        except csv.Error as error:
            raise InputError(f"{path}, line {reader.line_num}: {error}. Check the quotes up to that line.") from None


def _workbook(path: Path, is_header: IsHeader) -> Rows:
    from python_calamine import CalamineWorkbook

    with readable(path, "a workbook"):
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    tables = [
        name for name, rows in sheets.items() if any(is_header([*map(str, row)]) for row in rows[:_HEADER_WITHIN])
    ]
    if len(tables) > 1:
        raise InputError(f"{path} has a table on each of the sheets {', '.join(tables)}. Keep one.")
    return _sheet(enumerate(sheets[(tables or list(sheets))[0]], 1), str(path), is_header)


def _sheet(lines: Iterator[tuple[int, Sequence[Any]]], name: str, is_header: IsHeader) -> Rows:
    """Rows under the header, which titles may precede. Empty rows and repeats of the header are not data."""
    filled = ((number, cells) for number, cells in lines if any(str(cell).strip(" \t\x1a") for cell in cells))
    top = list(islice(filled, _HEADER_WITHIN))
    if not top:
        return
    headers = [i for i, (_, cells) in enumerate(top) if is_header([*map(str, cells)])] or [0]
    start = max(headers, key=lambda i: (len(set(top[i][1]) - {""}) > 1, -i))
    header = [str(cell).strip() for cell in top[start][1]]
    if repeated := sorted({column for column in header if column and header.count(column) > 1}):
        raise InputError(f"{name} has more than one column named {repeated[0]!r}. Rename one.")
    width = max(i + 1 for i, column in enumerate(header) if column)
    for part in (top[start + 1 :], filled):
        for number, cells in part:
            if any(str(cell).strip() for cell in cells[width:]):
                raise InputError(
                    f"{name}, row {number} has more cells than the header. Quote cells that hold a separator."
                )
            if cells != top[start][1]:
                padded = [*cells, *[None] * width]
                yield number, {column: cell for column, cell in zip(header, padded, strict=False) if column}


_READERS: dict[str, Callable[[Path, IsHeader], Rows]] = {
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".json": _json,
    ".csv": _delimited,
    ".tsv": _delimited,
    ".txt": _delimited,
    ".parquet": _parquet,
    ".xlsx": _workbook,
    ".eval": _inspect_archive,
}
