"""The options of `serve` alone."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Interval
from cyclopts import Parameter

from unghost.options.commands import MAIN, LiveOptions
from unghost.options.keywords import LiveKeywords
from unghost.options.values import Count, FilePath


@dataclass(frozen=True, kw_only=True)
class Serving:
    """Where the proxy listens, and what it does with a verdict."""

    grounded: Annotated[bool, Parameter(negative=())] = False
    """Check each reply against the request's system prompt, earlier turns and tool results."""
    on_flag: Literal["annotate", "withhold"] = "annotate"
    """Pass a flagged reply on with its verdict, or replace it with --withheld-message."""
    withheld_message: str = "I could not verify this answer, so I am not showing it."
    """What a client reads in place of a withheld reply."""
    log: Path | None = None
    """Append each question, reply and verdict to this JSON Lines file, which audit, check and fit read."""
    host: str = "127.0.0.1"
    """The address to listen on. Any but loopback needs a token in UNGHOST_TOKEN."""
    port: int = 8000
    """The port to listen on."""
    queue: int = 256
    """The most requests that may wait."""
    max_body: int = 1 << 20
    """The most bytes in a request. Raise it for images."""


@dataclass(frozen=True, kw_only=True)
class ServeOptions:
    """What serving takes."""

    serving: Annotated[Serving, Parameter(name="*", group=MAIN)] = field(default_factory=Serving)
    live: Annotated[LiveOptions, Parameter(name="*")] = field(default_factory=LiveOptions)


class ServeKeywords(LiveKeywords, total=False):
    grounded: bool
    on_flag: Literal["annotate", "withhold"]
    withheld_message: str
    log: FilePath | None
    host: str
    port: Annotated[int, Interval(ge=0, le=65535)]
    queue: Count
    max_body: Count
