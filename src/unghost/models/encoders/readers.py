"""The embedder, the entailment model, the span reader and the reranker."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from unghost.errors import ModelError
from unghost.models.encoders.encoder import Encoder, Network
from unghost.models.encoders.memory import Vectors

type Pair = tuple[str, str]


class Span(NamedTuple):
    """Where an answer stands in a text, in characters. `margin` is its log-odds over "there is no answer"."""

    start: int
    end: int
    margin: float


NO_SPAN = Span(0, 0, -30.0)


class Embedder(Encoder):
    purpose = "Embedding"

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors `[texts, width]`."""
        return np.array(self._vectors([(text,) for text in texts]), np.float32)

    def _load(self) -> Network:
        from unghost.models.encoders.networks import embedding_network

        return embedding_network(self._checkpoint, self._runtime)


class Entailment(Encoder):
    """Equal texts entail each other without being run."""

    purpose = "Entailment"

    def __call__(self, pairs: Sequence[Pair]) -> Vectors:
        """The probabilities `[pairs, 2]` that the first text entails the second, and that it contradicts it."""
        result = np.tile(np.array([1, 0], np.float32), (len(pairs), 1))
        if differing := [i for i, (first, second) in enumerate(pairs) if first != second]:
            result[differing] = self._vectors([pairs[i] for i in differing])
        return result

    def mutual(self, pairs: Sequence[Pair], threshold: float | None = None) -> list[bool]:
        """Whether entailment is the likeliest class, or reaches `threshold`, both ways."""
        # The shorter text goes first, since it seldom entails the longer and the other way is then not run.
        ordered = [sorted(pair, key=lambda text: (len(text), text)) for pair in pairs]
        forward = self._entailed([(shorter, longer) for shorter, longer in ordered], threshold)
        open_pairs = [(longer, shorter) for (shorter, longer), holds in zip(ordered, forward, strict=True) if holds]
        backward = iter(self._entailed(open_pairs, threshold))
        return [holds and next(backward) for holds in forward]

    def _entailed(self, pairs: Sequence[Pair], threshold: float | None) -> list[bool]:
        entail, contradict = self(pairs).T
        neutral = 1 - entail - contradict
        return [bool(holds) for holds in entail >= (threshold or np.maximum(contradict, neutral))]

    def _load(self) -> Network:
        from unghost.models.encoders.networks import entailment_network

        named = self._checkpoint.config.get("id2label", {})
        labels = {str(label).lower(): int(index) for index, label in named.items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise ModelError(
                f"{self.name} does not name entailment and contradiction in its id2label: it has {', '.join(labels)}"
            )
        return entailment_network(self._checkpoint, [labels["entailment"], labels["contradiction"]], self._runtime)


class SpanReader(Encoder):
    """An extractive question-answering model. A text of any length is read in overlapping windows."""

    purpose = "Reading"

    def __call__(self, pairs: Sequence[Pair]) -> list[Span]:
        """The best answer to each question in its text. A blank text gives `NO_SPAN`."""
        return [spans[0] if spans else NO_SPAN for spans in self.candidates(pairs)]

    def candidates(self, pairs: Sequence[Pair]) -> list[list[Span]]:
        """The few best answers to each question that do not overlap, best first."""
        return [
            [Span(int(start), int(end), margin) for start, end, margin in vector.reshape(-1, 3).tolist()]
            for vector in self._vectors(pairs)
        ]

    def _load(self) -> Network:
        from unghost.models.encoders.spans import SpanNetwork

        return SpanNetwork(self._checkpoint, self._runtime)


class Reranker(Encoder):
    purpose = "Ranking"

    def __call__(self, pairs: Sequence[Pair]) -> Vectors:
        """The log-odds `[pairs]` that each passage is relevant to its query, for pairs of (query, passage)."""
        return np.array(self._vectors(pairs), np.float32).reshape(len(pairs))

    def _load(self) -> Network:
        from unghost.models.encoders.networks import ranking_network

        return ranking_network(self._checkpoint, self._runtime)
