"""What every verifier takes and gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Literal, NamedTuple, Protocol, runtime_checkable

from unghost.corpus.records import Prompt

type Kind = Literal["passages", "documents", "model", "samples", "function"]


class Stance(StrEnum):
    SUPPORTS = "supports"
    CONTRADICTS = "contradicts"
    SILENT = "silent"


class Cost(IntEnum):
    """What one more question costs. Whatever makes a `CALL` is asked only while the verdict is in doubt."""

    FREE = 0
    LOCAL = 1
    CALL = 2


class Statement(NamedTuple):
    """A final answer to a prompt or one claim, with the whole reply that it is from."""

    prompt: Prompt
    text: str
    reply: str


class Passage(NamedTuple):
    """Words that a statement can be held against, and the file or model that they are from."""

    text: str
    source: str | None = None


@dataclass(frozen=True)
class Evidence:
    """What one verifier says of one statement, how strongly (0 to 1), and with which words.

    `reason` says why a verifier is silent, and `failed` that it could not be asked. A guard weighs the `features`;
    one that is absent counts as 0.
    """

    verifier: str
    stance: Stance
    quote: str | None = None
    source: str | None = None
    strength: float = 0.0
    reason: str | None = None
    failed: bool = False
    kind: Kind = "function"
    features: Mapping[str, float] = field(default_factory=dict)

    def to_dict(self) -> dict[str, object]:
        """What a verdict shows."""
        shown = {"verifier": self.verifier, "stance": self.stance.value, "quote": self.quote, "source": self.source}
        return shown | {"strength": round(self.strength, 3), "reason": self.reason}


class Verifier(Protocol):
    """A source of outside knowledge. It may be called from several threads."""

    @property
    def name(self) -> str: ...

    @property
    def kind(self) -> Kind: ...

    @property
    def cost(self) -> Cost: ...

    def verify(self, statements: Sequence[Statement]) -> list[Evidence]:
        """The evidence on each statement. A verifier that is down is silent, and says that it failed."""


@runtime_checkable
class Witness(Verifier, Protocol):
    """A verifier with words of its own, against which the claims of a long reply can be judged."""

    def references(self, prompts: Sequence[Prompt], claims: Sequence[Sequence[str]]) -> list[list[Passage]]:
        """For each prompt and the claims of its reply, the passages that bear on them."""
