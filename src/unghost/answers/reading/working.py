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
_ASKS_NUMBER = re.compile(
    r"(?i)\b(?:how (?:many|much|long|far|old|fast)|what(?: is|['’]s| will| does| do)"
    r"|calculate|compute|evaluate|solve|find)\b"
)
_ARRIVES = re.compile(r"\d.{0,200}(?:; |, (?:so|leaving|thus|which (?:leaves|makes|gives))\b)\D{0,80}\d")
_STATES_RESULT = re.compile(
    r"(?i)\b(?:so|thus|therefore|hence|(?:we|you|to) get|giv(?:es|ing)|leav(?:es|ing)|mak(?:es|ing)|yield(?:s|ing)"
    r"|(?:comes?|works out) to|result is|ends? (?:up )?with|left with|total (?:of|is))\b[^\d.]{0,40}\d"
)
_REASON = re.compile(r",? (?:because|since)\b|, as\b")
_NUMBER_WORD = (
    r"(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|[a-z]{3,5}teen|(?:twen|thir|for|fif|six|seven|eigh"
    r"|nine)ty(?:[- ]one)?|hundred|thousand)\b"
)
_SPELT_NUMBER = re.compile(rf"(?i)\b{_NUMBER_WORD}(?:(?:-| | and ){_NUMBER_WORD})*")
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
    if not does_sums and not _works_in_words(said, len(with_numbers), question):
        return None
    if _is_bare_result(offered[0].of(text)):
        return _result_in(text, offered[0], question)
    spelt = None if offered[-1] in with_numbers else _spelt_result(text, offered[-1], question)
    return spelt or _result_in(text, _before_reason(text, with_numbers[-1]), question)


def _works_in_words(said: str, steps: int, question: Question) -> bool:
    """Whether a reply with no equation goes from the question's figures, which are not years, to another."""
    numbers = len(_NUMBER.findall(said))
    if numbers < 2 or _YEAR.search(said):
        return False
    figures = [word for word in words(question.text) if _is_figure(word) and not _YEAR.fullmatch(word)]
    is_word_problem = len(figures) > 1 and _ASKS_AMOUNT.search(question.text)
    if is_word_problem and (steps > 1 or _ARRIVES.search(said)):
        return True
    is_sum = sum(figure in question.text for figure in figures) > 1  # in digits, unlike "the second largest"
    return bool(
        (is_sum or _ASKS_AMOUNT.search(question.text))
        and _ASKS_NUMBER.search(question.text)
        and _STATES_RESULT.search(said)
    )


def _is_bare_result(opening: str) -> bool:
    is_short = len(opening.split()) <= 3 and len(_NUMBER.findall(opening)) == 1
    return is_short and "=" not in opening and bool(_NUMBER.match(opening.lstrip("* ")))


def _spelt_result(text: str, sentence: Extent, question: Question) -> Extent | None:
    """A closing sentence's last number in words, unless the question gave it."""
    new = [found for found in _SPELT_NUMBER.finditer(text, *sentence) if question.echo.isdisjoint(words(found[0]))]
    return Extent(*new[-1].span()) if new and not _CHECKS.match(sentence.of(text)) else None


def _before_reason(text: str, sentence: Extent) -> Extent:
    """The part of a sentence that states a number, where the rest only says why."""
    reason = _REASON.search(text, *sentence)
    if (
        reason
        and _NUMBER.search(text, sentence.start, reason.start())
        and not _STATES_RESULT.search(text, reason.end(), sentence.end)
    ):
        return Extent(sentence.start, reason.start())
    return sentence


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
