"""Writing a table in the format that its extension names."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unghost.corpus.files import to_json
from unghost.corpus.outputs import is_standard_output, write_output
from unghost.errors import InputError
from unghost.options.values import FilePath

if TYPE_CHECKING:
    from polars import DataFrame

type Columns = Mapping[str, Sequence[Any]]

_FORMULA = re.compile(r"(?!-\d+(?:\.\d+)?\Z)(?:\s*[=+\-@]|[\t\r])")
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_XLSX_ROWS = 2**20


def check_format(path: FilePath) -> None:
    """Refuse a name that does not say which format to write."""
    _encoder(path)


def write_table(path: FilePath, columns: Columns, inputs: Sequence[Path] = ()) -> None:
    """Write columns as `write_output` does. No cell of a CSV, TSV or xlsx file can run as a formula."""
    write_output(path, _encoder(path)(columns), inputs)


def frame(columns: Columns) -> DataFrame:
    """A Polars frame, with null for NaN."""
    import polars as pl

    return pl.DataFrame(dict(columns), strict=False).fill_nan(None)


def delimited(rows: Iterable[Sequence[Any]], delimiter: str = ",") -> str:
    """CSV that neither a spreadsheet nor a terminal will take for a command."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _encoder(path: FilePath) -> Callable[[Columns], bytes]:
    suffix = Path(path).suffix.lower()
    if is_standard_output(path):
        return _json_lines
    if suffix in _ENCODERS:
        return _ENCODERS[suffix]
    raise InputError(f"{path}: cannot tell which format to write. End its name in one of {', '.join(_ENCODERS)}.")


def _objects(columns: Columns) -> Iterator[dict[str, Any]]:
    for row in zip(*columns.values(), strict=True):
        yield dict(zip(columns, row, strict=True))


def _under_header(columns: Columns) -> list[Sequence[Any]]:
    return [list(columns), *zip(*columns.values(), strict=True)]


def _json_lines(columns: Columns) -> bytes:
    buffer = io.BytesIO()
    buffer.writelines(map(to_json, _objects(columns)))
    return buffer.getvalue()


def _parquet(columns: Columns) -> bytes:
    buffer = io.BytesIO()
    frame(columns).write_parquet(buffer)
    return buffer.getvalue()


def _workbook(columns: Columns) -> bytes:
    from xlsxwriter import Workbook

    rows = _under_header(columns)
    if len(rows) > _XLSX_ROWS:
        raise InputError(f"xlsx holds {_XLSX_ROWS - 1:,} rows at most. Write Parquet or CSV instead.")
    buffer = io.BytesIO()
    with Workbook(buffer, {"nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        for row_number, row in enumerate(rows):
            for column_number, cell in enumerate(map(_flat, row)):
                write = sheet.write_string if isinstance(cell, str) else sheet.write
                write(row_number, column_number, cell)
    return buffer.getvalue()


def _csv_cell(cell: Any) -> Any:
    """CSV has no escapes, so a control character is replaced, and a formula gets an apostrophe before it."""
    cell = _flat(cell)
    if not isinstance(cell, str):
        return cell
    cell = _CONTROLS.sub("\ufffd", cell)
    return "'" + cell if _FORMULA.match(cell) else cell


def _flat(cell: Any) -> Any:
    """A list or an object as JSON text, and NaN as an empty cell."""
    if isinstance(cell, list | tuple | dict):
        return to_json(cell).decode().strip()
    if isinstance(cell, float) and math.isnan(cell):
        return None
    return cell


_ENCODERS: dict[str, Callable[[Columns], bytes]] = {
    ".jsonl": _json_lines,
    ".json": lambda columns: to_json(list(_objects(columns)), indent=True),
    ".csv": lambda columns: delimited(_under_header(columns)).encode(),
    ".tsv": lambda columns: delimited(_under_header(columns), "\t").encode(),
    ".parquet": _parquet,
    ".xlsx": _workbook,
}
