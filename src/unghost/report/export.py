"""Tables as LaTeX, Markdown and CSV, and figures as SVG and PNG, for papers."""

import re
from pathlib import Path

from unghost.corpus.export import delimited
from unghost.corpus.outputs import write_output
from unghost.report.cells import footnote, grid, is_numeric
from unghost.report.document import OVERVIEW, Result, sections
from unghost.report.layout import Table
from unghost.report.tables import overview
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
    header = []
    for name in table.rows[0]:
        header += [name, f"{name}_low", f"{name}_high"] if name in ranged else [name]
    lines = []
    for row in table.rows:
        line: list[object] = []
        for name, value in row.items():
            if isinstance(value, Estimate):
                line += [value.value, value.low, value.high]
                continue
            line.append(None if isinstance(value, Undefined) else value)
            if name in ranged:
                line += [None, None]
        lines.append(line)
    return delimited([header, *lines])


def export(result: Result, folder: Path) -> None:
    """Files are named by their section's number and their own name. An overview is numbered after its settings."""
    from unghost.report.figures import figures

    ordered = sorted(sections(result), key=lambda section: section.title == OVERVIEW)
    for number, section in enumerate(ordered, 1):
        files = {}
        tables = section.tables
        if not tables and section.setting:  # an audit without gold, whose figures are all in its sentences
            tables = [overview([section.setting], [section.title])]
        for table in tables:
            files[f"{table.name}.tex"] = latex(table).encode()
            files[f"{table.name}.md"] = markdown(table).encode()
            files[f"{table.name}.csv"] = csv(table).encode()
        for chart in figures(result, section):
            files[f"{chart.name}.svg"] = chart.svg().encode()
            files[f"{chart.name}.png"] = chart.png()
        for name, content in files.items():
            write_output(folder / f"{number}-{name}", content, result.inputs)
