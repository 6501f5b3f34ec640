"""The files that a command is asked to write, and the thresholds that set its exit code."""

import logging
import sys
from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from unghost.errors import InputError
from unghost.options import flag

log = logging.getLogger("unghost")

_METHODS = {"json": "save_json", "html": "save_html", "export": "export", "rows": "save_rows", "review": "save_review"}


@dataclass(frozen=True, kw_only=True)
class Outputs:
    def check(self, *inputs: Any) -> None:
        """Refuse, before any work, an output that cannot be written or that would replace an input."""
        from unghost.corpus.export import check_format

        taken = {Path(source).resolve() for source in inputs if source}
        taken |= {
            folder / name
            for folder in taken
            for name in ("manifest.json", "questions.jsonl", "samples.jsonl", "guard.json")
        }
        for name, path in self._wanted():
            if path.resolve() in taken or (name != "export" and path.is_dir()):
                raise InputError(
                    f"{flag(name)} {path} would replace an input, another output or a folder. Choose another name."
                )
            taken.add(path.resolve())
            if name in ("rows", "review"):
                check_format(path)
            if name == "review" and path.exists():
                raise InputError(f"{path} exists, and may hold your labels. Give --review a new name.")

    def _wanted(self) -> list[tuple[str, Path]]:
        return [(own.name, path) for own in fields(self) if (path := getattr(self, own.name))]


@dataclass(frozen=True, kw_only=True)
class BatchFiles(Outputs):
    batch_requests: Path | None = None


@dataclass(frozen=True, kw_only=True)
class Reports(Outputs):
    json: Path | None = None
    """Write every figure to this JSON file."""
    html: Path | None = None
    """Write the report to this self-contained HTML file."""
    export: Path | None = None
    """Write the tables as LaTeX, Markdown and CSV, and the figures as SVG and PNG, into this folder."""

    def deliver(self, result: Any) -> None:
        for name, path in self._wanted():
            getattr(result, _METHODS[name])(path)
        result.show()


@dataclass(frozen=True, kw_only=True)
class Tables(Reports):
    rows: Path | None = None
    """Write one row a question, in the format that the extension names."""
    review: Path | None = None
    """Write the Ghosts for review, in the form that --labels reads."""


def print_lines(lines: Iterable[bytes]) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.writelines(lines)
    sys.stdout.buffer.flush()


def check_share(name: str, limit: float | None) -> None:
    if limit is not None and not 0 <= limit <= 1:
        raise InputError(f"{flag(name)} is a share between 0 and 1, not {limit:g}")


def exit_code(what: str, figures: dict[str, Any], *, most: float | None = None, least: float | None = None) -> int:
    """1 if any figure is past a limit. A figure that is undefined cannot be shown to be within it."""
    failed = False
    for name, figure in figures.items() if most is not None or least is not None else ():
        value = getattr(figure, "value", None)
        if value is None:
            log.error("FAILED: the %s of %s is undefined: %s.", what, name, figure.reason)
        elif (most is not None and value > most) or (least is not None and value < least):
            log.error(
                "FAILED: the %s of %s is %.3f, and the limit is %g.", what, name, value, least if most is None else most
            )
        else:
            continue
        failed = True
    return int(failed)
