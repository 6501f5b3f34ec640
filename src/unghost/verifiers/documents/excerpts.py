"""The passages that documents are cut into."""

import re
from typing import NamedTuple

from semantic_text_splitter import TextSplitter

from unghost.answers.splitting.layout import Sentence, sentences_in
from unghost.verifiers.protocol import Passage

_SPLITTER = TextSplitter(capacity=1000, overlap=200)
_TITLE_CHARACTERS = 200
# The end of a full line, where the next is not blank and opens no list item, table row or heading.
_WRAPPED = re.compile(r"(?<=[^\n]{50})(?<!\|)\n(?![ \t]*(?:$|\n|[-*+•|#>]|\d{1,2}[.)] ))")


class Excerpt(NamedTuple):
    """A passage of a document. `title` names what it is about, which its own words often leave out."""

    text: str
    title: str = ""
    source: str | None = None

    @property
    def titled(self) -> str:
        """The title and then the text, as models read it."""
        return f"{self.title}: {self.text}" if self.title else self.text

    @property
    def passage(self) -> Passage:
        return Passage(self.titled, self.source)

    def sentences(self) -> list[Sentence]:
        """With offsets into `text`. A sentence runs on over lines that were wrapped."""
        return list(sentences_in(_WRAPPED.sub(" ", self.text)))


def excerpts_of(text: str, title: str, source: str | None) -> list[Excerpt]:
    """A text in verbatim pieces of at most 1,000 characters, cut between paragraphs or sentences where possible."""
    title = " ".join(title.split())[-_TITLE_CHARACTERS:]
    return [Excerpt(piece, title, source) for piece in _SPLITTER.chunks(text.encode(errors="replace").decode())]
