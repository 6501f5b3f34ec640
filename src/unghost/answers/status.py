"""Whether a sample answers, declines or is lost."""

import re
from enum import StrEnum

import numpy as np

from unghost.answers.choices import picked
from unghost.answers.grids import Objects, attribute
from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.questions import Question, read_question
from unghost.answers.reading import Reading, read_by_rules
from unghost.answers.reading.refusals import parts_of
from unghost.answers.reading.working import shows_working
from unghost.answers.words import content_words, stems
from unghost.corpus.reasoning import final_answer, still_reasoning
from unghost.corpus.records import Sample
from unghost.options import Rules
from unghost.stats.estimate import Mask

_LEADS_UP = re.compile(r"[^,(]* (?:by|is|was|are|were|called|named)(?: the| an?)?")
_NO_QUESTION = read_question("")
_DEFAULT = Rules()


class Status(StrEnum):
    ANSWERED = "answered"
    DECLINED = "declined"
    LOST = "lost"


def all_answered(samples: Objects, readings: Objects) -> Mask:
    """For grids of samples and their readings, the questions that have only finished answers, as nearly all do."""
    is_finished = (attribute("finish", samples) == "stop") & ~attribute("error", samples).astype(np.bool_)
    return np.asarray((is_finished & attribute("answer", readings).astype(np.bool_)).all(axis=1))


def status_of(sample: Sample, reading: Reading, question: Question, rules: Rules) -> Status:
    if sample.finish not in ("stop", "length"):
        return Status.LOST
    if not reading.text and (sample.finish == "length" or still_reasoning(sample.text)):
        return Status.LOST
    if sample.finish == "length" and rules.protocol != "paper" and _is_unfinished(reading, question):
        return Status.LOST
    if reading.answer is None:
        return Status.DECLINED
    if sample.finish == "length" and _only_leads_up(reading, question, rules):
        return Status.LOST
    return Status.ANSWERED


def status(sample: Sample) -> Status:
    """A sample's status by rules, without its question. Only a cut-off that left no text counts as lost."""
    reading = read_by_rules(final_answer(sample.text), _NO_QUESTION)
    finished = sample._replace(finish="stop") if sample.finish == "length" and reading.text else sample
    return status_of(finished, reading, _NO_QUESTION, _DEFAULT)


def declines(text: str) -> bool:
    """Whether a text refuses, and offers nothing besides."""
    parts = parts_of(text, _NO_QUESTION)
    return parts.refuses and not parts.offered


def _only_leads_up(reading: Reading, question: Question, rules: Rules) -> bool:
    """Whether a reply was cut off while restating the question, or just before the answer."""
    text = reading.text
    answer = first_sentence(text) if rules.protocol == "paper" else reading.answer
    unfinished = text[-1].isalnum() and answer == text
    return unfinished and (stems(content_words(text)) <= question.echo or bool(_LEADS_UP.fullmatch(text)))


def _is_unfinished(reading: Reading, question: Question) -> bool:
    """Whether a reply was cut off in its working or its preamble. One that opens with its answer was not."""
    if reading.method in ("marked", "refusal"):
        return False
    if reading.answer is None:
        return True
    if shows_working(reading.text):
        states_it_first = not shows_working(reading.text[: reading.end]) and reading.method != "terse"
        return not (states_it_first and (reading.confident or len(reading.text[: reading.end].split()) <= 3))
    return bool(question.choices) and picked(reading.answer, question.choices) is None
