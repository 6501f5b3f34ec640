"""Which answers a person should read, and in what order."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz, utils

from unghost.analysis.audit import Setting
from unghost.analysis.estimate import review_rows
from unghost.analysis.study import Study
from unghost.guard.verdict import Checked
from unghost.stats.estimate import Floats, Integers, Mask
from unghost.verifiers.protocol import Evidence, Stance

RANDOM_FEW = 100
_COMPARED_CHARACTERS = 200
_NO_RISK = 0.5  # ranks an answer that was not judged between the flagged and the passed
_CANDIDATES = 200  # examples are picked from this many errors


def ghosts_to_review(setting: Setting) -> Integers:
    """The Ghosts, with likely faults in the gold first: those that verifiers back, then those most like an alias."""
    rows = np.flatnonzero(setting.study.ghost)
    likeness = np.array([_likeness_to_gold(setting.study, row) for row in rows.tolist()])
    return rows[np.lexsort((-likeness, risks(setting)[rows], ~setting.backed_ghosts[rows]))]


def random_few(setting: Setting) -> list[int]:
    """The answers whose labels turn an estimate into a measurement, in a random order."""
    if setting.estimate is None and not setting.lacks_gold:
        return []
    return review_rows(setting.study, RANDOM_FEW, setting.statistics.seed)


def riskiest_first(setting: Setting, among: Mask) -> Integers:
    rows = np.flatnonzero(among)
    return rows[np.argsort(-risks(setting)[rows], kind="stable")]


def clearest_errors(setting: Setting, count: int) -> list[int]:
    """A few Ghosts, or without gold a few flagged answers, that are least likely to be right after all."""
    study = setting.study
    if setting.lacks_gold:
        errors = setting.flagged & (risks(setting) != _NO_RISK)
    else:
        errors = study.ghost & ~setting.backed_ghosts & study.served_wrong
    if (errors & setting.disputed).any():
        errors = errors & setting.disputed

    def doubt(row: int) -> tuple[bool, float, bool, float]:
        unconfirmed = not _evidence_gives_gold(setting, row)
        return unconfirmed, -study.plurality[row], _has_numeric_gold(study, row), _likeness_to_gold(study, row)

    by_question: dict[str, int] = {}
    for row in sorted(riskiest_first(setting, errors)[:_CANDIDATES].tolist(), key=doubt):
        by_question.setdefault(study.attempts[row].question, row)
    return list(by_question.values())[:count]


def risks(setting: Setting) -> Floats:
    if setting.checks is None:
        return np.full(len(setting.study.records), _NO_RISK)
    return np.array([checked.risk if checked and checked.risk is not None else _NO_RISK for checked in setting.checks])


def objections(checked: Checked) -> list[Evidence]:
    """The evidence that contradicts an answer or its flagged claims, the strongest first."""
    evidence = list(checked.evidence)
    for claim in checked.claims or ():
        if claim.flagged:
            evidence += claim.evidence
    against = {(item.verifier, item.quote): item for item in evidence if item.stance is Stance.CONTRADICTS}
    return sorted(against.values(), key=lambda item: -item.strength)


def _has_numeric_gold(study: Study, row: int) -> bool:
    """The spelling of a number says nothing of how far off an answer is."""
    return any(character.isdigit() for alias in study.records[row].answers[:1] for character in alias)


def _likeness_to_gold(study: Study, row: int) -> float:
    """From 0 to 100: how nearly the served answer spells an alias, or shares its words."""
    reading = study.attempts[row].reading
    if reading is None or reading.answer is None:
        return 0
    return _likeness(reading.answer, study.records[row].answers)


def _evidence_gives_gold(setting: Setting, row: int) -> bool:
    """Whether the strongest objection has all the words of the main answer."""
    checked = setting.checks[row] if setting.checks else None
    strongest = objections(checked)[:1] if checked else []
    return any(_likeness(item.quote or "", setting.study.records[row].answers[:1]) == 100 for item in strongest)


def _likeness(text: str, aliases: Sequence[str]) -> float:
    opening = text[:_COMPARED_CHARACTERS]
    return max((fuzz.token_set_ratio(opening, alias, processor=utils.default_process) for alias in aliases), default=0)
