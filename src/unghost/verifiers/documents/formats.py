"""Reading text, Markdown, HTML and PDF files, and tables, into excerpts."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path
from threading import Lock

from charset_normalizer import from_bytes
from markdown_it import MarkdownIt

from unghost.corpus.tables import read_rows, table_name
from unghost.errors import InputError
from unghost.verifiers.documents.excerpts import Excerpt, excerpts_of

LARGEST_FILE = 256 << 20

_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---\n", re.DOTALL)
_MARKDOWN = MarkdownIt().disable("inline")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_HIDDEN = ("script", "style", "template", "noscript", "svg", "nav")
_SEPARATORS = {"br": "\n", "td": " | ", "th": " | ", "dd": ": "} | dict.fromkeys(
    ["p", "div", "li", "tr", "dt", "pre", "blockquote", "section", "article", "caption", "footer"], "\n\n"
)
_ENCODINGS = ["utf_16", "cp1252", "cp1251", "cp1256", "gb18030", "big5", "cp932", "cp949"]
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
    """The excerpts of a file whose suffix is in `READERS`. `source` is the name that they carry."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"it is larger than the limit of {LARGEST_FILE >> 20} MB")
        return READERS[path.suffix.lower()](path.read_bytes(), source)
    except OSError as error:
        raise InputError(str(error.strerror)) from None


def read_table(table: object, source: str) -> Iterator[Excerpt]:
    """The excerpts of a table with a `text` column and optionally a `title`."""
    for number, row in read_rows(table, lambda names: "text" in [name.strip().lower() for name in names]):
        cells = {str(name).strip().lower(): cell for name, cell in row.items()}
        if "text" not in cells:
            raise InputError(
                f"{table_name(table)}, row {number} has no text column: it has {', '.join(cells)[:200]}. "
                "A table of documents needs text, and may have title."
            )
        if isinstance(cells["text"], list | dict):
            raise InputError(f"{table_name(table)}, row {number}: text should be one text, not a list or an object")
        title = "" if cells.get("title") is None else str(cells["title"])
        text = "" if cells["text"] is None else str(cells["text"])
        place = f"{source}, row {number}"
        yield from excerpts_of(text, title, f"{place} ({title[:80]})" if title else place)


def _plain(data: bytes, source: str) -> list[Excerpt]:
    return excerpts_of(_decoded(data), _file_title(source), source)


def _markdown(data: bytes, source: str) -> list[Excerpt]:
    text = _FRONT_MATTER.sub("", _decoded(data))
    lines = text.split("\n")
    tokens = _MARKDOWN.parse(text)
    outline = _Outline(source)
    position = 0
    for token, following in pairwise(tokens):
        if token.type == "heading_open" and token.map:
            outline.text("\n".join(lines[position : token.map[0]]))
            outline.heading(int(token.tag[1]), following.content)
            position = token.map[1]
    outline.text("\n".join(lines[position:]))
    return outline.excerpts


def _html(data: bytes, source: str) -> list[Excerpt]:
    outline = _Outline(source)
    page = _Page(outline)
    page.feed(_decoded(data))
    page.close()
    outline.text(page.take())
    return outline.excerpts


def _pdf(data: bytes, source: str) -> list[Excerpt]:
    from pypdfium2 import PdfDocument, PdfiumError

    excerpts = []
    try:
        with _PDFIUM, closing(PdfDocument(data)) as document:
            for number, page in enumerate(document, 1):
                text = page.get_textpage().get_text_bounded().replace("\r\n", "\n").replace("\x02", "")
                excerpts += excerpts_of(text, _file_title(source), f"{source}, page {number}")
    except PdfiumError as error:
        raise InputError(f"it is damaged or needs a password: {error}") from None
    if not excerpts:
        raise InputError("it has no text; a scan needs OCR first")
    return excerpts


def _decoded(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError:
        # Short Western texts fit many code pages equally well, so only those in wide use are tried, commonest first.
        guesses = from_bytes(data, cp_isolation=_ENCODINGS)
        western = [guess for guess in guesses if "cp1252" in guess.could_be_from_charset and guess.chaos < 0.05]
        text = str(western[0] if western else guesses.best() or "\0")
    if "\0" in text:
        raise InputError("it is not text in a known encoding; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _file_title(source: str) -> str:
    return re.sub("[_-]+", " ", Path(source).stem)


READERS: dict[str, Callable[[bytes, str], list[Excerpt]]] = {
    **dict.fromkeys([".txt", ".text", ".rst"], _plain),
    **dict.fromkeys([".md", ".markdown", ".mdx"], _markdown),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _html),
    ".pdf": _pdf,
}
