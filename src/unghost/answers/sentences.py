"""Where sentences end."""

import re
from typing import NamedTuple

from unghost.answers.lexicon import ABBREVIATIONS

STOP = re.compile(r"""[\n。！？।؟.!?](?:(?<![.!?])|[*_"'”’)]*(?=\s|$))""")
_WORD = re.compile(r"[^\W_]")
_ITEM_NUMBER = re.compile(r"(?:^|\n)[ *]*\d{1,2}\. $")
_SHORTENED = re.compile(
    r"(?<=\b[A-Z][a-z]{2})\. \d|(?<=\bSept)\. \d|(?<=\b\d)\. [^\W\d]+ \d{4}|(?<=\b\d\d)\. [^\W\d]+ \d{4}"
)
_ENDS_A_QUOTATION = re.compile(r"""[.!?]["'”’] [a-z]""")
_LAST_WORD = re.compile(r"\w*$")
_OPENER = re.compile(r"\s+(?:It|The|This|That|These|He|She|They|His|Her|Its|In|However|There|I)\s")


class Extent(NamedTuple):
    """A stretch of a text, in characters."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, other: Extent) -> bool:
        return self.start < other.end and other.start < self.end

    def trimmed(self, text: str, characters: str | None = None) -> Extent:
        part = self.of(text)
        start = self.end - len(part.lstrip(characters))
        return Extent(start, max(start, self.start + len(part.rstrip(characters))))


def ends_sentence(text: str, stop: re.Match[str]) -> bool:
    if stop[0] == "\n":
        return not text[max(0, stop.start() - 200) : stop.start()].rstrip().endswith(":")
    if stop[0][0] != "." or stop.end() == len(text):
        return True
    word = _LAST_WORD.findall(text[max(0, stop.start() - 8) : stop.start()])[0].lower()
    if word == "no":
        return not text[stop.end() : stop.end() + 200].lstrip()[:1].isdigit()
    shortened = word in ABBREVIATIONS or (len(word) == 1 and word.isalpha())
    return not shortened or bool(_OPENER.match(text, stop.end()))


def sentence_extents(text: str, start: int = 0) -> list[Extent]:
    """Where each sentence from `start` on stands. A list item's number belongs to the item."""
    found = []
    is_list = re.search(r"(?m)^[ *]*1\. ", text)
    for stop in STOP.finditer(text, start):
        numbers_an_item = is_list and _ITEM_NUMBER.search(text, max(0, stop.end() - 9), stop.end() + 1)
        goes_on = _SHORTENED.match(text, stop.start()) or _ENDS_A_QUOTATION.match(text, stop.start())
        if ends_sentence(text, stop) and not numbers_an_item and not goes_on:
            found.append(Extent(start, stop.end()).trimmed(text))
            start = stop.end()
    found.append(Extent(start, len(text)).trimmed(text))
    return [extent for extent in found if _WORD.search(text, *extent)]
