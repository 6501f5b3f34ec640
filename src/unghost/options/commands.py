"""The options of each command, composed from the groups. `--help` lists the groups that most people need first."""

from dataclasses import dataclass, field
from typing import Annotated

from cyclopts import Group, Parameter

from unghost.options.groups import Auditing, Checking, Grading, Reader, Rules, Sourcing, Statistics, Verifying
from unghost.options.models import Decoding, Encoders, JsonObject, Runtime

MAIN = Group("Main options", sort_key=1)
OUTPUTS = Group("Outputs", sort_key=3)


def _listed_under(title: str, place: int) -> Parameter:
    return Parameter(name="*", group=Group(title, sort_key=place))


_VERIFIERS = _listed_under("Verifiers", 2)
_SOURCE = _listed_under("The source", 4)
_SAMPLING = _listed_under("Sampling", 5)
_CLAIMS = _listed_under("Claims", 6)
_GRADING = _listed_under("Reading and grading", 7)
_STATISTICS = _listed_under("Statistics", 8)
_RUNNING = _listed_under("Running models", 9)
_PARTS = Parameter(name="*")


@dataclass(frozen=True, kw_only=True)
class GradeOptions:
    """What reading and grading a source takes."""

    source: Annotated[Sourcing, _SOURCE] = field(default_factory=Sourcing)
    rules: Annotated[Rules, _GRADING] = field(default_factory=Rules)
    reader: Annotated[Reader, _GRADING] = field(default_factory=Reader)
    grading: Annotated[Grading, _GRADING] = field(default_factory=Grading)
    encoders: Annotated[Encoders, _RUNNING] = field(default_factory=Encoders)
    runtime: Annotated[Runtime, _RUNNING] = field(default_factory=Runtime)


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    """What a comparison takes."""

    grade: Annotated[GradeOptions, _PARTS] = field(default_factory=GradeOptions)
    statistics: Annotated[Statistics, _STATISTICS] = field(default_factory=Statistics)


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """What checking a source against verifiers takes."""

    grade: Annotated[GradeOptions, _PARTS] = field(default_factory=GradeOptions)
    verifying: Annotated[Verifying, _VERIFIERS] = field(default_factory=Verifying)
    checking: Annotated[Checking, _CLAIMS] = field(default_factory=Checking)


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    """What an audit takes."""

    check: Annotated[CheckOptions, _PARTS] = field(default_factory=CheckOptions)
    auditing: Annotated[Auditing, _STATISTICS] = field(default_factory=Auditing)
    statistics: Annotated[Statistics, _STATISTICS] = field(default_factory=Statistics)


@dataclass(frozen=True, kw_only=True)
class FitOptions:
    """What fitting a guard takes."""

    fpr: Annotated[float, Parameter(group=MAIN)] = 0.1
    """With 95% confidence, flag at most this share of right answers."""
    check: Annotated[CheckOptions, _PARTS] = field(default_factory=CheckOptions)
    statistics: Annotated[Statistics, _STATISTICS] = field(default_factory=Statistics)


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """Which questions are asked, and where."""

    limit: int | None = None
    """Ask only this many questions: the first of a file, or a random draw from a named data set."""
    preflight: bool = True
    """Server: first check, with a few short requests, that it really samples."""
    ray: str | None = None
    """Spread sampling over the Ray cluster at this address."""


@dataclass(frozen=True, kw_only=True)
class SampleOptions:
    """What filling a run folder takes."""

    k: Annotated[int | None, Parameter(name="-k", group=MAIN)] = 3
    """Samples for each question."""
    columns: Annotated[dict[str, str], Parameter(group=MAIN)] = field(default_factory=dict)
    """Your names for our columns, such as --columns.answers gold."""
    seed: Annotated[int, Parameter(group=MAIN)] = 0
    """The seed of the draw of a named data set."""
    drawing: Annotated[Drawing, _SAMPLING] = field(default_factory=Drawing)
    decoding: Annotated[Decoding, _SAMPLING] = field(default_factory=Decoding)
    runtime: Annotated[Runtime, _RUNNING] = field(default_factory=Runtime)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """What sampling and then auditing takes."""

    drawing: Annotated[Drawing, _SAMPLING] = field(default_factory=Drawing)
    decoding: Annotated[Decoding, _SAMPLING] = field(default_factory=Decoding)
    audit: Annotated[AuditOptions, _PARTS] = field(default_factory=AuditOptions)


@dataclass(frozen=True, kw_only=True)
class Answering:
    """How the model is asked, where a guard does not record it."""

    base_url: str | None = None
    """The OpenAI-compatible server that runs the model."""
    k: Annotated[int | None, Parameter(name="-k")] = None
    """Samples for each question. By default one, or as many as the guard was fitted for."""
    threshold: float | None = None
    """Flag a risk above this, in place of the guard's own threshold."""
    system: str | None = None
    """The system prompt, unless the guard records one."""
    temperature: float | None = None
    """The sampling temperature, unless the guard records one."""
    top_p: float | None = None
    """The probability mass of the nucleus, unless the guard records one."""
    extra: JsonObject = field(default_factory=dict)
    """More request fields or chat-template options, as a JSON object, unless the guard records its own."""


@dataclass(frozen=True, kw_only=True)
class LiveRuntime(Runtime):
    """Someone is waiting for the answer, so the waits are shorter."""

    patience: float = 10.0
    """Server: the longest wait before a retry, in seconds."""
    timeout: float = 60.0
    """Server: the seconds that one request may take."""


@dataclass(frozen=True, kw_only=True)
class LiveOptions:
    """What checking answers as they are given takes."""

    answering: Annotated[Answering, Parameter(name="*", group=MAIN)] = field(default_factory=Answering)
    verifying: Annotated[Verifying, _VERIFIERS] = field(default_factory=Verifying)
    checking: Annotated[Checking, _CLAIMS] = field(default_factory=Checking)
    reader: Annotated[Reader, _GRADING] = field(default_factory=Reader)
    encoders: Annotated[Encoders, _RUNNING] = field(default_factory=Encoders)
    runtime: Annotated[LiveRuntime, _RUNNING] = field(default_factory=LiveRuntime)
