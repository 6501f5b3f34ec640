"""A reply's first sentence, which the paper's clustering and its first-sentence signal take for the answer."""

import re

from unghost.answers.sentences import STOP, ends_sentence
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
    for stop in STOP.finditer(text):
        if stop.start() and ends_sentence(text, stop):
            return text[: stop.end()].strip()
    return text.strip()


def sentences(text: str) -> list[str]:
    """Every sentence, without lead-ins."""
    found = []
    rest = text.replace("’", "'")
    while sentence := _opening(rest):
        found.append(sentence)
        rest = rest[rest.index(sentence) + len(sentence) :].lstrip()
    return found
