"""How good a guard is. Every figure is the saved guard's, on questions that it never learned from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from unghost.analysis.audit import Findings, Setting, measure
from unghost.analysis.candidate import Candidate
from unghost.analysis.choices import Choice, Transfer
from unghost.analysis.detectability import FLICKERING, GHOST, LEFT_OUT, RIGHT, Classes, Detectability, detectability
from unghost.errors import InputError
from unghost.guard.training import Trainer
from unghost.guard.verdict import Checked
from unghost.options import Statistics
from unghost.stats.calibration import calibration_error, reliability
from unghost.stats.estimate import Estimate, Floats, Integers, Mask, Measured, share_among
from unghost.stats.folds import out_of_fold
from unghost.stats.ranking import auc, rank_test

_CHANCE_P = 0.01  # weights whose ranking could arise by chance more often than this have learned nothing
_SETTLED_P = 0.001  # at which the held-out questions alone show that they have learned something
_NEARLY_BLIND = 0.15  # of errors caught
_AMPLE = 16  # right answers for each false alarm allowed, at which a threshold can use over half of its allowance


class Flagged(NamedTuple):
    """How many questions of one kind there are, and the share of them that is flagged."""

    questions: int
    share: Measured


@dataclass(frozen=True)
class Performance:
    """The saved guard on the held-out questions. `wrong` includes wrong answers served for "correct" questions."""

    right: Flagged
    ghost: Flagged
    flickering: Flagged
    wrong: Flagged
    ranking: Detectability


class CalibrationBin(NamedTuple):
    risk: float
    wrong_share: float
    questions: int


@dataclass(frozen=True)
class Assessment(Findings):
    """`held_out`, `by_setting` and `against_correct` have one entry for each setting.

    A setting's `checks` are the saved guard's verdicts on all its questions. Its signal `guard` is the same risk. That
    and the baselines have scores only for the held-out questions.
    """

    signals: Sequence[str]
    fpr: float
    threshold: float
    learned: bool
    """Whether weights were learned here, and not only the threshold."""
    warning: str | None
    held_out: Sequence[Mask]
    overall: Performance
    by_setting: Sequence[Performance]
    against_correct: Sequence[Mapping[str, Detectability]]
    calibration: Sequence[CalibrationBin]
    calibration_error: float
    choices: Sequence[Choice]
    transfer: Sequence[Transfer]
    saved_in: Path | None = field(default=None, kw_only=True)

    def ghost_recall(self) -> dict[str, Measured]:
        """The share of each setting's held-out Ghosts that the saved guard flags."""
        return {setting.name: found.ghost.share for setting, found in zip(self.settings, self.by_setting, strict=True)}


