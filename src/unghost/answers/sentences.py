"""Finding the sentence that carries the answer."""

import re
from typing import NamedTuple

from unghost.answers.lexicon import ABBREVIATIONS
from unghost.answers.words import is_plain

_LONGEST = 2000  # characters looked at; no answer needs a longer first sentence

_LEAD_IN = re.compile(
    r"""(?:[\s>#*_`•]+ | -\s | 1[.)]\s
    | (?:sure(?:\ thing)?|certainly|of\ course|absolutely|ok(?:ay)?|alright|well|ah|oh|hmm+|hello|hi(?:\ there)?
        |(?:that'?s\ |that\ is\ |what\ )?(?:an?\ )?
            (?:great|good|easy|interesting|excellent|tough|tricky)\ (?:question|one)
        |(?:I'd\ be\ |I'm\ |I\ am\ )?(?:happy|glad)\ to\ help[^.!\n]{0,30} | I\ can\ help[^.!\n]{0,30}
        |thanks?(?:\ you)?\ for[^.!\n]{0,30} | let(?:\ me|'s)\ (?:think|see|check|solve|work|break)[^.!\n]{0,30}
        |(?:based\ on|according\ to|to\ the\ best\ of|as\ of)\ (?:my|the\ (?:context|passage|information))[^,.\n]{0,40}
        |(?:I\ apologi[sz]e|sorry)\ for[^.,!\n]{0,40} | unfortunately | this\ is\ bing
        |当然|好的)\s*[!.,:，！。]+
    | here(?:'s|\ is|\ are|\ you\ go)[^.:!\n]{0,60}[:!]
    | (?:the\ )?(?:final\ |correct\ |short\ )?answer(?:\ to\ [^.:\n]{0,20}question)?(?:\ is\b:?|[*_]*:)
    | A: | 答案[是为]?[:：]?
    | (?:sorry|as\ an\ AI|I'm|I\ am|I\ do|I\ can)[^.\n]{0,80}?(?:not|n't)\b[^.\n]{0,200}?
        (?:\.\s+however,|,\ but|[.;](?=\s+(?:(?:the|as\ of|based\ on)\s
            |(?-i:(?:It\ is\ |It's\ )?[A-Z0-9]\w*(?:\ [A-Z]\w*){0,3}\.?$))))\s
        (?!you|if|please|I\b(?!\ (?:think|believe|found|can\ (?:say|tell|acknowledge)))
            |I'|there|it\ is\ (?:imp|poss|rec|best))
    | (?-i:I\ (?:think|believe|guess|would\ say))(?:\ that)?\b
    )+""",
    re.IGNORECASE | re.VERBOSE,
)
_CONCLUSION = re.compile(
    r"""(?:\n|[.!] )[\s*#]*(?:(?:so|therefore|thus),? )?(?:the )?(?:final )?answer(?: is:?|\**:)"""
    r"""\**\s*([^\w\n]*\w[^\n]*)\s*$"""
    r"""|^\s*(?:```json\s*)?\{[^{}]*?"answer"\s*:\s*"?([^\w"\n]*\w[^"\n]*?)(?:"|\s*[,}])""",
    re.IGNORECASE,
)
_STOP = re.compile(r"""[\n。！？।؟.!?](?:(?<![.!?])|[*_"'”’)]*(?=\s|$))""")
_WORD = re.compile(r"[^\W_]")
_ITEM_NUMBER = re.compile(r"(?:^|\n)[ *]*\d{1,2}\. $")
_SHORTENED = re.compile(
    r"(?<=\b[A-Z][a-z]{2})\. \d|(?<=\bSept)\. \d|(?<=\b\d)\. [^\W\d]+ \d{4}|(?<=\b\d\d)\. [^\W\d]+ \d{4}"
)
_LAST_WORD = re.compile(r"\w*$")
_OPENER = re.compile(r"\s+(?:It|The|This|That|These|He|She|They|His|Her|Its|In|However|There|I)\s")


class Extent(NamedTuple):
    """A stretch of a text, in characters."""

    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def trimmed(self, text: str, characters: str | None = None) -> "Extent":
        part = self.of(text)
        start = self.end - len(part.lstrip(characters))
        return Extent(start, max(start, self.start + len(part.rstrip(characters))))


def first_sentence(text: str) -> str:
    """The first sentence after any lead-in, such as "Sure!" or the working before a closing "The answer is".

    Initials and abbreviations do not end a sentence.
    """
    if is_plain(text) and "nswer" not in text.lower() and not text.startswith("I ") and len(text) < _LONGEST:
        return text
    if "nswer" in text and (conclusion := _CONCLUSION.search(text[-_LONGEST:])):
        text = conclusion[1] or conclusion[2]
    return _opening(text)


def _opening(text: str) -> str:
    text = text[:_LONGEST].replace("’", "'")
    lead_in = _LEAD_IN.match(text)
    if lead_in and any(map(str.isalnum, text[lead_in.end() :])):
        text = text[lead_in.end() :]
    for stop in _STOP.finditer(text):
        if stop.start() and _ends(text, stop):
            return text[: stop.end()].strip()
    return text.strip()


def _ends(text: str, stop: re.Match[str]) -> bool:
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
    for stop in _STOP.finditer(text, start):
        numbers_an_item = is_list and _ITEM_NUMBER.search(text, max(0, stop.end() - 9), stop.end() + 1)
        is_in_a_date = _SHORTENED.match(text, stop.start())
        if _ends(text, stop) and not numbers_an_item and not is_in_a_date:
            found.append(Extent(start, stop.end()).trimmed(text))
            start = stop.end()
    found.append(Extent(start, len(text)).trimmed(text))
    return [extent for extent in found if _WORD.search(text, *extent)]


def sentences(text: str) -> list[str]:
    """Every sentence, without lead-ins."""
    found = []
    rest = text.replace("’", "'")
    while sentence := _opening(rest):
        found.append(sentence)
        rest = rest[rest.index(sentence) + len(sentence) :].lstrip()
    return found
