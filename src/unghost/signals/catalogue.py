"""Every signal by name."""

from collections.abc import Callable, Iterable
from itertools import product

from unghost.answers.consensus import Attempt
from unghost.errors import InputError
from unghost.models.function import function_name
from unghost.signals import crosscheck, hidden, introspection, likelihood, meaning, online, priors, text, trajectory
from unghost.signals.context import Need
from unghost.signals.signal import Compute, Shape, Signal, complete
from unghost.verifiers.protocol import Cost

__all__ = ["GUARDING", "SIGNALS", "Signal", "SignalFunction", "complete", "custom", "select"]

type SignalFunction = Callable[[Attempt], float | None]

_SAMPLES = (Need.SAMPLES,)
_LOGPROBS = (Need.LOGPROBS,)
_FORM = ("log_characters", "log_words", "one_word", "lone_letters", "has_digit", "echo_share")
_QUESTION = (
    "log_words", "log_names", "log_longest_word", "other_script", "two_way", "who", "when", "where", "how_many",
    "has_digit",
)  # fmt: skip
_TOKEN_QUANTITIES = ("timing", "low_share", "highest_before", "mean_before", "confidence", "jump", "ramp")
_TRAJECTORY = tuple(map("_".join, product(("mean", "min", "max"), _TOKEN_QUANTITIES)))


def _from_encoders(name: str, about: str, score: Compute, *needs: Need) -> Signal:
    return Signal(name, about, score, needs=(Need.SAMPLES, *needs), cost=Cost.LOCAL)


