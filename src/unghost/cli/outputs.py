"""The files that a command is asked to write."""

import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    from unghost.api.results import Audit, Comparison

# "-" is standard output.
Output = Annotated[Path | None, Parameter(metavar="FILE")]


@dataclass(frozen=True, kw_only=True)
class Reports:
    html: Output = None
    """Write the report to this self-contained HTML file."""
    json: Output = None
    """Write every figure to this JSON file, or with - to standard output."""
    rows: Output = None
    """Write one row a question, in the format that the extension names."""
    export: Path | None = None
    """Write the tables as LaTeX, Markdown and CSV, and the figures as SVG and PNG, into this folder."""

    def check(self, inputs: Sequence[object], review: Path | None = None) -> None:
        """Refuse, before any work, an output that cannot be written or that would replace an input."""
        from unghost.api.results import check_review
        from unghost.corpus.export import check_format
        from unghost.corpus.outputs import check_output_folder, check_outputs
        from unghost.corpus.tables import paths_of

        check_outputs([path for path in (self.html, self.json, self.rows, review) if path], paths_of(*inputs))
        for table in filter(None, (self.rows, review)):
            check_format(table)
        if self.export:
            check_output_folder(self.export)
        if review:
            check_review(review)

    def deliver(self, result: Audit | Comparison, *more: tuple[Path | None, Callable[[Path], None]]) -> None:
        """Write the files and show the result, on standard error if a file went to standard output."""
        from unghost.corpus.outputs import is_standard_output

        savers = [
            (self.json, result.save_json),
            (self.html, result.save_html),
            (self.rows, result.save_rows),
            (self.export, result.export),
            *more,
        ]
        for path, save in savers:
            if path:
                save(path)
        is_taken = any(is_standard_output(path) for path, _ in savers if path)
        with redirect_stdout(sys.stderr) if is_taken else nullcontext():
            result.show()
