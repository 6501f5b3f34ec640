"""The embedder and the entailment model. Neither loads its weights, or imports torch, for what the cache holds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from unghost.errors import ModelError, require
from unghost.models.checkpoint import Checkpoint, find
from unghost.models.encoders.memory import Vectors, remembered
from unghost.options import Runtime

Pair = tuple[str, str]
Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]


class Encoder:
    """With no `cache`, nothing is kept between calls. `truncated` holds the inputs that were too long for the model."""

    purpose = ""

    def __init__(self, name: str, runtime: Runtime, cache: Path | None, progress: Progress | None = None) -> None:
        self.name, self._runtime, self._cache, self._progress = name, runtime, cache, progress
        self._known: dict[Any, Vectors] = {}
        self.truncated: set[Any] = set()

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        require("local", self.purpose)
        return find(self.name)

    @cached_property
    def _network(self) -> Any:
        raise NotImplementedError

    def _vectors(self, items: Sequence[Any]) -> Vectors:
        known = self._known if self._cache else {}
        if new := [item for item in items if item not in known]:
            found = remembered(self._cache, f"{self.purpose}: {self._checkpoint.identity}", new, self._compute)
            known.update({item: vector[:-1] for item, vector in found.items()})
            self.truncated.update(item for item, vector in found.items() if vector[-1] and self._cache)
        return np.array([known[item] for item in items], np.float32)

    def _compute(self, items: list[Any]) -> Iterator[tuple[list[Any], Vectors]]:
        with self._progress(self.purpose, len(items)) if self._progress else nullcontext(lambda _: None) as advance:
            for start in range(0, len(items), 1 << 16):
                for batch, vectors in self._network(items[start : start + (1 << 16)]):
                    yield batch, vectors
                    advance(len(batch))


class Embedder(Encoder):
    purpose = "Embedding"

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors `[texts, width]`."""
        return self._vectors(texts)

    @cached_property
    def _network(self) -> Any:
        from unghost.models.encoders.networks import embedding_network

        return embedding_network(self._checkpoint, self._runtime)


class Entailment(Encoder):
    """The model sees the two answers and never the question. Equal texts entail each other without being run."""

    purpose = "Entailment"

    def __call__(self, pairs: Sequence[Pair]) -> Vectors:
        """The probabilities `[pairs, 2]` that the first text entails the second, and that it contradicts it."""
        result = np.tile(np.array([1, 0], np.float32), (len(pairs), 1))
        if differing := [i for i, (first, second) in enumerate(pairs) if first != second]:
            result[differing] = self._vectors([pairs[i] for i in differing])
        return result

    def mutual(self, pairs: Sequence[Pair], threshold: float | None = None) -> list[bool]:
        """Whether entailment is the likeliest class, or reaches `threshold`, both ways."""

        def entailed(asked: Sequence[Pair]) -> list[bool]:
            entail, contradict = self(asked).T
            return list(entail >= (threshold or np.maximum(contradict, 1 - entail - contradict)))

        ordered = [
            (min(pair, key=lambda text: (len(text), text)), max(pair, key=lambda text: (len(text), text)))
            for pair in pairs
        ]
        forward = entailed(ordered)  # the shorter text first, since it seldom entails the longer
        backward = iter(
            entailed([(second, first) for (first, second), holds in zip(ordered, forward, strict=True) if holds])
        )
        return [bool(holds and next(backward)) for holds in forward]

    @cached_property
    def _network(self) -> Any:
        from unghost.models.encoders.networks import entailment_network

        labels = {
            str(label).lower(): int(index) for index, label in self._checkpoint.config.get("id2label", {}).items()
        }
        if not {"entailment", "contradiction"} <= labels.keys():
            raise ModelError(
                f"{self.name} does not name entailment and contradiction in its id2label: it has {', '.join(labels)}"
            )
        return entailment_network(self._checkpoint, [labels["entailment"], labels["contradiction"]], self._runtime)
