"""What a careful reader would ask about an audit's figures, and what a comparison found."""

from collections.abc import Mapping

from unghost.analysis.audit import Setting
from unghost.analysis.catching import FEW
from unghost.analysis.comparison import Changes
from unghost.report.cells import cell, counted, percent
from unghost.stats.estimate import Estimate, Undefined
from unghost.stats.hypothesis import holm

COLLAPSED = (
    "This run is COLLAPSED: the samples of nearly every question are identical, so the Ghost share means nothing. "
    "The model was probably decoded greedily, given one seed, or answered from a cache. Sample it again."
)
_SIGNIFICANCE = 0.025


def state_counts(setting: Setting) -> str:
    return f"K = {setting.k}: " + ", ".join(f"{count:,} {name}" for name, count in setting.counts.items()) + "."


def facts(setting: Setting) -> list[str]:
    counts = setting.counts
    lines = _beyond_agreement(setting)
    if setting.k > 1:
        lines.append(state_counts(setting))
    lines += [f"Excluded, {reason}: {count:,}." for reason, count in setting.excluded.items()]
    if setting.correct_but_served_wrong:
        lucky = setting.correct_but_served_wrong
        lines.append(
            f"A wrong answer is served for {lucky:,} of the correct questions ({percent(lucky / counts['correct'])}), "
            "though another sample is right."
        )
    if setting.two_way_ghosts and isinstance(setting.open_ghost_share, Estimate):
        lines.append(
            f"Two-way questions make {setting.two_way_ghosts:,} of the Ghosts; "
            f"without them the share is {percent(setting.open_ghost_share)}."
        )
    if setting.labels_differ:
        differing = counted(setting.labels_differ, "question")
        lines.append(f"The paper's containment rule would label {differing} differently.")
    if setting.echoed_matches:
        lines.append(f"Correct only through an alias that the question contains: {setting.echoed_matches:,}.")
    lines += _how_read(setting.study.methods)
    if few := [name for name in ("correct", "ghost", "flickering") if 0 < counts[name] < FEW]:
        lines.append(f"With fewer than {FEW} {' or '.join(few)} questions, the intervals are rough.")
    return lines


def skipped(setting: Setting) -> list[str]:
    """Without gold no signal is measured, so only the skipped controls are worth a word."""
    by_reason: dict[str, list[str]] = {}
    for name, reason in setting.skipped.items():
        if not setting.lacks_gold or name.endswith(" control"):
            by_reason.setdefault(reason.rstrip("."), []).append(name)
    listed = "; ".join(f"{', '.join(names)} ({reason})" for reason, names in by_reason.items())
    return [f"Skipped: {listed}."] if listed else []


def what_changed(changes: Changes) -> list[str]:
    sentences = [_ghost_shares(changes)]
    if isinstance(changes.label_agreement, float):
        sentences.append(
            f"Of {counted(changes.paired, 'question')} in both, {changes.label_agreement:.1%} of those graded twice "
            "keep their label as right or wrong."
        )
    if isinstance(changes.regime_change_share, float) and isinstance(changes.mcnemar_p, float):
        (_, loosened), (hardened, _) = changes.regime_transitions
        sentences.append(
            f"Of the {sum(map(sum, changes.regime_transitions)):,} that both get wrong, "
            f"{changes.regime_change_share:.1%} change regime: {loosened:,} from Ghost to Flickering and "
            f"{hardened:,} the other way (exact McNemar p = {changes.mcnemar_p:.2g})."
        )
    return sentences


def _how_read(methods: Mapping[str, int]) -> list[str]:
    """Only where some replies are prose, whose final answer may have been misread."""
    by_model = methods.get("reader", 0)
    by_rules = methods.get("rules", 0)
    if not by_model and not by_rules:
        return []
    return [f"Samples in prose: a model found the final answer of {by_model:,}, and rules alone that of {by_rules:,}."]


def _ghost_shares(changes: Changes) -> str:
    change = changes.ghost_share_change
    if isinstance(change, Undefined):
        return f"The Ghost shares cannot be compared: {change.reason}."
    first, second = (
        f"{percent(side.ghost_share.value)} for {name}"
        for name, side in zip(changes.names, changes.sides, strict=True)
        if isinstance(side.ghost_share, Estimate)
    )
    if change.low > 0:
        verdict = "a real rise"
    elif change.high < 0:
        verdict = "a real fall"
    else:
        verdict = "no clear change"
    points = percent(change).replace("%", " points")
    return f"At K = {changes.k} the Ghost share goes from {first} to {second}: {verdict}, of {points}."


def _beyond_agreement(setting: Setting) -> list[str]:
    """Whether a signal sees Ghosts among questions of equal agreement, after Holm's correction."""
    tested = {
        name: signal.matched_p
        for name, signal in setting.signals.items()
        if name != "disagreement" and isinstance(signal.matched_p, float)
    }
    if not tested or setting.counts["ghost"] < FEW or setting.collapsed or setting.k == 1:
        return []
    knowing = []
    for name, p in zip(tested, holm(list(tested.values())), strict=True):
        matched = setting.signals[name].matched_ghost_auc
        if p < _SIGNIFICANCE and isinstance(matched, Estimate) and matched.low > 0.5:
            knowing.append(f"{name} scores {cell(matched)}")
    if not knowing:
        return ["No signal is shown to know more about Ghosts than the agreement of the samples does."]
    return [f"These know more about Ghosts than agreement does, by their matched AUC: {'; '.join(knowing)}."]
