"""One model on one data set, with every question graded and given its state."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress, repeat
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from unghost.analysis.grading import DECLINED, Grader, corrected, grades_of
from unghost.answers.consensus import Attempt, Entails, clustered, clustered_by_entailment
from unghost.answers.grade import NO_GOLD, Grade
from unghost.answers.grids import batches, column, shared
from unghost.answers.interpreter import Interpreter
from unghost.answers.state import State, state
from unghost.answers.status import Status
from unghost.answers.words import tokens
from unghost.corpus.records import Compact, Prompt, Record
from unghost.errors import InputError
from unghost.options import Rules
from unghost.signals.columns import column_scores
from unghost.stats.estimate import Floats, Integers, Mask
from unghost.stats.resample import Cells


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
        return column(map(attrgetter("state"), self.verdicts))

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
    def complete(self) -> Mask:
        """The questions that lost no sample."""
        lost = Status.LOST
        return np.fromiter((lost not in one.statuses for one in self.attempts), np.bool_)

    @cached_property
    def served_wrong(self) -> Mask:
        return np.fromiter((verdict.served_correct is False for verdict in self.verdicts), np.bool_)

    @cached_property
    def plurality(self) -> Floats:
        return np.fromiter(map(attrgetter("plurality"), self.attempts), float)

    @cached_property
    def disagreement(self) -> Floats:
        return np.fromiter(map(attrgetter("disagreement"), self.attempts), float)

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
        readings = chain.from_iterable(map(attrgetter("readings"), self.attempts))
        found = Counter(map(attrgetter("method"), readings))
        for one in compress(self.attempts, ~self.complete):
            lost = [status is Status.LOST for status in one.statuses]
            found -= Counter(reading.method for reading in compress(one.readings, lost))
        return dict(found.most_common())

    def counts(self) -> dict[str, int]:
        found = Counter(self.states)
        return {kind.value: found[kind] for kind in State}

    def column(self, name: str) -> Floats:
        """A numeric column of the source, with NaN for its gaps. Values for each sample are averaged over K."""
        return column_scores(self.records, name, self.k)

    def take(self, rows: Sequence[int] | Integers) -> Study:
        records = [self.records[i] for i in rows]
        return Study(records, [self.attempts[i] for i in rows], [self.verdicts[i] for i in rows], self.rules)

    def reclustered(self, attempts: Sequence[Attempt]) -> Study:
        """The same grades under other clusters."""
        return self._judged(attempts, [verdict.grades for verdict in self.verdicts])

    def resampled(self, positions: Sequence[int], rules: Rules | None = None, entails: Entails | None = None) -> Study:
        """The study of only the samples at these positions, or under other rules of agreement."""
        rules = rules or self.rules
        questions = [one.replies(positions) for one in self.attempts]
        if entails and rules.agree == "entailment":
            attempts = clustered_by_entailment(questions, rules, entails)
        else:
            attempts = clustered(questions, rules)
        grades = [tuple([verdict.grades[i] for i in positions]) for verdict in self.verdicts]
        return replace(self, rules=rules)._judged(attempts, grades)

    def _judged(self, attempts: Sequence[Attempt], grades: Sequence[tuple[Grade, ...]]) -> Study:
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
    """Read, grade and cluster each distinct response once."""
    asks_a_model = grader or interpreter.rules.agree == "entailment"
    attempts: list[Attempt] = []
    verdicts: list[Verdict] = []
    for batch in [records] if asks_a_model and records else batches(records, k):
        questions = interpreter.replies(batch, k)
        given = interpreter.served(batch, served) if served else None
        grades = grades_of(batch, questions, given, interpreter, grader)
        for row, record in enumerate(batch):
            if grader or record.labels:
                questions[row] = corrected(questions[row], grades.of_samples[row])
        found = interpreter.cluster(questions, given)
        apart = map(grades.of_served.get, range(len(batch)))
        judged = list(map(_verdict, found, grades.of_samples, apart, repeat(interpreter.rules)))
        attempts += found
        verdicts += shared(list(map(_with_served_label, judged, found, batch, strict=True)) if given else judged)
    return Study(records, attempts, verdicts, interpreter.rules)


def _group_of(prompt: Prompt) -> Hashable:
    """A conversation's last turn is its question. Its system message only sets the scene."""
    asked = " ".join(tokens(prompt.question))
    earlier = [turn["content"] for turn in prompt.turns[:-1] if turn["role"] not in ("system", "developer")]
    return (asked, tuple(earlier), prompt.passages) if earlier or prompt.passages else asked


def _with_served_label(verdict: Verdict, attempt: Attempt, record: Record) -> Verdict:
    is_labelled = attempt.reading is not None and record.served_label is not None
    return verdict._replace(served_correct=record.served_label) if is_labelled else verdict


def _verdict(one: Attempt, grades: tuple[Grade, ...], apart: Grade | None, rules: Rules) -> Verdict:
    """`apart` is the grade of a served reply that is none of the samples."""
    served = NO_GOLD
    if one.served is not None:
        served = grades[one.served]
    elif apart and one.reading:
        served = apart
    return Verdict(*state(one, grades, rules), grades, None if served == DECLINED else served.correct)
