"""The online detector on diffusion runs. (Appendices O, P.1 and P.2.)"""

from dataclasses import dataclass

import numpy as np

from unghost.analysis.controls.context import Context, graded
from unghost.analysis.detectability import Classes, detectability
from unghost.analysis.scoring import labelled_features
from unghost.analysis.study import Study
from unghost.analysis.table import Table, ratio
from unghost.guard.learned import need_both_classes
from unghost.guard.online import fit_stages, margins, staged_logits
from unghost.signals.online import AGREEMENT, BLOCKS, OVERLAP, checkpoints, online_features
from unghost.signals.trajectory import trajectory_of
from unghost.stats.estimate import Floats, share
from unghost.stats.ranking import auc

_ABLATIONS = {
    "per-step agreement": [AGREEMENT],
    "plus text overlap": [AGREEMENT, OVERLAP],
    "consistency block": list(BLOCKS["consistency"]),
    "full detector": list(range(36)),
}


@dataclass(frozen=True)
class Watched:
    """The labelled questions that have trajectories, with their features `[questions, checkpoints, 36]`."""

    study: Study
    features: Floats

    @classmethod
    def of(cls, study: Study, context: Context) -> "Watched":
        rows, features = labelled_features(
            study, online_features(context.evidence(study)), np.arange(len(study.records))
        )
        return cls(study.take(rows), features)

    @property
    def steps(self) -> list[int]:
        trajectory = trajectory_of(self.study.attempts[0].samples[0])
        return checkpoints(trajectory.steps if trajectory else 1)


def online(context: Context) -> list[Table]:
    watched, options = Watched.of(context.study, context), context.statistics
    study, features = watched.study, watched.features
    need_both_classes(study.wrong)
    peaks = {
        name: staged_logits(features[..., columns], study.wrong, study.groups, options.seed).max(1)
        for name, columns in _ABLATIONS.items()
    }
    measured = {
        name: detectability(scores, Classes.by_state(study), options)
        for name, scores in {"final agreement": study.disagreement, **peaks}.items()
    }
    warned = np.maximum.accumulate(
        margins(features, study.wrong, study.groups, context.online_fpr, options.seed) > 0, axis=1
    )
    steps, full = np.array(watched.steps), measured["full detector"]
    groups = {"all errors": study.wrong, "ghost": study.ghost, "flickering": study.flickering, "correct": study.correct}
    detection = [
        {
            "questions": name,
            "auc": figure,
            "warned_share": share(int(warned[own, -1].sum()), int(own.sum()), f"there are no {name} questions"),
            "median_step": np.median(steps[warned[own & warned[:, -1]].argmax(1)]) if warned[own].any() else np.nan,
        }
        for (name, own), figure in zip(
            groups.items(), (full.auc, full.ghost_auc, full.flickering_auc, None), strict=True
        )
    ]
    over_steps = [
        {
            "step": int(step),
            **{f"{name}_share": ratio(warned[groups[name], i].sum(), groups[name].sum()) for name in list(groups)[1:]},
        }
        for i, step in enumerate(steps)
    ]
    note = (
        f"Warned correct questions are the cumulative false positives, held to {context.online_fpr:.0%} on other folds."
    )
    ablation = [{"features": name, "auc": own.auc, "ghost_auc": own.ghost_auc} for name, own in measured.items()]
    return [
        Table("online", "Early warning", detection, note),
        Table("online_steps", "Questions warned of by each step", over_steps),
        Table("online_features", "What each block of features adds", ablation),
        *_transfer(watched, peaks["full detector"], context),
    ]


def _transfer(watched: Watched, own: Floats, context: Context) -> list[Table]:
    study, asked = watched.study, {one.question for one in watched.study.attempts}
    parts = [Watched.of(graded(other.study), context) for other in context.others]
    parts = [part for part in parts if part.features.shape[1:] == watched.features.shape[1:]]
    if not parts:
        return []
    unseen = np.array([one.question not in asked for part in parts for one in part.study.attempts])
    features, wrong = (
        np.concatenate([part.features for part in parts]),
        np.concatenate([part.study.wrong for part in parts]),
    )
    if not unseen.any():
        return []
    moved = fit_stages(features[unseen], wrong[unseen])(watched.features).max(1)
    rows = [
        {
            "trained_on": name,
            "auc": auc(scores, study.wrong, study.correct),
            "ghost_auc": auc(scores, study.ghost, study.correct),
        }
        for name, scores in (("this data set, out of fold", own), ("the other data sets", moved))
    ]
    return [Table("online_transfer", "Transfer to a held-out data set", rows)]
