"""The terminal view, at most 100 columns wide. All text is literal: none of it is read as markup."""

from collections.abc import Iterator

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from unghost.analysis.table import Table
from unghost.report.cells import footnote, grid, inert, is_numeric
from unghost.report.document import Result, sections

WIDTH = 100


def show(result: Result) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    console.print(Group(*_parts(result)))


def as_text(result: Result) -> str:
    console = Console(width=WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(Group(*_parts(result)))
    return captured.get()


def _parts(result: Result) -> Iterator[RenderableType]:
    for number, section in enumerate(sections(result)):
        collapsed = section.setting is not None and section.setting.collapsed
        yield Text("\n" * bool(number) + inert(section.title), "bold underline")
        if section.lead:
            yield Text(inert(" ".join(section.lead)), "bold red" if collapsed else "")
        for table in section.tables:
            yield Text("\n" + inert(table.title), "bold")
            yield _grid(table)
            if note := footnote(table):
                yield Text(inert(note), "dim")
        if section.facts:
            yield Text("\n" + inert("\n".join(section.facts)))
    if result.notes:
        yield Text(inert("\n".join(result.notes)))


def _grid(table: Table) -> Grid:
    headings, *rows = grid(table)
    columns = []
    for i, (heading, numeric) in enumerate(zip(headings, is_numeric(table), strict=True)):
        narrowest = max(len(text) for text in [*heading.split(), *(row[i] for row in rows)])
        columns.append(
            Column(
                Text(heading),
                justify="right" if numeric else "left",
                width=narrowest if numeric else None,
                overflow="fold",
            )
        )
    drawn = Grid(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="")
    for row in rows:
        drawn.add_row(*map(Text, row))
    return drawn
