"""Signals from a second model. Two models seldom repeat the same mistake, so this sees what agreement cannot."""

from statistics import fmean

import numpy as np
from rapidfuzz import fuzz

from unghost.answers.consensus import Attempt
from unghost.answers.interpreter import support
from unghost.answers.status import Status
from unghost.errors import Unavailable
from unghost.signals.context import SignalContext
from unghost.signals.text import disagreement, lexical, served_text
from unghost.stats.estimate import Floats


def backing(answer: str, witness: Attempt) -> list[float]:
    """The support of each of a witness's samples that arrived. One that declines gives none."""
    pairs = [
        (text, own) for text, own in zip(witness.responses, witness.statuses, strict=True) if own is not Status.LOST
    ]
    scores = {text: support(witness.question, answer, text) for text, own in set(pairs) if own is Status.ANSWERED}
    return [scores.get(text, 0.0) for text, _ in pairs]


def verifier(context: SignalContext) -> Floats:
    return verifier_features(context)[:, 0]


def verifier_features(context: SignalContext) -> Floats:
    """`[questions, 7]`. The first is one minus the verifier's mean support for the served answer."""
    features = np.full((len(context.attempts), 7), np.nan)
    for row, one, witness in zip(features, context.attempts, context.second_opinions, strict=True):
        answer = served_text(one)
        if witness is None or Status.LOST in witness.statuses:  # fewer opinions would skew every feature
            continue
        supports = backing(answer, witness)
        spelling = fmean(fuzz.ratio(answer[:200].lower(), text[:200].lower()) / 100 for text in witness.responses)
        everyone = fmean(fmean(backing(text, witness)) for text in one.responses)
        doubt, sure = 1 - fmean(supports), witness.plurality
        row[:] = (
            doubt,
            1 - max(supports),
            spelling,
            everyone,
            sure,
            doubt * sure,
            len(witness.declined) / len(witness.samples),
        )
    return features


def verifier_likelihood(context: SignalContext) -> Floats:
    return verifier_likelihood_features(context)[:, 0]


def verifier_likelihood_features(context: SignalContext) -> Floats:
    """`[questions, 3]`: the verifier's surprise at the served answer, per token, in all, and at its worst token."""
    if context.models.verifier is None:
        raise Unavailable("needs a local --verifier-model")
    attempts = context.attempts
    scored = context.models.verifier.likelihoods(
        [one.prompt for one in attempts], [[served_text(one)] for one in attempts]
    )
    return -np.array([[fmean(values), sum(values), min(values)] for (values,) in scored])


def agreement_features(context: SignalContext) -> Floats:
    """`[questions, 4]`: how far the model's own samples back the served answer and each other."""
    context.need_pairs()
    own = context.each(lambda one: fmean(backing(served_text(one), one) or [np.nan]))
    return np.column_stack(
        [disagreement(context), context.each(lambda one: one.plurality <= 0.5), lexical(context), own]
    )
