"""The one protocol that causal, diffusion and server models follow."""

from collections.abc import Generator, Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple, Protocol

from unghost.corpus.records import Prompt, Sample


class Request(NamedTuple):
    """The samples wanted for one prompt, by their position among its K."""

    prompt: Prompt
    indices: tuple[int, ...]


class Draw(NamedTuple):
    """One finished sample."""

    id: str
    position: int
    sample: Sample


class Sampler(Protocol):
    """A model that is ready to be asked."""

    @property
    def settings(self) -> Mapping[str, Any]:
        """Every setting really used, as JSON values. A run resumes only if these are unchanged."""

    def sample(self, requests: Sequence[Request]) -> Generator[Draw]:
        """Yield each wanted sample once, in any order, as soon as it is finished."""


def stream_seed(seeds: Sequence[int], prompt: Prompt, index: int) -> int:
    """The seed, below 2**31, of the random stream that belongs to one sample of one question."""
    seed = seeds[index] if index < len(seeds) else f"{seeds[0]}+{index}"
    digest = blake2b(f"{seed}\0{prompt.id}\0{prompt.question}".encode(), digest_size=4).digest()
    return int.from_bytes(digest) >> 1
