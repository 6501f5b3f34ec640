"""Signals from other models. Two models seldom repeat the same mistake, so these see what agreement cannot."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from unghost.answers.consensus import Attempt
from unghost.answers.status import Status
from unghost.signals.context import Need, SignalContext
from unghost.signals.text import lexical, served_text
from unghost.stats.estimate import Floats

_SPELLED_CHARACTERS = 200


class VerifierFeatures(NamedTuple):
    """How another model's samples bear on the served answer."""

    doubt: float
    least_doubt: float
    spelling: float
    support_for_all_samples: float
    plurality: float
    sure_doubt: float
    declined_share: float


class AgreementFeatures(NamedTuple):
    """How far a model's own samples back the served answer and each other."""

    disagreement: float
    no_majority: float
    lexical: float
    support: float


class Surprise(NamedTuple):
    """Minus the log-probability that another model gives to the served answer."""

    per_token: float
    in_all: float
    at_worst_token: float


def backings(context: SignalContext, pairs: Sequence[tuple[str, Attempt]]) -> list[list[float]]:
    """For each answer and witness, the support of each sample that arrived. One that declines gives none."""
    triples = {
        (witness.prompt._replace(id="", turns=()), answer, response): None
        for answer, witness in pairs
        for response, status in zip(witness.responses, witness.statuses, strict=True)
        if status is Status.ANSWERED
    }
    supports = context.models.interpreter.support(list(triples))
    known = {(prompt.question, *texts): value for (prompt, *texts), value in zip(triples, supports, strict=True)}
    return [
        [
            known[witness.question, answer, response] if status is Status.ANSWERED else 0.0
            for response, status in zip(witness.responses, witness.statuses, strict=True)
            if status is not Status.LOST
        ]
        for answer, witness in pairs
    ]


def verifier(context: SignalContext) -> Floats:
    return verifier_features(context)[:, VerifierFeatures._fields.index("doubt")]


def verifier_features(context: SignalContext) -> Floats:
    """`[questions, features]`: the mean over the other models that gave every sample asked of them."""
    totals = np.zeros((len(context.attempts), len(VerifierFeatures._fields)))
    counts = np.zeros((len(context.attempts), 1))
    for opinions in context.second_opinions:
        whole = {
            row: witness for row, witness in enumerate(opinions) if witness and Status.LOST not in witness.statuses
        }
        pairs = [
            (text, witness)
            for row, witness in whole.items()
            for text in (served_text(context.attempts[row]), *context.attempts[row].responses)
        ]
        supports = iter(backings(context, pairs))
        for row, witness in whole.items():
            attempt = context.attempts[row]
            of_served = next(supports)
            of_samples = [next(supports) for _ in attempt.responses]
            totals[row] += _against(served_text(attempt), witness, of_served, of_samples)
            counts[row] += 1
    return np.asarray(totals / np.where(counts > 0, counts, np.nan))


def _against(answer: str, witness: Attempt, of_served: list[float], of_samples: list[list[float]]) -> VerifierFeatures:
    spelled = answer[:_SPELLED_CHARACTERS].lower()
    doubt = 1 - fmean(of_served)
    return VerifierFeatures(
        doubt=doubt,
        least_doubt=1 - max(of_served),
        spelling=fmean(fuzz.ratio(spelled, text[:_SPELLED_CHARACTERS].lower()) / 100 for text in witness.responses),
        support_for_all_samples=fmean(map(fmean, of_samples)),
        plurality=witness.plurality,
        sure_doubt=doubt * witness.plurality,
        declined_share=len(witness.declined) / len(witness.samples),
    )


def verifier_likelihood(context: SignalContext) -> Floats:
    return verifier_likelihood_features(context)[:, Surprise._fields.index("per_token")]


def verifier_likelihood_features(context: SignalContext) -> Floats:
    context.require(Need.LOCAL_VERIFIER)
    assert context.models.local_verifier is not None
    prompts = [attempt.prompt for attempt in context.attempts]
    answers = [[served_text(attempt)] for attempt in context.attempts]
    scored = context.models.local_verifier.likelihoods(prompts, answers)
    return np.array([Surprise(-fmean(values), -sum(values), -min(values)) for (values,) in scored])


def agreement_features(context: SignalContext) -> Floats:
    supports = backings(context, [(served_text(attempt), attempt) for attempt in context.attempts])
    rows = [
        AgreementFeatures(attempt.disagreement, attempt.plurality <= 0.5, dispersion, fmean(support or [np.nan]))
        for attempt, dispersion, support in zip(context.attempts, lexical(context), supports, strict=True)
    ]
    return np.array(rows, dtype=float)
