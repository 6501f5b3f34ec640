"""The tables of an audit and of a comparison."""

from collections.abc import Sequence
from dataclasses import asdict

from unghost.analysis.audit import Setting
from unghost.analysis.catching import FALSE_ALARMS, Catch
from unghost.analysis.comparison import Changes
from unghost.analysis.confidence import HIGH_CONFIDENCE, Confidence
from unghost.report.cells import GAP, cell, counted
from unghost.report.layout import Table
from unghost.stats.estimate import Estimate

CORRECT_QUESTIONS = "correct questions"


def signal_tables(setting: Setting) -> list[Table]:
    """Nothing, where no signal has both right and wrong answers to tell apart."""
    if not any(isinstance(signal.auc, Estimate) for signal in setting.signals.values()):
        return []
    if setting.k == 1:
        rows = [{"signal": name, "all_errors": signal.auc} for name, signal in setting.signals.items()]
        return [Table("auc", "AUC against right answers, with 95% intervals", rows, "0.5 is chance.")]
    tables = [auc_table(setting, CORRECT_QUESTIONS), _gaps(setting)]
    if setting.confidence:
        tables.append(_confidence(setting.confidence))
    return tables


def auc_table(setting: Setting, negatives: str) -> Table:
    rows = [
        {
            "signal": name,
            "all_errors": signal.auc,
            "ghost": signal.ghost_auc,
            "flickering": signal.flickering_auc,
            "matched_ghost": signal.matched_ghost_auc,
        }
        for name, signal in setting.signals.items()
    ]
    first = next(iter(setting.signals.values()))
    notes = [
        "An AUC is the chance that a signal finds an error more suspect than a right answer, so 0.5 is guessing.",
        f"Matched compares only questions of equal agreement, which leaves {counted(first.matched_ghosts, 'Ghost')}.",
    ]
    if isinstance(first.ghost_weight, float) and negatives == CORRECT_QUESTIONS:
        notes.append(f"All errors = {cell(first.ghost_weight)} × Ghost + {cell(1 - first.ghost_weight)} × Flickering.")
    if missing := [f"{name} {signal.missing:,}" for name, signal in setting.signals.items() if signal.missing]:
        notes.append(f"Questions without a score: {', '.join(missing)}.")
    if 0 < first.resamples_used < setting.statistics.resamples:
        left_out = setting.statistics.resamples - first.resamples_used
        notes.append(f"{left_out:,} resamples lacked a class and are left out.")
    return Table("auc", f"AUC against {negatives}, with 95% intervals", rows, " ".join(notes))


def overview(settings: Sequence[Setting], names: Sequence[str]) -> Table:
    rows = []
    for setting, name in zip(settings, names, strict=True):
        row: dict[str, object] = {"setting": name, "k": setting.k, "questions": len(setting.study.records)}
        if not all(other.lacks_gold for other in settings):
            row["right"] = setting.counts["correct"]
            row["wrong"] = setting.counts["ghost"] + setting.counts["flickering"]
            row["declined"] = setting.counts["abstained"]
            if any(other.counts["excluded"] for other in settings):
                row["not_graded"] = setting.counts["excluded"]
            row |= {"hallucinated_share": setting.hallucinated_share, "ghost_share": setting.ghost_share}
        if any(other.estimate for other in settings):
            row["estimated_wrong_share"] = setting.estimate.wrong_share if setting.estimate else None
            row["disputed"] = int(setting.disputed.sum())
        rows.append(row)
    note = ""
    if len({setting.k for setting in settings}) > 1:
        note = "The Ghost share moves with K, so compare these at one -k."
    return Table("settings", "Errors in each setting", rows, note)


def checks_to_use(settings: Sequence[Setting]) -> Table:
    """Its rows are empty unless a check can be named for some setting."""
    rows: list[dict[str, object]] = []
    if any(isinstance(setting.recommended, Catch) for setting in settings):
        for setting in settings:
            catch = setting.recommended
            if isinstance(catch, Catch):
                rows.append({"setting": setting.name, "check": catch.signal, "ghost_recall": catch.ghost_recall})
            else:
                rows.append({"setting": setting.name, "check": GAP, "ghost_recall": catch})
    note = f"The recall is the share of Ghosts caught while flagging at most {FALSE_ALARMS:.0%} of the right answers."
    return Table("checks", "The check to use in each setting", rows, note)


def transitions(changes: Changes) -> Table:
    rows = [
        {"first": before, **{f"to_{after}": count for after, count in zip(changes.states, counts, strict=True)}}
        for before, counts in zip(changes.states, changes.transitions, strict=True)
    ]
    first, second = changes.names
    return Table("transitions", f"Transitions, from {first} to {second}", rows)


def moved_behaviour(changes: Changes) -> Table:
    rows = [
        {
            "transition": f"{moved.before} → {moved.after}",
            "source": moved.source,
            "questions": moved.questions,
            **{f"{name.replace(' ', '_')}_share": value for name, value in moved.shares.items()},
        }
        for moved in changes.behaviour
    ]
    return Table("behaviour", "Behaviour among questions that both get wrong", rows, _sides(changes))


def differing_settings(changes: Changes) -> Table:
    rows = [asdict(difference) for difference in changes.differing_settings]
    return Table("differing_settings", "Settings that differ", rows, _sides(changes))


def _sides(changes: Changes) -> str:
    first, second = changes.names
    return f"The first is {first}, and the second is {second}."


def _gaps(setting: Setting) -> Table:
    rows = []
    for name, signal in setting.signals.items():
        p_value = {"p": signal.gap_p} if signal.gap_holm_p is None else {"holm_p": signal.gap_holm_p}
        rows.append(
            {
                "signal": name,
                "gap": signal.gap,
                **p_value,
                "chance_gap": signal.chance_gap,
                "coupling": signal.coupling,
                "mann_whitney_p": signal.mann_whitney_p,
                "auprc": signal.auprc,
                "prr": signal.rejection_ratio,
            }
        )
    note = "The chance gap is what labels unrelated to everything would give."
    return Table("gap", "The gap: Flickering AUC less Ghost AUC", rows, note)


def _confidence(confidence: Confidence) -> Table:
    note = f"Mean token probability. A confident wrong answer has {HIGH_CONFIDENCE} or more."
    return Table("confidence", "Confidence", [asdict(confidence)], note)
