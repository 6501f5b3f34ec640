"""One model on one data set, with every question graded and given its state."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from unghost.answers.ahead import Graded, graded_ahead
from unghost.answers.consensus import Attempt, Entails, attempt, by_entailment
from unghost.answers.grade import NO_GOLD, WRONG, Grade, grade
from unghost.answers.interpreter import Interpreter
from unghost.answers.state import State, state
from unghost.answers.status import Status
from unghost.answers.words import words
from unghost.corpus import cells
from unghost.corpus.records import Record
from unghost.errors import InputError
from unghost.options import Rules
from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.resample import Cells

Case = tuple[str, Sequence[str], str]  # a question, its gold answers and a response
# Grades many cases at once, in place of the alias rules.
Grader = Callable[[Sequence[Case]], Sequence[Grade]]

DECLINED = Grade(False, reason="declined")
_LOST = Grade(None, reason="lost")
_AT_ONCE = 250  # questions clustered and then graded while their words are still cached


class Verdict(NamedTuple):
    """How one question was judged. `served_correct` is None for an abstention or an answer that cannot be graded."""

    state: State
    reason: str | None
    grades: tuple[Grade, ...]
    served_correct: bool | None


@dataclass(frozen=True)
class Study:
    """Records, attempts and verdicts in step, each of K samples."""

    records: Sequence[Record]
    attempts: Sequence[Attempt]
    verdicts: Sequence[Verdict]
    rules: Rules

    @property
    def k(self) -> int:
        return len(self.attempts[0].samples)

    @cached_property
    def states(self) -> NDArray[np.object_]:
        return np.array([verdict.state for verdict in self.verdicts], dtype=object)

    @cached_property
    def correct(self) -> Mask:
        return np.asarray(self.states == State.CORRECT)

    @cached_property
    def ghost(self) -> Mask:
        return np.asarray(self.states == State.GHOST)

    @cached_property
    def flickering(self) -> Mask:
        return np.asarray(self.states == State.FLICKERING)

    @property
    def wrong(self) -> Mask:
        return self.ghost | self.flickering

    @cached_property
    def plurality(self) -> Floats:
        return np.array([one.plurality for one in self.attempts])

    @cached_property
    def disagreement(self) -> Floats:
        return np.array([one.disagreement for one in self.attempts])

    @cached_property
    def strata(self) -> Integers:
        """Equal for questions that are equal in plurality and in disagreement."""
        return Cells.by(self.plurality, self.disagreement).of

    @cached_property
    def groups(self) -> Integers:
        """Equal for questions that ask the same thing, which must stay in one fold."""
        numbers: dict[tuple[str, ...], int] = {}
        return np.array([numbers.setdefault(words(one.question), len(numbers)) for one in self.attempts])

    def counts(self) -> dict[str, int]:
        found = Counter(self.states)
        return {own.value: found[own] for own in State}

    def column(self, name: str) -> Floats:
        """A numeric column of the source, with NaN for its gaps. Values for each sample are averaged over K."""
        values = np.empty(len(self.records))
        for i, record in enumerate(self.records):
            try:
                cell = record.columns.get(name)
                each = cells.listed(cell)
                values[i] = cells.number(each[: self.k] if each and len(each) == len(record.samples) else cell)
            except ValueError as error:
                raise InputError(f"column {name}, question {record.prompt.id}: {error}") from None
        return values

    def take(self, rows: Sequence[int] | Integers) -> "Study":
        def of(items: Sequence[Any]) -> list[Any]:
            return [items[i] for i in rows]

        return Study(of(self.records), of(self.attempts), of(self.verdicts), self.rules)

    def reclustered(self, attempts: Sequence[Attempt]) -> "Study":
        """The same grades under other clusters."""
        return self._judged(attempts, [verdict.grades for verdict in self.verdicts])

    def resampled(
        self, positions: Sequence[int], rules: Rules | None = None, entails: Entails | None = None
    ) -> "Study":
        """The study of only the samples at these positions, or under other rules of agreement."""
        rules = rules or self.rules
        attempts = [
            attempt(
                one.prompt,
                tuple([one.samples[i] for i in positions]),
                rules,
                statuses=[one.statuses[i] for i in positions],
            )
            for one in self.attempts
        ]
        attempts = by_entailment(attempts, rules, entails) if entails and rules.agree == "entailment" else attempts
        grades = [tuple([verdict.grades[i] for i in positions]) for verdict in self.verdicts]
        return replace(self, rules=rules)._judged(attempts, grades)

    def _judged(self, attempts: Sequence[Attempt], grades: Sequence[tuple[Grade, ...]]) -> "Study":
        verdicts = [_verdict(one, own, None, self.rules) for one, own in zip(attempts, grades, strict=True)]
        return Study(self.records, attempts, verdicts, self.rules)


def common_k(records: Sequence[Record], wanted: int | None, name: str) -> int:
    """The K asked for, or else the number of samples that most questions have."""
    sizes = Counter(len(record.samples) for record in records if record.samples)
    if wanted and wanted > max(sizes, default=0):
        raise InputError(f"{name} has at most {max(sizes, default=0)} samples a question, so -k cannot be {wanted}")
    return wanted or max(sizes, key=lambda size: (sizes[size], -size), default=1)


def study(
    records: Sequence[Record],
    k: int,
    interpreter: Interpreter,
    served: str | None = None,
    grader: Grader | None = None,
) -> Study:
    """Grade each distinct response once. A record's labels outrank the grader, which outranks the alias rules."""
    rules = interpreter.rules
    size = len(records) if grader or rules.agree == "entailment" else _AT_ONCE
    parts = [records[start : start + size] for start in range(0, len(records), size)]
    attempts, verdicts = list[Attempt](), list[Verdict]()
    for part, ahead in zip(parts, [{}] if grader else graded_ahead(parts, k, rules), strict=True):
        own = interpreter.attempts(part, k, served)
        graded = _ask(grader, part, own) if grader else ahead
        for i, (record, one) in enumerate(zip(part, own, strict=True)):
            settled = _settled(record, one)
            known = {
                text: graded.get((i, text)) or grade(one.question, record.answers, text, rules)
                for text in _to_grade(one, settled)
            }
            grades = tuple([fixed or known[text] for fixed, text in zip(settled, one.responses, strict=True)])
            if (grader or record.labels) and (statuses := _corrected(one, grades)) != one.statuses:
                again = attempt(one.prompt, one.samples, rules, statuses=statuses)
                [one] = interpreter.finished([record], [again], served)
            attempts.append(one)
            verdicts.append(_verdict(one, grades, known.get(one.answer or ""), rules))
    return Study(records, attempts, verdicts, rules)


