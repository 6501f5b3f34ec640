"""A study as a guard sees it: which served answers are graded, and what can be learned from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from unghost.analysis.detectability import FLICKERING, GHOST, LEFT_OUT, OTHER_ERROR, RIGHT, Classes
from unghost.analysis.study import Study
from unghost.guard.examination import Examination
from unghost.guard.probe import MOST_ROWS
from unghost.guard.training import Example, Trainer
from unghost.signals.hidden import states_of
from unghost.signals.signal import Shape
from unghost.stats.estimate import Floats, Integers, Mask


@dataclass(frozen=True)
class Candidate:
    """`regimes` is the study that says which errors are Ghosts. For a one-sample guard it has more samples."""

    study: Study
    regimes: Study

    @cached_property
    def rows(self) -> Integers:
        """The questions whose served answer is graded."""
        served = zip(self.study.attempts, self.study.verdicts, strict=True)
        return np.flatnonzero(
            [attempt.answer is not None and verdict.served_correct is not None for attempt, verdict in served]
        )

    @cached_property
    def wrong(self) -> Mask:
        return np.array([not self.study.verdicts[row].served_correct for row in self.rows.tolist()], dtype=np.bool_)

    @property
    def groups(self) -> Integers:
        return np.asarray(self.study.groups[self.rows])

    @cached_property
    def classes(self) -> Classes:
        """Right served answers are the negatives. A wrong one to a "correct" question is an error of neither regime."""
        regimes = self.regimes
        can_repeat = regimes.k > 1
        kinds = [~self.wrong, regimes.ghost[self.rows] & can_repeat, regimes.flickering[self.rows]]
        of = np.full(len(self.study.records), LEFT_OUT)
        of[self.rows] = np.select(kinds, [RIGHT, GHOST, FLICKERING], OTHER_ERROR)
        return Classes(of, regimes.plurality, regimes.strata, regimes.groups)

    def spread(self, values: Floats) -> Floats:
        """Values for `rows`, among NaN for the other questions."""
        result = np.full(len(self.study.records), np.nan)
        result[self.rows] = values
        return result

    def trainer(self, examination: Examination, names: Sequence[str]) -> Trainer:
        """What learns from these signals. Its rows are `rows`."""
        study, rows = self.study, self.rows
        shapes = {name: examination.shape(name) for name in names if examination.shape(name) is not Shape.COLUMNS}
        room = max(0, MOST_ROWS - len(rows))
        unserved = {name: list(islice(self._unserved(), room)) for name in shapes if shapes[name] is Shape.LAYERS}
        _, datasets = np.unique([str(record.dataset) for record in study.records], return_inverse=True)
        return Trainer(
            features={name: examination.features(name)[rows] for name in names},
            shapes=shapes,
            wrong=self.wrong,
            scattered=self.wrong & study.flickering[rows],
            disagreement=study.disagreement[rows],
            groups=self.groups,
            datasets=datasets[rows],
            unserved=unserved,
        )

    def _unserved(self) -> Iterator[Example]:
        """The hidden states of each other distinct graded answer to these questions."""
        for place, row in enumerate(self.rows.tolist()):
            attempt = self.study.attempts[row]
            for text in attempt.distinct(self.study.rules):
                position = attempt.responses.index(text)
                correct = self.study.verdicts[row].grades[position].correct
                if text == attempt.answer or correct is None:
                    continue
                states = states_of(attempt.samples[position])
                if states is not None:
                    yield Example(place, states, not correct)
