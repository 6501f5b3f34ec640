"""What signals are computed from. Each costly statistic is computed once, when a signal first asks for it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np

from unghost.answers.consensus import Attempt, by_entailment
from unghost.answers.interpreter import Interpreter
from unghost.answers.sentences import first_sentence
from unghost.answers.words import dispersion
from unghost.corpus.records import Prompt
from unghost.errors import Unavailable
from unghost.models.encoders.readers import Embedder, Entailment
from unghost.options import Rules
from unghost.sampling.cached import CachedModel
from unghost.stats.estimate import Floats


@dataclass(frozen=True)
class SignalModels:
    """The models that signals may call. `second_opinions` gives a verifier's attempt at each prompt, if it has one."""

    interpreter: Interpreter
    second_opinions: Callable[[Sequence[Prompt]], list[Attempt | None]] | None = None
    verifier: CachedModel | None = None
    author: CachedModel | None = None
    """The model that gave the answers."""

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

    def about(self, attempts: Sequence[Attempt]) -> "SignalContext":
        return replace(self, attempts=attempts)

    def each(self, score: Callable[[Attempt], float | None]) -> Floats:
        """One number for each attempt, with NaN for None."""
        return floats(map(score, self.attempts))

    @property
    def k(self) -> int:
        return len(self.attempts[0].samples)

    def need_pairs(self) -> None:
        if self.k < 2:
            raise Unavailable("needs at least 2 samples a question")

    @cached_property
    def dispersions(self) -> Floats:
        """Lexical dispersion `[questions, 2]`: of whole responses, and of first sentences."""
        self.need_pairs()
        result = np.zeros((len(self.attempts), 2))
        for i, one in enumerate(self.attempts):
            if whole := dispersion(one.responses):
                sentences = tuple(map(first_sentence, one.responses))
                result[i] = whole, whole if sentences == one.responses else dispersion(sentences)
        return result

    @cached_property
    def similarities(self) -> Floats:
        """Cosines `[questions, 2]`: the mean over all pairs of samples, and over the first sample's pairs."""
        self.need_pairs()
        result, k = np.tile([1.0, 1.0], (len(self.attempts), 1)), self.k
        varied = [i for i, one in enumerate(self.attempts) if len(set(one.responses)) > 1]
        self.models.embedder(
            list({text: None for i in varied for text in self.attempts[i].responses})
        )  # in large batches
        for i in varied:
            vectors = self.models.embedder(sorted(self.attempts[i].responses)).astype(
                float
            )  # sorted, so that ties stay ties
            total, first = vectors.sum(0), self.models.embedder(self.attempts[i].responses[:1])[0]
            result[i] = (total @ total - k) / (k * (k - 1)), (total @ first - 1) / (k - 1)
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
        pairs = [pair for one in self.attempts for pair in permutations(one.distinct(self.rules), 2)]
        scored = dict(zip(pairs, self.models.entailment(pairs), strict=True))
        result = np.zeros((len(self.attempts), self.k, self.k, 2))
        result[:, range(self.k), range(self.k), 0] = 1
        for matrix, one in zip(result, self.attempts, strict=True):
            counted = set(one.distinct(self.rules))
            for (i, first), (j, second) in permutations(enumerate(one.responses), 2):
                matrix[i, j] = scored.get((first, second), (first == second and first in counted, 0))
        return result[..., 0], result[..., 1]

    @cached_property
    def second_opinions(self) -> list[Attempt | None]:
        if self.models.second_opinions is None:
            raise Unavailable("needs --verifier or --verifier-model")
        return self.models.second_opinions([one.prompt for one in self.attempts])


def floats(values: Iterable[float | None]) -> Floats:
    return np.array(list(values), dtype=float)
