"""The grade of every sample. A record's labels outrank a grader, which outranks the gold answers."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from unghost.answers.consensus import Replies
from unghost.answers.grade import WRONG, Case, Grade
from unghost.answers.grids import Distinct, Objects, attribute, column, grid, rows_of, shared
from unghost.answers.interpreter import Interpreter
from unghost.answers.obvious import ReadCase
from unghost.answers.reading import Reading, unanswered, whole
from unghost.answers.status import Status
from unghost.answers.words import words
from unghost.corpus.records import Record
from unghost.options import Rules

# Grades many cases at once, in place of the gold answers.
type Grader = Callable[[Sequence[Case]], Sequence[Grade]]

DECLINED = Grade(False, reason="declined")
_LOST = Grade(None, reason="lost")


class Grades(NamedTuple):
    """For each question, the grades of its samples; and by position, those of served replies that are no sample."""

    of_samples: list[tuple[Grade, ...]]
    of_served: dict[int, Grade]


def grades_of(
    records: Sequence[Record],
    questions: Sequence[Replies],
    served: Sequence[Reading] | None,
    interpreter: Interpreter,
    grader: Grader | None,
) -> Grades:
    """Each distinct reply to a question is graded once."""
    readings = grid([replies.readings for replies in questions])
    settled = _settled(records, grid([replies.statuses for replies in questions]))
    texts = Distinct(attribute("text", readings), among=~settled.astype(np.bool_))
    rules = interpreter.rules
    apart = {row: reading for row, reading in enumerate(served or ()) if _is_apart(reading, questions[row], rules)}
    owners = column(records)[[*texts.owners.tolist(), *apart]]
    found = _graded(owners, [*texts.of(readings), *apart.values()], interpreter, grader)
    of_samples = texts.spread(column(shared(found[: len(texts)])), settled)
    return Grades(rows_of(of_samples), dict(zip(apart, found[len(texts) :], strict=True)))


def corrected(replies: Replies, grades: Sequence[Grade]) -> Replies:
    """A judge may find abstentions that the reading missed, and a sample that is labelled right is an answer."""
    statuses = list(replies.statuses)
    readings = list(replies.readings)
    for position, grade in enumerate(grades):
        if grade == DECLINED:
            statuses[position] = Status.DECLINED
            readings[position] = unanswered(readings[position].text, asserts=False)
        elif grade.correct and statuses[position] is Status.DECLINED:
            statuses[position] = Status.ANSWERED
            readings[position] = whole(readings[position].text)
    return replies._replace(readings=tuple(readings), statuses=tuple(statuses))


def _settled(records: Sequence[Record], statuses: Objects) -> Objects:
    """The grid of the grades that need no grader, with None for the others."""
    grades = np.full(statuses.shape, None)
    lacks_gold = np.array([not record.answers for record in records])
    grades[(statuses == Status.DECLINED) & lacks_gold[:, None]] = WRONG
    for row, record in enumerate(records):
        if record.labels:
            for position, label in enumerate(record.labels[: statuses.shape[1]]):
                if label is not None:
                    grades[row, position] = Grade(label)
    grades[statuses == Status.LOST] = _LOST
    return grades


def _is_apart(served: Reading, replies: Replies, rules: Rules) -> bool:
    """Whether a served reply needs a grade of its own."""
    is_sampled = any(words(served.text) == words(sampled.text) for sampled in replies.readings)
    return not is_sampled and (served.asserts or rules.protocol == "paper")


def _graded(
    records: Objects, readings: Sequence[Reading], interpreter: Interpreter, grader: Grader | None
) -> list[Grade]:
    """The grade of each reading, against the record beside it. An outside grader is not asked about an abstention."""
    cases = list(map(ReadCase, attribute("prompt", records), attribute("answers", records), readings, strict=True))
    if not grader:
        return interpreter.grade(cases)
    answered = [case for case in cases if case.reading.answer is not None]
    by_grader = iter(grader([Case(case.prompt, case.aliases, case.reading.text) for case in answered]))
    by_gold = iter(interpreter.grade([case for case in cases if case.reading.answer is None]))
    return [next(by_gold if case.reading.answer is None else by_grader) for case in cases]
