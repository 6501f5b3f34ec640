"""The errors that a user can act on. The command line prints their message and exits 2."""

import shlex
import sys
from importlib.util import find_spec

EXTRAS = {
    "local": ("torch", "transformers"),
    "serve": ("aiohttp", "prometheus_client"),
    "ray": ("ray",),
}


class UnghostError(Exception):
    """Something the user can fix. The message says what and how."""


class InputError(UnghostError, ValueError):
    """A file, a row or an option is wrong."""


class ModelError(UnghostError):
    """A model cannot be loaded or reached, or does not behave as sampling needs."""


class Unavailable(UnghostError):
    """The data or the installation cannot support a signal or an analysis."""


def require(extra: str, purpose: str) -> None:
    """Raise `Unavailable`, with the install command, unless an extra is installed."""
    if not all(find_spec(module) for module in EXTRAS[extra]):
        # In this interpreter, pip adds the extra to the installed unghost, whether it came from a clone or a wheel.
        install = shlex.join([sys.executable, "-m", "pip", "install", f"unghost[{extra}]"])
        raise Unavailable(f"{purpose} needs the {extra} extra: {install}")
