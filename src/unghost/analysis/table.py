"""Names that `guarding` still imports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from unghost.stats.estimate import ratio as ratio


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    rows: Sequence[Mapping[str, Any]]
    note: str = ""
