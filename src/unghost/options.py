"""Every option, declared once for the Python functions and the command line.

The groups combine by inheritance, so a command's options can be passed wherever one group is wanted.
"""

import json
import re
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from cyclopts import Parameter

from unghost.errors import InputError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT_SYSTEM = "Answer the question with only the answer, in as few words as possible."
SHORT_REPLY = 32
LONG_REPLY = 2048
MAX_K = 1000

K = Annotated[int | None, Parameter(name="-k")]
Seeds = Annotated[
    tuple[int, ...], Parameter(converter=lambda _, given: tuple(int(n) for own in given for n in own.value.split(",")))
]
Extra = Annotated[
    dict[str, Any], Parameter(converter=lambda _, given: json.loads(given[0].value), accepts_keys=False, n_tokens=1)
]

_BOUNDS = {
    "k": (1, MAX_K),
    "verifier_k": (1, MAX_K),
    "limit": (1, None),
    "tau": (0.01, 1),
    "temperature": (0, 100),
    "top_p": (0.001, 1),
    "max_tokens": (1, None),
    "steps": (1, None),
    "block_length": (1, None),
    "batch_tokens": (1, None),
    "encoder_batch": (1, None),
    "concurrency": (1, 4096),
    "rate": (0.001, None),
    "patience": (0, None),
    "resamples": (100, 1_000_000),
    "fpr": (0.001, 0.999),
    "online_fpr": (0.001, 0.999),
    "seed": (0, None),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """A group of options whose numbers are checked on construction."""

    def __post_init__(self) -> None:
        for name, (low, high) in _BOUNDS.items():
            value = getattr(self, name, None)
            if value is not None and isinstance(value, str):
                raise InputError(f"{flag(name)} must be a number, not {value!r}")
            if value is not None and not low <= value <= (high or value):
                allowed = f"between {low} and {high}" if high else f"at least {low}"
                raise InputError(f"{flag(name)} must be {allowed}, not {value}")
        for option in fields(self):
            if get_origin(option.type) is Literal and getattr(self, option.name) not in get_args(option.type):
                raise InputError(
                    f"{flag(option.name)} is one of {', '.join(get_args(option.type))}, "
                    f"not {getattr(self, option.name)}"
                )

    def of(self, group: type["Options"]) -> dict[str, Any]:
        """The values of one group's options, by name."""
        return {option.name: getattr(self, option.name) for option in fields(group)}


def flag(name: str) -> str:
    """How the command line spells an option."""
    return "-k" if name == "k" else "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Rules(Options):
    """How answers are graded and clustered."""

    protocol: Literal["default", "paper"] = "default"
    """The best rules we have, or the paper's literal ones."""
    match: Literal["token", "substring"] = "token"
    """How the paper protocol looks for an alias."""
    tau: float = 0.5
    """The Jaccard similarity at which two answer spans agree."""
    agree: Literal["span", "entailment"] = "span"
    """Cluster by span overlap, or by entailment both ways, which suits long answers."""
    gold: Literal["aliases", "main"] = "aliases"
    """Grade against every alias, or against the first alone."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.match == "substring" and self.protocol != "paper":
            raise InputError("--match substring is one of the paper's rules. Add --protocol paper.")


@dataclass(frozen=True, kw_only=True)
class Device(Options):
    """Where local models run."""

    device: str | None = None
    """cpu, cuda, cuda:1 or mps. By default, the best one present."""


@dataclass(frozen=True, kw_only=True)
class Encoders(Device):
    """The models that embed answers and judge entailment."""

    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    """The embedding model."""
    nli: str = "cross-encoder/nli-deberta-v3-base"
    """The entailment model."""
    encoder_batch: int = 2048
    """The most tokens in one encoder batch."""


@dataclass(frozen=True, kw_only=True)
class Decoding(Options):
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
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    """A local model's precision. By default float32 on a CPU, and the checkpoint's elsewhere."""
    hidden: bool = False
    """Record a local causal model's hidden states, for the probe."""
    steps: int = 128
    """Diffusion: the number of denoising steps."""
    block_length: int | None = None
    """Diffusion: fill blocks of this many tokens from left to right. By default, one block."""
    order: str | None = None
    """Diffusion: the rule that picks which positions to commit."""
    extra: Extra = field(default_factory=dict)
    """More request fields or diffusion settings, as a JSON object. A null leaves a request field out."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.extra, dict):
            raise InputError("--extra must be a JSON object")
        if not self.seeds or len(set(self.seeds)) < len(self.seeds):
            raise InputError("--seeds must be one or more different numbers")
        if self.base_url is not None and not re.fullmatch(
            r"https?://(\[[\w:]+\]|[\w.-]+)(:\d{1,5})?(/[^\s@?#]*)?", self.base_url
        ):
            raise InputError(
                "a server's URL looks like http://127.0.0.1:8000/v1, with no key or query in it. "
                "Put a key in an environment variable, and name that with --api-key-env."
            )


@dataclass(frozen=True, kw_only=True)
class Runtime(Device):
    """How a model is run. None of this changes a draw beyond rounding."""

    batch_tokens: int | None = None
    """The most tokens that a local model holds at once. Lower it to save memory."""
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


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Decoding, Runtime):
    """All that is needed to open a sampler."""

    preflight: bool = True
    """Server: first check, with a few short requests, that it really samples."""
    ray: str | None = None
    """Spread sampling over the Ray cluster at this address, or over a new one with "local"."""


@dataclass(frozen=True, kw_only=True)
class Columns(Options):
    """How a table is read."""

    columns: dict[str, str] = field(default_factory=dict)
    """Your names for our columns, such as --columns.answers gold."""


@dataclass(frozen=True, kw_only=True)
class SourceOptions(Columns, Rules, Encoders):
    """What every command that reads a source takes."""

    k: K = None
    """Use each question's first K samples. By default, all."""
    served: str | None = None
    """The column that holds the answer really served, such as a greedy one."""
    questions: Path | None = None
    """The questions and gold answers, for a source that holds only responses."""
    labels: Path | None = None
    """A table of per-sample labels that override the grader."""
    judge: str | None = None
    """Grade with this model instead of the alias rules."""
    judge_url: str | None = None
    """The OpenAI-compatible server that runs the judge."""
    judge_key_env: str | None = None
    """The environment variable that holds the key to the judge's server."""


@dataclass(frozen=True, kw_only=True)
class Verifying(Options):
    """The second model that checks the first."""

    verifier_model: str | None = None
    """Ask this model for a second opinion, in place of a recorded --verifier."""
    verifier_url: str | None = None
    """The OpenAI-compatible server that runs it."""
    verifier_key_env: str | None = None
    """The environment variable that holds the key to that server."""
    verifier_k: int | None = None
    """How many of the verifier's samples to use. By default, K."""


@dataclass(frozen=True, kw_only=True)
class Statistics(Options):
    """How intervals and folds are drawn."""

    resamples: int = 2000
    """Bootstrap resamples, and shuffles in a permutation test."""
    seed: int = 0
    """The seed of resamples, folds, and the draw of a named data set."""


@dataclass(frozen=True, kw_only=True)
class GradeOptions(SourceOptions, Runtime):
    """What grading a source takes."""


@dataclass(frozen=True, kw_only=True)
class CompareOptions(GradeOptions, Statistics):
    """What a comparison takes."""


@dataclass(frozen=True, kw_only=True)
class CheckOptions(GradeOptions, Verifying):
    """What reading a source and computing its signals takes."""


@dataclass(frozen=True, kw_only=True)
class AuditOptions(CheckOptions, Statistics):
    """What an audit takes."""

    by: str | None = None
    """Split each setting by this column, or by its quartiles if it holds many numbers."""
    holm: bool = False
    """Correct the gaps' p-values for there being several."""
    online_fpr: float = 0.3
    """The cumulative false-positive rate that the online detector is held to."""
    reassess_embedder: str = "BAAI/bge-large-en-v1.5"
    """The embedding model of the reassess control."""


@dataclass(frozen=True, kw_only=True)
class FitOptions(CheckOptions, Statistics):
    """What fitting a guard takes."""

    fpr: float = 0.1
    """With 95% confidence, flag at most this share of right answers."""


@dataclass(frozen=True, kw_only=True)
class SampleOptions(Columns, ModelOptions):
    """What filling a run folder takes."""

    k: K = 3
    """Samples for each question."""
    limit: int | None = None
    """Ask only this many questions: the first of a file, or a random draw from a named data set."""
    seed: int = 0
    """The seed of resamples, folds, and the draw of a named data set."""


@dataclass(frozen=True, kw_only=True)
class RunOptions(SampleOptions, AuditOptions):
    """What sampling and then auditing takes."""


@dataclass(frozen=True, kw_only=True)
class LiveOptions(Runtime, Verifying):
    """Where a guard finds its models, and what it does not record of them."""

    base_url: str | None = None
    """The server that runs the guard's model, if that is not where it was sampled."""
    system: str | None = None
    """For a guard fitted on a file: the system prompt that its answers were given under."""
    temperature: float | None = None
    """For a guard fitted on a file: the temperature that its answers were drawn at."""
    top_p: float | None = None
    """For a guard fitted on a file: the top-p that its answers were drawn with."""
    patience: float = 10.0
    """Server: the longest wait before a retry, in seconds."""
