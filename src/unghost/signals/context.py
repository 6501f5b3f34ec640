"""What signals are computed from. Each costly statistic is computed once, when a signal first asks for it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from itertools import permutations

import numpy as np

from unghost.answers.consensus import Attempt, by_entailment
from unghost.answers.grids import batches
from unghost.answers.interpreter import Interpreter
from unghost.corpus.records import Prompt, Sample
from unghost.errors import Unavailable
from unghost.models.encoders.readers import Embedder, Entailment
from unghost.options import Rules
from unghost.sampling.cached import CachedModel
from unghost.signals.dispersion import dispersions
from unghost.stats.estimate import Floats

# Another model's attempt at each prompt, where it has one.
type Opinions = Callable[[Sequence[Prompt]], Sequence[Attempt | None]]

_EMBEDDED_AT_ONCE = 20_000  # questions


class Need(Enum):
    """What a signal cannot do without, and what the user is told when it is absent."""

    SAMPLES = "needs at least 2 samples a question"
    LOGPROBS = "the source has no token log-probabilities"
    ENTROPIES = "the source has no token entropies"
    HIDDEN_STATES = "needs a run sampled with --hidden"
    TRAJECTORIES = "needs a run of a diffusion model"
    VERIFIER = "needs --verifier or --verifier-model"
    LOCAL_VERIFIER = "needs a local --verifier-model"
    AUTHOR = "needs a run folder, so that the model that answered can be asked again"


@dataclass(frozen=True)
class SignalModels:
    """The models that signals may call. `author` is the one that gave the answers."""

    interpreter: Interpreter
    other_models: Sequence[Opinions] = ()
    local_verifier: CachedModel | None = None
    author: CachedModel | None = None

    @property
    def embedder(self) -> Embedder:
        return self.interpreter.encoders.embedder

    @property
    def entailment(self) -> Entailment:
        return self.interpreter.encoders.entailment


@dataclass(frozen=True)
class SignalContext:
    """Attempts of one K, and nothing about whether they are right."""

    attempts: Sequence[Attempt]
    rules: Rules
    models: SignalModels

    def about(self, attempts: Sequence[Attempt]) -> SignalContext:
        return replace(self, attempts=attempts)

    def each(self, score: Callable[[Attempt], float | None]) -> Floats:
        """One number for each attempt, with NaN for None."""
        return floats(map(score, self.attempts))

    @property
    def k(self) -> int:
        return len(self.attempts[0].samples)

    def require(self, need: Need) -> None:
        """Raise `Unavailable` unless the source and the models meet a need."""
        if not self._meets(need):
            raise Unavailable(need.value)

    def need_pairs(self) -> None:
        self.require(Need.SAMPLES)

    @cached_property
    def dispersions(self) -> Floats:
        """Lexical dispersion `[questions, 2]`: of whole responses, and of first sentences."""
        self.need_pairs()
        responses = [attempt.responses for attempt in self.attempts]
        return np.vstack([dispersions(batch) for batch in batches(responses, self.k)])

    @cached_property
    def similarities(self) -> Floats:
        """Cosines `[questions, 2]`: the mean over all pairs of samples, and over the first sample's pairs."""
        self.need_pairs()
        k = self.k
        result = np.ones((len(self.attempts), 2))
        varied = [row for row, attempt in enumerate(self.attempts) if len(set(attempt.responses)) > 1]
        for start in range(0, len(varied), _EMBEDDED_AT_ONCE):
            rows = varied[start : start + _EMBEDDED_AT_ONCE]
            texts = list({text: None for row in rows for text in self.attempts[row].responses})
            vector_of = dict(zip(texts, self.models.embedder(texts).astype(float), strict=True))
            for row in rows:
                responses = self.attempts[row].responses
                total = np.sum([vector_of[text] for text in sorted(responses)], axis=0)  # sorted, so ties stay ties
                result[row] = (total @ total - k) / (k * (k - 1)), (total @ vector_of[responses[0]] - 1) / (k - 1)
        return result

    @cached_property
    def meanings(self) -> list[Attempt]:
        """The attempts clustered by entailment between whole responses."""
        self.need_pairs()
        return by_entailment(self.attempts, self.rules, self.models.entailment.mutual, str)

    @cached_property
    def relations(self) -> tuple[Floats, Floats]:
        """Entailment and contradiction `[questions, K, K]`. A sample that declines is neutral to every other."""
        self.need_pairs()
        pairs = [pair for attempt in self.attempts for pair in permutations(attempt.distinct(self.rules), 2)]
        scored = dict(zip(pairs, self.models.entailment(pairs), strict=True))
        result = np.zeros((len(self.attempts), self.k, self.k, 2))
        result[:, range(self.k), range(self.k), 0] = 1
        for matrix, attempt in zip(result, self.attempts, strict=True):
            counted = set(attempt.distinct(self.rules))
            for (i, first), (j, second) in permutations(enumerate(attempt.responses), 2):
                matrix[i, j] = scored.get((first, second), (first == second and first in counted, 0))
        entails, contradicts = np.moveaxis(result, -1, 0)
        return entails, contradicts

    @cached_property
    def second_opinions(self) -> list[Sequence[Attempt | None]]:
        """For each other model, its attempt at each question."""
        self.require(Need.VERIFIER)
        prompts = [attempt.prompt for attempt in self.attempts]
        return [opinions(prompts) for opinions in self.models.other_models]

    def _meets(self, need: Need) -> bool:
        samples = (sample for attempt in self.attempts for sample in attempt.samples)
        match need:
            case Need.SAMPLES:
                return self.k > 1
            case Need.LOGPROBS:
                return any(sample.logprobs for sample in samples)
            case Need.ENTROPIES:
                return any(sample.entropies for sample in samples)
            case Need.HIDDEN_STATES:
                return _recorded("hidden", samples)
            case Need.TRAJECTORIES:
                return _recorded("commit_step", samples)
            case Need.VERIFIER:
                return bool(self.models.other_models)
            case Need.LOCAL_VERIFIER:
                return self.models.local_verifier is not None
            case Need.AUTHOR:
                return self.models.author is not None


def _recorded(name: str, samples: Iterable[Sample]) -> bool:
    """Whether the first sample with arrays has this one. A run records the same arrays for all."""
    arrays = next((sample.arrays for sample in samples if sample.arrays), None)
    return arrays is not None and name in arrays()


def floats(values: Iterable[float | None]) -> Floats:
    return np.fromiter(values, float)
