"""What every way of judging claims takes and gives."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from unghost.answers.splitting import Claim
from unghost.corpus.records import Prompt
from unghost.verifiers.protocol import Evidence, Kind, Passage

REPLY_KINDS = ("samples", "model")
PLAINLY_UNSUPPORTED = "plainly_unsupported"  # a feature of several forms


class Reference(NamedTuple):
    """One body of text that claims are held against: a row's passages, what the documents have, or one reply."""

    verifier: str
    kind: Kind
    passages: tuple[Passage, ...]


class Trial(NamedTuple):
    """The claims of one reply, and everything that they are judged against."""

    prompt: Prompt
    reply: str
    claims: Sequence[Claim]
    references: Sequence[Reference]


type Findings = list[list[Evidence]]  # of one trial: for each reference, the evidence on each claim


class Backend(Protocol):
    """Judges claims against references. It may be called from several threads."""

    @property
    def name(self) -> str: ...

    def judge(self, trials: Sequence[Trial]) -> list[Findings]: ...


def named(form: str, features: dict[str, float]) -> dict[str, float]:
    """Features under the name of their form, with its constant. Each form of evidence has its own weights."""
    return {f"{form}.{name}": float(value) for name, value in {"bias": 1.0, **features}.items()}
