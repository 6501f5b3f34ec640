"""The terminal view, at most 100 columns wide. All text is literal: none of it is read as markup."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from unghost.analysis.review import objections
from unghost.analysis.verdicts import Verdicts
from unghost.guard.verdict import Checked
from unghost.report.cells import footnote, grid, inert, is_numeric, risk_text, shortened
from unghost.report.document import Result, sections
from unghost.report.layout import Example, Section, Summary, Table
from unghost.report.verdicts import totals
from unghost.verifiers.protocol import Evidence, Stance

WIDTH = 100
_QUOTED = 260  # characters of a question, an answer or a quote
_LABEL = 36
_QUOTES = 2  # for one answer
_PREVIEWED = 10  # flagged answers in the text of a result, which `show` does not limit


class _Command(Text):
    """Never wrapped, so that it can be copied whole."""


def show(result: Result | Verdicts) -> None:
    console = Console(highlight=False)
    console.width = min(console.width, WIDTH) if console.is_terminal else WIDTH
    _print(console, _verdicts(result, most=None) if isinstance(result, Verdicts) else _findings(result))


def as_text(result: Result | Verdicts) -> str:
    console = Console(width=WIDTH, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        _print(console, _verdicts(result, _PREVIEWED) if isinstance(result, Verdicts) else _findings(result))
    return captured.get()


def _print(console: Console, parts: Iterable[RenderableType]) -> None:
    for part in parts:
        console.print(part, soft_wrap=isinstance(part, _Command))


def _text(text: str, style: str = "") -> Text:
    return Text(inert(text), style)


def _findings(result: Result) -> Iterator[RenderableType]:
    for number, section in enumerate(sections(result)):
        if number:
            yield Text()
        yield from _section(section)
    for note in result.notes:
        yield _text(note)


def _section(section: Section) -> Iterator[RenderableType]:
    collapsed = section.setting is not None and section.setting.collapsed
    yield _text(section.title, "bold underline")
    if section.lead:
        yield _text(" ".join(section.lead), "bold red" if collapsed else "")
    if section.summary:
        yield from _summary(section.summary)
    for table in section.tables:
        yield _text(f"\n{table.title}", "bold")
        yield _grid(table)
        if note := footnote(table):
            yield _text(note, "dim")
    if section.facts:
        yield _text("\n" + "\n".join(section.facts))


def _summary(summary: Summary) -> Iterator[RenderableType]:
    if summary.examples:
        yield _text(f"\n{summary.examples_title}", "bold")
    for example in summary.examples:
        yield _text(shortened(example.question, _QUOTED))
        yield _labelled(_example_lines(example))
    if summary.advice.sentences:
        yield _text("\n" + " ".join(summary.advice.sentences))
    if summary.advice.command:
        yield _Command(inert(f"  {summary.advice.command}"), "bold")


def _example_lines(example: Example) -> list[tuple[str, str]]:
    label = f"Model, {example.repeats} of {example.k} times" if example.repeats > 1 else "Model"
    lines = [(label, example.answer)]
    if example.gold:
        lines.append(("Gold", example.gold))
    return lines + _quotes(example.evidence[:1])


def _verdicts(verdicts: Verdicts, most: int | None) -> Iterator[RenderableType]:
    flagged = verdicts.flagged_first()
    for position in flagged[:most]:
        checked = verdicts.rows[position]
        standing = checked.status if checked.risk is None else f"risk {risk_text(checked.risk)}"
        question = shortened(verdicts.prompts[position].question, _QUOTED)
        yield _text(question, "bold") + _text(f" ({shortened(checked.id, _LABEL)}, {standing})", "not bold")
        yield _labelled(_verdict_lines(checked))
        yield Text()
    if most is not None and len(flagged) > most:
        yield _text(f"These are the first {most}. show() lists them all.")
    yield _text(totals(verdicts))
    for note in verdicts.notes:
        yield _text(note)


def _verdict_lines(checked: Checked) -> list[tuple[str, str]]:
    lines = []
    for claim in checked.claims or ():
        if claim.flagged:
            against = [item for item in claim.evidence if item.stance is Stance.CONTRADICTS]
            reasons = [item.reason for item in claim.evidence if item.reason]
            lines.append(("Claim", claim.text))
            lines += _quotes(against) or [("Why", reasons[0] if reasons else "The evidence does not support it.")]
    if lines:
        return lines
    lines = [("Answer", checked.answer or ""), *_quotes(objections(checked))]
    if checked.reason:
        lines.append(("Note", checked.reason))
    elif len(lines) == 1 and checked.drivers:
        lines.append(("Why", f"Nothing contradicts it. The risk comes mostly from {_strongest(checked)}."))
    return lines


def _strongest(checked: Checked) -> str:
    return max(checked.drivers, key=checked.drivers.__getitem__)


def _quotes(evidence: Sequence[Evidence]) -> list[tuple[str, str]]:
    return [(item.source or item.verifier, item.quote or "contradicts it") for item in evidence[:_QUOTES]]


def _labelled(lines: Sequence[tuple[str, str]]) -> Grid:
    """Indented lines, with each text hanging beside its label."""
    drawn = Grid.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 1))
    for label, text in lines:
        drawn.add_row(_text(f"  {shortened(label, _LABEL)}:"), _text(shortened(text, _QUOTED)))
    return drawn


def _grid(table: Table) -> Grid:
    headings, *rows = grid(table)
    columns = []
    for position, (heading, numeric) in enumerate(zip(headings, is_numeric(table), strict=True)):
        if numeric:
            narrowest = max(map(len, [*heading.split(), *(row[position] for row in rows)]))
            columns.append(Column(Text(heading), justify="right", width=narrowest, overflow="fold"))
        else:
            columns.append(Column(Text(heading), overflow="fold"))
    drawn = Grid(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="")
    for row in rows:
        drawn.add_row(*map(Text, row))
    return drawn
