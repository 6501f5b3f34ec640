"""Signals from embeddings and entailment. Where a formula has a main answer, it is the first sample."""

from collections import Counter
from collections.abc import Iterable
from math import exp, fsum, log
from statistics import fmean

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.answers.sentences import sentences
from unghost.signals.evidence import Evidence, floats
from unghost.signals.likelihood import need, token_scores
from unghost.stats.estimate import Floats


def semantic(evidence: Evidence) -> Floats:
    return 1 - evidence.similarities[:, 0]


def cosine(evidence: Evidence) -> Floats:
    return (1 - evidence.similarities[:, 1]) / 2


def cocoa(evidence: Evidence) -> Floats:
    need(evidence, "logprobs")
    surprise = evidence.each(lambda one: -sum(token_scores(one, "logprobs")[0] or [np.nan]))
    return surprise * (1 - evidence.similarities[:, 1])


def semantic_entropy(evidence: Evidence) -> Floats:
    return floats(_entropy(Counter(one.clusters).values()) for one in evidence.meanings)


def weighted_semantic_entropy(evidence: Evidence) -> Floats:
    """Each distinct response weighs its length-normalised probability once, however often it was drawn."""
    need(evidence, "logprobs")

    def score(one: Attempt) -> float | None:
        masses: dict[int, dict[str, float]] = {}
        for cluster, text, values in zip(one.clusters, one.responses, token_scores(one, "logprobs"), strict=True):
            if not values:
                return None
            masses.setdefault(cluster, {})[text] = exp(max(fmean(values), -700))
        return _entropy([sum(mass.values()) for mass in masses.values()])

    return floats(map(score, evidence.meanings))


def semantic_sets(evidence: Evidence) -> Floats:
    return floats(len(set(one.clusters)) for one in evidence.meanings)


def contradiction(evidence: Evidence) -> Floats:
    """Only the first sample's pairs are run."""
    evidence.need_pairs()
    pairs = [(one.responses[0], other) for one in evidence.attempts for other in one.responses[1:]]
    both_ways = evidence.aids.entailment(pairs + [(second, first) for first, second in pairs])
    return np.asarray(both_ways[:, 1].reshape(2, -1, evidence.k - 1).mean((0, 2), dtype=float))


def selfcheck_nli(evidence: Evidence) -> Floats:
    evidence.need_pairs()
    own = [
        [(sentence, other) for sentence in sentences(one.responses[0]) for other in one.responses[1:]]
        for one in evidence.attempts
    ]
    entail, contradict = evidence.aids.entailment([pair for pairs in own for pair in pairs]).astype(float).T
    parts = np.split(contradict / (entail + contradict), np.cumsum([len(pairs) for pairs in own])[:-1])
    return floats(part.mean() if len(part) else None for part in parts)


def degree(evidence: Evidence) -> Floats:
    return np.asarray(1 - evidence.relations[0].mean((1, 2)))


def eigenvalues(evidence: Evidence) -> Floats:
    return np.asarray(np.maximum(0, 1 - np.linalg.eigvalsh(_laplacian(evidence))).sum(1))


def eccentricity(evidence: Evidence) -> Floats:
    values, vectors = np.linalg.eigh(_laplacian(evidence))
    centred = (vectors - vectors.mean(1, keepdims=True)) * (values < 0.9)[:, None]
    return np.asarray(np.linalg.norm(centred, axis=(1, 2)))


def kernel_entropy(evidence: Evidence) -> Floats:
    entail, contradict = evidence.relations
    weights = _symmetric(2 * entail + (1 - entail - contradict))
    values, vectors = np.linalg.eigh(np.eye(evidence.k) * weights.sum(2, keepdims=True) - weights)
    heat = (vectors * np.exp(-0.3 * values)[:, None]) @ vectors.mT
    spectrum = np.linalg.eigvalsh(_scaled(heat, heat.diagonal(0, 1, 2)) / evidence.k).clip(1e-300)
    return np.asarray(-(spectrum * np.log(spectrum)).sum(1) / log(evidence.k))


def _entropy(masses: Iterable[float]) -> float:
    masses = list(masses)
    total = fsum(masses)
    return fsum(mass / total * log(total / mass) for mass in masses)


def _laplacian(evidence: Evidence) -> Floats:
    weights = _symmetric(evidence.relations[0])
    return np.eye(evidence.k) - _scaled(weights, weights.sum(2))


def _symmetric(matrices: Floats) -> Floats:
    return (matrices + matrices.mT) / 2


def _scaled(matrices: Floats, diagonals: Floats) -> Floats:
    return np.asarray(matrices / np.sqrt(diagonals[:, :, None] * diagonals[:, None]))
