"""The encoders that one command shares."""

from pathlib import Path

from unghost.models.encoders.encoder import Progress
from unghost.models.encoders.readers import Embedder, Entailment, Reranker, SpanReader
from unghost.options import Encoders, Runtime


class EncoderSuite:
    """Nothing is loaded until it is called. With no `cache`, nothing is kept between calls."""

    def __init__(
        self, names: Encoders, runtime: Runtime, cache: Path | None = None, progress: Progress | None = None
    ) -> None:
        self.names = names
        self.runtime = runtime
        self.cache = cache
        self.progress = progress
        self.embedder = Embedder(names.embedder, runtime, cache, progress)
        self._entailments: dict[str, Entailment] = {}
        self.entailment = self.entailment_named(names.nli)
        self.span_reader = SpanReader(names.span_reader, runtime, cache, progress)
        self.reranker = Reranker(names.reranker, runtime, cache, progress)

    def entailment_named(self, name: str) -> Entailment:
        """The entailment model of any checkpoint. Each is loaded once."""
        return self._entailments.setdefault(name, Entailment(name, self.runtime, self.cache, self.progress))

    def notes(self) -> list[str]:
        """What the user should know of how the encoders coped."""
        return [
            f"{len(encoder.truncated):,} inputs were too long for {encoder.name} and were cut."
            for encoder in (self.embedder, self.span_reader, *self._entailments.values())
            if encoder.truncated
        ]
