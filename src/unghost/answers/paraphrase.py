"""Answers in prose that describe the gold in other words: "the ocean depths" for "underwater".

The gold is put in the place of the answer, and the entailment model is asked whether the reply's sentence implies the
result. It is not trusted with names, numbers or words that merely look alike.
"""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from unghost.answers.gold import final_gold
from unghost.answers.grade import statement_of
from unghost.answers.languages import language_of
from unghost.answers.questions import read_question
from unghost.answers.reading import Reading, offered_in
from unghost.answers.words import words
from unghost.models.encoders.suite import EncoderSuite

_ENTAILED = 0.97
_LOOKS_ALIKE = 70  # of 100
_PLAIN_GOLD = re.compile(r"[A-Za-z][A-Za-z ,'\"-]{2,120}")
_DESCRIPTION = re.compile(r"\D*\b(?!(?:the|and|von|van|der|del)\b)[a-z]{3,}\b\D*")
_DOUBT = re.compile(r"(?i)\b(?:not|never|no|either)\b|n['’]t")


def paraphrased(encoders: EncoderSuite, cases: Sequence[tuple[str, Sequence[str], Reading]]) -> list[str | None]:
    """For each question, gold aliases and reading, the alias that the reply puts in other words, if any."""
    trials = []
    for i, (asked, aliases, reading) in enumerate(cases):
        if reading.answer and (sentence := _describing_sentence(asked, reading)):
            for alias in _worth_trying(aliases, reading.answer):
                trials.append((i, alias, sentence, sentence.replace(reading.answer, _bare(alias), 1)))
    found: list[str | None] = [None] * len(cases)
    if trials:
        entailed = encoders.entailment([(said, swapped) for _, _, said, swapped in trials])[:, 0]
        for (i, alias, _, _), probability in zip(trials, entailed, strict=True):
            if probability >= _ENTAILED:
                found[i] = alias
    return found


def _describing_sentence(asked: str, reading: Reading) -> str | None:
    """The sentence around the words that a reader found, if they are a plain description that it does not doubt."""
    if reading.method != "reader" or not reading.confident or not _DESCRIPTION.fullmatch(reading.answer or ""):
        return None
    question = read_question(asked)
    if question.two_way or question.choices or language_of(reading.text) != "en":
        return None
    sentence = statement_of(reading, offered_in(reading.text, question))
    return None if _DOUBT.search(sentence) else sentence


def _worth_trying(aliases: Sequence[str], answer: str) -> list[str]:
    """The main alias, and the one that is most like the answer."""
    plain = [alias for alias in aliases if _PLAIN_GOLD.fullmatch(_bare(alias))]
    if not plain:
        return []
    nearest = max(plain, key=lambda alias: fuzz.token_set_ratio(_bare(alias).lower(), answer.lower()))
    return [alias for alias in dict.fromkeys([plain[0], nearest]) if not _looks_alike(_bare(alias), answer)]


def _looks_alike(alias: str, answer: str) -> bool:
    """As hypotension and hypertension do."""
    wanted = words(alias)
    return len(wanted) == 1 and any(fuzz.ratio(wanted[0], word) >= _LOOKS_ALIKE for word in words(answer))


def _bare(alias: str) -> str:
    return final_gold(alias).partition(" (")[0]
