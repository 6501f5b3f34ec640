"""How well one score separates each regime of error from the right answers."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unghost.analysis.study import Study
from unghost.options import Statistics
from unghost.stats.estimate import Floats, Integers, Mask, Measured, Number, Undefined, defined, percentile
from unghost.stats.hypothesis import permutation_p
from unghost.stats.ranking import auc, average_precision, placements, rank_test, rejection_ratio, spearman, weighted_auc
from unghost.stats.resample import Cells, bootstrap

RIGHT, GHOST, FLICKERING, OTHER_ERROR, LEFT_OUT = range(5)
_NAMES = {RIGHT: "correct question", GHOST: "Ghost", FLICKERING: "Flickering error"}
_NO_ERROR = Undefined("there is no error with a score")


@dataclass(frozen=True)
class Classes:
    """Each question's class, its plurality, and its stratum of equal plurality and disagreement.

    `groups` are equal for questions that ask the same thing, which intervals and tests do not count as independent.
    """

    of: Integers
    plurality: Floats
    strata: Integers
    groups: Integers | None = None

    @classmethod
    def by_state(cls, study: Study) -> Classes:
        """As the paper has it: a question with one right sample is a negative."""
        of = np.select([study.correct, study.ghost, study.flickering], [RIGHT, GHOST, FLICKERING], LEFT_OUT)
        return cls(of.astype(np.int8), study.plurality, study.strata, study.groups)

    def take(self, rows: Mask | Integers) -> Classes:
        groups = None if self.groups is None else self.groups[rows]
        return Classes(self.of[rows], self.plurality[rows], self.strata[rows], groups)


@dataclass(frozen=True)
class Detectability:
    """The overall AUC is `ghost_weight * ghost_auc + (1 - ghost_weight) * flickering_auc` (the paper's appendix S).

    `questions` have a score and `missing` lack one. `resamples_used` leaves out resamples that lack a class.
    """

    auc: Measured
    ghost_auc: Measured
    flickering_auc: Measured
    matched_ghost_auc: Measured
    gap: Measured
    gap_p: Number
    chance_gap: Number
    coupling: Number
    matched_ghosts: int
    matched_p: Number
    mann_whitney_p: Number
    ghost_weight: Number
    auprc: Number
    rejection_ratio: Number
    mean_correct: Number
    mean_wrong: Number
    questions: int
    missing: int
    resamples_used: int
    gap_holm_p: Number | None = None


class _Intervals(NamedTuple):
    overall: Measured
    ghost: Measured
    flickering: Measured
    matched: Measured
    gap: Measured
    resamples_used: int


def detectability(scores: Floats, classes: Classes, statistics: Statistics) -> Detectability:
    counted = classes.of != LEFT_OUT
    kept = counted & ~np.isnan(scores)
    if not kept.all():
        scores = scores[kept]
        classes = classes.take(kept)
    right = classes.of == RIGHT
    ghost = classes.of == GHOST
    regimes = ghost | (classes.of == FLICKERING)
    wrong = ~right
    scattered = classes.plurality <= 0.5
    no_errors = _lacks_errors(classes)
    no_match = _lacks_match(classes)
    intervals = _intervals(scores, classes, statistics)
    return Detectability(
        auc=intervals.overall,
        ghost_auc=intervals.ghost,
        flickering_auc=intervals.flickering,
        matched_ghost_auc=intervals.matched,
        gap=intervals.gap,
        gap_p=_lacks(classes, RIGHT, GHOST, FLICKERING) or _gap_p(scores, classes, regimes, statistics),
        chance_gap=defined(auc(scores, scattered, ~scattered) - 0.5, "every plurality is on one side of a half"),
        coupling=defined(spearman(scores, classes.plurality), "the signal or the plurality is constant"),
        matched_ghosts=_matched_ghosts(classes),
        matched_p=no_match or rank_test(scores, ghost, right, classes.strata, classes.groups).higher,
        mann_whitney_p=no_errors or rank_test(scores, wrong, right, groups=classes.groups).two_sided,
        ghost_weight=float(ghost.sum() / regimes.sum()) if regimes.any() else _NO_ERROR,
        auprc=no_errors or average_precision(scores, wrong),
        rejection_ratio=no_errors or rejection_ratio(scores, wrong),
        mean_correct=_mean(scores[right]),
        mean_wrong=_mean(scores[wrong]),
        questions=len(scores),
        missing=int(counted.sum()) - len(scores),
        resamples_used=intervals.resamples_used,
    )


def point_gap(scores: Floats, study: Study) -> float:
    """The gap without an interval. NaN if a class is empty."""
    known = ~np.isnan(scores)
    right = study.correct & known
    return auc(scores, study.flickering & known, right) - auc(scores, study.ghost & known, right)


def ghost_auc_difference(first: Floats, second: Floats, classes: Classes, statistics: Statistics) -> Measured:
    """The first score's Ghost AUC less the second's, with an interval from resampling the same questions for both."""
    kept = np.isin(classes.of, (RIGHT, GHOST)) & ~np.isnan(first) & ~np.isnan(second)
    classes = classes.take(kept)
    if undefined := _lacks(classes, RIGHT, GHOST):
        return undefined
    cells = Cells.by(classes.of, first[kept], second[kept])
    ghost = classes.of[cells.members] == GHOST
    aucs = [weighted_auc(scores[kept][cells.members], ghost, ~ghost) for scores in (first, second)]
    values, replicates = bootstrap(cells, aucs, statistics.resamples, statistics.seed, classes.groups)
    return percentile(values[0] - values[1], replicates[0] - replicates[1])


def _gap_p(scores: Floats, classes: Classes, regimes: Mask, statistics: Statistics) -> float:
    errors = classes.take(regimes)
    placed = placements(scores[regimes], scores[classes.of == RIGHT])
    return permutation_p(placed, errors.of == GHOST, statistics.resamples, statistics.seed, errors.groups)


def _intervals(scores: Floats, classes: Classes, statistics: Statistics) -> _Intervals:
    """The four AUCs and the gap, all from the same resamples."""
    no_ghost = _lacks(classes, RIGHT, GHOST)
    no_flickering = _lacks(classes, RIGHT, FLICKERING)
    no_match = _lacks_match(classes)
    no_gap = no_ghost or no_flickering
    if no_errors := _lacks_errors(classes):
        return _Intervals(
            no_errors, no_ghost or no_errors, no_flickering or no_errors, no_match or no_errors, no_gap or no_errors, 0
        )
    cells = Cells.by(classes.of, scores, classes.strata)
    cell_scores = scores[cells.members]
    cell_classes = classes.take(cells.members)
    right = cell_classes.of == RIGHT
    aucs = [
        weighted_auc(cell_scores, ~right, right),
        weighted_auc(cell_scores, cell_classes.of == GHOST, right),
        weighted_auc(cell_scores, cell_classes.of == FLICKERING, right),
        weighted_auc(cell_scores, cell_classes.of == GHOST, right, cell_classes.strata),
    ]
    values, replicates = bootstrap(cells, aucs, statistics.resamples, statistics.seed, classes.groups)
    overall, ghost, flickering, matched = np.column_stack([values, replicates])
    used = []

    def interval(value_then_replicates: Floats) -> Measured:
        used.append(int(np.isfinite(value_then_replicates[1:]).sum()))
        return percentile(value_then_replicates[0], value_then_replicates[1:])

    return _Intervals(
        overall=interval(overall),
        ghost=no_ghost or interval(ghost),
        flickering=no_flickering or interval(flickering),
        matched=no_match or interval(matched),
        gap=no_gap or interval(flickering - ghost),
        resamples_used=min(used),
    )


def _matched_ghosts(classes: Classes) -> int:
    """How many Ghosts share a stratum with a correct question."""
    return int(np.isin(classes.strata[classes.of == GHOST], classes.strata[classes.of == RIGHT]).sum())


def _lacks(classes: Classes, *needed: int) -> Undefined | None:
    for kind in needed:
        if kind not in classes.of:
            return Undefined(f"there is no {_NAMES[kind]} with a score")
    return None


def _lacks_errors(classes: Classes) -> Undefined | None:
    if RIGHT in classes.of and (classes.of == RIGHT).all():
        return _NO_ERROR
    return _lacks(classes, RIGHT)


def _lacks_match(classes: Classes) -> Undefined | None:
    if _matched_ghosts(classes):
        return None
    return _lacks(classes, RIGHT, GHOST) or Undefined("no Ghost has a correct question of equal agreement")


def _mean(scores: Floats) -> Number:
    finite = scores[np.isfinite(scores)]
    return float(finite.mean()) if len(finite) else Undefined("there is no such question")
