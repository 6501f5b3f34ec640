"""What else could have been fitted: guards on fewer signals, and on other data sets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unghost.analysis.candidate import Candidate
from unghost.analysis.detectability import GHOST, RIGHT
from unghost.corpus.records import Usage
from unghost.guard.threshold import hold_out, promising
from unghost.guard.training import Trainer
from unghost.stats.estimate import Floats, Measured, share_among
from unghost.stats.ranking import auc

_KINDS = {"text": ("disagreement", "length", "question"), "token scores": ("sequence_logprob", "entropy")}


class Expense(NamedTuple):
    """For one question. NaN where the source does not say."""

    calls: float = 0
    tokens: float = 0
    seconds: float = 0

    @classmethod
    def of(cls, usages: Sequence[Usage | None], questions: int) -> Expense:
        """The mean over questions. Samples with no record are taken to cost what the others did."""
        known = [usage for usage in usages if usage]
        calls = len(usages) / max(questions, 1)
        if not known:
            return cls(calls, np.nan, np.nan) if usages else cls()
        tokens = sum(usage.prompt_tokens + usage.completion_tokens for usage in known) or np.nan
        return cls(calls, calls * tokens / len(known), calls * sum(usage.seconds for usage in known) / len(known))


@dataclass(frozen=True)
class Choice:
    """The guard that `fit` would save with only these signals, on its held-out questions."""

    label: str
    expense: Expense
    ghost_auc: float
    ghost_recall: Measured


@dataclass(frozen=True)
class Transfer:
    """One data set, scored by weights that were learned only from the others.

    `ghost_auc_when_seen` is the saved guard's, on those of the data set's questions that it never learned from.
    """

    held_out: str | None
    auc: float
    ghost_auc: float
    ghost_auc_when_seen: float


def growing(names: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each kind of signal with all the cheaper ones, under the name of what it adds."""
    steps = {label: [name for name in names if name in kind] for label, kind in _KINDS.items()}
    steps |= {name: [name] for name in names if not any(name in kind for kind in _KINDS.values())}
    chosen: set[str] = set()
    for label, step in steps.items():
        if step:
            title = f"+ {label}" if chosen else label
            chosen.update(step)
            yield title, [name for name in names if name in chosen]


def choice(
    label: str,
    candidate: Candidate,
    trainer: Trainer,
    names: Sequence[str],
    expenses: Mapping[str, Expense],
    fpr: float,
    seed: int,
) -> Choice:
    split = hold_out(candidate.wrong, candidate.groups, fpr, seed)
    scorer = trainer.fit(names, split.train)
    threshold = promising(scorer.risk(trainer.of(names, split.right)), fpr)
    risks = scorer.risk(trainer.of(names, split.held_out))
    of = candidate.classes.of[candidate.rows[split.held_out]]
    attempts = candidate.study.attempts
    of_samples = Expense.of([sample.usage for attempt in attempts for sample in attempt.samples], len(attempts))
    total = np.sum([of_samples, *(expenses.get(name, Expense()) for name in names)], axis=0)
    return Choice(
        label,
        Expense(*total.tolist()),
        auc(risks, of == GHOST, of == RIGHT),
        share_among(risks > threshold, of == GHOST, candidate.groups[split.held_out], "none was held out"),
    )


def transfer(candidate: Candidate, trainer: Trainer, names: Sequence[str], saved: Floats) -> list[Transfer]:
    """`saved` has the saved guard's risk for each of the trainer's rows, and NaN for those that it learned from."""
    of = candidate.classes.of[candidate.rows]
    found = []
    for dataset in np.unique(trainer.datasets):
        test = np.flatnonzero(trainer.datasets == dataset)
        train = np.flatnonzero(~np.isin(trainer.groups, trainer.groups[test]))
        if len(set(trainer.wrong[train])) < 2:
            continue
        moved = trainer.risk(names, train, test)
        right, ghost = of[test] == RIGHT, of[test] == GHOST
        held_out = ~np.isnan(saved[test])
        found.append(
            Transfer(
                held_out=candidate.study.records[candidate.rows[test[0]]].dataset,
                auc=auc(moved, ~right, right),
                ghost_auc=auc(moved, ghost, right),
                ghost_auc_when_seen=auc(saved[test], ghost & held_out, right & held_out),
            )
        )
    return found
