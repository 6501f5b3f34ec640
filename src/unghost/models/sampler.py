"""What a back end can do. Every one generates; some also score replies, or let a generation be watched."""

from collections.abc import Callable, Generator, Mapping, Sequence
from hashlib import blake2b
from threading import Event
from typing import Any, NamedTuple, Protocol, runtime_checkable

from unghost.corpus.records import Prompt, Sample
from unghost.corpus.trajectory import Trajectory

# Takes the denoising steps done, and a function that gives each sample's trajectory so far. True ends the generation.
type ShouldStop = Callable[[int, Callable[[], list[Trajectory]]], bool]


class Request(NamedTuple):
    """The samples wanted for one prompt, by their position among its K."""

    prompt: Prompt
    indices: tuple[int, ...]


class Draw(NamedTuple):
    """One finished sample."""

    id: str
    position: int
    sample: Sample


class Likelihood(NamedTuple):
    """The log-probability of each token of each reply to one prompt, and the tokens that were read to find them."""

    logprobs: list[list[float]]
    tokens_read: int


@runtime_checkable
class Generates(Protocol):
    """A model that is ready to be asked."""

    @property
    def settings(self) -> Mapping[str, Any]:
        """Every setting really used, and the model's `identity`, as JSON values. A run resumes only with the same."""

    def sample(self, requests: Sequence[Request], cancel: Event | None = None) -> Generator[Draw]:
        """Yield each wanted sample once, in any order, as soon as it is finished.

        Once `cancel` is set, start nothing more, and end after yielding what is already paid for.
        """


@runtime_checkable
class Scores(Protocol):
    """A model that can say how likely it finds a given reply."""

    def likelihoods(self, prompts: Sequence[Prompt], replies: Sequence[Sequence[str]]) -> list[Likelihood]:
        """The likelihood of each prompt's replies."""


@runtime_checkable
class Watches(Protocol):
    """A model whose drafts can be looked at while it works."""

    def watch(self, prompt: Prompt, k: int, stop: ShouldStop) -> list[Sample] | None:
        """Draw one prompt's K samples in step, asking `stop` after each step. None if it ended them."""


def is_cancelled(cancel: Event | None) -> bool:
    return cancel is not None and cancel.is_set()


def stream_seed(seeds: Sequence[int], prompt: Prompt, index: int) -> int:
    """The seed, below 2**31, of the random stream that belongs to one sample of one question."""
    seed = seeds[index] if index < len(seeds) else f"{seeds[0]}+{index}"
    digest = blake2b(f"{seed}\0{prompt.id}\0{prompt.question}".encode(), digest_size=4).digest()
    return int.from_bytes(digest) >> 1
