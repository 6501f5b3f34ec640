"""Parquet files, a slice at a time. A few kilobytes of Parquet can hold billions of values."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import polars as pl

from unghost.corpus import limits
from unghost.corpus.records import Rows
from unghost.corpus.streams import File, readable

_FIRST_SLICE = 16
_SLICE_ROWS = 100_000
_SLICE_CELLS = 2_000_000
_SLICE_TEXT = 64 * 2**20


class _Size(NamedTuple):
    cells: int
    text_bytes: int


def parquet_rows(file: File) -> Rows:
    """The rows of a file. All of it is measured before any of it becomes Python objects."""
    with readable(file.name, "Parquet", pl.exceptions.PanicException):
        table = pl.scan_parquet(file.path.absolute(), glob=False, hive_partitioning=False)
        slices = list(_measured_slices(table, file))
        rows = chain.from_iterable(part.collect().iter_rows(named=True) for part in slices)
        for number, row in enumerate(rows, 1):
            if any(cell is not None for cell in row.values()):
                yield number, row


def _measured_slices(table: pl.LazyFrame, file: File) -> Iterator[pl.LazyFrame]:
    """Slices that grow for as long as they stay light."""
    height = table.select(pl.len()).collect().item()
    limits.check_size(file.name, rows=height, columns=len(table.collect_schema()))
    start = cells = text_bytes = 0
    length = _FIRST_SLICE
    while start < height:
        part = table.slice(start, length)
        size = _size(part.collect())
        cells += size.cells
        text_bytes += size.text_bytes
        limits.check_size(file.name, cells=cells)
        limits.check_unpacked(file.name, file.path.stat().st_size, text_bytes, parquet=True)
        yield part
        start += length
        if size.cells < _SLICE_CELLS and size.text_bytes < _SLICE_TEXT:
            length = min(2 * length, _SLICE_ROWS)


def _size(frame: pl.DataFrame) -> _Size:
    """Each entry of a list and each field of a struct counts as a cell."""
    cells = text_bytes = 0
    columns = frame.get_columns()
    while columns:
        column = columns.pop()
        if column.dtype in (pl.List, pl.Array):
            columns.append(column.explode(empty_as_null=True))
        elif column.dtype == pl.Struct:
            columns.extend(column.struct.unnest())
        elif column.dtype in (pl.Categorical, pl.Enum):
            columns.append(column.cast(pl.String))
        else:
            cells += len(column)
            if column.dtype in (pl.String, pl.Binary):
                text_bytes += int(column.cast(pl.Binary).bin.size().cast(pl.UInt64).sum())
    return _Size(cells, text_bytes)
