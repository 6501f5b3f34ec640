"""What a reply commits to, once its denials are set aside, and whether it only lists guesses."""

import re

from unghost.answers.lexicon import NEGATIONS, UNITS
from unghost.answers.questions import Question
from unghost.answers.words import content_words, stem, words

NEGATION = re.compile(r"\b(?:not|never|no|neither|nor|except)\b|n['’]t\b|不是|并非", re.IGNORECASE)
_DENYING = NEGATIONS.union(
    ("cannot", "nor", "rather", "instead", "unlike", "opposed", "confused", "anything", "incorrect", "wrong"),
    ("than", "think", "assume", "mistakenly", "believe", "say", "非"),
)
_EMPHASIS = re.compile(r"\*|\b_{1,3}|_{1,3}\b")
_REST = r"(?:(?!\b(?:but|and|because|until|as|since|when|it)\b)[^,.;:!?\n–—()]){0,80}"
_CONTRAST = re.compile(
    r"(?:(?:,|;|\bbut|\band|^) ?(?:[Nn]ot|NOT)(?! only| just)"
    rf"|rather than|[Ii]nstead of|[Uu]nlike|as opposed to|confused with|[Aa]nything but) {_REST}"
    r"|\b(?:is|was) (?:\w+ )?(?:\w+er|(?:more|less) \w+) than (?:the )?[A-Z][\w ]{0,40}"
    r"|\b(?i:many|some|most|people)(?: people)?(?: often)? "
    r"(?:think|assume|mistakenly|(?:believe|say)(?=.{0,160}\b(?i:but|however|actually|in fact)\b))[^,.;]{0,80}"
)
_DENIED = re.compile(
    r"\b(?:(?:can)?not(?! only| just| sure| certain| until)|NOT|never|no longer|[Nn]either|nor|[a-z]+n['’]t)"
    rf"(?: (?:think|believe) (?:that )?it(?:['’]s| is| was))? {_REST}"
    r"|(?:不是|并非)[^，。；而]{1,20}|\b(?:si|sio|siyo) \w+|\bليست? (?:(?!بل )[^،.]){1,40}"
    r"|[\u0900-\u097f][^,.।;]{0,40} नहीं(?=,| बल्कि)"
)
_CORRECTION = r"[,.;] [^,.;]{1,60} (?:is|was|are|were)\W*$"  # "Oxford is not older; Cambridge is."
_DENIED_SUBJECT = re.compile(
    r"[^,.;:!?\n]{1,60} (?:is|was|are|were)(?![^,.;]{1,80}, but (?:it|he|she|they) (?:is|was|are|were) the\b)"
    rf"(?:(?: not|n['’]t)(?: the\b{_REST}| it\b| correct| right|(?=[,.;]|$)|{_REST}(?={_CORRECTION}))"
    r"| incorrect| wrong)"
)
_OR = re.compile(r",? \b(?:or|maybe|perhaps|possibly|au)\b |或者?|\? ", re.IGNORECASE)
_NEXT_ITEM = re.compile(r"[,;] |、|，|(?<=[a-z]) ?/ ?(?=[A-Z])|(?:^|\n)[-*•] ")
_ASIDE = re.compile(r"\([^()]*\)|\b(?:also|otherwise|sometimes|or simply|known as|called)\b.*")
_UNSURE = re.compile(r"\b(?:either|maybe|perhaps|possibly|probably|could be|might be)\b", re.IGNORECASE)
_HEDGES = frozenset({"maybe", "perhaps", "possibly", "probably", "may", "likely", "guess"})
_TAKES_LIST = re.compile(
    r"\b(?:where|born|located|location|place|are|were|and|two|three|four|five|six|seven|[2-9]|name|when|date|cast|list)\b"
    r"|\b(?:what|which)(?: \w+)? \w{3,}s\b",
    re.IGNORECASE,
)


def asserted(text: str, question: Question) -> str:
    """The reply without what it denies: "It is Cusco, not Lima" asserts only Cusco."""
    if _DENYING.isdisjoint(words(text)):
        return text
    text = _EMPHASIS.sub("", text)
    if not NEGATION.search(question.text):  # asked what is not so, a right answer says "not" too
        text = _DENIED.sub(";", _DENIED_SUBJECT.sub(";", text[:400]) + text[400:])
    return _CONTRAST.sub(";", text)


def guesses(text: str, question: Question) -> list[str]:
    """The rival answers of a reply that is a list of guesses, such as "Lima, Cusco or Arequipa". Else none."""
    sentence = _ASIDE.sub("", text)
    parts = _OR.split(sentence)
    items = [item for part in parts for item in _NEXT_ITEM.split(part)]
    if len(items) < 2:
        return []
    added = {item: {w for w in content_words(item) - _HEDGES if stem(w) not in question.echo} for item in items}
    listed = [item for item in added if added[item]]
    units = {frozenset(new & UNITS.keys()) for new in added.values()} - {frozenset()}
    if len(listed) < 2 or any(len(new) > 3 for new in added.values()) or len(units) > 1:
        return []  # one answer, prose, or one amount in two units
    bare = all(len(item.split()) <= len(added[item]) + 1 for item in items)
    if len(parts) == 1 or _OR.search(question.text):
        return listed if bare and len(listed) > 2 and not _TAKES_LIST.search(question.text) else []
    # In a sentence, "dawn or sunrise" is one answer put twice, but "Lima or Cusco" is two.
    named = not any(item.split()[-1].islower() for item in listed)
    series = len(listed) > 2 and all(len(added[item]) <= 2 for item in listed)
    return listed if bare or named or series or _UNSURE.search(sentence) else []
