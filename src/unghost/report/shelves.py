"""The lists of questions that a page offers for each kind of result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from unghost.analysis.audit import Setting
from unghost.analysis.comparison import Changes
from unghost.analysis.detectability import LEFT_OUT, RIGHT
from unghost.analysis.review import ghosts_to_review, random_few, riskiest_first
from unghost.analysis.verdicts import Verdicts
from unghost.answers.state import State
from unghost.guard.verdict import Checked
from unghost.report.cards import Card, prompt_card, question_card, verdict
from unghost.report.verdicts import outcome
from unghost.stats.estimate import Integers, Mask


@dataclass(frozen=True)
class View:
    """A list that a reader can choose. `name` stands in the page's address."""

    name: str
    label: str
    holds: Mask


@dataclass(frozen=True)
class Shelf:
    """One setting's questions. The page holds those of `tiers`, in that order, and a random sample of the rest."""

    views: Sequence[View]
    tiers: Sequence[Integers]
    card: Callable[[int], Card]


def audit_shelf(setting: Setting) -> Shelf:
    study = setting.study
    drawn = random_few(setting)
    in_draw = np.isin(np.arange(len(study.records)), drawn)
    by_verdict = []
    if setting.checks is not None:
        repeated = "Repeated and disputed" if setting.k > 1 else "Disputed"
        by_verdict = [View("disputed", repeated, setting.disputed), View("flagged", "Flagged", setting.flagged)]
    views = [*by_verdict, View("sample", "A random few, to label", in_draw)]
    tiers = [
        riskiest_first(setting, setting.disputed),
        np.array(drawn, dtype=np.int64),
        riskiest_first(setting, setting.flagged),
    ]
    if not setting.lacks_gold:
        views = [*_by_state(setting), *views]
        ghosts = ghosts_to_review(setting)
        unsettled = np.flatnonzero(~study.correct | study.served_wrong)
        tiers = [ghosts[setting.backed_ghosts[ghosts]], ghosts, np.flatnonzero(study.flickering), *tiers, unsettled]
    return Shelf(views, tiers, partial(_audit_card, setting, {row: place for place, row in enumerate(drawn)}))


def guard_shelf(setting: Setting, held_out: Mask) -> Shelf:
    right = setting.classes.of == RIGHT
    wrong = ~right & (setting.classes.of != LEFT_OUT)
    missed = wrong & ~setting.flagged
    false_alarms = right & setting.flagged
    views = [
        View("missed", "Misses", missed & held_out),
        View("false-alarm", "False alarms", false_alarms & held_out),
        View("caught", "Errors caught", wrong & setting.flagged & held_out),
        View("missed-learned", "Misses that it learned from", missed & ~held_out),
        View("false-alarm-learned", "False alarms that it learned from", false_alarms & ~held_out),
        View("ghost", "Ghosts", wrong & setting.study.ghost),
    ]
    tiers = [riskiest_first(setting, missed)[::-1], riskiest_first(setting, false_alarms), np.flatnonzero(wrong)]
    return Shelf(views, tiers, partial(_guard_card, setting))


def comparison_shelf(changes: Changes) -> Shelf:
    first, second = (side.study for side in changes.sides)
    moved = first.states != second.states
    views = [View("moved", "Questions that moved", moved)]
    for before, after in product(changes.states, repeat=2):
        cell = (first.states == before) & (second.states == after)
        views.append(View(f"{before}-to-{after}", f"{before} → {after}", cell))
    return Shelf(views, [np.flatnonzero(moved), np.flatnonzero(~first.correct)], partial(question_card, changes.sides))


def verdict_shelf(verdicts: Verdicts) -> Shelf:
    outcomes = np.array([outcome(checked) for checked in verdicts.rows], dtype=str)
    views = [View(name, name.title(), outcomes == name) for name in ("flagged", "unchecked", "declined", "passed")]
    tiers = [np.array(verdicts.flagged_first(), dtype=np.int64), np.flatnonzero(outcomes != "passed")]

    def card(row: int) -> Card:
        checked = verdicts.rows[row]
        shown = {"sides": [], "scores": _risk(checked), "check": verdict(checked, with_reply=True)}
        return prompt_card(verdicts.prompts[row]) | shown

    return Shelf(views, tiers, card)


def _by_state(setting: Setting) -> list[View]:
    study = setting.study
    views = [View("errors", "Errors", study.wrong)]
    if setting.k > 1:
        views += [View("ghost", "Ghosts", study.ghost), View("flickering", "Flickering errors", study.flickering)]
    return [
        *views,
        View("backed", "Errors that every verifier backs", setting.backed_ghosts),
        View("served-wrong", "Correct, but a wrong answer is served", study.correct & study.served_wrong),
        View("correct", "Correct", study.correct),
        View("abstained", "Declined", study.states == State.ABSTAINED),
        View("excluded", "Not graded", study.states == State.EXCLUDED),
    ]


def _risk(checked: Checked | None) -> dict[str, float]:
    return {} if checked is None or checked.risk is None else {"risk": checked.risk}


def _guard_card(setting: Setting, row: int) -> Card:
    """Every question shows the saved guard's risk, though only the held-out ones have scores."""
    return question_card([setting], row) | {"scores": _risk(setting.checks[row] if setting.checks else None)}


def _audit_card(setting: Setting, draw: Mapping[int, int], row: int) -> Card:
    """`draw` is the place of each question among the random few."""
    card = question_card([setting], row)
    is_estimated = setting.lacks_gold or setting.estimate is not None
    if is_estimated and setting.study.verdicts[row].served_correct is None:
        card |= {"unlabelled": True, "draw": draw.get(row)}
    return card
