"""How well one score separates each regime of error from the right answers."""

from dataclasses import dataclass

import numpy as np

from unghost.analysis.study import Study
from unghost.analysis.table import defined
from unghost.options import Statistics
from unghost.stats.estimate import Floats, Integers, Mask, Measured, Undefined, percentile
from unghost.stats.hypothesis import permutation_p
from unghost.stats.ranking import auc, average_precision, placements, rank_test, rejection_ratio, spearman, weighted_auc
from unghost.stats.resample import Cells, bootstrap

RIGHT, GHOST, FLICKERING, OTHER_ERROR, LEFT_OUT = range(5)
_NAMES = {RIGHT: "correct question", GHOST: "Ghost", FLICKERING: "Flickering error"}
Number = float | Undefined


@dataclass(frozen=True)
class Classes:
    """Each question's class, its plurality, and its stratum of equal plurality and disagreement."""

    of: Integers
    plurality: Floats
    strata: Integers

    @classmethod
    def by_state(cls, study: Study) -> "Classes":
        """As the paper has it: a question with one right sample is a negative."""
        of = np.select([study.correct, study.ghost, study.flickering], [RIGHT, GHOST, FLICKERING], LEFT_OUT)
        return cls(of, study.plurality, study.strata)

    def take(self, rows: Mask | Integers) -> "Classes":
        return Classes(self.of[rows], self.plurality[rows], self.strata[rows])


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


def detectability(scores: Floats, classes: Classes, statistics: Statistics) -> Detectability:
    counted = classes.of != LEFT_OUT
    kept = counted & ~np.isnan(scores)
    scores, classes = scores[kept], classes.take(kept)
    right, ghost, flickering = (classes.of == own for own in (RIGHT, GHOST, FLICKERING))
    wrong, scattered = ~right, classes.plurality <= 0.5
    matched = int(np.isin(classes.strata[ghost], classes.strata[right]).sum())
    no_right = _lacks(classes, RIGHT)
    no_errors = no_right or (None if wrong.any() else "there is no error with a score")
    no_gap = _lacks(classes, RIGHT, GHOST, FLICKERING)
    no_match = _lacks(classes, RIGHT, GHOST) or (
        None if matched else "no Ghost has a correct question of equal agreement"
    )
    reasons = [no_errors, _lacks(classes, RIGHT, GHOST), _lacks(classes, RIGHT, FLICKERING), no_match, no_gap]
    figures, used = _intervals(scores, classes, reasons, statistics)
    regimes = ghost | flickering

    def gap_p() -> float:
        return permutation_p(
            placements(scores[regimes], scores[right]), ghost[regimes], statistics.resamples, statistics.seed
        )

    return Detectability(
        auc=figures[0],
        ghost_auc=figures[1],
        flickering_auc=figures[2],
        matched_ghost_auc=figures[3],
        gap=figures[4],
        gap_p=Undefined(no_gap) if no_gap else gap_p(),
        chance_gap=defined(auc(scores, scattered, ~scattered) - 0.5, "every plurality is on one side of a half"),
        coupling=defined(spearman(scores, classes.plurality), "the signal or the plurality is constant"),
        matched_ghosts=matched,
        matched_p=Undefined(no_match) if no_match else rank_test(scores, ghost, right, classes.strata)[1],
        mann_whitney_p=Undefined(no_errors) if no_errors else rank_test(scores, wrong, right)[0],
        ghost_weight=float(ghost.sum() / regimes.sum())
        if regimes.any()
        else Undefined("there is no error with a score"),
        auprc=Undefined(no_errors) if no_errors else average_precision(scores, wrong),
        rejection_ratio=Undefined(no_errors) if no_errors else rejection_ratio(scores, wrong),
        mean_correct=_mean(scores[right]),
        mean_wrong=_mean(scores[wrong]),
        questions=len(scores),
        missing=int(counted.sum()) - len(scores),
        resamples_used=used,
    )


def point_gap(scores: Floats, study: Study) -> float:
    """The gap without an interval. NaN if a class is empty."""
    known = ~np.isnan(scores)
    return auc(scores, study.flickering & known, study.correct & known) - auc(
        scores, study.ghost & known, study.correct & known
    )


def ghost_auc_difference(first: Floats, second: Floats, classes: Classes, statistics: Statistics) -> Measured:
    """The first score's Ghost AUC less the second's, with an interval from resampling the same questions for both."""
    kept = np.isin(classes.of, (RIGHT, GHOST)) & ~np.isnan(first) & ~np.isnan(second)
    if reason := _lacks(classes.take(kept), RIGHT, GHOST):
        return Undefined(reason)
    cells = Cells.by(classes.of[kept], first[kept], second[kept])
    ghost = classes.of[kept][cells.members] == GHOST
    aucs = [weighted_auc(scores[kept][cells.members], ghost, ~ghost) for scores in (first, second)]
    values, replicates = bootstrap(cells, aucs, statistics.resamples, statistics.seed)
    return percentile(values[0] - values[1], replicates[0] - replicates[1])


def _intervals(
    scores: Floats, classes: Classes, reasons: list[str | None], statistics: Statistics
) -> tuple[list[Measured], int]:
    """The overall, Ghost, Flickering and matched AUCs and the gap, all from the same resamples."""
    if reasons[0]:
        return [Undefined(reason or reasons[0]) for reason in reasons], 0
    cells = Cells.by(classes.of, scores, classes.strata)
    own, of = scores[cells.members], classes.of[cells.members]
    right = of == RIGHT
    aucs = [weighted_auc(own, positive, right) for positive in (~right, of == GHOST, of == FLICKERING)]
    aucs.append(weighted_auc(own, of == GHOST, right, classes.strata[cells.members]))
    values, replicates = bootstrap(cells, aucs, statistics.resamples, statistics.seed)
    pairs = [*zip(values, replicates, strict=True), (values[2] - values[1], replicates[2] - replicates[1])]
    figures = [Undefined(reason) if reason else percentile(*pair) for reason, pair in zip(reasons, pairs, strict=True)]
    return figures, min(
        int(np.isfinite(pair[1]).sum()) for reason, pair in zip(reasons, pairs, strict=True) if not reason
    )


def _lacks(classes: Classes, *needed: int) -> str | None:
    return next((f"there is no {_NAMES[own]} with a score" for own in needed if own not in classes.of), None)


def _mean(scores: Floats) -> Number:
    finite = scores[np.isfinite(scores)]
    return float(finite.mean()) if len(finite) else Undefined("there is no such question")
