"""A guard's verdict on one reply."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from unghost.corpus.export import frame
from unghost.verifiers.protocol import Evidence

if TYPE_CHECKING:
    import polars


@dataclass(frozen=True)
class CheckedClaim:
    """One thing that a reply asserts, at `answer[start:end]`."""

    start: int
    end: int
    text: str
    risk: float
    flagged: bool
    evidence: Sequence[Evidence] = ()

    def to_dict(self) -> dict[str, Any]:
        place = {"start": self.start, "end": self.end, "text": self.text}
        evidence = [item.to_dict() for item in self.evidence]
        return place | {"risk": self.risk, "flagged": self.flagged, "evidence": evidence}


@dataclass(frozen=True)
class Checked:
    """A guard's verdict on one reply.

    A reply that asserts nothing is `declined`: it has no risk and is not flagged. One that cannot be judged is
    `unchecked`: it has no risk and is flagged. `drivers` gives each signal's share of the log-odds, the largest first.
    `claims` is None unless the reply was judged claim by claim.
    """

    id: str
    answer: str | None
    status: Literal["answered", "declined", "unchecked", "stopped"]
    risk: float | None
    flagged: bool
    drivers: dict[str, float] = field(default_factory=dict)
    reason: str | None = None
    evidence: Sequence[Evidence] = ()
    claims: Sequence[CheckedClaim] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The line that `check` prints."""
        line: dict[str, Any] = {
            "id": self.id,
            "answer": self.answer,
            "status": self.status,
            "risk": self.risk,
            "flagged": self.flagged,
            "drivers": self.drivers,
            "reason": self.reason,
            "evidence": [item.to_dict() for item in self.evidence],
        }
        if self.claims is not None:
            line["claims"] = [claim.to_dict() for claim in self.claims]
        return line

    def to_frame(self) -> polars.DataFrame:
        table: polars.DataFrame = frame({name: [value] for name, value in self.to_dict().items()})
        return table
