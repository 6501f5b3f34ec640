"""The sentences of a text with their offsets, read through its Markdown: lists, tables, headings and code."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sentencex import get_sentence_boundaries

type Role = Literal["prose", "item", "heading", "row", "data", "code"]

LONGEST = 600  # characters; a longer sentence is cut into parts, so that no model has to truncate it
_WINDOW = 4000  # characters given to the sentence splitter at once, which keeps the time linear

_LINE = re.compile(r"[^\r\n\u2028\u2029]+")
_FENCE = re.compile(r"[ \t>]*(`{3,}|~{3,})[ \t]*([\w+#-]*)[^`]*")
_PROSE_FENCES = ("text", "txt", "plain", "plaintext", "markdown", "md")
_DATA_FENCES = ("json", "jsonl", "yaml", "yml", "toml", "csv")
_PROSE_LINE = re.compile(r"\s*[^\W\d_a-z][^=;{}<>\[\]\\_]*[.!。]\s*")
_DATA_LINE = re.compile(r"""\s*(?:[\[{]+\s*)?"|\s*(?:- )?\w[\w ]*: \S|[^=;{}<>()\[\]\\/]*$(?<!:)""")
_COMMAND = re.compile(r"\s*(?:[$#>] |[a-z][\w.-]* +[^:]*$)")
_JSON_KEY = r'"[^"]{1,80}"\s*:'
_NEXT_FIELD = re.compile(rf",\s?(?=\{{?{_JSON_KEY})")
_MARKER = re.compile(
    r"[\s>]*(?:(?P<heading>#{1,6}\s+)|(?P<item>(?:[-*+]\s+(?:\[[ xX]\]\s+)?|[•◦▪]\s*|\(?\d{1,2}(?:[.)]\s+|、))(?=\S)))?"
)
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_.!?]+\1:?")
_TABLE_RULE = re.compile(r"[\s|:-]+")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_PAUSES = ("; ", "；", ", ", "，", "、", " ")


class Sentence(NamedTuple):
    """`text[start:end]` is the sentence. `plain` is the same, but a table's row has each cell after its heading."""

    start: int
    end: int
    plain: str
    role: Role


class _Block(NamedTuple):
    start: int
    end: int
    role: Role
    headings: tuple[str, ...] = ()


def sentences_in(text: str) -> Iterator[Sentence]:
    """Every sentence, list item, heading, table row and line of code, in order and without list markers."""
    for block in _unwrapped(text, _lines(text)):
        if block.role == "row" and block.end - block.start <= LONGEST:
            yield Sentence(block.start, block.end, _row(text[block.start : block.end], block.headings), "row")
            continue
        for sentence_start, sentence_end in _boundaries(text, block.start, block.end):
            for part in _parts(text, sentence_start, sentence_end):
                start, end = trimmed(text, *part)
                if start < end:
                    yield Sentence(start, end, text[start:end], block.role)


def trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    """The same stretch without the white space around it."""
    stretch = text[start:end]
    return end - len(stretch.lstrip()), start + len(stretch.rstrip())


def _lines(text: str) -> Iterator[_Block]:
    lines = [line for line in _LINE.finditer(text) if not line[0].isspace()]
    fence = ""
    language = ""
    headings: tuple[str, ...] = ()
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        border = _FENCE.fullmatch(line[0][:200])
        if border and not fence:
            fence = border[1]
            language = border[2].lower()
        elif border and border[1].startswith(fence):
            fence = ""
        elif fence and language not in _PROSE_FENCES:
            yield _Block(line.start(), line.end(), _fenced_role(line[0][:LONGEST], language))
        elif _TABLE_RULE.fullmatch(line[0]):
            continue
        elif "|" in line[0] and following and "|" in following[0] and _TABLE_RULE.fullmatch(following[0]):
            headings = _cells(line[0])
        elif "|" in line[0] and headings:
            yield _Block(*trimmed(text, *line.span()), "row", headings)
        else:
            headings = ()
            yield _marked(text, line)


def _fenced_role(line: str, language: str) -> Role:
    """A fence that names no language may hold anything."""
    if language:
        return "data" if language in _DATA_FENCES else "code"
    if _PROSE_LINE.fullmatch(line):
        return "prose"
    return "data" if _DATA_LINE.match(line) and not _COMMAND.match(line) else "code"


def _marked(text: str, line: re.Match[str]) -> _Block:
    marker = _MARKER.match(line[0])
    assert marker is not None  # every part of the pattern is optional
    start, end = trimmed(text, line.start() + marker.end(), line.end())
    if marker["item"]:
        return _Block(start, end, "item")
    if marker["heading"] or _BOLD_LINE.fullmatch(text, start, end):
        return _Block(start, end, "heading")
    return _Block(start, end, "prose")


def _unwrapped(text: str, lines: Iterator[_Block]) -> Iterator[_Block]:
    """Join a line that begins in lower case to the unfinished line just above it."""
    held: _Block | None = None
    for line in lines:
        if held and _continues(text, held, line):
            held = held._replace(end=line.end)
            continue
        if held:
            yield held
        held = line
    if held:
        yield held


def _continues(text: str, above: _Block, line: _Block) -> bool:
    if above.role not in ("prose", "item") or line.role != "prose" or text.count("\n", above.end, line.start) != 1:
        return False
    return text[line.start : line.start + 1].islower() and text[above.end - 1] not in ".!?:"


def _boundaries(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        stop = min(end, start + _WINDOW)
        window = text[start:stop].encode(errors="replace").decode().replace("\n", " ").replace("\r", " ")
        cuts = [start + found["start_index"] for found in get_sentence_boundaries("en", window)[1:]]
        cuts = sorted({*cuts, *[start + field.end() for field in _NEXT_FIELD.finditer(window)]})
        if stop == end:
            cuts.append(end)
        elif not cuts:
            cuts.append(start + (window.rfind(" ") + 1 or _WINDOW))
        for cut in cuts:  # what follows the last cut may be unfinished, and opens the next window
            yield start, cut
            start = cut


def _parts(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST:
        pauses = (text.rfind(pause, start + LONGEST // 2, start + LONGEST) for pause in _PAUSES)
        cut = next((position + 1 for position in pauses if position >= 0), start + LONGEST)
        yield start, cut
        start = cut
    yield start, end


def _cells(line: str) -> tuple[str, ...]:
    return tuple(cell.strip() for cell in _CELL_BORDER.split(line.strip().removeprefix("|").removesuffix("|")))


def _row(line: str, headings: tuple[str, ...]) -> str:
    named = []
    for position, cell in enumerate(_cells(line)):
        heading = headings[position][:80] if position < len(headings) else ""
        if cell:
            named.append(f"{heading}: {cell}" if heading else cell)
    return ", ".join(named)
