"""Tables as LaTeX, Markdown and CSV, and figures as SVG and PNG, for papers."""

import re
from pathlib import Path
from typing import Any

from unghost.analysis.table import Table
from unghost.corpus.export import delimited
from unghost.corpus.files import write_whole
from unghost.report.cells import footnote, grid, is_numeric
from unghost.report.document import Result, sections
from unghost.stats.estimate import Estimate, Undefined

_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
    }
    | {
        "<": "$<$",
        ">": "$>$",
        "|": r"\textbar{}",
        "–": "--",
        "×": r"$\times$",
        "→": r"$\to$",
        "τ": r"$\tau$",
        "·": r"$\cdot$",
    }
)


def markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*\[\]|&#!~$]|<(?!\d)|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))

    headings, *rows = ([escaped(text) for text in row] for row in grid(table))
    lines = [headings, ["--:" if numeric else "---" for numeric in is_numeric(table)], *rows]
    note = f"\n{escaped(footnote(table))}\n" if footnote(table) else ""
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + note


def latex(table: Table) -> str:
    """A booktabs table."""
    headings, *rows = (" & ".join(text.translate(_LATEX) for text in row) + r" \\" for row in grid(table))
    alignment = "".join("r" if numeric else "l" for numeric in is_numeric(table))
    caption = f"{table.title}. {footnote(table)}".strip().translate(_LATEX)
    body = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        headings,
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join([r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", *body, r"\end{table}", ""])


def csv(table: Table) -> str:
    """Unrounded, with each interval's ends in columns of their own."""
    ranged = {name for row in table.rows for name, value in row.items() if isinstance(value, Estimate)}

    def spread(name: str, value: Any) -> list[Any]:
        if isinstance(value, Estimate):
            return [value.value, value.low, value.high]
        return [None if isinstance(value, Undefined) else value, *[None] * 2 * (name in ranged)]

    header = [name + end for name in table.rows[0] for end in ("", "_low", "_high")[: 3 if name in ranged else 1]]
    return delimited([header, *([part for item in row.items() for part in spread(*item)] for row in table.rows)])


def export(result: Result, folder: Path) -> None:
    """Files are named by their section's number and their own name."""
    from unghost.report.figures import figures

    for number, section in enumerate(sections(result), 1):
        for table in section.tables:
            for suffix, write in (("tex", latex), ("md", markdown), ("csv", csv)):
                write_whole(folder / f"{number}-{table.name}.{suffix}", write(table).encode())
        for figure in figures(result, section):
            write_whole(folder / f"{number}-{figure.name}.svg", figure.svg().encode())
            write_whole(folder / f"{number}-{figure.name}.png", figure.png())
