"""Each question's score under each signal."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from unghost.analysis.study import Study
from unghost.errors import ModelError, Unavailable
from unghost.guard.detectors import DETECTORS, need_both_classes
from unghost.signals.catalogue import SIGNALS
from unghost.signals.context import SignalContext, SignalModels
from unghost.signals.signal import Signal, complete
from unghost.stats.estimate import Floats, Integers, Mask


def scores_of(
    study: Study, signals: Sequence[Signal], models: SignalModels, seed: int
) -> tuple[dict[str, Floats], dict[str, str]]:
    """Scores, which are NaN for a question that has none, and why each skipped signal was skipped."""
    whole = np.flatnonzero(study.complete)
    if not len(whole):
        return {}, {signal.name: "no question has all its samples" for signal in signals}
    context = SignalContext(list(compress(study.attempts, study.complete)), study.rules, models)
    scores: dict[str, Floats] = {}
    skipped: dict[str, str] = {}
    for signal in signals:
        try:
            rows, values = _scored(signal, context, study, whole, seed)
        except (Unavailable, ModelError) as error:
            skipped[signal.name] = str(error)
        else:
            scores[signal.name] = np.full(len(study.attempts), np.nan)
            scores[signal.name][rows] = values
    return scores, skipped


def _scored(signal: Signal, context: SignalContext, study: Study, rows: Integers, seed: int) -> tuple[Integers, Floats]:
    """Those of the `rows` that the signal can score, and their scores."""
    if signal.score is None:
        rows, features = labelled_features(study, signal.vectors(context), rows)
        return rows, learned_scores(signal.name, features, study.wrong[rows], study.groups[rows], seed)
    values = signal.score(context)
    return rows, values.round(10) if signal.name in SIGNALS else values  # so that rounding error breaks no tie


def learned_scores(name: str, features: Floats, labels: Mask, groups: Integers, seed: int) -> Floats:
    """Scores of a signal that is learned from labels. No question is scored by a model that saw it."""
    need_both_classes(labels)
    return DETECTORS[SIGNALS[name].shape](features, labels, groups).out_of_fold(seed)


def labelled_features(study: Study, features: Floats, rows: Integers) -> tuple[Integers, Floats]:
    """Of the study's `rows`, those that are right or wrong and have every feature, with their features."""
    kept = complete(features) & (study.correct | study.wrong)[rows]
    return rows[kept], features[kept]
