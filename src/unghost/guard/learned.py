"""Scores for the signals that are learned from labels. No question is scored by a model that saw it."""

from unghost.guard.detectors import DETECTORS, need_both_classes
from unghost.signals.catalogue import SIGNALS
from unghost.stats.estimate import Floats, Integers, Mask

__all__ = ["learned_scores", "need_both_classes"]


def learned_scores(name: str, features: Floats, labels: Mask, groups: Integers, seed: int) -> Floats:
    need_both_classes(labels)
    return DETECTORS[SIGNALS[name].shape](features, labels, groups).out_of_fold(seed)
