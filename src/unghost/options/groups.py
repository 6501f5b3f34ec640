"""The groups of options that say how a source is read, graded, verified and measured."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from cyclopts import Parameter, Token

from unghost.errors import InputError
from unghost.options.models import check_url
from unghost.options.values import Model, Retriever, Source, VerifierFunction


def _as_typed(_: type, tokens: Sequence[Token]) -> Any:
    return tokens[0].value


def _all_as_typed(_: type, tokens: Sequence[Token]) -> Any:
    return tuple(token.value for token in tokens)


# Python may give a frame or a function where the command line gives a name.
_ONE_NAME = Parameter(converter=_as_typed, accepts_keys=False, n_tokens=1, metavar="NAME")
_ONE_PATH = Parameter(metavar="PATH")
_NAMES = Parameter(
    converter=_all_as_typed, accepts_keys=False, n_tokens=1, allow_repeating=True, metavar="NAME", show_default=False
)


@dataclass(frozen=True, kw_only=True)
class Rules:
    """How answers are graded and clustered."""

    protocol: Literal["default", "paper"] = "default"
    """The best rules we have, or the paper's literal ones."""
    match: Literal["token", "substring"] = "token"
    """How the paper protocol looks for an alias."""
    tau: float = 0.5
    """The Jaccard similarity at which two answers agree."""
    agree: Literal["span", "entailment"] = "span"
    """Cluster by the overlap of final answers, or by entailment both ways."""
    gold: Literal["aliases", "main"] = "aliases"
    """Grade against every alias, or against the first alone."""

    def __post_init__(self) -> None:
        if self.match == "substring" and self.protocol != "paper":
            raise InputError("--match substring is one of the paper's rules. Add --protocol paper.")


@dataclass(frozen=True, kw_only=True)
class Reader:
    """What finds the final answer of a reply in prose."""

    reader: str | None = None
    """A chat model that reads prose, or "rules" for no model. By default, the --span-reader."""
    reader_url: str | None = None
    """The OpenAI-compatible server that runs that chat model."""
    reader_key_env: str | None = None
    """The environment variable that holds the key to that server."""


@dataclass(frozen=True, kw_only=True)
class Sourcing:
    """What is taken from a source."""

    k: Annotated[int | None, Parameter(name="-k")] = None
    """Samples for each question. By default, all that a source has, or 3 when sampling."""
    columns: Annotated[dict[str, str], Parameter(show_default=False)] = field(default_factory=dict)
    """Your names for our columns, such as --columns.answers gold."""
    served: str | None = None
    """The column that holds the answer really served, such as a greedy one."""
    questions: Annotated[Source | None, _ONE_NAME, _ONE_PATH] = None
    """The questions and gold answers, for a source that holds only responses."""


@dataclass(frozen=True, kw_only=True)
class Grading:
    """What grades in place of the alias rules."""

    labels: Annotated[Source | None, _ONE_NAME, _ONE_PATH] = None
    """A table of labels that override the grader."""
    judge: Annotated[Model | None, _ONE_NAME] = None
    """Grade with this model instead of the alias rules."""
    judge_url: str | None = None
    """The OpenAI-compatible server that runs the judge."""
    judge_key_env: str | None = None
    """The environment variable that holds the key to the judge's server."""


@dataclass(frozen=True, kw_only=True)
class Verifying:
    """The outside knowledge that answers are checked against."""

    documents: Annotated[Source | Retriever | None, _ONE_NAME, _ONE_PATH] = None
    """A folder of text, Markdown, HTML or PDF files, or a table with a text column."""
    verifier: Annotated[tuple[Source | VerifierFunction, ...], _NAMES, _ONE_PATH] = ()
    """Another model's recorded answers to the same questions. It may be repeated."""
    verifier_model: Annotated[tuple[Model, ...], _NAMES] = ()
    """Another model to ask while the verdict is in doubt. It may be repeated, the best first."""
    verifier_url: Annotated[tuple[str, ...], Parameter(metavar="URL", show_default=False)] = ()
    """The OpenAI-compatible server of the verifier models: once for all, or once for each."""
    verifier_key_env: Annotated[tuple[str, ...], _NAMES] = ()
    """The environment variable that holds that server's key: once for each server, with "" for none."""
    verifier_k: int | None = None
    """How many of each verifier's answers to use. By default one on demand, and up to K of those recorded."""

    def __post_init__(self) -> None:
        for url in self.verifier_url:
            check_url(url or None)


@dataclass(frozen=True, kw_only=True)
class Checking:
    """What is judged in a reply, and by what."""

    claims: Annotated[bool, Parameter(negative=())] = False
    """Judge everything that a reply asserts, and not only its answer. A row with passages is judged so unasked."""
    checker: str | None = None
    """The entailment model, token classifier or chat model that judges claims."""
    checker_url: str | None = None
    """The OpenAI-compatible server that runs a chat model as the checker."""
    checker_key_env: str | None = None
    """The environment variable that holds the key to that server."""


@dataclass(frozen=True, kw_only=True)
class Statistics:
    """How intervals and folds are drawn."""

    resamples: int = 2000
    """Bootstrap resamples, and shuffles in a permutation test."""
    seed: int = 0
    """The seed of resamples, folds, and the draw of a named data set."""


@dataclass(frozen=True, kw_only=True)
class Auditing:
    """How an audit is split and tested."""

    by: str | None = None
    """Split each setting by this column, or by its quartiles if it holds many numbers."""
    holm: bool = False
    """Correct the gaps' p-values for there being several."""
    online_fpr: float = 0.3
    """The cumulative false-positive rate that the online detector is held to."""
    reassess_embedder: str = "BAAI/bge-large-en-v1.5"
    """The embedding model of the reassess control."""
