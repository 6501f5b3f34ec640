"""The sentences and tables of a guard's assessment."""

from unghost.analysis.audit import Setting
from unghost.analysis.guarding import Assessment
from unghost.report.cells import cell, percent
from unghost.report.controls import control_tables
from unghost.report.layout import Section
from unghost.report.sentences import state_counts
from unghost.report.tables import auc_table
from unghost.stats.estimate import Estimate, Undefined


def guard_sections(assessment: Assessment) -> list[Section]:
    sections = [Section("The guard", what_it_catches(assessment), assessment.tables)]
    for setting in assessment.settings:
        tables = [auc_table(setting, "right served answers"), *control_tables(setting)]
        sections.append(
            Section(setting.name, guard_against_disagreement(setting), tables, [state_counts(setting)], setting)
        )
    return sections


def guard_json(assessment: Assessment) -> dict[str, object]:
    return {
        "signals": assessment.signals,
        "fpr": assessment.fpr,
        "threshold": assessment.threshold,
        "tables": assessment.tables,
    }


def what_it_catches(assessment: Assessment) -> list[str]:
    flagged = {row["served_answers"]: row["flagged_share"] for row in assessment.tables[0].rows}
    caught = [
        f"{percent(flagged[name])} of {label}"
        for name, label in (("ghost", "Ghosts"), ("all wrong", "all wrong answers"))
        if isinstance(flagged[name], Estimate)
    ]
    return [
        f"With 95% confidence, this guard flags at most {percent(assessment.fpr)} of right answers to new "
        "questions of the same kind.",
        "On questions that it never learned from, it caught "
        f"{' and '.join(caught) or 'nothing, since none was wrong'}.",
        f"It uses {', '.join(assessment.signals)}.",
    ]


def guard_against_disagreement(setting: Setting) -> list[str]:
    guard, baseline = (setting.signals[name].ghost_auc for name in ("guard", "disagreement"))
    difference = setting.difference("guard", "disagreement")
    if isinstance(difference, Undefined) or isinstance(baseline, Undefined):
        return []
    verdict = (
        "better than" if difference.low > 0 else "worse than" if difference.high < 0 else "not clearly different from"
    )
    return [f"Out of fold, the guard's Ghost AUC is {cell(guard)}: {verdict} disagreement's {cell(baseline.value)}."]
