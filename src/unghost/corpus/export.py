"""Writing a table in the format that its extension names."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from unghost.corpus.files import to_json, write_whole
from unghost.errors import InputError

FORMATS = (".jsonl", ".json", ".csv", ".tsv", ".parquet", ".xlsx")
Columns = Mapping[str, Sequence[Any]]

_FORMULA = re.compile(r"(?!-\d+(?:\.\d+)?\Z)(?:\s*[=+\-@]|[\t\r])")
_XLSX_ROWS = 1_048_575


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: cannot tell which format to write. End its name in one of {', '.join(FORMATS)}.")


def frame(columns: Columns) -> Any:
    """A Polars frame, with null for NaN."""
    import polars as pl

    return pl.DataFrame(dict(columns), strict=False).fill_nan(None)


def write_table(path: Path, columns: Columns) -> None:
    """Write columns. No cell of a CSV, TSV or xlsx file can run as a formula."""
    check_format(path)
    suffix, buffer = path.suffix.lower(), io.BytesIO()
    rows = zip(*columns.values(), strict=True)
    if suffix == ".jsonl":
        buffer.writelines(to_json(dict(zip(columns, row, strict=True))) for row in rows)
    elif suffix == ".json":
        buffer.write(to_json([dict(zip(columns, row, strict=True)) for row in rows], indent=True))
    elif suffix == ".parquet":
        frame(columns).write_parquet(buffer)
    elif suffix == ".xlsx":
        _workbook(buffer, [list(columns), *rows])
    else:
        buffer.write(delimited([list(columns), *rows], "\t" if suffix == ".tsv" else ",").encode())
    write_whole(path, buffer.getvalue())


def delimited(rows: Sequence[Sequence[Any]], delimiter: str = ",") -> str:
    """CSV in which text that a spreadsheet would run starts with an apostrophe."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    for row in rows:
        writer.writerow(
            "'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in map(_flat, row)
        )
    return text.getvalue()


def _workbook(buffer: io.BytesIO, rows: Sequence[Sequence[Any]]) -> None:
    from xlsxwriter import Workbook

    if len(rows) > _XLSX_ROWS:
        raise InputError(f"xlsx holds {_XLSX_ROWS:,} rows at most. Write Parquet or CSV instead.")
    with Workbook(buffer, {"nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(rows):
            for j, cell in enumerate(map(_flat, row)):
                (sheet.write_string if isinstance(cell, str) else sheet.write)(i, j, cell)


def _flat(cell: Any) -> Any:
    if isinstance(cell, list | tuple | dict):
        return to_json(cell).decode().strip()
    return None if cell != cell else cell  # NaN
