"""The parts that a result is laid out in, which the terminal, the page and the exports all draw."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from unghost.analysis.audit import Setting
from unghost.verifiers.protocol import Evidence


@dataclass(frozen=True)
class Table:
    """A column's name sets its format: `_share`, `_rate` and `_recall` end percentages, and `_p` a p-value."""

    name: str
    title: str
    rows: Sequence[Mapping[str, object]]
    note: str = ""


@dataclass(frozen=True)
class Example:
    """One real error, with what shows it to be one. The model gave `answer` in `repeats` of `k` samples."""

    question: str
    answer: str
    repeats: int
    k: int
    gold: str | None
    evidence: Sequence[Evidence]


@dataclass(frozen=True)
class Advice:
    """What to do, and the command that does it."""

    sentences: Sequence[str]
    command: str | None = None


@dataclass(frozen=True)
class Summary:
    """What a first screen shows after its lead. The counts of `tally` add up to all the questions."""

    tally: Mapping[str, int]
    examples_title: str
    examples: Sequence[Example]
    advice: Advice


@dataclass(frozen=True)
class Section:
    """`lead` and `summary` give the answer. The tables and facts follow for those who want them."""

    title: str
    lead: Sequence[str]
    tables: Sequence[Table]
    facts: Sequence[str] = ()
    setting: Setting | None = None
    summary: Summary | None = None
