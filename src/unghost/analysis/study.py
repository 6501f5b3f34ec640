"""One model on one data set, with every question graded and given its state."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from unghost.answers.consensus import Attempt, Entails, Replies, clustered, clustered_by_entailment
from unghost.answers.grade import NO_GOLD, WRONG, Case, Grade
from unghost.answers.interpreter import Interpreter
from unghost.answers.reading import Reading, unanswered, whole
from unghost.answers.state import State, state
from unghost.answers.status import Status
from unghost.answers.words import words
from unghost.corpus.records import Compact, Prompt, Record
from unghost.errors import InputError
from unghost.options import Rules
from unghost.signals.columns import column_scores
from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.resample import Cells

__all__ = ["DECLINED", "Case", "Grader", "Study", "Verdict", "common_k", "study"]

# Grades many cases at once, in place of the alias rules.
Grader = Callable[[Sequence[Case]], Sequence[Grade]]

DECLINED = Grade(False, reason="declined")
_LOST = Grade(None, reason="lost")
_AT_ONCE = 300  # questions read, graded and clustered while their words are still remembered


class Verdict(Compact, frozen=True):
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
        """Equal for questions that ask the same thing, after the same turns and of the same passages.

        Such questions must stay in one fold, and be resampled together.
        """
        hashes = np.fromiter((hash(_group_of(one.prompt)) for one in self.attempts), np.int64)
        _, firsts, groups = np.unique(hashes, return_index=True, return_inverse=True)
        return np.asarray(firsts.argsort().argsort()[groups])  # numbered in order of appearance

    @cached_property
    def methods(self) -> dict[str, int]:
        """How many samples were read in each way, the commonest first. Lost samples are not counted."""
        found = Counter(
            reading.method
            for one in self.attempts
            for reading, status in zip(one.readings, one.statuses, strict=True)
            if status is not Status.LOST
        )
        return dict(found.most_common())

    def counts(self) -> dict[str, int]:
        found = Counter(self.states)
        return {kind.value: found[kind] for kind in State}

    def column(self, name: str) -> Floats:
        """A numeric column of the source, with NaN for its gaps. Values for each sample are averaged over K."""
        return column_scores(self.records, name, self.k)

    def take(self, rows: Sequence[int] | Integers) -> "Study":
        records = [self.records[i] for i in rows]
        return Study(records, [self.attempts[i] for i in rows], [self.verdicts[i] for i in rows], self.rules)

    def reclustered(self, attempts: Sequence[Attempt]) -> "Study":
        """The same grades under other clusters."""
        return self._judged(attempts, [verdict.grades for verdict in self.verdicts])

    def resampled(
        self, positions: Sequence[int], rules: Rules | None = None, entails: Entails | None = None
    ) -> "Study":
        """The study of only the samples at these positions, or under other rules of agreement."""
        rules = rules or self.rules
        questions = [one.replies(positions) for one in self.attempts]
        if entails and rules.agree == "entailment":
            attempts = clustered_by_entailment(questions, rules, entails)
        else:
            attempts = [clustered(replies, rules) for replies in questions]
        grades = [tuple([verdict.grades[i] for i in positions]) for verdict in self.verdicts]
        return replace(self, rules=rules)._judged(attempts, grades)

    def _judged(self, attempts: Sequence[Attempt], grades: Sequence[tuple[Grade, ...]]) -> "Study":
        verdicts = [_verdict(one, graded, None, self.rules) for one, graded in zip(attempts, grades, strict=True)]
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
    """Read, grade and cluster each distinct response once.

    A record's labels outrank the grader, which outranks the alias rules.
    """
    size = max(len(records), 1) if grader or interpreter.rules.agree == "entailment" else _AT_ONCE
    attempts: list[Attempt] = []
    verdicts: list[Verdict] = []
    for start in range(0, len(records), size):
        part = records[start : start + size]
        questions = interpreter.replies(part, k)
        given = interpreter.served(part, served) if served else None
        settled = [_settled(record, replies) for record, replies in zip(part, questions, strict=True)]
        known = _graded(part, _to_grade(questions, settled, given, interpreter.rules), interpreter, grader)
        grades = [
            tuple(
                [fixed or known[i, reading.text] for fixed, reading in zip(settled[i], replies.readings, strict=True)]
            )
            for i, replies in enumerate(questions)
        ]
        for i, record in enumerate(part):
            if grader or record.labels:
                questions[i] = _corrected(questions[i], grades[i])
        for i, one in enumerate(interpreter.cluster(questions, given)):
            attempts.append(one)
            verdict = _verdict(one, grades[i], known.get((i, given[i].text)) if given else None, interpreter.rules)
            if one.reading and given and part[i].served_label is not None:
                verdict = verdict._replace(served_correct=part[i].served_label)
            verdicts.append(verdict)
    return Study(records, attempts, verdicts, interpreter.rules)


def _group_of(prompt: Prompt) -> Hashable:
    """A conversation's last turn is its question. Its system message only sets the scene."""
    asked = " ".join(words(prompt.question))
    earlier = [turn["content"] for turn in prompt.turns[:-1] if turn["role"] not in ("system", "developer")]
    return (asked, tuple(earlier), prompt.passages) if earlier or prompt.passages else asked


def _settled(record: Record, replies: Replies) -> list[Grade | None]:
    """The grade of each sample that needs no grader."""
    by_status = {Status.ANSWERED: None, Status.LOST: _LOST, Status.DECLINED: None if record.answers else WRONG}
    grades = [by_status[status] for status in replies.statuses]
    for position, label in enumerate((record.labels or ())[: len(grades)]):
        if label is not None and grades[position] is not _LOST:
            grades[position] = Grade(label)
    return grades


def _to_grade(
    questions: Sequence[Replies], settled: Sequence[list[Grade | None]], given: Sequence[Reading] | None, rules: Rules
) -> dict[tuple[int, str], Reading]:
    """Each distinct response that is not settled, by its question's position and its text."""
    wanted = {
        (i, reading.text): reading
        for i, replies in enumerate(questions)
        for reading, fixed in zip(replies.readings, settled[i], strict=True)
        if fixed is None
    }
    for i, reading in enumerate(given or ()):
        is_sampled = any(words(reading.text) == words(sampled.text) for sampled in questions[i].readings)
        if not is_sampled and (reading.asserts or rules.protocol == "paper"):
            wanted[i, reading.text] = reading
    return wanted


def _graded(
    records: Sequence[Record], wanted: dict[tuple[int, str], Reading], interpreter: Interpreter, grader: Grader | None
) -> dict[tuple[int, str], Grade]:
    """An outside grader is not asked about an abstention."""
    known: dict[tuple[int, str], Grade] = {}
    if grader:
        asked = [key for key, reading in wanted.items() if reading.answer is not None]
        cases = [Case(records[i].prompt, records[i].answers, text) for i, text in asked]
        known = dict(zip(asked, grader(cases), strict=True))
    rest = [key for key in wanted if key not in known]
    by_rules = interpreter.grade([(records[key[0]].prompt, records[key[0]].answers, wanted[key]) for key in rest])
    return known | dict(zip(rest, by_rules, strict=True))


def _corrected(replies: Replies, grades: Sequence[Grade]) -> Replies:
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


def _verdict(one: Attempt, grades: tuple[Grade, ...], apart: Grade | None, rules: Rules) -> Verdict:
    """`apart` is the grade of a served reply that is none of the samples."""
    served = NO_GOLD
    if one.served is not None:
        served = grades[one.served]
    elif apart and one.reading:
        served = apart
    return Verdict(*state(one, grades, rules), grades, None if served == DECLINED else served.correct)
