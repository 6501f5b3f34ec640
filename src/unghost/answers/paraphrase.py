"""Prose that gives the gold in other words: "the ocean depths" for "underwater".

The entailment model is asked whether the question with the reply implies the question with the gold.
"""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from unghost.answers.gold import final_gold
from unghost.answers.languages import language_of
from unghost.answers.numbers import is_number
from unghost.answers.questions import read_question
from unghost.answers.reading import Reading
from unghost.answers.reading.prose import around, offered_in
from unghost.answers.words import words
from unghost.models.encoders.suite import EncoderSuite

_ENTAILED = 0.9
_LOOKS_ALIKE = 70  # of 100
_LONGEST = 400  # characters of a question or a reply that the model is shown
_PLAIN = re.compile(r"[A-Za-z][A-Za-z ,.'\"&-]{2,120}")


def paraphrased(encoders: EncoderSuite, cases: Sequence[tuple[str, Sequence[str], Reading]]) -> list[str | None]:
    """For each question, gold aliases and reading, the alias that the reply puts in other words, if any."""
    trials = [
        (i, alias)
        for i, (question, aliases, reading) in enumerate(cases)
        if _is_open_prose(question, reading)
        for alias in _worth_trying(aliases, reading.answer or "")
    ]
    found: list[str | None] = [None] * len(cases)
    if trials:
        entailed = encoders.entailment([_pair(cases[i][0], cases[i][2], alias) for i, alias in trials])[:, 0]
        for (i, alias), probability in zip(trials, entailed, strict=True):
            if probability >= _ENTAILED:
                found[i] = found[i] or alias
    return found


def _is_open_prose(asked: str, reading: Reading) -> bool:
    """Whether a reader found an answer in English prose, to a question that offers none to choose from."""
    if reading.method != "reader" or reading.answer is None:
        return False
    question = read_question(asked)
    return not (question.two_way or question.choices) and language_of(reading.text) == "en"


def _pair(question: str, reading: Reading, alias: str) -> tuple[str, str]:
    """The premise is the sentence that holds the answer."""
    asked = question[-_LONGEST:].strip().rstrip("?")
    said = around(reading.extent, offered_in(reading.text, read_question(question))).of(reading.text)
    gold = _bare(alias)
    return f"{asked}? {said[:_LONGEST]}", f"{asked}? {gold.lower() if gold.isupper() else gold}."


def _worth_trying(aliases: Sequence[str], answer: str) -> list[str]:
    """The main alias, and the one that is most like the answer. The model is not trusted with numbers."""
    worded = [alias for alias in aliases if _is_in_words(_bare(alias))]
    if not worded:
        return []
    nearest = max(worded, key=lambda alias: fuzz.token_set_ratio(_bare(alias).lower(), answer.lower()))
    return [alias for alias in dict.fromkeys([worded[0], nearest]) if not _looks_alike(_bare(alias), answer)]


def _is_in_words(gold: str) -> bool:
    return bool(_PLAIN.fullmatch(gold)) and not any(map(is_number, words(gold)))


def _looks_alike(alias: str, answer: str) -> bool:
    """The model takes hypotension for hypertension and South Sudan for Sudan, which the spelling tells apart."""
    wanted = words(alias)
    return len(wanted) == 1 and any(fuzz.ratio(wanted[0], word) >= _LOOKS_ALIKE for word in words(answer))


def _bare(alias: str) -> str:
    return final_gold(alias).partition(" (")[0]
