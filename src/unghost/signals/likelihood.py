"""Signals from the token scores that were recorded while sampling."""

from collections.abc import Callable, Iterator, Sequence
from math import log
from statistics import fmean
from typing import Literal, NamedTuple

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.signals.context import Need, SignalContext
from unghost.signals.hidden import served_position
from unghost.stats.estimate import Floats

type Kind = Literal["logprobs", "entropies"]


class LogprobFeatures(NamedTuple):
    log_surprise: float
    mean: float
    lowest: float
    first: float
    log_tokens: float


class EntropyFeatures(NamedTuple):
    mean: float
    highest: float
    first: float
    log_first: float


def token_scores(attempt: Attempt, kind: Kind) -> list[Sequence[float] | None]:
    """Each sample's values. None where it has none, or where they also cover reasoning."""
    scores = []
    for sample, response in zip(attempt.samples, attempt.responses, strict=True):
        values = sample.logprobs if kind == "logprobs" else sample.entropies
        scores.append(values if values and response == sample.text.strip() else None)
    return scores


def need(context: SignalContext, kind: Kind) -> None:
    context.require(Need.LOGPROBS if kind == "logprobs" else Need.ENTROPIES)


def averaged(kind: Kind, summary: Callable[[Sequence[float]], float]) -> Callable[[SignalContext], Floats]:
    """The signal that summarises each sample's tokens, and takes the mean over the samples that have any."""

    def score(attempt: Attempt) -> float | None:
        summaries = [summary(values) for values in token_scores(attempt, kind) if values]
        return fmean(summaries) if summaries else None

    def signal(context: SignalContext) -> Floats:
        need(context, kind)
        return context.each(score)

    return signal


sequence_logprob = averaged("logprobs", lambda values: -sum(values))
mean_logprob = averaged("logprobs", lambda values: -fmean(values))
min_logprob = averaged("logprobs", lambda values: -min(values))
entropy = averaged("entropies", fmean)


def logprob_features(context: SignalContext) -> Floats:
    rows = [
        LogprobFeatures(log(1e-3 + abs(sum(values))), fmean(values), min(values), values[0], log(len(values)))
        for values in _served_scores(context, "logprobs")
    ]
    return np.array(rows)


def entropy_features(context: SignalContext) -> Floats:
    rows = [
        EntropyFeatures(fmean(values), max(values), values[0], log(1e-3 + abs(values[0])))
        for values in _served_scores(context, "entropies")
    ]
    return np.array(rows)


def _served_scores(context: SignalContext, kind: Kind) -> Iterator[Sequence[float]]:
    """Each served sample's values, or one NaN where it has none."""
    for attempt in context.attempts:
        position = served_position(attempt)
        values = None if position is None else token_scores(attempt, kind)[position]
        yield values or [np.nan]
