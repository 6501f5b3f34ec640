"""What the public functions return: typed results that print, display in a notebook and save themselves."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Generic, TypeVar, cast, overload

from unghost.analysis.audit import Findings
from unghost.analysis.comparison import Changes
from unghost.corpus.export import frame, write_table
from unghost.corpus.files import to_json, write_whole
from unghost.corpus.records import Prompt
from unghost.guard.verdict import Checked
from unghost.report import terminal
from unghost.report.data import as_json
from unghost.report.document import Result
from unghost.stats.estimate import Estimate, Undefined

Row = TypeVar("Row")


class Reported:
    """The views of a result."""

    def to_dict(self) -> dict[str, Any]:
        """What --json writes."""
        return as_json(self)

    def save_json(self, path: str | Path) -> None:
        write_whole(Path(path), to_json(self.to_dict(), indent=True))

    def save_html(self, path: str | Path) -> None:
        from unghost.report.page import page

        write_whole(Path(path), page(cast(Result, self)).encode(errors="replace"))

    def export(self, folder: str | Path) -> None:
        """Write every table as LaTeX, Markdown and CSV, and every figure as SVG and PNG."""
        from unghost.report.export import export

        export(cast(Result, self), Path(folder))

    def show(self) -> None:
        terminal.show(cast(Result, self))

    def __repr__(self) -> str:
        return terminal.as_text(cast(Result, self))

    def _repr_html_(self) -> str:
        from unghost.report.page import fragment

        return fragment(cast(Result, self))


@dataclass(frozen=True, repr=False)
class Audit(Reported, Findings):
    """The result of `audit` and `run`."""

    def to_frame(self) -> Any:
        """A Polars frame with a row for each setting and signal."""
        rows: list[dict[str, Any]] = []
        for setting in self.settings:
            for name, own in setting.signals.items():
                rows.append(
                    {
                        **({"source": setting.source} if setting.source else {}),
                        "model": setting.model,
                        "dataset": setting.dataset,
                        "group": setting.group,
                        "k": setting.k,
                        "signal": name,
                    }
                )
                for column, kind in ((field.name, field.type) for field in fields(own)):
                    value = getattr(own, column)
                    rows[-1][column] = (
                        value.value if isinstance(value, Estimate) else None if isinstance(value, Undefined) else value
                    )
                    if kind == Estimate | Undefined:
                        rows[-1] |= {f"{column}_{end}": getattr(value, end, None) for end in ("low", "high")}
        return frame({column: [row[column] for row in rows] for column in (rows[0] if rows else ())})

    def rows(self) -> Any:
        """A Polars frame with a row for each question."""
        return frame(self.question_columns())

    def save_rows(self, path: str | Path) -> None:
        write_table(Path(path), self.question_columns())

    def save_review(self, path: str | Path) -> None:
        """Write each Ghost's distinct responses with `correct` left empty. Filled in, the file is read by --labels."""
        rows = [
            (
                one.prompt.id,
                setting.source,
                record.model,
                record.dataset,
                one.question,
                record.answers,
                [i for i, own in enumerate(one.responses) if own == text],
                text,
                None,
            )
            for setting in self.settings
            for record, one, ghost in zip(
                setting.study.records, setting.study.attempts, setting.study.ghost, strict=True
            )
            if ghost
            for text in dict.fromkeys(one.responses)
        ]
        names = ("id", "source", "model", "dataset", "question", "answers", "sample", "response", "correct")
        write_table(Path(path), {name: [row[i] for row in rows] for i, name in enumerate(names)})


@dataclass(frozen=True, repr=False)
class Comparison(Reported, Changes):
    """The result of `compare`."""

    def to_frame(self) -> Any:
        """A Polars frame with a row for each paired question."""
        first, second = (side.study for side in self.sides)
        columns = {
            "id": [one.prompt.id for one in first.attempts],
            "question": [one.question for one in first.attempts],
        }
        return frame(
            columns
            | {
                f"{name}_state": [state.value for state in side.states]
                for name, side in (("first", first), ("second", second))
            }
            | {
                f"{name}_served": [one.answer for one in side.attempts]
                for name, side in (("first", first), ("second", second))
            }
        )


@dataclass(frozen=True, repr=False)
class Listing(Sequence[Row], Generic[Row]):
    """The result of `grade` and `check`: one typed row for each question."""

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

    def _dicts(self) -> list[dict[str, Any]]:
        return [row.to_dict() if isinstance(row, Checked) else asdict(cast(Any, row)) for row in self.rows]

    def to_frame(self) -> Any:
        rows = self._dicts()
        return frame({name: [row[name] for row in rows] for name in rows[0]})

    def __repr__(self) -> str:
        return repr(self.to_frame())

    def _repr_html_(self) -> str:
        return str(self.to_frame()._repr_html_())


@dataclass(frozen=True, repr=False)
class Checks(Listing[Checked]):
    """The result of `check`: a verdict for each prompt. A risk above `threshold` is flagged."""

    prompts: Sequence[Prompt]
    threshold: float
    notes: Sequence[str] = ()
    inputs: Sequence[Path] = ()
