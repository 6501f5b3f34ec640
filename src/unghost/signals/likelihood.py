"""Signals from the token scores that were recorded while sampling."""

from collections.abc import Callable, Sequence
from math import log
from statistics import fmean
from typing import Literal

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.corpus.reasoning import final_answer
from unghost.errors import Unavailable
from unghost.signals.context import SignalContext
from unghost.stats.estimate import Floats

Kind = Literal["logprobs", "entropies"]


def token_scores(one: Attempt, kind: Kind) -> list[Sequence[float] | None]:
    """Each sample's values. None where it has none, or where they also cover reasoning."""
    values = [getattr(sample, kind) for sample in one.samples]
    return [
        own if own and final_answer(s.text) == s.text.strip() else None
        for own, s in zip(values, one.samples, strict=True)
    ]


def need(context: SignalContext, kind: Kind) -> None:
    if not any(getattr(sample, kind) for one in context.attempts for sample in one.samples):
        raise Unavailable(f"the source has no token {'log-probabilities' if kind == 'logprobs' else kind}")


def averaged(kind: Kind, summary: Callable[[Sequence[float]], float]) -> Callable[[SignalContext], Floats]:
    """The signal that summarises each sample's tokens, and takes the mean over the samples that have any."""

    def score(one: Attempt) -> float | None:
        summaries = [summary(values) for values in token_scores(one, kind) if values]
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
    """`[questions, 5]` of the served sample's tokens."""
    return _features(context, "logprobs", lambda v: [log(1e-3 + abs(sum(v))), fmean(v), min(v), v[0], log(len(v))])


def entropy_features(context: SignalContext) -> Floats:
    """`[questions, 4]` of the served sample's tokens."""
    return _features(context, "entropies", lambda v: [fmean(v), max(v), v[0], log(1e-3 + abs(v[0]))])


def _features(context: SignalContext, kind: Kind, row: Callable[[Sequence[float]], list[float]]) -> Floats:
    need(context, kind)
    return np.array([row(token_scores(one, kind)[one.served or 0] or [np.nan]) for one in context.attempts])
