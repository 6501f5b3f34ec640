"""Reading text, Markdown, HTML and PDF files, and tables, into excerpts."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path
from threading import Lock

from markdown_it import MarkdownIt

from unghost.corpus import cells
from unghost.corpus.layout import spelling_in
from unghost.corpus.streams import File, survey
from unghost.corpus.tables import read_rows, table_name
from unghost.errors import InputError
from unghost.options.values import Source
from unghost.verifiers.documents.excerpts import Excerpt, excerpts_of

LARGEST_FILE = 256 << 20
# A user may expect these to be read from a folder, and so is told that they are not.
UNREAD = (".doc", ".docx", ".odt", ".rtf", ".pptx", ".epub", ".xlsx", ".csv", ".tsv", ".jsonl", ".parquet")

_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---\n", re.DOTALL)
_MARKDOWN = MarkdownIt().disable("inline")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_HIDDEN = ("script", "style", "template", "noscript", "svg", "nav")
_SEPARATORS = {"br": "\n", "td": " | ", "th": " | ", "dd": ": "} | dict.fromkeys(
    ["p", "div", "li", "tr", "dt", "pre", "blockquote", "section", "article", "caption", "footer"], "\n\n"
)
_PDFIUM = Lock()  # PDFium is not thread-safe


class _Outline:
    """Gathers a document's text under its headings."""

    def __init__(self, source: str) -> None:
        self.excerpts: list[Excerpt] = []
        self._source = source
        self._headings = {0: _file_title(source)}

    def heading(self, level: int, words: str) -> None:
        self._headings = {outer: heading for outer, heading in self._headings.items() if 0 < outer < level}
        self._headings[level] = words

    def text(self, words: str) -> None:
        self.excerpts += excerpts_of(words, ", ".join(self._headings.values()), self._source)


class _Page(HTMLParser):
    """The words that a browser would show."""

    def __init__(self, outline: _Outline) -> None:
        super().__init__()
        self._outline = outline
        self._hidden = 0
        self._pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HIDDEN:
            self._hidden += 1
        elif tag in _HEADINGS and not self._hidden:
            self._outline.text(self.take())
        else:
            self._pieces.append(_SEPARATORS.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if tag in _HIDDEN:
            self._hidden = max(0, self._hidden - 1)
        elif tag in _HEADINGS and not self._hidden:
            self._outline.heading(int(tag[1]), self.take())
        elif tag == "title" and not self._hidden:
            self._outline.heading(1, self.take())
        elif _SEPARATORS.get(tag) == "\n\n" and tag != "dt":
            self._pieces.append("\n\n")

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self._pieces.append(re.sub(r"\s+", " ", data))

    def take(self) -> str:
        """The text since the last heading."""
        paragraphs = [paragraph.strip(" \n|") for paragraph in "".join(self._pieces).split("\n\n")]
        self._pieces = []
        return "\n\n".join(filter(None, paragraphs))


def read_file(path: Path, source: str) -> list[Excerpt]:
    """The excerpts of a document. `source` is the name that they carry."""
    if path.suffix.lower() not in READERS:
        raise InputError("it is not text, Markdown, HTML or PDF")
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"it is larger than the limit of {LARGEST_FILE >> 20} MB")
        return READERS[path.suffix.lower()](File(path, source))
    except OSError as error:
        raise InputError(str(error.strerror)) from None


def read_table(table: Source, source: str) -> Iterator[Excerpt]:
    """The excerpts of a table with a `text` column and optionally a `title`."""
    for number, row in read_rows(table, lambda names: spelling_in(names, "text") is not None):
        text_column = spelling_in(row, "text")
        if text_column is None:
            raise InputError(
                f"{table_name(table)}, row {number} has no text column: it has {', '.join(map(str, row))[:200]}. "
                "A table of documents needs text, and may have title."
            )
        if isinstance(row[text_column], list | dict):
            raise InputError(f"{table_name(table)}, row {number}: text should be one text, not a list or an object")
        text = _cell(row[text_column])
        title = _cell(row.get(spelling_in(row, "title") or "title"))
        place = f"{source}, row {number}"
        yield from excerpts_of(text, title, f"{place} ({title[:80]})" if title else place)


def _plain(file: File) -> list[Excerpt]:
    return excerpts_of(_decoded(file), _file_title(file.name), file.name)


def _markdown(file: File) -> list[Excerpt]:
    text = _FRONT_MATTER.sub("", _decoded(file))
    lines = text.split("\n")
    tokens = _MARKDOWN.parse(text)
    outline = _Outline(file.name)
    position = 0
    for token, following in pairwise(tokens):
        if token.type == "heading_open" and token.map:
            outline.text("\n".join(lines[position : token.map[0]]))
            outline.heading(int(token.tag[1]), following.content)
            position = token.map[1]
    outline.text("\n".join(lines[position:]))
    return outline.excerpts


def _html(file: File) -> list[Excerpt]:
    outline = _Outline(file.name)
    page = _Page(outline)
    page.feed(_decoded(file))
    page.close()
    outline.text(page.take())
    return outline.excerpts


def _pdf(file: File) -> list[Excerpt]:
    from pypdfium2 import PdfDocument, PdfiumError

    excerpts = []
    try:
        with _PDFIUM, closing(PdfDocument(file.path.read_bytes())) as document:
            for number, page in enumerate(document, 1):
                text = page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "")
                excerpts += excerpts_of(text, _file_title(file.name), f"{file.name}, page {number}")
    except PdfiumError as error:
        raise InputError(f"it is damaged or needs a password: {error}") from None
    if not excerpts:
        raise InputError("it has no text; a scan needs OCR first")
    return excerpts


def _decoded(file: File) -> str:
    with survey(file).open() as stream:
        text = stream.read(LARGEST_FILE).removeprefix("\ufeff")
    if "\0" in text:
        raise InputError("it is not text")
    return text


def _cell(cell: object) -> str:
    """Unlike a question or a reply, a document may be of any length."""
    return str(cell) if isinstance(cell, str | list | dict) else cells.text(cell) or ""


def _file_title(source: str) -> str:
    return re.sub("[_-]+", " ", Path(source).stem)


READERS: dict[str, Callable[[File], list[Excerpt]]] = {
    **dict.fromkeys([".txt", ".text", ".rst"], _plain),
    **dict.fromkeys([".md", ".markdown", ".mdx"], _markdown),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _html),
    ".pdf": _pdf,
}
