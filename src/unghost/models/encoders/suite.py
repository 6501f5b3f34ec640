"""The encoders of one command. Each is loaded when it is first used."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from unghost.models.encoders.readers import Embedder, Entailment, Progress
from unghost.options import Encoders, Runtime


@dataclass(frozen=True)
class EncoderSuite:
    """With no `cache` folder, nothing is kept between calls."""

    names: Encoders
    runtime: Runtime
    cache: Path | None = None
    progress: Progress | None = None

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self.names.embedder, self.runtime, self.cache, self.progress)

    @cached_property
    def entailment(self) -> Entailment:
        return Entailment(self.names.nli, self.runtime, self.cache, self.progress)

    def notes(self) -> list[str]:
        """What the user should know of how the encoders coped."""
        return [
            f"{len(encoder.truncated):,} inputs were too long for {encoder.name} and were cut."
            for encoder in (self.embedder, self.entailment)
            if encoder.truncated
        ]
