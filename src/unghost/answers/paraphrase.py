"""Prose that gives the gold in other words: "the ocean depths" for "underwater".

The entailment model is asked whether the question with the reply implies the question with the gold.
"""

import re
from collections.abc import Sequence
from itertools import product

from rapidfuzz import fuzz

from unghost.answers.comparing.spelling import same_word
from unghost.answers.gold import final_gold
from unghost.answers.languages import language_of
from unghost.answers.lexicon import NO, YES
from unghost.answers.numbers import is_number
from unghost.answers.questions import Question, read_question
from unghost.answers.reading import Reading
from unghost.answers.reading.prose import around, offered_in
from unghost.answers.reading.refusals import new_words
from unghost.answers.words import content_words, words
from unghost.models.encoders.suite import EncoderSuite

_ENTAILED = 0.9
_LOOKS_ALIKE = 70  # of 100
_LONGEST = 400  # characters of a question or a reply that the model is shown
_DESCRIBES = re.compile(r"\b(?!(?:the|and|von|van|der|del)\b)[a-z]{3,}\b").search
_PLAIN = re.compile(r"[A-Za-z][A-Za-z ,.'\"&-]{2,120}")


def paraphrased(encoders: EncoderSuite, cases: Sequence[tuple[str, Sequence[str], Reading]]) -> list[str | None]:
    """For each question, gold aliases and reading, the alias that the reply puts in other words, if any."""
    trials = [
        (i, alias)
        for i, (question, aliases, reading) in enumerate(cases)
        if _is_open_prose(question, reading)
        for alias in _worth_trying(question, aliases, reading.answer or "")
    ]
    found: list[str | None] = [None] * len(cases)
    if trials:
        entailed = encoders.entailment([_pair(cases[i][0], cases[i][2], alias) for i, alias in trials])[:, 0]
        for (i, alias), probability in zip(trials, entailed, strict=True):
            if probability >= _ENTAILED:
                found[i] = found[i] or alias
    return found


def _is_open_prose(asked: str, reading: Reading) -> bool:
    """Whether a reader found a description, in English, and to a question that offers nothing to choose from.

    The model is not trusted with a bare name, since it often takes one for another of its kind.
    """
    if reading.method != "reader" or not _DESCRIBES(reading.answer or ""):
        return False
    question = read_question(asked)
    return not (question.two_way or question.choices) and language_of(reading.text) == "en"


def _pair(question: str, reading: Reading, alias: str) -> tuple[str, str]:
    """The premise is the sentence that holds the answer."""
    asked = question[-_LONGEST:].strip().rstrip("?")
    said = around(reading.extent, offered_in(reading.text, read_question(question))).of(reading.text)
    gold = _bare(alias)
    return f"{asked}? {said[:_LONGEST]}", f"{asked}? {gold.lower() if gold.isupper() else gold}."


def _worth_trying(question: str, aliases: Sequence[str], answer: str) -> list[str]:
    """The main alias, and the one that is most like the answer."""
    worded = [alias for alias in aliases if _is_telling(_bare(alias), read_question(question))]
    if not worded:
        return []
    nearest = max(worded, key=lambda alias: fuzz.token_set_ratio(_bare(alias).lower(), answer.lower()))
    return [alias for alias in dict.fromkeys([worded[0], nearest]) if not _looks_alike(_bare(alias), answer)]


def _is_telling(gold: str, question: Question) -> bool:
    """The model is not trusted with numbers, with yes and no, nor with a gold that the question itself would imply."""
    is_words = _PLAIN.fullmatch(gold) and gold.lower() not in YES | NO and not any(map(is_number, words(gold)))
    return bool(is_words) and 2 * len(new_words(gold, question)) >= len(content_words(gold))


def _looks_alike(gold: str, answer: str) -> bool:
    """The model takes hypotension for hypertension and South Sudan for Sudan, which their words have told apart."""
    wanted = content_words(gold)
    given = content_words(answer)
    if wanted <= given or given <= wanted:
        return True
    pairs = product(wanted - given, given - wanted)
    return any(fuzz.ratio(first, second) >= _LOOKS_ALIKE and not same_word(first, second) for first, second in pairs)


def _bare(alias: str) -> str:
    return final_gold(alias).partition(" (")[0]
