"""What the public functions return: typed results that print, display in a notebook and save themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, overload

from unghost.analysis.audit import Findings
from unghost.analysis.comparison import Changes
from unghost.analysis.verdicts import Verdicts
from unghost.corpus.export import frame, write_table
from unghost.corpus.files import to_json
from unghost.corpus.outputs import is_standard_output, write_output
from unghost.errors import InputError
from unghost.guard.verdict import Checked
from unghost.options.values import FilePath
from unghost.report import columns, terminal
from unghost.report.data import as_json
from unghost.report.document import Result

if TYPE_CHECKING:
    import polars


class Reported:
    """The views of an audit, a comparison or a guard's assessment."""

    def to_dict(self) -> dict[str, Any]:
        """What --json writes."""
        return as_json(self._result)

    def save_json(self, path: FilePath) -> None:
        write_output(path, to_json(self.to_dict(), indent=True), self._result.inputs)

    def save_html(self, path: FilePath) -> None:
        _save_page(self._result, path)

    def export(self, folder: FilePath) -> None:
        """Write every table as LaTeX, Markdown and CSV, and every figure as SVG and PNG."""
        from unghost.report.export import export

        export(self._result, Path(folder))

    def show(self) -> None:
        terminal.show(self._result)

    def __repr__(self) -> str:
        return terminal.as_text(self._result)

    def _repr_html_(self) -> str:
        from unghost.report.page import fragment

        return fragment(self._result)

    @property
    def _result(self) -> Result:
        return cast(Result, self)


@dataclass(frozen=True, repr=False)
class Audit(Reported, Findings):
    """The result of `audit` and `run`."""

    def to_frame(self) -> polars.DataFrame:
        """A row for each setting and signal."""
        return frame(columns.signal_columns(self))

    def rows(self) -> polars.DataFrame:
        """A row for each question."""
        return frame(columns.question_columns(self))

    def save_rows(self, path: FilePath) -> None:
        write_table(Path(path), columns.question_columns(self), self.inputs)

    def save_review(self, path: FilePath) -> None:
        """Write the Ghosts, or without gold a random few answers. With `correct` filled in, --labels reads the file."""
        check_review(Path(path))
        write_table(Path(path), columns.review_columns(self), self.inputs)


@dataclass(frozen=True, repr=False)
class Comparison(Reported, Changes):
    """The result of `compare`."""

    def to_frame(self) -> polars.DataFrame:
        """A row for each paired question, with its state and its served answer in both sources."""
        return frame(columns.pair_columns(self))

    def save_rows(self, path: FilePath) -> None:
        write_table(Path(path), columns.pair_columns(self), self.inputs)


@dataclass(frozen=True, repr=False)
class Listing[Row](Sequence[Row]):
    """The result of `grade`: one dataclass for each question."""

    rows: Sequence[Row]

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | Sequence[Row]:
        return self.rows[index]

    def __len__(self) -> int:
        return len(self.rows)

    def json_lines(self) -> Iterator[bytes]:
        return map(to_json, self._dicts())

    def to_frame(self) -> polars.DataFrame:
        return frame(columns.as_columns(list(self._dicts())))

    def __repr__(self) -> str:
        return repr(self.to_frame())

    def _repr_html_(self) -> str:
        return self.to_frame()._repr_html_()

    def _dicts(self) -> Iterator[dict[str, Any]]:
        return (row.to_dict() if isinstance(row, Checked) else vars(row) for row in self.rows)


@dataclass(frozen=True, repr=False)
class Checks(Listing[Checked], Verdicts):
    """The result of `check`: a verdict for each prompt."""

    def show(self) -> None:
        """Print each flagged answer beside the words that contradict it, and then the totals."""
        terminal.show(self)

    def save_html(self, path: FilePath) -> None:
        """Write a page of the replies, with their doubtful claims marked beside the evidence."""
        _save_page(self, path)

    def __repr__(self) -> str:
        return terminal.as_text(self)


def check_review(path: Path) -> None:
    """A review file is filled in by a person, so none is ever replaced."""
    if path.is_file() and not is_standard_output(path):
        raise InputError(f"{path} exists, and may hold your labels. Give the review a new name.")


def _save_page(result: Result | Verdicts, path: FilePath) -> None:
    from unghost.report.page import page

    write_output(path, page(result).encode(errors="replace"), result.inputs)
