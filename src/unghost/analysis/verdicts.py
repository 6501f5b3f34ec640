"""A guard's verdicts on a whole source."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from unghost.corpus.records import Prompt
from unghost.guard.verdict import Checked


@dataclass(frozen=True)
class Verdicts:
    """One row for each prompt. A risk above `threshold` is flagged, and no output may replace one of the `inputs`."""

    rows: Sequence[Checked]
    prompts: Sequence[Prompt]
    threshold: float
    notes: Sequence[str] = ()
    inputs: Sequence[Path] = ()

    def flagged_first(self) -> list[int]:
        """The positions of the flagged answers: the riskiest first, and those that could not be checked last."""
        flagged = [position for position, checked in enumerate(self.rows) if checked.flagged]
        return sorted(flagged, key=lambda position: -(self.rows[position].risk or 0))