def _settled(record: Record, one: Attempt) -> list[Grade | None]:
    """The grade of each sample that needs no grader."""
    without_gold = None if record.answers else WRONG
    grades = [None if own is Status.ANSWERED else _LOST if own is Status.LOST else without_gold for own in one.statuses]
    for position, label in enumerate((record.labels or ())[: len(grades)]):
        if label is not None and grades[position] is not _LOST:
            grades[position] = Grade(label)
    return grades


def _corrected(one: Attempt, grades: Sequence[Grade]) -> tuple[Status, ...]:
    """A judge may find abstentions that the rules missed, and a sample that is labelled right is an answer."""
    return tuple(
        Status.DECLINED if own == DECLINED else Status.ANSWERED if own.correct else status
        for own, status in zip(grades, one.statuses, strict=True)
    )


def _to_grade(one: Attempt, settled: list[Grade | None]) -> dict[str, None]:
    texts = {text: None for text, fixed in zip(one.responses, settled, strict=True) if fixed is None}
    return texts if one.served is not None or one.answer is None else texts | {one.answer: None}


def _ask(grader: Grader, records: Sequence[Record], attempts: Sequence[Attempt]) -> Graded:
    """The outside grader's word on each distinct response that is not an abstention."""
    keys = [
        (i, text)
        for i, (record, one) in enumerate(zip(records, attempts, strict=True))
        for text in _to_grade(one, _settled(record, one))
        if text not in (one.responses[position] for position in one.declined)
    ]
    return dict(zip(keys, grader([(attempts[i].question, records[i].answers, text) for i, text in keys]), strict=True))


def _verdict(one: Attempt, grades: tuple[Grade, ...], apart: Grade | None, rules: Rules) -> Verdict:
    served = grades[one.served] if one.served is not None else apart if apart and one.answer is not None else NO_GOLD
    return Verdict(*state(one, grades, rules), grades, None if served == DECLINED else served.correct)
