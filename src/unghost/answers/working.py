"""Replies that work towards a number, and mark no final answer."""

import re

from unghost.answers.questions import Question
from unghost.answers.sentences import Extent
from unghost.answers.words import words

_ARITHMETIC = re.compile(
    r"\d[^\n=]{0,40}?(?:[-−–+*/×÷x]|\\times|\\div|\\cdot) ?[$\\(]*\.?\d[^\n=]{0,40}= ?[$\\<]*-?\.?\d"
)
_ANNOUNCES = re.compile(
    r"\bStep 1\b|(?:^|[.\n] ?)\W*(?:First(?:ly)?,|First,? (?:we|let|find|calculate)"
    r"|To (?:find|solve|determine|calculate)\b"
    r"|Let(?:['’]s| me| us) (?:think|solve|work|break|start|calculate|compute|find|denote|first)"
    r"|We (?:first )?need to\b)|首先"
)
_NUMBER = re.compile(
    r"\\[dt]?frac\{\d+\}\{\d+\}|(?<![\w.,])(?:(?<![\w)] )-)?[$£€]?(?:\d+(?:(?:[.,:/]|\{,\}|\\,)\d+)*|\.\d+)(?: ?%)?"
    r"|(?<=[\u4e00-\u9fff])\d+(?:\.\d+)?"
)
_YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")
_ASKS_AMOUNT = re.compile(r"(?i)[.,] (?:\w+ ){0,8}(?:how (?:many|much|long|far|old)|what (?:is|was|will)|calculate)\b")
_ARRIVES = re.compile(r"\d.{0,200}, (?:so|leaving|thus|which (?:leaves|makes|gives))\b\D{0,80}\d")
_CALCULATOR = re.compile(r"<<[^<>]*>>")
_CHECKS = re.compile(r"(?i)\W*(?:check|to (?:check|verify)|verif|let['’]s (?:check|verify)|note\b|indeed\b)")


def shows_working(text: str) -> bool:
    """Whether a reply does arithmetic, or sets out to reason step by step."""
    return bool(("=" in text and _ARITHMETIC.search(text)) or _ANNOUNCES.search(text))


def result_of_working(text: str, offered: list[Extent], question: Question) -> Extent | None:
    """The number at which a reply's arithmetic arrives, or the one that it states before it explains."""
    said = Extent(offered[0].start, offered[-1].end).of(text)
    with_numbers = [part for part in offered if _NUMBER.search(text, *part) and not _CHECKS.match(part.of(text))]
    if not with_numbers or question.two_way:
        return None
    does_sums = "=" in said and _ARITHMETIC.search(said)
    has_steps = len(with_numbers) > 1 or _ARRIVES.search(said)
    if not does_sums and (not has_steps or _YEAR.search(said) or not _sets_a_sum(question)):
        return None
    opening = offered[0].of(text)
    if len(opening.split()) <= 3 and "=" not in opening and _NUMBER.match(opening.lstrip("* ")):
        return _result_in(text, offered[0], question)
    return _result_in(text, with_numbers[-1], question)


def _sets_a_sum(question: Question) -> bool:
    """Whether a question gives figures, which are not years, and then asks for another."""
    figures = [word for word in words(question.text) if _is_figure(word) and not _YEAR.fullmatch(word)]
    return len(figures) > 1 and bool(_ASKS_AMOUNT.search(question.text))


def _result_in(text: str, sentence: Extent, question: Question) -> Extent | None:
    """The number in bold, or the last one worked out, or the last that the question did not give."""
    written = _CALCULATOR.sub(lambda note: " " * len(note[0]), sentence.of(text))
    numbers = list(_NUMBER.finditer(written))
    bold = [number for number in numbers if written[: number.start()].count("**") % 2]
    computed = [number for number in numbers if number.start() > written.rfind("=") >= 0]
    given = {word for word in question.echo if _is_figure(word)}
    new = [number for number in numbers if not given.intersection(words(number[0]))]
    last_clause = max(written.rfind(", "), written.rfind("; "))
    afterwards = [number for number in new if number.start() > last_clause > written.rfind("=")]
    chosen = bold[-1:] or afterwards[-1:] or computed or new[-1:] or numbers[-1:]
    return Extent(sentence.start + chosen[0].start(), sentence.start + chosen[0].end()) if chosen else None


def _is_figure(word: str) -> bool:
    return word[-1].isdigit()
