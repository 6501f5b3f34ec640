"""Results as JSON values."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

from unghost.stats.estimate import Undefined

FORMAT = 1


def as_json(result: Any) -> dict[str, Any]:
    return {"format": FORMAT, **_plain(result)}


def _plain(value: Any) -> Any:
    """An undefined figure is null, with `<name>_reason` beside it."""
    if is_dataclass(value):
        value = {own.name: getattr(value, own.name) for own in fields(value) if own.repr}
    if isinstance(value, Mapping):
        plain: dict[str, Any] = {}
        for name, item in value.items():
            plain |= (
                {name: None, f"{name}_reason": item.reason} if isinstance(item, Undefined) else {name: _plain(item)}
            )
        return plain
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    value = value.item() if hasattr(value, "item") else value
    return None if value != value else value  # NaN
