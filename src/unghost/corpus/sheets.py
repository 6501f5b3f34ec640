"""CSV files and workbooks: cells under a header, as people lay them out."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any
from zipfile import ZipFile

from unghost.corpus import limits
from unghost.corpus.records import Rows
from unghost.corpus.shown import as_shown
from unghost.corpus.streams import File, readable, survey
from unghost.errors import InputError

if TYPE_CHECKING:
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

type IsHeader = Callable[[Sequence[str]], bool]
type _Line = tuple[int, Sequence[Any]]

_HEADER_WITHIN = 20
_ESCAPED_CONTROL = re.compile(r"_x(00[01][0-9A-F])_")  # how a workbook stores a carriage return


def delimited_rows(file: File, is_header: IsHeader) -> Rows:
    """The rows of text whose cells are separated by commas, semicolons, tabs or bars."""
    text = survey(file)
    text.check_line_length()
    csv.field_size_limit(limits.MAX_LINE)
    with text.open(newline="") as stream:
        top = list(islice(stream, _HEADER_WITHIN))
    candidates = "\t,;|" if ".tsv" in file.path.name.lower() else ",;\t|"
    delimiter = max(candidates, key=lambda candidate: _header_fit(top, candidate, is_header))

    def lines() -> Iterator[_Line]:
        with text.open(newline="") as stream:
            reader = csv.reader(stream, delimiter=delimiter, strict=True, skipinitialspace=True)
            try:
                for cells in reader:
                    yield reader.line_num, cells
            except csv.Error as error:
                message = f"{file.name}, line {reader.line_num}: {error}. Check the quotes up to that line."
                raise InputError(message) from None

    count = text.lines
    if count > limits.MAX_ROWS:  # a cell may hold many lines
        count = sum(1 for _ in islice(lines(), limits.MAX_ROWS + 2))
    return _under_header(lines(), count, file.name, is_header, absent=None)


def workbook_rows(file: File, is_header: IsHeader) -> Rows:
    """The rows of the one sheet that has a header. Only the top of each other sheet is read."""
    from openpyxl import load_workbook

    with readable(file.name, "a workbook"), file.path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        unpacked = sum(member.file_size for member in ZipFile(stream).infolist())
        limits.check_unpacked(file.name, file.path.stat().st_size, unpacked)
        sheets = load_workbook(stream, read_only=True, data_only=True, keep_links=False).worksheets
        tables = [sheet for sheet in sheets if _has_header(sheet, file.name, is_header)]
        if len(tables) > 1:
            titles = ", ".join(sheet.title for sheet in tables)
            raise InputError(f"{file.name} has a table on each of the sheets {titles}. Keep one.")
        lines = list(_filled_lines((tables or sheets)[0], file.name))
    return _under_header(lines, len(lines), file.name, is_header, absent="")


def _header_fit(top: Sequence[str], delimiter: str, is_header: IsHeader) -> tuple[bool, int]:
    """Whether this delimiter reveals a header, and into how many cells it splits it."""
    lines = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []) for line in top]
    headers = [cells for cells in lines if is_header(cells)]
    return bool(headers), max(map(len, headers or lines[:1]), default=0)


def _has_header(sheet: ReadOnlyWorksheet, name: str, is_header: IsHeader) -> bool:
    top = islice(_filled_lines(sheet, name), _HEADER_WITHIN)
    return any(is_header([str(cell) for cell in cells]) for _, cells in top)


def _filled_lines(sheet: ReadOnlyWorksheet, name: str) -> Iterator[_Line]:
    sheet.reset_dimensions()  # otherwise every row is padded to the size that the sheet claims
    count = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        count += len(cells)
        limits.check_size(name, rows=number, cells=count)
        if any(cell.value is not None for cell in cells):
            yield number, [_value(cell) for cell in cells]


def _value(cell: ReadOnlyCell) -> Any:
    if cell.value is None or cell.data_type == "e":  # an error, such as #REF!, is a gap
        return ""
    if isinstance(cell.value, str):
        return _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), cell.value)
    return as_shown(cell.value, cell.number_format)


def _is_filled(cells: Iterable[Any]) -> bool:
    return any(str(cell).strip().strip("\x1a") for cell in cells)


def _under_header(lines: Iterable[_Line], count: int, name: str, is_header: IsHeader, absent: str | None) -> Rows:
    """Rows under the header, which titles may precede. Empty rows and repeats of the header are not data.

    `count` is at least the number of lines, and `absent` stands for the cells that a short line lacks.
    """
    limits.check_size(name, rows=count - 1)
    filled = (line for line in lines if _is_filled(line[1]))
    top = list(islice(filled, _HEADER_WITHIN))
    if not top:
        return
    start = _header_position([cells for _, cells in top], is_header)
    header_cells = top[start][1]
    header = [str(cell).strip() for cell in header_cells]
    width = max(position + 1 for position, column in enumerate(header) if column)
    limits.check_size(name, rows=count - 1, columns=width)
    for column, times in Counter(header).items():
        if column and times > 1:
            raise InputError(f"{name} has more than one column named {column!r}. Rename one.")
    for number, cells in chain(top[start + 1 :], filled):
        if len(cells) > width and _is_filled(cells[width:]):
            raise InputError(
                f"{name}, row {number} has more cells than the header. "
                "Remove them, or in CSV quote the cells that hold a separator."
            )
        if cells != header_cells:
            row = dict.fromkeys(header, absent)
            row.update(zip(header, cells, strict=False))
            row.pop("", None)
            yield number, row


def _header_position(top: Sequence[Sequence[Any]], is_header: IsHeader) -> int:
    """The first line that names a column we know. A title may be one such word alone, so wider lines come first."""
    headers = [position for position, cells in enumerate(top) if is_header([str(cell) for cell in cells])]
    wide = [position for position in headers if len(set(top[position]) - {""}) > 1]
    return (wide or headers or [0])[0]
