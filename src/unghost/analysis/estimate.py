"""How many served answers are wrong, where most or all of them have no gold."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np

from unghost.analysis.study import Study
from unghost.guard.verdict import Checked
from unghost.options import Statistics
from unghost.stats.estimate import Estimate, Floats, Integers, Mask, Measured, Undefined, percentile
from unghost.stats.prediction import predicted_counts
from unghost.verifiers.protocol import Evidence, Stance

# Without labels, the mean risk is taken to be off by up to the first of these where every risk is 0 or 1, and by up to
# the second where every risk is a half.
_DECIDED_ERROR = 0.15
_UNDECIDED_ERROR = 0.35


@dataclass(frozen=True)
class ErrorEstimate:
    """The share of served answers that are wrong, and the share of those that have a plurality above a half.

    With `labels` for a random few, these have 95% intervals. With none they are a guard's opinion, and each interval is
    an allowance for its error, which promises nothing.
    """

    wrong_share: Measured
    repeated_share: Measured
    labels: int


def estimate_errors(study: Study, checks: Sequence[Checked], statistics: Statistics) -> ErrorEstimate:
    """Estimate from a guard's verdict on each question of the study, and from whichever served answers are graded."""
    served = [row for row in _served_rows(study) if checks[row].status != "declined"]
    risks = np.array([checks[row].risk for row in served], dtype=float)
    wrong = 1 - np.array([study.verdicts[row].served_correct for row in served], dtype=float)
    repeated = study.plurality[served] > 0.5
    labels = int((~np.isnan(wrong)).sum())
    judged = ~np.isnan(risks)
    if not labels and not judged.any():
        unknown = Undefined("no served answer could be checked")
        return ErrorEstimate(unknown, unknown, 0)
    if labels:
        risks[~judged] = risks[judged].mean() if judged.any() else 0.0
        wrong_share, repeated_share = _with_labels(risks, wrong, repeated, study.groups[served], statistics)
    else:
        wrong_share, repeated_share = _without_labels(risks, repeated, study.groups[served])
    if study.k < 2:
        repeated_share = Undefined("one response a question cannot show what repeats")
    return ErrorEstimate(wrong_share, repeated_share, labels)


def review_rows(study: Study, count: int, seed: int) -> list[int]:
    """Up to `count` served answers that have no label yet, in a random order, so that the first few are random too."""
    shuffled = np.random.default_rng(seed).permutation(_served_rows(study)).tolist()
    return [row for row in shuffled if study.verdicts[row].served_correct is None][:count]


def backed_by_all(checked: Checked) -> bool:
    """Whether some verifier supports the answer and none contradicts it. Such a Ghost is often a fault in the gold."""
    return _stances(checked) - {Stance.SILENT} == {Stance.SUPPORTS}


def disputed(checked: Checked) -> bool:
    """Whether the answer is flagged and some verifier contradicts it."""
    return checked.flagged and Stance.CONTRADICTS in _stances(checked)


def _stances(checked: Checked) -> set[Stance]:
    """The stances of outside verifiers, on the answer and on its claims."""
    evidence: list[Evidence] = list(checked.evidence)
    for claim in checked.claims or ():
        evidence += claim.evidence
    return {item.stance for item in evidence if item.kind != "samples"}


def _served_rows(study: Study) -> list[int]:
    return [row for row, attempt in enumerate(study.attempts) if attempt.answer is not None]


def _with_labels(
    risks: Floats, wrong: Floats, repeated: Mask, groups: Integers, statistics: Statistics
) -> tuple[Measured, Measured]:
    counts, draws = predicted_counts(risks, wrong, [repeated, ~repeated], groups, statistics.resamples, statistics.seed)
    wrong_share = _around(counts.sum() / len(risks), draws.sum(0) / len(risks))
    if not counts.sum():
        return wrong_share, Undefined("no error was found")
    with np.errstate(invalid="ignore"):
        return wrong_share, _around(counts[0] / counts.sum(), draws[0] / draws.sum(0))


def _around(value: float, draws: Floats) -> Estimate:
    interval = percentile(value, draws)
    return Estimate(interval.value, min(interval.low, interval.value), max(interval.high, interval.value))


def _without_labels(risks: Floats, repeated: Mask, groups: Integers) -> tuple[Measured, Measured]:
    """The mean risk, with an allowance for the guard's error and for chance. An unchecked answer may be either."""
    judged = ~np.isnan(risks)
    risks = risks[judged]
    questions = len(np.unique(groups[judged]))
    spread = float(np.mean(risks * (1 - risks)))
    error = _DECIDED_ERROR + (_UNDECIDED_ERROR - _DECIDED_ERROR) * 4 * spread
    mean = float(risks.mean())
    known = _give_or_take(mean, hypot(error, 2 * sqrt(spread / questions)))
    unchecked = 1 - float(judged.mean())
    wrong_share = Estimate(mean, known.low * (1 - unchecked), known.high * (1 - unchecked) + unchecked)
    if not mean:
        return wrong_share, Undefined("no error was found")
    repeating = float(risks[repeated[judged]].sum() / risks.sum())
    return wrong_share, _give_or_take(repeating, hypot(error, 2 * sqrt(spread / questions) / mean))


def _give_or_take(share: float, margin: float) -> Estimate:
    return Estimate(share, max(0.0, share - margin), min(1.0, share + margin))
