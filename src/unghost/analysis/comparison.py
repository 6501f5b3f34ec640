"""What changed between two runs on the same questions (the paper's section 6 and appendix K)."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np

from unghost.analysis.audit import Setting
from unghost.analysis.behaviour import BEHAVIOURS, behaviour
from unghost.analysis.study import Study
from unghost.answers.state import State
from unghost.stats.estimate import Floats, Integers, Mask, Measured, Number, Undefined, defined, percentile, ratio
from unghost.stats.hypothesis import mcnemar_p_by_group
from unghost.stats.resample import Cells, bootstrap

_REGIMES = (State.GHOST, State.FLICKERING)


@dataclass(frozen=True)
class MovedBehaviour:
    """What one source's model did on the questions that moved from one regime to another, or stayed."""

    before: State
    after: State
    source: Literal["first", "second"]
    questions: int
    shares: Mapping[str, float]


@dataclass(frozen=True)
class DifferingSetting:
    setting: str
    first: str
    second: str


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
    mcnemar_p: Number
    ghost_share_change: Measured
    behaviour: Sequence[MovedBehaviour]
    differing_settings: Sequence[DifferingSetting]
    sides: Sequence[Setting]
    options: Mapping[str, Any] = field(default_factory=dict)
    sources: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()
    inputs: Sequence[Path] = ()


def changes(
    first: Setting,
    second: Setting,
    names: Sequence[str],
    unpaired: Sequence[int],
    differing: Sequence[DifferingSetting],
) -> Changes:
    """Compare two settings whose questions are in step."""
    before = first.study
    after = second.study
    moves = Counter(zip(before.states, after.states, strict=True))
    occurring = {state for move in moves for state in move}
    states = [state for state in State if state in occurring or state in (State.CORRECT, *_REGIMES)]
    hardened = before.flickering & after.ghost
    loosened = before.ghost & after.flickering
    labelled = (before.correct | before.wrong) & (after.correct | after.wrong)
    same_label = ratio((before.correct == after.correct)[labelled].sum(), labelled.sum())

    collapsed = [name for name, side in zip(names, (first, second), strict=True) if side.collapsed]
    regime_change_share: Number
    change_p: Number
    ghost_share_change: Measured
    if collapsed:
        reason = f"the samples of {' and of '.join(collapsed)} are identical, so that every error looks like a Ghost"
        regime_change_share = change_p = ghost_share_change = Undefined(reason)
    else:
        changed = ratio((hardened | loosened).sum(), (before.wrong & after.wrong).sum())
        regime_change_share = defined(changed, "no question is wrong in both")
        change_p = mcnemar_p_by_group(loosened, hardened, before.groups)
        ghost_share_change = _ghost_share_change(first, second)

    return Changes(
        names=names,
        k=first.k,
        paired=len(before.records),
        unpaired=unpaired,
        states=[state.value for state in states],
        transitions=[[moves[row, column] for column in states] for row in states],
        regime_transitions=[[moves[row, column] for column in _REGIMES] for row in _REGIMES],
        regime_change_share=regime_change_share,
        label_agreement=defined(same_label, "no question is graded in both"),
        mcnemar_p=change_p,
        ghost_share_change=ghost_share_change,
        behaviour=_moved_behaviours(before, after),
        differing_settings=differing,
        sides=[first, second],
    )


def _moved_behaviours(first: Study, second: Study) -> list[MovedBehaviour]:
    found = []
    for before, after in product(_REGIMES, _REGIMES):
        moved = (first.states == before) & (second.states == after)
        if count := int(moved.sum()):
            found.append(MovedBehaviour(before, after, "first", count, _behaviour_shares(first, moved)))
            found.append(MovedBehaviour(before, after, "second", count, _behaviour_shares(second, moved)))
    return found


def _behaviour_shares(study: Study, among: Mask) -> dict[str, float]:
    found = Counter(behaviour(study.attempts[row]) for row in np.flatnonzero(among).tolist())
    return {name: found[name] / found.total() for name in BEHAVIOURS}


def _ghost_share_change(first: Setting, second: Setting) -> Measured:
    """The second's Ghost share less the first's, resampling questions as pairs."""
    for side in (first, second):
        if isinstance(side.ghost_share, Undefined):
            return side.ghost_share
    cells = Cells.by(first.study.ghost, first.study.wrong, second.study.ghost, second.study.wrong)

    def ghost_share(study: Study, counts: Integers) -> Floats:
        return np.asarray((counts @ study.ghost[cells.members]) / (counts @ study.wrong[cells.members]))

    def change(counts: Integers) -> Floats:
        return ghost_share(second.study, counts) - ghost_share(first.study, counts)

    statistics = first.statistics
    (value,), (replicates,) = bootstrap(cells, [change], statistics.resamples, statistics.seed, first.study.groups)
    return percentile(value, replicates)