@dataclass(frozen=True)
class Trial:
    """A guard's verdicts on a candidate's questions, and which of those it never learned from."""

    candidate: Candidate
    checks: Sequence[Checked]
    held_out: Mask
    statistics: Statistics

    @property
    def risks(self) -> Floats:
        return np.array([check.risk for check in self.checks], dtype=float)

    def performance(self, among: Mask | None = None) -> Performance:
        rows = np.flatnonzero(self.held_out if among is None else self.held_out & among)
        classes = self.candidate.classes.take(rows)
        flagged = np.array([self.checks[row].flagged for row in rows.tolist()], dtype=np.bool_)
        groups = self.candidate.study.groups[rows]

        def of(kind: Mask) -> Flagged:
            return Flagged(int(kind.sum()), share_among(flagged, kind, groups, "none was held out"))

        return Performance(
            right=of(classes.of == RIGHT),
            ghost=of(classes.of == GHOST),
            flickering=of(classes.of == FLICKERING),
            wrong=of(~np.isin(classes.of, (RIGHT, LEFT_OUT))),
            ranking=detectability(self.risks[rows], classes, self.statistics),
        )

    def calibration(self) -> tuple[list[CalibrationBin], float]:
        """How often held-out answers of each risk are wrong, and the expected calibration error."""
        risks = self.risks[self.candidate.rows]
        kept = self.held_out[self.candidate.rows] & ~np.isnan(risks)
        risks, wrong = risks[kept], self.candidate.wrong[kept]
        bins = [CalibrationBin(risk, share, int(n)) for risk, share, n in zip(*reliability(risks, wrong), strict=True)]
        return bins, calibration_error(risks, wrong)

    def datasets(self) -> list[Mask]:
        names = np.array([str(record.dataset) for record in self.candidate.study.records])
        return [names == name for name in dict.fromkeys(names)]

    def setting(self, among: Mask, baselines: Mapping[str, Floats]) -> tuple[Setting, dict[str, Detectability]]:
        """One data set with the guard and its baselines, and the same scores against all "correct" questions."""
        rows = np.flatnonzero(among)
        study = self.candidate.regimes.take(rows)
        held_out = self.held_out[rows]
        everywhere = {"guard": self.risks, **baselines}
        scores = {name: np.where(held_out, values[rows], np.nan) for name, values in everywhere.items()}

        def signals(classes: Classes) -> dict[str, Detectability]:
            kept = classes.take(held_out)
            return {name: detectability(values[held_out], kept, self.statistics) for name, values in scores.items()}

        classes = self.candidate.classes.take(rows)
        setting = replace(
            measure(study, {}, self.statistics, classes),
            k=self.candidate.study.k,
            signals=signals(classes),
            scores=scores,
            checks=[self.checks[row] for row in rows.tolist()],
        )
        return setting, signals(Classes.by_state(study))

    def blindness(self, fpr: float) -> str | None:
        """What to say of a guard that catches next to nothing, and what would help."""
        found = self.performance()
        kind, caught = ("Ghosts", found.ghost) if found.ghost.questions else ("wrong answers", found.wrong)
        if not isinstance(caught.share, Estimate) or caught.share.value >= _NEARLY_BLIND:
            return None
        warning = (
            f"This guard is nearly blind to {kind}: it caught {round(caught.share.value * caught.questions)} "
            f"of the {caught.questions} that it never learned from."
        )
        of = self.candidate.classes.of[self.held_out]
        risks = np.nan_to_num(self.risks[self.held_out], nan=1.0)
        errors = risks[of == GHOST if found.ghost.questions else of != RIGHT]
        within_reach = float((errors > np.quantile(risks[of == RIGHT], 1 - fpr / 2, method="lower")).mean())
        more = ceil((_AMPLE / fpr / found.right.questions - 1) * len(self.candidate.rows))
        if within_reach >= _NEARLY_BLIND and more > 0:
            return (
                f"{warning} Its threshold rests on only {found.right.questions} right answers, and so must be "
                f"cautious. About {more:,} more labelled questions would let it catch some {within_reach:.0%}."
            )
        return (
            f"{warning} More labels would help little, since its evidence does not tell them from right answers. "
            "Add --documents or a verifier."
        )


def refuse_chance(trainer: Trainer, names: Sequence[str], held_out: Integers, risks: Floats, seed: int) -> None:
    """Refuse weights that rank errors no better than chance. `risks` are theirs for the rows `held_out`.

    Where those rows are too few to settle it, cross-validation asks the same of every row.
    """
    if _against_chance(risks, trainer.wrong[held_out], trainer.groups[held_out]).p <= _SETTLED_P:
        return
    risks = out_of_fold(partial(trainer.risk, names), trainer.wrong, trainer.groups, seed=seed)
    ranking = _against_chance(risks, trainer.wrong, trainer.groups)
    if ranking.p > _CHANCE_P:
        raise InputError(
            f"no guard was saved, because it learned nothing: its AUC on questions that it never saw is "
            f"{ranking.auc:.2f}, and 0.5 is chance. Check the labels, or add evidence: "
            "--documents, a verifier, or a run with token scores."
        )


class _Ranking(NamedTuple):
    auc: float
    p: float


def _against_chance(risks: Floats, wrong: Mask, groups: Integers) -> _Ranking:
    """How well the risks rank errors first, counting each distinct question once."""
    _, firsts = np.unique(groups, return_index=True)
    risks, wrong = np.nan_to_num(risks[firsts], nan=1.0), wrong[firsts]
    return _Ranking(auc(risks, wrong, ~wrong), rank_test(risks, wrong, ~wrong).higher)
