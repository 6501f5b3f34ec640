"""The online detector on diffusion runs. (Appendices O, P.1 and P.2.)"""

from dataclasses import dataclass

import numpy as np

from unghost.analysis.control_results import EarlyWarning, Separation, Warned
from unghost.analysis.controls.context import Context, graded
from unghost.analysis.detectability import Classes, detectability
from unghost.analysis.scoring import labelled_features
from unghost.analysis.study import Study
from unghost.guard.detectors import need_both_classes
from unghost.guard.online import fit_stages, margins, staged_logits
from unghost.signals.online import AGREEMENT, BLOCKS, OVERLAP, checkpoints, online_features
from unghost.signals.trajectory import trajectory_of
from unghost.stats.estimate import Floats, Integers, Mask, Measured, ratio, share_among
from unghost.stats.ranking import auc

_FULL = "full detector"
_ABLATIONS: dict[str, list[int] | slice] = {
    "per-step agreement": [AGREEMENT],
    "plus text overlap": [AGREEMENT, OVERLAP],
    "consistency block": list(BLOCKS["consistency"]),
    _FULL: slice(None),
}


@dataclass(frozen=True)
class Watched:
    """The labelled questions that have trajectories, with their features `[questions, checkpoints, features]`."""

    study: Study
    features: Floats

    @classmethod
    def of(cls, study: Study, context: Context) -> Watched:
        features = online_features(context.for_signals(study))
        rows, features = labelled_features(study, features, np.arange(len(study.records)))
        return cls(study.take(rows), features)

    @property
    def steps(self) -> list[int]:
        trajectory = trajectory_of(self.study.attempts[0].samples[0])
        return checkpoints(trajectory.steps if trajectory else 1)


def online(context: Context) -> EarlyWarning:
    watched = Watched.of(context.study, context)
    study = watched.study
    seed = context.statistics.seed
    need_both_classes(study.wrong)
    scores = {"final agreement": study.disagreement}
    for name, columns in _ABLATIONS.items():
        scores[name] = staged_logits(watched.features[..., columns], study.wrong, study.groups, seed).max(axis=1)
    classes = Classes.by_state(study)
    measured = {name: detectability(values, classes, context.statistics) for name, values in scores.items()}
    over_threshold = margins(watched.features, study.wrong, study.groups, context.online_fpr, seed) > 0
    warned = np.maximum.accumulate(over_threshold, axis=1)
    kinds = [
        ("all errors", study.wrong, measured[_FULL].auc),
        ("ghost", study.ghost, measured[_FULL].ghost_auc),
        ("flickering", study.flickering, measured[_FULL].flickering_auc),
        ("correct", study.correct, None),
    ]
    return EarlyWarning(
        fpr=context.online_fpr,
        steps=watched.steps,
        warned={
            name: _warned(name, warned[rows], study.groups[rows], watched.steps, figure) for name, rows, figure in kinds
        },
        features={name: Separation(figures.auc, figures.ghost_auc) for name, figures in measured.items()},
        transfer=_transfer(watched, scores[_FULL], context),
    )


def _warned(kind: str, warned: Mask, groups: Integers, steps: list[int], separation: Measured | None) -> Warned:
    """`warned` is `[questions, checkpoints]`, and stays true from a question's first warning."""
    ever = warned[:, -1]
    first_steps = np.array(steps)[warned[ever].argmax(axis=1)]
    return Warned(
        auc=separation,
        share=share_among(ever, np.ones_like(ever), groups, f"there are no {kind} questions"),
        median_step=float(np.median(first_steps)) if ever.any() else np.nan,
        by_step=[ratio(count, len(warned)) for count in warned.sum(axis=0)],
    )


def _transfer(watched: Watched, out_of_fold: Floats, context: Context) -> dict[str, Separation]:
    study = watched.study
    others = [Watched.of(graded(other.study), context) for other in context.others]
    others = [other for other in others if other.features.shape[1:] == watched.features.shape[1:]]
    asked = {attempt.question for attempt in study.attempts}
    unseen = np.array([attempt.question not in asked for other in others for attempt in other.study.attempts])
    if not unseen.any():
        return {}
    features = np.concatenate([other.features for other in others])
    wrong = np.concatenate([other.study.wrong for other in others])
    transferred = fit_stages(features[unseen], wrong[unseen])(watched.features).max(axis=1)
    trained_on = {"this data set, out of fold": out_of_fold, "the other data sets": transferred}
    return {
        name: Separation(auc(scores, study.wrong, study.correct), auc(scores, study.ghost, study.correct))
        for name, scores in trained_on.items()
    }