# Tried unless others are named. They download nothing but the embedder, and call no model that was not given.
_AUDITED = [
    Signal(
        "disagreement",
        "the share of sample pairs that do not agree",
        text.disagreement,
        crosscheck.agreement_features,
        feature_names=crosscheck.AgreementFeatures._fields,
        needs=_SAMPLES,
    ),
    Signal(
        "first_sentence", "lexical dispersion of the first sentences", text.first_sentence_disagreement, needs=_SAMPLES
    ),
    Signal("lexical", "mean 1 - Jaccard between the samples' content words", text.lexical, needs=_SAMPLES),
    _from_encoders("semantic", "mean cosine distance between the samples' embeddings", meaning.semantic),
    Signal("length", "mean words in a sample", text.length, text.form_features, feature_names=_FORM),
    Signal(
        "sequence_logprob",
        "minus a sample's log-probability",
        likelihood.sequence_logprob,
        likelihood.logprob_features,
        feature_names=likelihood.LogprobFeatures._fields,
        needs=_LOGPROBS,
    ),
    Signal("mean_logprob", "minus the mean token log-probability", likelihood.mean_logprob, needs=_LOGPROBS),
    Signal("min_logprob", "minus the lowest token log-probability", likelihood.min_logprob, needs=_LOGPROBS),
    Signal(
        "entropy",
        "mean token entropy",
        likelihood.entropy,
        likelihood.entropy_features,
        feature_names=likelihood.EntropyFeatures._fields,
        needs=(Need.ENTROPIES,),
    ),
    Signal(
        "probe",
        "a linear probe on the model's hidden states",
        None,
        hidden.hidden_states,
        shape=Shape.LAYERS,
        needs=(Need.HIDDEN_STATES,),
    ),
    Signal(
        "trajectory",
        "learned from one seed's denoising trajectory",
        None,
        trajectory.trajectory_features,
        feature_names=_TRAJECTORY,
        needs=(Need.TRAJECTORIES,),
    ),
    Signal(
        "verifier",
        "how little other models' answers back the served one",
        crosscheck.verifier,
        crosscheck.verifier_features,
        feature_names=crosscheck.VerifierFeatures._fields,
        needs=(Need.VERIFIER,),
    ),
    Signal(
        "verifier_likelihood",
        "a second model's surprise at the served answer",
        crosscheck.verifier_likelihood,
        crosscheck.verifier_likelihood_features,
        feature_names=crosscheck.Surprise._fields,
        needs=(Need.LOCAL_VERIFIER,),
        cost=Cost.LOCAL,
    ),
]
_ON_REQUEST = [
    Signal(
        "p_true",
        "the model's own doubt when shown its answer",
        introspection.p_true,
        introspection.p_true_features,
        needs=(Need.AUTHOR,),
        cost=Cost.CALL,
    ),
    Signal(
        "rewording",
        "how little its answers to rewordings back the served one",
        introspection.rewording,
        needs=(Need.AUTHOR,),
        cost=Cost.CALL,
    ),
    Signal(
        "online",
        "learned from all seeds' drafts while they are denoised",
        None,
        online.online_features,
        shape=Shape.STAGES,
        needs=(Need.TRAJECTORIES, Need.SAMPLES),
    ),
    Signal(
        "question",
        "learned from the question's length and kind alone",
        None,
        priors.question_features,
        feature_names=_QUESTION,
    ),
    Signal(
        "mismatch", "the share of samples that differ from the first, letter for letter", text.mismatch, needs=_SAMPLES
    ),
    _from_encoders("cosine", "half the mean cosine distance from the first sample", meaning.cosine),
    _from_encoders(
        "cocoa", "the first sample's surprise times its distance from the others", meaning.cocoa, Need.LOGPROBS
    ),
    _from_encoders("semantic_entropy", "entropy of the sizes of the entailment clusters", meaning.semantic_entropy),
    _from_encoders(
        "weighted_semantic_entropy",
        "entropy of the entailment clusters' probabilities",
        meaning.weighted_semantic_entropy,
        Need.LOGPROBS,
    ),
    _from_encoders("semantic_sets", "the number of entailment clusters", meaning.semantic_sets),
    _from_encoders("contradiction", "one minus non-contradiction with the first sample", meaning.contradiction),
    _from_encoders(
        "selfcheck_nli", "contradiction of the first sample's sentences by the others", meaning.selfcheck_nli
    ),
    _from_encoders("degree", "one minus the mean entailment between samples", meaning.degree),
    _from_encoders(
        "eigenvalues", "a soft count of meanings from the entailment graph's Laplacian", meaning.eigenvalues
    ),
    _from_encoders("eccentricity", "the spread of the samples in that graph's embedding", meaning.eccentricity),
    _from_encoders("kernel_entropy", "von Neumann entropy of a heat kernel on that graph", meaning.kernel_entropy),
]
SIGNALS = {signal.name: signal for signal in (*_AUDITED, *_ON_REQUEST)}

# What a guard learns from wherever the source has it.
GUARDING = ("disagreement", "length", "sequence_logprob", "entropy", "probe", "trajectory", "verifier", "question")
_GROUPS = {
    "default": [signal.name for signal in _AUDITED],
    "all": [signal.name for signal in SIGNALS.values() if signal.cost < Cost.CALL],
}


def select(wanted: Iterable[str | SignalFunction]) -> list[Signal]:
    """Signals from names, the groups default and all, and functions of one `Attempt`."""
    chosen: dict[str, Signal] = {}
    for item in wanted:
        if callable(item):
            signal = custom(item)
            if signal.name in chosen or signal.name in SIGNALS:
                raise InputError(f"two signals are named {signal.name}. Rename your function.")
            chosen[signal.name] = signal
        elif not isinstance(item, str):
            raise InputError(f"a signal is a name or a function of one attempt, not {type(item).__name__}")
        elif item in SIGNALS or item in _GROUPS:
            chosen |= {name: SIGNALS[name] for name in _GROUPS.get(item, [item])}
        else:
            raise InputError(f"there is no signal {item!r}. Choose from default, all, {', '.join(SIGNALS)}.")
    return list(chosen.values())


def custom(function: SignalFunction) -> Signal:
    """A user's function as a signal."""
    name = function_name(function).strip("<>")
    return Signal(name, "your own function", lambda context: context.each(function))
