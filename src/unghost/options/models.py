"""Which model to call, how it draws, and how it is run."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from cyclopts import Parameter, Token

from unghost.errors import InputError
from unghost.options.values import EncoderPrecision, Model, Precision

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_SYSTEM = "Answer the question with only the answer, in as few words as possible."
SHORT_REPLY = 32
LONG_REPLY = 2048

Role = Literal["answering", "judge", "verifier", "reader", "checker"]

_SERVER_URL = re.compile(r"https?://(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?(/[^\s@?#]*)?")


def _numbers_between_commas(_: type, tokens: Sequence[Token]) -> tuple[int, ...]:
    return tuple(int(number) for token in tokens for number in token.value.split(","))


def _json_object(_: type, tokens: Sequence[Token]) -> Any:
    return json.loads(tokens[0].value)


Seeds = Annotated[tuple[int, ...], Parameter(converter=_numbers_between_commas)]
JsonObject = Annotated[
    dict[str, Any], Parameter(converter=_json_object, accepts_keys=False, n_tokens=1, metavar="JSON")
]


def check_url(url: str | None) -> None:
    """Refuse an address that is not a server's, or that holds a secret."""
    if url is not None and not _SERVER_URL.fullmatch(url):
        raise InputError(
            "a server's URL looks like http://127.0.0.1:8000/v1, with no key or query in it. "
            "Put a key in an environment variable, and name that with --api-key-env."
        )


@dataclass(frozen=True, kw_only=True)
class Decoding:
    """Everything that shapes a draw. A run folder and a guard are tied to these."""

    revision: str | None = None
    """The checkpoint's revision on the Hugging Face hub."""
    base_url: str | None = None
    """Sample from this OpenAI-compatible server instead of a local checkpoint."""
    system: str = DEFAULT_SYSTEM
    """The system prompt; "" for none."""
    template: str | None = None
    """The prompt for a checkpoint with no chat format, with {question} where the question goes."""
    temperature: float = 0.8
    """The sampling temperature."""
    top_p: float = 0.95
    """The probability mass of the nucleus."""
    max_tokens: int | None = None
    """The most new tokens in a sample. By default 32, or 2048 for a server or a reasoning model."""
    seeds: Seeds = (42, 123, 456)
    """The seeds of the first samples. Later ones are derived from these."""
    dtype: Precision | None = None
    """A local model's precision. By default float32 on a CPU, and the checkpoint's elsewhere."""
    hidden: bool = False
    """Record a local causal model's hidden states, for the probe."""
    steps: int = 128
    """Diffusion: the number of denoising steps."""
    block_length: int | None = None
    """Diffusion: fill blocks of this many tokens from left to right. By default, one block."""
    order: str | None = None
    """Diffusion: the rule that picks which positions to commit."""
    extra: JsonObject = field(default_factory=dict)
    """More request fields, chat-template options or diffusion settings, as a JSON object. A null leaves a field out."""

    def __post_init__(self) -> None:
        if not self.seeds or len(set(self.seeds)) < len(self.seeds):
            raise InputError("--seeds must be one or more different numbers")
        check_url(self.base_url)


@dataclass(frozen=True, kw_only=True)
class Runtime:
    """How models are run. None of this changes a draw beyond rounding."""

    device: str | None = None
    """cpu, cuda, cuda:1, mps, or auto to spread a model over every GPU. By default, the best one present."""
    batch_tokens: int | None = None
    """The most tokens that a local model holds at once. Lower it to save memory."""
    encoder_batch: int = 2048
    """The most tokens in one encoder batch."""
    encoder_dtype: EncoderPrecision | None = None
    """The encoders' precision. By default float32. The others can be faster, and move AUCs slightly."""
    trust_remote_code: bool = False
    """Allow a checkpoint to run its own code."""
    api_key_env: str | None = None
    """Server: the environment variable that holds the key."""
    concurrency: int = 16
    """Server: the most requests in flight."""
    rate: float | None = None
    """Server: the most requests a minute."""
    patience: float = 600.0
    """Server: the longest wait before a retry, in seconds."""
    timeout: float = 300.0
    """Server: the seconds that one request may take."""

    @property
    def encoder_precision(self) -> EncoderPrecision:
        """Neither faster one is chosen unasked, since each moves some AUCs by more than 0.002."""
        return self.encoder_dtype or "float32"


@dataclass(frozen=True, kw_only=True)
class Encoders:
    """The small local models that compare, read and rank text."""

    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The embedding model."""
    nli: str = "cross-encoder/nli-deberta-v3-base"
    """The entailment model that compares samples."""
    span_reader: str = "deepset/tinyroberta-squad2"
    """The extractive question-answering model that finds an answer in a reply or a passage."""
    reranker: str = "cross-encoder/ms-marco-MiniLM-L6-v2"
    """The model that ranks retrieved passages."""


@dataclass(frozen=True)
class ModelSpec:
    """All that is needed to open a model, whether it answers, judges, verifies, reads or checks."""

    model: Model
    decoding: Decoding = field(default_factory=Decoding)
    runtime: Runtime = field(default_factory=Runtime)
    role: Role = "answering"
    preflight: bool = False
    """Whether to check first that a server really samples."""
