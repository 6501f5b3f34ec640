"""What a guard was fitted for, and whether other data or models contradict it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

from unghost.corpus.records import Corpus, Prompt
from unghost.errors import InputError
from unghost.models.identity import identity_change
from unghost.options import Checking, Encoders, Reader, Rules
from unghost.options.values import EncoderPrecision
from unghost.sampling.plan import differences, pinned
from unghost.verifiers.protocol import Kind

SEVERAL_TURNS = "several turns"
ANY_SYSTEM = "another system prompt"

_MAY_DIFFER = ("seeds", "base_url", "hidden", "dtype", "server", "hidden_layers", "today", "identity")
_FAMILIAR_SHARE = 0.1  # of a guard's questions, for a kind of prompt to count as one that it knows


@dataclass(frozen=True)
class KnownModel:
    """What is recorded of a model: its name, the settings asked for, and those really used."""

    name: str | None = None
    decoding: dict[str, Any] | None = None
    used: dict[str, Any] | None = None

    @classmethod
    def of(cls, corpus: Corpus) -> KnownModel:
        name = next((record.model for record in corpus.records if record.model), None)
        return cls(name, pinned(corpus.settings), corpus.settings.get("used"))

    @property
    def can_be_opened(self) -> bool:
        """Whether the record says how to reach the model."""
        sampler = (self.used or {}).get("sampler")
        return bool(self.name and self.decoding) and sampler not in ("function", "batch")

    def refuse_other(self, other: KnownModel, where: str) -> None:
        """Refuse a model or settings that contradict these. What is not recorded contradicts nothing."""
        advice = "Fit a guard on such data."
        if self.name and other.name and self.name != other.name:
            raise InputError(f"the guard was fitted with model {self.name!r}, and {where} has {other.name!r}. {advice}")
        for ours, theirs in ((self.decoding, other.decoding), (self.used, other.used)):
            for setting, before, now in _contradictions(ours or {}, theirs or {}):
                raise InputError(f"the guard was fitted with {setting} {before!r}, and {where} has {now!r}. {advice}")
        if change := identity_change((self.used or {}).get("identity"), (other.used or {}).get("identity")):
            raise InputError(f"the model of {where} is not the one that the guard was fitted for: {change}. {advice}")


@dataclass(frozen=True)
class KnownVerifier:
    """Another model that a guard was fitted with, under the name that its evidence had, and its samples a question."""

    name: str
    model: KnownModel
    k: int


@dataclass(frozen=True)
class GuardSpec:
    """The default guard records none of this, and so takes any model, K and verifier."""

    model: KnownModel = field(default_factory=KnownModel)
    k: int | None = None
    served: str | None = None
    rules: Rules = field(default_factory=Rules)
    encoders: Encoders = field(default_factory=Encoders)
    encoder_dtype: EncoderPrecision | None = None
    reader: Reader = field(default_factory=Reader)
    reading: dict[str, str] = field(default_factory=dict)
    """The versions of the reading, sameness and grading of replies."""
    verifiers: tuple[KnownVerifier, ...] = ()
    documents: str | None = None
    """The documents' path, or "" for a table or a retriever given from Python."""
    verifier_functions: tuple[str, ...] = ()
    checking: Checking = field(default_factory=Checking)
    had_passages: bool = False
    score_columns: tuple[str, ...] = ()
    score_functions: tuple[str, ...] = ()
    prompt_kinds: tuple[str, ...] = ()
    """The kinds of conversation that its questions had, besides a single question."""
    datasets: tuple[str, ...] = ()
    versions: dict[str, str] = field(default_factory=dict)

    @property
    def covers_claims(self) -> bool:
        """Whether the guard's threshold was set on replies with passages, or on their claims."""
        return self.had_passages or self.checking.claims

    def knows(self, name: str, kind: Kind) -> bool:
        """Whether the guard was fitted with this verifier."""
        if kind == "model":
            return any(known.name == name for known in self.verifiers)
        return self.documents is not None if kind == "documents" else name in self.verifier_functions

    def unlike(self, prompt: Prompt, usual_system: str) -> list[str]:
        """The ways in which a prompt is unlike the guard's questions."""
        ways = []
        if _has_several_turns(prompt) and SEVERAL_TURNS not in self.prompt_kinds:
            ways.append(SEVERAL_TURNS)
        system = _system_prompt(prompt)
        if system not in (None, usual_system) and {ANY_SYSTEM, _fingerprint(system)}.isdisjoint(self.prompt_kinds):
            ways.append(ANY_SYSTEM)
        return ways


def familiar_kinds(prompts: Sequence[Prompt]) -> tuple[str, ...]:
    """The kinds of conversation that enough of these prompts are of. A few stray rows teach a guard nothing."""
    enough = _FAMILIAR_SHARE * len(prompts)
    systems = Counter(_fingerprint(system) for system in map(_system_prompt, prompts) if system is not None)
    kinds = [fingerprint for fingerprint, count in systems.items() if count >= enough]
    if sum(count for count in systems.values() if count < enough) >= enough:
        kinds.append(ANY_SYSTEM)
    if sum(map(_has_several_turns, prompts)) >= enough:
        kinds.append(SEVERAL_TURNS)
    return tuple(kinds)


def _has_several_turns(prompt: Prompt) -> bool:
    return sum(turn["role"] not in ("system", "developer") for turn in prompt.turns) > 1


def _system_prompt(prompt: Prompt) -> str | None:
    texts = [turn["content"] for turn in prompt.turns if turn["role"] in ("system", "developer")]
    return "\n".join(texts) if texts else None


def _fingerprint(system: str | None) -> str:
    return "system prompt " + blake2b((system or "").encode(errors="replace"), digest_size=8).hexdigest()


def _contradictions(ours: Mapping[str, Any], theirs: Mapping[str, Any]) -> list[tuple[str, Any, Any]]:
    shared = [name for name in ours if name in theirs and name not in _MAY_DIFFER]
    found = differences({name: ours[name] for name in shared}, {name: theirs[name] for name in shared})
    same_request = (("batch", "server"), ("server", "batch"))
    return [(name, before, now) for name, before, now in found if (before, now) not in same_request]
