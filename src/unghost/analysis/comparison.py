"""What changed between two runs on the same questions (the paper's section 6 and appendix K)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from unghost.analysis.audit import Setting
from unghost.analysis.behaviour import BEHAVIOURS, behaviour
from unghost.analysis.detectability import Number
from unghost.analysis.study import Study
from unghost.analysis.table import defined, ratio
from unghost.answers.state import State
from unghost.stats.estimate import Measured, Undefined, percentile
from unghost.stats.hypothesis import mcnemar_p
from unghost.stats.resample import Cells, bootstrap

_REGIMES = (State.GHOST, State.FLICKERING)


@dataclass(frozen=True)
class Changes:
    """Matrices have the first source's states as rows. `sides` hold the paired questions."""

    names: Sequence[str]
    k: int
    paired: int
    unpaired: Sequence[int]
    states: Sequence[str]
    transitions: Sequence[Sequence[int]]
    regime_transitions: Sequence[Sequence[int]]
    regime_change_share: Number
    label_agreement: Number
    mcnemar_p: float
    ghost_share_change: Measured
    behaviour: Sequence[Mapping[str, Any]]
    differing_settings: Sequence[Mapping[str, Any]]
    sides: Sequence[Setting]
    options: Mapping[str, Any] = field(default_factory=dict)
    sources: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    inputs: Sequence[Path] = field(default=(), repr=False)


def changes(
    first: Setting,
    second: Setting,
    names: Sequence[str],
    unpaired: Sequence[int],
    differing: Sequence[Mapping[str, Any]],
) -> Changes:
    """Compare two settings whose questions are in step."""
    one, other = first.study, second.study
    moves = Counter(zip(one.states, other.states, strict=True))
    states = [own for own in State if own in (State.CORRECT, *_REGIMES) or any(own in move for move in moves)]
    hardened, loosened = moves[State.FLICKERING, State.GHOST], moves[State.GHOST, State.FLICKERING]
    labelled = (one.correct | one.wrong) & (other.correct | other.wrong)
    return Changes(
        names=names,
        k=first.k,
        paired=len(one.records),
        unpaired=unpaired,
        states=[own.value for own in states],
        transitions=[[moves[row, column] for column in states] for row in states],
        regime_transitions=[[moves[row, column] for column in _REGIMES] for row in _REGIMES],
        regime_change_share=defined(
            ratio(hardened + loosened, (one.wrong & other.wrong).sum()), "no question is wrong in both"
        ),
        label_agreement=defined(
            ratio((one.correct == other.correct)[labelled].sum(), labelled.sum()), "no question is graded in both"
        ),
        mcnemar_p=mcnemar_p(loosened, hardened),
        ghost_share_change=_ghost_share_change(first, second),
        behaviour=[
            {"transition": f"{row} → {column}", "source": name, "questions": moves[row, column]}
            | _behaviours(side, (one.states == row) & (other.states == column))
            for row in _REGIMES
            for column in _REGIMES
            for name, side in zip(("first", "second"), (one, other), strict=True)
            if moves[row, column]
        ],
        differing_settings=differing,
        sides=[first, second],
    )


def _behaviours(study: Study, cell: Any) -> dict[str, float]:
    found = Counter(behaviour(study.attempts[i]) for i in np.flatnonzero(cell).tolist())
    return {f"{name.replace(' ', '_')}_share": found[name] / found.total() for name in BEHAVIOURS}


def _ghost_share_change(first: Setting, second: Setting) -> Measured:
    """The second's Ghost share less the first's, resampling questions as pairs."""
    for side in (first, second):
        if isinstance(side.ghost_share, Undefined):
            return side.ghost_share
    masks = [mask for side in (first, second) for mask in (side.study.ghost, side.study.wrong)]
    cells = Cells.by(*masks)
    ghost, wrong, later_ghost, later_wrong = (mask[cells.members].astype(int) for mask in masks)
    (value,), (replicates,) = bootstrap(
        cells,
        [lambda counts: (counts @ later_ghost) / (counts @ later_wrong) - (counts @ ghost) / (counts @ wrong)],
        first.statistics.resamples,
        first.statistics.seed,
    )
    return percentile(value, replicates)
