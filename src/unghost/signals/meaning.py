"""Signals from embeddings and entailment. Where a formula has a main answer, it is the first sample."""

from collections import Counter
from collections.abc import Iterable
from math import exp, fsum, log
from statistics import fmean

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.answers.paper.first_sentence import sentences
from unghost.signals.context import SignalContext, floats
from unghost.signals.likelihood import need, token_scores
from unghost.stats.estimate import Floats


def semantic(context: SignalContext) -> Floats:
    return 1 - context.similarities[:, 0]


def cosine(context: SignalContext) -> Floats:
    return (1 - context.similarities[:, 1]) / 2


def cocoa(context: SignalContext) -> Floats:
    need(context, "logprobs")
    surprise = context.each(lambda one: -sum(token_scores(one, "logprobs")[0] or [np.nan]))
    return surprise * (1 - context.similarities[:, 1])


def semantic_entropy(context: SignalContext) -> Floats:
    return floats(_entropy(Counter(one.clusters).values()) for one in context.meanings)


def weighted_semantic_entropy(context: SignalContext) -> Floats:
    """Each distinct response weighs its length-normalised probability once, however often it was drawn."""
    need(context, "logprobs")

    def score(one: Attempt) -> float | None:
        masses: dict[int, dict[str, float]] = {}
        for cluster, text, values in zip(one.clusters, one.responses, token_scores(one, "logprobs"), strict=True):
            if not values:
                return None
            masses.setdefault(cluster, {})[text] = exp(max(fmean(values), -700))
        return _entropy([sum(mass.values()) for mass in masses.values()])

    return floats(map(score, context.meanings))


def semantic_sets(context: SignalContext) -> Floats:
    return floats(len(set(one.clusters)) for one in context.meanings)


def contradiction(context: SignalContext) -> Floats:
    """Only the first sample's pairs are run."""
    context.need_pairs()
    pairs = [(one.responses[0], other) for one in context.attempts for other in one.responses[1:]]
    both_ways = context.models.entailment(pairs + [(second, first) for first, second in pairs])
    return np.asarray(both_ways[:, 1].reshape(2, -1, context.k - 1).mean((0, 2), dtype=float))


def selfcheck_nli(context: SignalContext) -> Floats:
    context.need_pairs()
    by_question = [
        [(sentence, other) for sentence in sentences(one.responses[0]) for other in one.responses[1:]]
        for one in context.attempts
    ]
    entail, contradict = context.models.entailment([pair for pairs in by_question for pair in pairs]).astype(float).T
    parts = np.split(contradict / (entail + contradict), np.cumsum([len(pairs) for pairs in by_question])[:-1])
    return floats(part.mean() if len(part) else None for part in parts)


def degree(context: SignalContext) -> Floats:
    return np.asarray(1 - context.relations[0].mean((1, 2)))


def eigenvalues(context: SignalContext) -> Floats:
    return np.asarray(np.maximum(0, 1 - np.linalg.eigvalsh(_laplacian(context))).sum(1))


def eccentricity(context: SignalContext) -> Floats:
    values, vectors = np.linalg.eigh(_laplacian(context))
    centred = (vectors - vectors.mean(1, keepdims=True)) * (values < 0.9)[:, None]
    return np.asarray(np.linalg.norm(centred, axis=(1, 2)))


def kernel_entropy(context: SignalContext) -> Floats:
    entail, contradict = context.relations
    weights = _symmetric(2 * entail + (1 - entail - contradict))
    values, vectors = np.linalg.eigh(np.eye(context.k) * weights.sum(2, keepdims=True) - weights)
    heat = (vectors * np.exp(-0.3 * values)[:, None]) @ vectors.mT
    spectrum = np.linalg.eigvalsh(_scaled(heat, heat.diagonal(0, 1, 2)) / context.k).clip(1e-300)
    return np.asarray(-(spectrum * np.log(spectrum)).sum(1) / log(context.k))


def _entropy(masses: Iterable[float]) -> float:
    masses = list(masses)
    total = fsum(masses)
    return fsum(mass / total * log(total / mass) for mass in masses)


def _laplacian(context: SignalContext) -> Floats:
    weights = _symmetric(context.relations[0])
    return np.eye(context.k) - _scaled(weights, weights.sum(2))


def _symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.mT) / 2


def _scaled(matrices: Floats, diagonals: Floats) -> Floats:
    return np.asarray(matrices / np.sqrt(diagonals[:, :, None] * diagonals[:, None]))
