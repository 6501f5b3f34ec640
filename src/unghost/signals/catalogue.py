"""Every signal by name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.errors import InputError
from unghost.signals import crosscheck, hidden, introspection, likelihood, meaning, online, priors, text, trajectory
from unghost.signals.context import SignalContext
from unghost.stats.estimate import Floats

Compute = Callable[[SignalContext], Floats]


@dataclass(frozen=True)
class Signal:
    """`score` is one number a question, higher for more suspect. Without one, the score is learned from `features`.

    Either raises `Unavailable` if the source cannot support it, and gives NaN for a question that lacks what it needs.
    """

    name: str
    about: str
    score: Compute | None
    features: Compute | None = None

    def vectors(self, context: SignalContext) -> Floats:
        """What a guard learns from: `[questions, ...]`."""
        compute = self.features or self.score
        assert compute is not None
        values = compute(context)
        return values[:, None] if values.ndim == 1 else values


_ALL = [
    Signal(
        "disagreement", "the share of sample pairs that do not agree", text.disagreement, crosscheck.agreement_features
    ),
    Signal("first_sentence", "lexical dispersion of the first sentences", text.first_sentence_disagreement),
    Signal("lexical", "mean 1 - Jaccard between the samples' content words", text.lexical),
    Signal("semantic", "mean cosine distance between the samples' embeddings", meaning.semantic),
    Signal("length", "mean words in a sample", text.length, text.form_features),
    Signal(
        "sequence_logprob", "minus a sample's log-probability", likelihood.sequence_logprob, likelihood.logprob_features
    ),
    Signal("mean_logprob", "minus the mean token log-probability", likelihood.mean_logprob),
    Signal("min_logprob", "minus the lowest token log-probability", likelihood.min_logprob),
    Signal("entropy", "mean token entropy", likelihood.entropy, likelihood.entropy_features),
    Signal("probe", "a linear probe on the model's hidden states", None, hidden.hidden_states),
    Signal("trajectory", "learned from one seed's denoising trajectory", None, trajectory.trajectory_features),
    Signal(
        "verifier",
        "how little a second model's answers back the served one",
        crosscheck.verifier,
        crosscheck.verifier_features,
    ),
    Signal(
        "verifier_likelihood",
        "a second model's surprise at the served answer",
        crosscheck.verifier_likelihood,
        crosscheck.verifier_likelihood_features,
    ),
    Signal(
        "p_true", "the model's own doubt when shown its answer", introspection.p_true, introspection.p_true_features
    ),
    Signal("rewording", "how little its answers to rewordings back the served one", introspection.rewording),
    Signal("online", "learned from all seeds' drafts while they are denoised", None, online.online_features),
    Signal("question", "learned from the question's length and kind alone", None, priors.question_features),
    Signal("mismatch", "the share of samples that differ from the first, letter for letter", text.mismatch),
    Signal("cosine", "half the mean cosine distance from the first sample", meaning.cosine),
    Signal("cocoa", "the first sample's surprise times its distance from the others", meaning.cocoa),
    Signal("semantic_entropy", "entropy of the sizes of the entailment clusters", meaning.semantic_entropy),
    Signal(
        "weighted_semantic_entropy",
        "entropy of the entailment clusters' probabilities",
        meaning.weighted_semantic_entropy,
    ),
    Signal("semantic_sets", "the number of entailment clusters", meaning.semantic_sets),
    Signal("contradiction", "one minus non-contradiction with the first sample", meaning.contradiction),
    Signal("selfcheck_nli", "contradiction of the first sample's sentences by the others", meaning.selfcheck_nli),
    Signal("degree", "one minus the mean entailment between samples", meaning.degree),
    Signal("eigenvalues", "a soft count of meanings from the entailment graph's Laplacian", meaning.eigenvalues),
    Signal("eccentricity", "the spread of the samples in that graph's embedding", meaning.eccentricity),
    Signal("kernel_entropy", "von Neumann entropy of a heat kernel on that graph", meaning.kernel_entropy),
]
SIGNALS = {signal.name: signal for signal in _ALL}

# Tried unless others are named. They download nothing but the embedder, and call no model that was not given.
AUDITED = tuple(SIGNALS)[: list(SIGNALS).index("p_true")]
GUARDING = ("disagreement", "length", "question", "sequence_logprob", "entropy", "probe", "trajectory", "verifier")
_GROUPS = {"default": AUDITED, "all": tuple(name for name in SIGNALS if name not in ("p_true", "rewording"))}


def select(wanted: Iterable[str | Callable[[Attempt], Any]]) -> list[Signal]:
    """Signals from names, the groups default and all, and functions of one `Attempt`."""
    chosen: dict[str, Signal] = {}
    for item in wanted:
        if not isinstance(item, str):
            signal = custom(item)
            if signal.name in chosen or signal.name in SIGNALS:
                raise InputError(f"two signals are named {signal.name}. Rename your function.")
            chosen[signal.name] = signal
        elif item in SIGNALS or item in _GROUPS:
            chosen |= {name: SIGNALS[name] for name in _GROUPS.get(item, (item,))}
        else:
            raise InputError(f"there is no signal {item!r}. Choose from default, all, {', '.join(SIGNALS)}.")
    return list(chosen.values())


def custom(function: Callable[[Attempt], Any]) -> Signal:
    name = getattr(function, "__name__", type(function).__name__).strip("<>")
    return Signal(name, "your own function", lambda context: context.each(function))


def complete(values: Floats) -> Any:
    """Which questions have every one of their values."""
    return np.isfinite(values).reshape(len(values), -1).all(1)
