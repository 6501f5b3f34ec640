"""Each question's score under each signal."""

from collections.abc import Sequence

import numpy as np

from unghost.analysis.study import Study
from unghost.answers.status import Status
from unghost.errors import ModelError, Unavailable
from unghost.guard.learned import learned_scores
from unghost.signals.catalogue import SIGNALS, Signal, complete
from unghost.signals.context import SignalContext, SignalModels
from unghost.stats.estimate import Floats, Integers


def scores_of(
    study: Study, signals: Sequence[Signal], models: SignalModels, seed: int
) -> tuple[dict[str, Floats], dict[str, str]]:
    """Scores, which are NaN for a question that has none, and why each skipped signal was skipped."""
    whole = np.flatnonzero([Status.LOST not in one.statuses for one in study.attempts])
    evidence = SignalContext([study.attempts[i] for i in whole.tolist()], study.rules, models)
    scores, skipped = {}, {}
    for signal in signals:
        try:
            if not len(whole):
                raise Unavailable("no question has all its samples")
            rows: Integers = whole
            if signal.score:
                values = signal.score(evidence)
                values = values.round(10) if signal.name in SIGNALS else values  # so that rounding error breaks no tie
            else:
                rows, features = labelled_features(study, signal.vectors(evidence), whole)
                values = learned_scores(signal.name, features, study.wrong[rows], study.groups[rows], seed)
        except (Unavailable, ModelError) as error:
            skipped[signal.name] = str(error)
        else:
            scores[signal.name] = np.full(len(study.attempts), np.nan)
            scores[signal.name][rows] = values
    return scores, skipped


def labelled_features(study: Study, features: Floats, rows: Integers) -> tuple[Integers, Floats]:
    """Of the study's `rows`, those that are right or wrong and have every feature, with their features."""
    kept = complete(features) & (study.correct | study.wrong)[rows]
    return rows[kept], features[kept]
