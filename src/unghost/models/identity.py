"""What a model really is, whatever it is called. Runs, caches and guards all record and compare this."""

import re
from collections.abc import Mapping

# A checkpoint has `weights` and a function has `code`. A server's model has `listed` and `replied`, where it says them.
type Identity = Mapping[str, str]

VERSIONED = "version "  # begins the `code` of a function whose author gave it a version

_MEANINGS = {
    "weights": "the checkpoint",
    "code": "the function's code, with the values that it uses,",
    "listed": "the model that the server lists",
    "replied": "the model named in the server's replies",
}
_DATE = re.compile(r"[-_@:](?:\d{4}-\d\d-\d\d|\d{8}|[01]\d[0-3]\d)$")


def identity_change(before: Identity | None, now: Identity | None) -> str | None:
    """How the model differs, in words, or None if it does not. What is not recorded contradicts nothing."""
    if not before or not now:
        return None
    for part, meaning in _MEANINGS.items():
        if part not in before or part not in now or _is_same(part, before[part], now[part]):
            continue
        change = f"{meaning} was {before[part]!r} and is now {now[part]!r}"
        if part == "code":
            version = before[part].removeprefix(VERSIONED)
            change += f" (if it is the same, as after an upgrade of Python, set its unghost_version to {version!r})"
        return change
    return None


def _is_same(part: str, before: str, now: str) -> bool:
    """A function's author vouches for it by giving its old digest as its version."""
    if part == "code":
        return before.removeprefix(VERSIONED) == now.removeprefix(VERSIONED)
    return same_name(before, now) if part == "replied" else before == now


def same_name(first: str, second: str) -> bool:
    """A name agrees with itself and with any dated alias of itself. Two different dates are two models."""
    return first in (second, _DATE.sub("", second)) or second == _DATE.sub("", first)
