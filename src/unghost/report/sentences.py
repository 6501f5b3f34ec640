"""Plain sentences derived from the figures. None claims more than its interval allows."""

from unghost.analysis.audit import Setting
from unghost.analysis.comparison import Changes
from unghost.analysis.guarding import Assessment
from unghost.report.cells import cell, percent
from unghost.stats.estimate import Estimate, Undefined
from unghost.stats.hypothesis import holm

FEW = 30
COLLAPSED = (
    "This run is COLLAPSED: the samples of nearly every question are identical, so the Ghost share means nothing. "
    "The model was probably decoded greedily, given one seed, or answered from a cache. Sample it again."
)


def best_signal(setting: Setting) -> str | None:
    """The signal with the highest Ghost AUC."""
    values = {name: own.ghost_auc.value for name, own in setting.signals.items() if isinstance(own.ghost_auc, Estimate)}
    return max(values, key=values.__getitem__, default=None)


def knowing_signals(setting: Setting) -> list[str]:
    """The signals that see Ghosts at equal agreement, after Holm's correction for trying several, best first."""
    tested = {
        name: own
        for name, own in setting.signals.items()
        if name != "disagreement" and isinstance(own.matched_p, float)
    }
    adjusted = holm([own.matched_p for own in tested.values() if isinstance(own.matched_p, float)])
    beating = {
        name: own.matched_ghost_auc.value
        for (name, own), p in zip(tested.items(), adjusted, strict=True)
        if p < 0.025 and isinstance(own.matched_ghost_auc, Estimate) and own.matched_ghost_auc.low > 0.5
    }
    return sorted(beating, key=beating.__getitem__, reverse=True)


def how_many(setting: Setting) -> str:
    counts = setting.counts
    errors, graded = counts["ghost"] + counts["flickering"], sum(counts.values()) - counts["excluded"]
    if setting.collapsed:
        return COLLAPSED
    if not errors:
        return f"None of the {graded:,} graded questions is an error." if graded else "No question could be graded."
    return (
        f"{errors:,} of {graded:,} questions got no right answer in {setting.k} samples, "
        f"and {counts['ghost']:,} of those errors "
        f"repeat: a Ghost share of {percent(setting.ghost_share)}."
    )


def what_sees_them(setting: Setting) -> list[str]:
    best = best_signal(setting)
    if best is None or setting.collapsed:
        return []
    own = setting.signals[best]
    varied = (
        f", against {cell(own.flickering_auc.value)} on errors that vary"
        if isinstance(own.flickering_auc, Estimate)
        else ""
    )
    clear = isinstance(own.ghost_auc, Estimate) and own.ghost_auc.low > 0.5
    opening = (
        f"The signal that sees Ghosts best is {best}"
        if clear
        else f"No signal is clearly above chance on Ghosts; the best is {best}"
    )
    sentences = [f"{opening}, with an AUC of {cell(own.ghost_auc)}{varied}."]
    tried = sum(name != "disagreement" for name in setting.signals)
    allowing = f", allowing for the {tried} tried" if tried > 1 else ""
    if knowing := knowing_signals(setting):
        matched = cell(setting.signals[knowing[0]].matched_ghost_auc)
        sentences.append(
            f"At equal agreement {knowing[0]} scores {matched}, so it knows more than agreement does{allowing}."
        )
    elif tried:
        sentences.append(f"No signal is shown to know more than agreement does{allowing}.")
    return sentences


def what_next(setting: Setting) -> str:
    best = best_signal(setting)
    if setting.collapsed:
        return "Sample again with a temperature above 0, and without a response cache."
    if best is None or setting.counts["ghost"] < FEW:
        return "There are too few Ghosts or right answers to judge the signals. Audit more questions."
    auc = setting.signals[best].ghost_auc
    if isinstance(auc, Estimate) and auc.low >= 0.7:
        return (
            f"Fit a guard with unghost fit: {best} gives it something to work with. "
            "Read some Ghosts first, since a missing gold answer looks like one."
        )
    return (
        "Do not rely on these signals for errors that repeat. "
        "Fit a guard with a second model as its verifier, or on a run "
        "that recorded hidden states."
    )


def facts(setting: Setting) -> list[str]:
    """The counts, and what a careful reader would ask about them."""
    counts = setting.counts
    lines = [f"K = {setting.k}: " + ", ".join(f"{count:,} {name}" for name, count in counts.items()) + "."]
    lines += [f"Excluded, {reason}: {count:,}." for reason, count in setting.excluded.items()]
    if counts["correct"]:
        lines.append(
            f'{setting.correct_but_served_wrong:,} "correct" questions '
            f"({percent(setting.correct_but_served_wrong / counts['correct'])}) serve a wrong answer."
        )
    if setting.two_way_ghosts and not setting.collapsed:
        lines.append(
            f"Two-way questions make {setting.two_way_ghosts:,} of the Ghosts; "
            f"without them the share is {percent(setting.open_ghost_share)}."
        )
    if setting.labels_differ is not None:
        lines.append(f"The paper's containment rule would label {setting.labels_differ:,} questions differently.")
    if setting.echoed_matches:
        lines.append(
            f"{setting.echoed_matches:,} questions are correct only through an alias that the question contains."
        )
    if few := [name for name in ("correct", "ghost", "flickering") if 0 < counts[name] < FEW]:
        lines.append(f"With fewer than {FEW} {' or '.join(few)} questions, the intervals are rough.")
    return lines


def skipped(setting: Setting) -> list[str]:
    names: dict[str, list[str]] = {}
    for name, reason in setting.skipped.items():
        names.setdefault(reason.rstrip("."), []).append(name)
    listed = "; ".join(f"{', '.join(own)} ({reason})" for reason, own in names.items())
    return [f"Skipped: {listed}."] if listed else []


def what_changed(changes: Changes) -> list[str]:
    (_, loosened), (hardened, _) = changes.regime_transitions
    first, second = (
        percent(side.ghost_share.value) if isinstance(side.ghost_share, Estimate) else "" for side in changes.sides
    )
    change = changes.ghost_share_change
    if isinstance(change, Undefined):
        shares = f"The Ghost shares cannot be compared: {change.reason}."
    else:
        verdict = "a real rise" if change.low > 0 else "a real fall" if change.high < 0 else "no clear change"
        shares = (
            f"At K = {changes.k} the Ghost share goes from {first} to {second}: {verdict}, "
            f"of {percent(change).replace('%', ' points')}."
        )
    both = sum(map(sum, changes.regime_transitions))
    agreement = f"{changes.label_agreement:.1%}" if isinstance(changes.label_agreement, float) else "none"
    sentences = [shares, f"Of {changes.paired:,} questions in both, {agreement} keep their label as right or wrong."]
    if both:
        sentences.append(
            f"Of the {both:,} that both get wrong, {(loosened + hardened) / both:.1%} change regime: "
            f"{loosened:,} from Ghost to "
            f"Flickering and {hardened:,} the other way (exact McNemar p = {changes.mcnemar_p:.2g})."
        )
    return sentences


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
