"""The one out-of-fold routine."""

from collections.abc import Callable, Iterator

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask

# Learns from the first rows and gives scores `[rows, ...]` for the second.
type Learner = Callable[[Integers, Integers], Floats]

FOLDS = 5


def splits(labels: Mask, groups: Integers, folds: int = FOLDS, seed: int = 0) -> Iterator[tuple[Integers, Integers]]:
    """Training and test rows of folds that are balanced by label and never divide a group."""
    _, group = np.unique(groups, return_inverse=True)
    rate = np.bincount(group, labels) / np.bincount(group)
    order = np.lexsort((np.random.default_rng(seed).random(len(rate)), rate))
    fold = np.empty(len(rate), dtype=int)
    fold[order] = np.arange(len(rate)) % folds
    for held in range(min(folds, len(rate))):
        yield np.flatnonzero(fold[group] != held), np.flatnonzero(fold[group] == held)


def out_of_fold(learner: Learner, labels: Mask, groups: Integers, shuffles: int = 1, seed: int = 0) -> Floats:
    """Each row's score from a model that never saw its group, averaged over shuffles."""
    rounds = []
    for shuffle in range(shuffles):
        folds = list(splits(labels, groups, FOLDS, seed + shuffle))
        scores = np.concatenate([learner(train, test) for train, test in folds])
        scored_rows = np.concatenate([test for _, test in folds])
        rounds.append(scores[np.argsort(scored_rows)])
    return np.asarray(np.mean(rounds, axis=0))
