"""The threshold that gives any guard its false-alarm promise, and the questions set aside for it."""

from typing import NamedTuple

import numpy as np

from unghost.errors import InputError
from unghost.stats.calibration import negatives_needed, promised_threshold
from unghost.stats.estimate import Floats, Integers, Mask

HELD_OUT = 0.3
FEWEST = 15  # right answers, and wrong ones, left to learn from
_MARGIN = 1e-6  # keeps a tie with the threshold unflagged when another batch shape rounds it differently


class Split(NamedTuple):
    """The rows to learn from, the rows held out, and among those one right answer for each distinct question."""

    train: Integers
    held_out: Integers
    right: Integers


def hold_out(wrong: Mask, groups: Integers, fpr: float, seed: int) -> Split:
    """Hold out 30% of the distinct questions, or as many more as the promise needs."""
    order, firsts = _shuffled(groups, seed)
    right = firsts[~wrong[firsts]]
    edge = max(order[firsts[int(HELD_OUT * len(firsts))]], order[right[: negatives_needed(fpr)]].max(initial=0))
    return Split(np.flatnonzero(order > edge), np.flatnonzero(order <= edge), right[order[right] <= edge])


def hold_out_all(wrong: Mask, groups: Integers, seed: int) -> Split:
    """For weights that are not learned here, every question can set the threshold."""
    _, firsts = _shuffled(groups, seed)
    return Split(np.arange(0), np.arange(len(wrong)), firsts[~wrong[firsts]])


def require_right_answers(wrong: Mask, groups: Integers, fpr: float) -> None:
    """Refuse labels that are too few for the promise."""
    _, firsts = np.unique(groups, return_index=True)
    right = int((~wrong[firsts]).sum())
    if right < negatives_needed(fpr):
        raise InputError(
            f"promising --fpr {fpr:g} needs {negatives_needed(fpr)} distinct questions with a right served answer to "
            f"set the threshold, and there are {right}. Label more questions, or raise --fpr."
        )


def promising(risks: Floats, fpr: float) -> float:
    """The threshold for the risks of right answers that the weights never saw. NaN is one that is always flagged."""
    value = promised_threshold(np.nan_to_num(risks, nan=np.inf), fpr)
    if value == np.inf:
        raise InputError(
            f"{np.isnan(risks).sum()} of {len(risks)} right answers cannot be checked, and are flagged whatever the "
            f"threshold, so --fpr {fpr:g} cannot be promised. Add a verifier or samples that cover them."
        )
    return value + min(_MARGIN, (1 - value) / 100)


def _shuffled(groups: Integers, seed: int) -> tuple[Integers, Integers]:
    """Each row's place in a random order of the groups, and each group's first row in that order."""
    order = np.random.default_rng(seed).permutation(groups.max() + 1)[groups]
    return order, np.unique(order, return_index=True)[1]
