"""Find the hallucinations that consistency checks miss.

Names are imported when first used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unghost.errors import InputError, ModelError, UnghostError

if TYPE_CHECKING:
    from unghost.answers.consensus import Attempt
    from unghost.api.auditing import audit
    from unghost.api.comparing import compare
    from unghost.api.fitting import fit
    from unghost.api.grading import grade
    from unghost.api.guard import Guard, check
    from unghost.api.live import Checker, Live, ask
    from unghost.api.sampling import run, sample
    from unghost.api.serving import serve
    from unghost.corpus.records import Sample
    from unghost.verifiers.protocol import Evidence, Passage, Stance

__all__ = [
    "Attempt", "Checker", "Evidence", "Guard", "InputError", "Live", "ModelError", "Passage", "Sample", "Stance",
    "UnghostError",
    "ask", "audit", "check", "compare", "fit", "grade", "run", "sample", "serve",
]  # fmt: skip

_HOMES = {
    "answers.consensus": ("Attempt",),
    "api.auditing": ("audit",),
    "api.comparing": ("compare",),
    "api.grading": ("grade",),
    "api.fitting": ("fit",),
    "api.guard": ("Guard", "check"),
    "api.live": ("Checker", "Live", "ask"),
    "api.sampling": ("run", "sample"),
    "api.serving": ("serve",),
    "corpus.records": ("Sample",),
    "verifiers.protocol": ("Evidence", "Passage", "Stance"),
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"unghost.{home}"), name)
    raise AttributeError(f"module 'unghost' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
