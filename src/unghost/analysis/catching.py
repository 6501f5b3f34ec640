"""Which score catches the most Ghosts for a given share of false alarms."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask, Measured, Undefined, share_among
from unghost.stats.ranking import rank_test

FALSE_ALARMS = 0.1
FEW = 30
TOO_FEW = Undefined(f"there are fewer than {FEW} Ghosts or right answers")
NONE_WORKS = Undefined("no signal clearly flags Ghosts more often than right answers")
_SIGNIFICANCE = 0.025


@dataclass(frozen=True)
class Catch:
    """What flagging every score above `threshold` does to these questions. A question with no score is not flagged."""

    signal: str
    threshold: float
    false_alarm_rate: float
    ghost_recall: Measured


def best_catch(scores: Mapping[str, Floats], ghost: Mask, right: Mask, groups: Integers) -> Catch | Undefined:
    """The score that flags the most Ghosts, if it beats chance after Bonferroni's correction for trying several."""
    if min(ghost.sum(), right.sum()) < FEW:
        return TOO_FEW
    thresholds = {}
    for name, values in scores.items():
        negatives = values[right & ~np.isnan(values)]
        if len(negatives) >= FEW:
            thresholds[name] = float(np.quantile(negatives, 1 - FALSE_ALARMS, method="higher"))
    if not thresholds:
        return NONE_WORKS
    best = max(thresholds, key=lambda name: int((scores[name][ghost] > thresholds[name]).sum()))
    flagged = scores[best] > thresholds[best]
    if rank_test(flagged.astype(float), ghost, right, groups=groups).higher * len(thresholds) >= _SIGNIFICANCE:
        return NONE_WORKS
    recall = share_among(flagged, ghost, groups, "there are no Ghosts")
    return Catch(best, thresholds[best], float(flagged[right].mean()), recall)
