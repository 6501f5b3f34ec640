"""The tables and sentences of a fitted guard."""

from collections.abc import Mapping

from unghost.analysis.audit import Setting
from unghost.analysis.detectability import Detectability
from unghost.analysis.guarding import Assessment, Performance
from unghost.report.cells import cell, percent, risk_text
from unghost.report.commands import command
from unghost.report.layout import Advice, Section, Summary, Table
from unghost.report.sentences import state_counts
from unghost.report.tables import auc_table
from unghost.stats.estimate import Estimate


def guard_sections(assessment: Assessment) -> list[Section]:
    """The guard, and then each data set."""
    summary = Summary(tally={}, examples_title="", examples=(), advice=_how_to_use(assessment))
    sections = [Section("The guard", _what_it_catches(assessment), guard_tables(assessment), summary=summary)]
    for place, setting in enumerate(assessment.settings):
        tables = [
            auc_table(setting, "right served answers that it never learned from"),
            *setting_tables(assessment, place),
        ]
        sections.append(
            Section(setting.name, _on_one_setting(assessment, place), tables, [state_counts(setting)], setting)
        )
    return sections


def guard_json(assessment: Assessment) -> dict[str, object]:
    return {
        "signals": assessment.signals,
        "fpr": assessment.fpr,
        "threshold": assessment.threshold,
        "learned": assessment.learned,
        "warning": assessment.warning,
        "tables": guard_tables(assessment),
    }


def guard_tables(assessment: Assessment) -> list[Table]:
    tables = [_promise(assessment), _choices(assessment), _transfer(assessment), _calibration(assessment)]
    return [table for table in tables if table.rows]


def setting_tables(assessment: Assessment, place: int) -> list[Table]:
    """The tables of one data set, by its place among the settings."""
    found = assessment.by_setting[place]
    recall = {
        "signal": "guard",
        "false_alarm_rate": found.right.share,
        "ghost_recall": found.ghost.share,
        "flickering_recall": found.flickering.share,
        "ghost_auc": found.ranking.ghost_auc,
    }
    title = "The saved guard on this data set's questions that it never learned from"
    return [Table("recall", title, [recall]), _against_correct(assessment.against_correct[place])]


def _what_it_catches(assessment: Assessment) -> list[str]:
    found = assessment.overall
    caught = [
        f"{percent(flagged.share)} of {label}"
        for label, flagged in (("Ghosts", found.ghost), ("all wrong answers", found.wrong))
        if isinstance(flagged.share, Estimate)
    ]
    sentences = [assessment.warning] if assessment.warning else []
    sentences.append(
        f"With 95% confidence, this guard flags at most {percent(assessment.fpr)} of right answers to new "
        "questions of the same kind."
    )
    if caught:
        sentences.append(f"On questions that it never learned from, it caught {' and '.join(caught)}.")
    else:
        sentences.append("No labelled answer was wrong, so what it catches is not measured.")
    kept = "" if assessment.learned else " Only its threshold was set from these labels."
    if isinstance(found.right.share, Estimate):
        sentences[-1] += f" It flagged {percent(found.right.share)} of the right ones."
    return [*sentences, f"It uses {', '.join(assessment.signals)}.{kept}"]


def _how_to_use(assessment: Assessment) -> Advice:
    if assessment.saved_in is None:
        return Advice([])
    recorded_answers = ["--verifier", "VERIFIERS_ANSWERS"] if assessment.options.get("verifier") else []
    checking = command("check", [str(assessment.saved_in), "NEW_ANSWERS"], {}, *recorded_answers)
    return Advice(["It is saved. To use it, give its folder to check, ask or serve."], checking)


def _on_one_setting(assessment: Assessment, place: int) -> list[str]:
    ghost_auc = assessment.by_setting[place].ranking.ghost_auc
    if not isinstance(ghost_auc, Estimate):
        return []
    sentences = [f"On questions that it never learned from, the saved guard's Ghost AUC is {cell(ghost_auc)}."]
    return sentences + _against_disagreement(assessment.settings[place])


def _against_disagreement(setting: Setting) -> list[str]:
    baseline = setting.signals["disagreement"].ghost_auc
    difference = setting.difference("guard", "disagreement")
    if not (isinstance(difference, Estimate) and isinstance(baseline, Estimate)):
        return []
    if difference.low > 0:
        verdict = "better than"
    elif difference.high < 0:
        verdict = "worse than"
    else:
        verdict = "not clearly different from"
    return [f"That is {verdict} disagreement's {cell(baseline.value)} on the same questions."]


def _promise(assessment: Assessment) -> Table:
    found: Performance = assessment.overall
    kinds = {"right": found.right, "ghost": found.ghost, "flickering": found.flickering, "all wrong": found.wrong}
    rows = [
        {"served_answers": name, "questions": flagged.questions, "flagged_share": flagged.share}
        for name, flagged in kinds.items()
    ]
    threshold = risk_text(assessment.threshold)
    note = f'It flags a risk above {threshold}. All wrong includes wrong answers served for "correct" questions.'
    return Table("promise", "The saved guard on questions that it never learned from", rows, note)


def _choices(assessment: Assessment) -> Table:
    rows = [
        {"signals": choice.label, **choice.expense._asdict()}
        | {"ghost_auc": choice.ghost_auc, "ghost_recall": choice.ghost_recall}
        for choice in assessment.choices
    ]
    note = "Each row is the guard that fit would save with those signals. Costs are for one question."
    return Table("choices", "What each choice of signals costs and catches", rows, note)


def _transfer(assessment: Assessment) -> Table:
    note = "Each row's weights were learned from the other data sets alone. The last column is the saved guard's."
    return Table("transfer", "Transfer to a data set that was held out", list(map(vars, assessment.transfer)), note)


def _calibration(assessment: Assessment) -> Table:
    note = f"The expected calibration error is {assessment.calibration_error:.3f}."
    return Table("calibration", "Calibration", [bin._asdict() for bin in assessment.calibration], note)


def _against_correct(signals: Mapping[str, Detectability]) -> Table:
    rows = [
        {"signal": name, "ghost_auc": found.ghost_auc, "flickering_auc": found.flickering_auc}
        for name, found in signals.items()
    ]
    note = "The questions are the same, but one that is served a wrong answer counts as correct if any sample is right."
    return Table("against_correct", 'Against "correct" questions, as in the paper', rows, note)
