"""Every option, for the Python functions and the command line.

`groups` and `models` hold the options' defaults and help, `commands` composes them for each command, `keywords` gives
them as typed keywords, and `parsing` turns keywords into checked options.
"""

from unghost.options.commands import (
    AuditOptions,
    CheckOptions,
    CompareOptions,
    FitOptions,
    GradeOptions,
    LiveOptions,
    RunOptions,
    SampleOptions,
)
from unghost.options.groups import Auditing, Checking, Grading, Reader, Rules, Sourcing, Statistics, Verifying
from unghost.options.models import (
    DEFAULT_MODEL,
    DEFAULT_SYSTEM,
    LONG_REPLY,
    SHORT_REPLY,
    Decoding,
    Encoders,
    ModelSpec,
    Runtime,
)
from unghost.options.parsing import changed, configured, flag, flattened, with_values
from unghost.options.serving import ServeOptions
from unghost.options.values import MAX_K, Model, Source

__all__ = [
    "DEFAULT_MODEL", "DEFAULT_SYSTEM", "LONG_REPLY", "MAX_K", "SHORT_REPLY",
    "AuditOptions", "Auditing", "CheckOptions", "Checking", "CompareOptions", "Decoding", "Encoders", "FitOptions",
    "GradeOptions", "Grading", "LiveOptions", "Model", "ModelSpec", "Reader", "Rules", "RunOptions", "Runtime",
    "SampleOptions", "ServeOptions", "Source", "Sourcing", "Statistics", "Verifying",
    "changed", "configured", "flag", "flattened", "with_values",
]  # fmt: skip
