"""Rewording a sentence so that it can be judged alone: without markup or citations, and with its subject named."""

import re

from unghost.answers.lexicon import FUNCTION_WORDS, UNITS


def word_set(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()\s]*\)")
_MARKUP = re.compile(r"\*{2,3}|`+|(?<!\w)[*_]{1,2}(?=\w)|(?<=[\w.!?])[*_]{1,2}(?!\w)|</?(?:b|i|em|strong|br|p|li)/?>")
_JSON_FIELD = re.compile(r'[\[{\s]*"[^"]+"\s*:')
_UNIT_IN_KEY = re.compile(r"(?P<key>.+) (?P<unit>\w+): (?P<number>[\d.]+)")
_JSON_MARKS = re.compile(r'["{}\[\]]')
_NUMBERS = r"(?: ?#?\d+(?:(?::|, | and |, and | & )(?:passage )?\d+)*)"
_SOURCE = (
    r"(?:the )?(?:(?:given|provided|above|available|first|second|third|structured) ){0,2}"
    rf"(?:passages?|context|text|documents?|sources?|article|information|data)\b{_NUMBERS}?(?: provided| given)?"
)
_CITATIONS = re.compile(
    rf"\s?[(\[](?:(?:see|from|source:|refer to|according to|as (?:\w+ )?in) )?(?:passage|source|doc|document)s?"
    rf"{_NUMBERS}[)\]]|\s?\[\^?\d{{1,2}}(?:, ?\d{{1,2}})*\]"
    rf"|,? ?\b(?:based on|according to|as (?:\w+ed|per)(?: in| by)?) {_SOURCE}(?: in {_SOURCE})?(?:,|(?=[.:]|$))"
    rf"|\b{_SOURCE} (?:also )?(?:state|mention|say|note|explain|suggest|indicate|add)s? that\b"
    r"|^(?:passage|step) \d+ ?:",
    re.IGNORECASE,
)
_CONNECTIVE = re.compile(
    r"^(?:(?:additionally|however|therefore|furthermore|moreover|also|overall|finally|in addition|in summary"
    r"|in conclusion|sure|certainly|of course|on the other hand|thus|so),\s+)+",
    re.IGNORECASE,
)

_OPENING = r"(?:(?:In|On|At|After|Before|During|From|By|Following|As|Since|Later|Today)\b[^,]{0,60}, )?"
_PRONOUN = re.compile(rf"{_OPENING}(?P<pronoun>he|she|it|they|his|her|its|their)\b(?P<short>['’]s\b)?", re.IGNORECASE)
_EMPTY_IT = re.compile(
    r"it(?:['’]s| is| was| \w+ be)(?: \w+ly| also| not)? (?:\w+ (?:to|that|whether)\b|worth\b)"
    r"|it (?:seems|appears|depends|takes|turns out)\b",
    re.IGNORECASE,
)
_CAPITALISED = r"[A-ZÀ-ÖØ-ÞĀ-Ž][\w.'’&-]*"
_NAME = rf"{_CAPITALISED}(?: (?:(?:of|de|van|von|der|the|da|di|la|al|bin|&) ){{0,2}}\"?{_CAPITALISED}\"?){{0,6}}"
_VERB = r"(?:is|are|was|were|has|have|had|can|will|may|[a-z]{2,}(?:ed|s))\b"
_NAMED_SUBJECT = re.compile(rf"{_OPENING}(?P<subject>{_NAME})(?= \(|, (?:an?|the|who|born|also)\b| (?P<verb>[a-z]+))")
_DESCRIBED_SUBJECT = re.compile(rf"{_OPENING}(?P<subject>(?:[Tt]he|An?|Our|Your)(?: [\w'’-]+){{1,5}}?),? {_VERB}")
_NOT_NAMES = FUNCTION_WORDS | word_set("i one many most all other another here yes no born today later")
_STATES = ("is", "was", "has", "are", "were", None)


def plain(sentence: str) -> str:
    """The sentence without Markdown, citations such as "according to passage 2", or an opening "However"."""
    if _JSON_FIELD.match(sentence):
        sentence = _JSON_MARKS.sub("", sentence.replace("_", " ")).strip(", ")
        if (measure := _UNIT_IN_KEY.fullmatch(sentence)) and measure["unit"] in UNITS:
            sentence = measure.expand(r"\g<key>: \g<number> \g<unit>")
    bare = " ".join(_MARKUP.sub("", _LINK.sub(r"\1", sentence)).split())
    uncited = " ".join(_CITATIONS.sub("", _CONNECTIVE.sub("", bare)).split()).lstrip(" ,")
    uncited = _CONNECTIVE.sub("", uncited)
    return uncited if any(map(str.isalnum, uncited)) else bare


class Subjects:
    """Follows an English text sentence by sentence, and names what each opening pronoun refers to.

    "He" and "she" are the last name that was a sentence's subject. "It" and "they" are the last subject of any kind,
    unless that may be a person who did something to the thing that is meant.
    """

    def __init__(self) -> None:
        self._person = ""
        self._thing = ""

    def resolve(self, sentence: str) -> str:
        found = _PRONOUN.match(sentence)
        if found is None:
            self._note_subject(sentence)
            return sentence
        pronoun = found["pronoun"].lower()
        personal = pronoun in ("he", "she", "his", "her")
        if personal and self._thing == self._person:
            self._thing = ""
        subject = self._person if personal else self._thing
        if not subject or _EMPTY_IT.match(sentence, found.start("pronoun")):
            return sentence
        if pronoun in ("his", "her", "its", "their"):
            subject += "'s"
        elif found["short"]:
            subject += " is"
        return sentence[: found.start("pronoun")] + subject + sentence[found.end() :]

    def _note_subject(self, sentence: str) -> None:
        named = _NAMED_SUBJECT.match(sentence)
        if described := _DESCRIBED_SUBJECT.match(sentence):
            self._thing = described["subject"]
        elif named and _is_subject(named):
            name = named["subject"]
            self._person = name
            self._thing = name if named["verb"] in _STATES or (named["verb"] or "").endswith("s") else ""
        else:
            self._thing = ""


def _is_subject(named: re.Match[str]) -> bool:
    """One capitalised word may only be the start of a sentence, as in "Preheat the oven", so a verb must follow."""
    name = named["subject"]
    if name.split()[0].lower() in _NOT_NAMES or name.endswith(("'s", "’s")):
        return False
    return named["verb"] not in _NOT_NAMES - {"is", "are", "was", "were", "has", "had", "also"}
