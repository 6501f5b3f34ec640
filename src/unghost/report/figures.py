"""Which charts each section of a result has, and what they draw."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from unghost.analysis.audit import Setting
from unghost.analysis.catching import Catch
from unghost.analysis.comparison import Changes
from unghost.analysis.control_results import (
    Behaviours,
    Control,
    DisjointGaps,
    EarlyWarning,
    Reclustering,
    SeedDepth,
    TauSweep,
)
from unghost.analysis.detectability import FLICKERING, GHOST, RIGHT
from unghost.analysis.guarding import Assessment
from unghost.report import charts
from unghost.report.cells import shortened
from unghost.report.charts import Bin, Chart, Mark, Point, Spec, Tile
from unghost.report.controls import tables_of
from unghost.report.document import Result
from unghost.report.layout import Section
from unghost.signals.trajectory import trajectory_of
from unghost.stats.estimate import Estimate, Measured, Number
from unghost.stats.ranking import roc

_REGIMES = {"ghost": GHOST, "flickering": FLICKERING}
_PAPER_SIGNALS = ("disagreement", "lexical", "semantic")
_CURVE_POINTS = 120
_BINS = 20
_GHOSTS_TRIED = 20  # for one whose denoising is worth drawing
_TOKENS_DRAWN = 32


def figures(result: Result, section: Section) -> list[Chart]:
    setting = section.setting
    if isinstance(result, Changes):
        return [*_states(dict(zip(_distinct(result.names), result.sides, strict=True))), _transitions(result)]
    if isinstance(result, Assessment):
        if setting is None:
            return list(_of_guard(result))
        return [*_aucs(setting), *_curves(setting, "guard"), *_scores(setting, "guard", result.threshold)]
    if setting is None:
        named = dict(zip(_short_names(result.settings), result.settings, strict=True))
        return [*_states(named), *_gaps(named)]
    return list(_of_audit(setting, alone=len(result.settings) == 1))


def _of_audit(setting: Setting, *, alone: bool) -> Iterator[Chart]:
    if not setting.lacks_gold and setting.k > 1:
        yield from _aucs(setting)
        if isinstance(setting.recommended, Catch):
            yield from _curves(setting, setting.recommended.signal)
            yield from _scores(setting, setting.recommended.signal, setting.recommended.threshold)
        elif setting.scores:
            first = next(iter(setting.scores))
            yield from _curves(setting, first)
            yield from _scores(setting, first, None)
        yield from _states({"": setting})
        if alone:
            yield from _gaps({"": setting})
        yield from _commits(setting)
    for control in setting.controls.values():
        if spec := _of_control(control):
            table = tables_of(control)[1 if isinstance(control, SeedDepth | EarlyWarning) else 0]
            yield Chart(table.name, table.title, "", spec)


def _of_guard(assessment: Assessment) -> Iterator[Chart]:
    if points := [Point(found.risk, found.wrong_share, "guard") for found in assessment.calibration]:
        spec = charts.lines(points, "Risk given", "Share really wrong", unit=True)
        yield Chart("calibration", "Calibration", "On the diagonal, a risk is the true chance of being wrong.", spec)
    marks = [
        Mark(f"{choice.label} ({choice.expense.calls:.3g} calls a question)", "", choice.ghost_recall.value)
        for choice in assessment.choices
        if isinstance(choice.ghost_recall, Estimate)
    ]
    if marks:
        spec = charts.bars(marks, "Ghosts caught", "%")
        yield Chart("choices", "What each choice of signals costs and catches", "", spec)


def _short_names(settings: Sequence[Setting]) -> list[str]:
    """Only the parts of the names that differ."""
    parts = [
        (setting.source if setting.named_by_source else None, setting.model, setting.dataset, setting.group)
        for setting in settings
    ]
    varied = [place for place, values in enumerate(zip(*parts, strict=True)) if len(set(values)) > 1]
    return _distinct([" · ".join(filter(None, (name[place] for place in varied))) for name in parts])


def _distinct(names: Sequence[str]) -> list[str]:
    if len(set(names)) == len(names):
        return list(names)
    return [f"{number}. {name}" for number, name in enumerate(names, 1)]


def _marks(label: str, series: Mapping[str, Measured | Number]) -> Iterator[Mark]:
    for name, figure in series.items():
        if isinstance(figure, Estimate):
            yield Mark(label, name, figure.value, figure.low, figure.high)
        elif isinstance(figure, float):
            yield Mark(label, name, figure)


def _states(settings: Mapping[str, Setting]) -> Iterator[Chart]:
    marks = [
        Mark(name, state, count)
        for name, setting in settings.items()
        for state, count in setting.counts.items()
        if count and not setting.lacks_gold
    ]
    if marks:
        caption = "Ghosts are errors that repeat; Flickering errors vary."
        yield Chart("states", "What became of the questions", caption, charts.stacked(marks))


def _aucs(setting: Setting) -> Iterator[Chart]:
    marks: list[Mark] = []
    for name, signal in setting.signals.items():
        aucs = {
            "ghost": signal.ghost_auc,
            "matched ghost": signal.matched_ghost_auc,
            "flickering": signal.flickering_auc,
        }
        marks += _marks(name, aucs)
    if marks:
        lowest = min(mark.low or 0 for mark in marks)
        spec = charts.intervals(marks, "AUC", 0.5, [min(0.4, np.floor(10 * lowest) / 10), 1])
        caption = (
            "AUC with 95% intervals. At the dashed line a signal is guessing. "
            "Matched compares only questions of equal agreement."
        )
        yield Chart("auc", "Which signals see which errors", caption, spec)


def _gaps(settings: Mapping[str, Setting]) -> Iterator[Chart]:
    measured = list(next(iter(settings.values())).signals)
    marks: list[Mark] = []
    for signal in [name for name in _PAPER_SIGNALS if name in measured] or measured[:3]:
        for name, setting in settings.items():
            if (found := setting.signals.get(signal)) and isinstance(found.gap, Estimate) and not setting.lacks_gold:
                label = f"{signal}: {name}" if name else signal
                marks += _marks(label, {"gap": found.gap, "chance gap": found.chance_gap})
    if marks:
        caption = (
            "Flickering AUC less Ghost AUC. Labels unrelated to everything would give the chance gap, "
            "so a gap alone is no discovery."
        )
        yield Chart("gap", "The detectability gap", caption, charts.intervals(marks, "Gap", 0))


def _curves(setting: Setting, signal: str) -> Iterator[Chart]:
    points = []
    for name in dict.fromkeys([signal, "disagreement"]):
        if name not in setting.scores:
            continue
        scored = ~np.isnan(setting.scores[name])
        scores = setting.scores[name][scored]
        classes = setting.classes.of[scored]
        for series, regime in _REGIMES.items():
            if regime in classes and RIGHT in classes:
                false_alarms, caught = roc(scores, classes == regime, classes == RIGHT)
                drawn = np.unique(np.linspace(0, len(caught) - 1, _CURVE_POINTS).round().astype(int))
                points += [Point(false_alarms[i], caught[i], series, name) for i in drawn.tolist()]
    if points:
        spec = charts.lines(points, "Share of right answers flagged", "Share of errors flagged", unit=True, dots=False)
        yield Chart("roc", "Errors caught against false alarms", "A curve on the diagonal is guessing.", spec)


def _scores(setting: Setting, signal: str, threshold: float | None) -> Iterator[Chart]:
    finite = np.isfinite(setting.scores[signal])
    if not finite.any():
        return
    scores = setting.scores[signal][finite]
    scores = scores.clip(*np.quantile(scores, [0.005, 0.995]))
    classes = setting.classes.of[finite]
    edges = np.histogram_bin_edges(scores, _BINS)
    bins = []
    for series, kind in {"correct": RIGHT, **_REGIMES}.items():
        if kind in classes:
            counts, _ = np.histogram(scores[classes == kind], edges)
            bins += [Bin(series, edges[i], edges[i + 1], count / counts.sum()) for i, count in enumerate(counts)]
    caption = "Ghosts are hard to catch where they look like correct answers."
    if threshold is not None:
        caption += " Scores to the right of the dashed line are flagged."
    if bins:
        yield Chart("scores", f"Scores of {signal}", caption, charts.histograms(bins, shortened(signal, 36), threshold))


def _commits(setting: Setting) -> Iterator[Chart]:
    for row in np.flatnonzero(setting.study.ghost)[:_GHOSTS_TRIED].tolist():
        attempt = setting.study.attempts[row]
        trajectory = trajectory_of(attempt.samples[0])
        if trajectory is None or trajectory.draft_length[-1] <= 1:
            continue
        tiles = []
        for position in range(min(int(trajectory.draft_length[-1]) + 1, len(trajectory.commit_step), _TOKENS_DRAWN)):
            for step in range(len(trajectory.drafts)):
                dot = "●" if step == trajectory.commit_step[position] else ""
                tiles.append(Tile(step + 1, position + 1, float(trajectory.probability[step, position]), dot))
        caption = (
            f"{shortened(attempt.question, 200)} “{shortened(attempt.responses[0], 200)}”. "
            "A dot marks the step that committed the token."
        )
        yield Chart(
            "commits", "How one Ghost was denoised", caption, charts.heat(tiles, "Step", "Token", "Probability")
        )
        return


def _transitions(changes: Changes) -> Chart:
    tiles = [
        Tile(after, before, count, f"{count:,}")
        for before, counts in zip(changes.states, changes.transitions, strict=True)
        for after, count in zip(changes.states, counts, strict=True)
    ]
    first, second = changes.names
    spec = charts.heat(tiles, second, first, None)
    return Chart("transitions", "Where the questions moved", "Off the diagonal, a question changed state.", spec)


def _of_control(control: Control) -> Spec | None:
    match control:
        case TauSweep():
            points = [Point(at.tau, gap, signal) for at in control.thresholds for signal, gap in at.gaps.items()]
            return charts.lines(points, "τ", "Gap")
        case SeedDepth():
            points = [Point(depth.k, depth.gap, "gap") for depth in control.depths]
            points += [Point(depth.k, depth.gap_with_full_regimes, "with full regimes") for depth in control.depths]
            return charts.lines(points, "K", "Gap")
        case EarlyWarning():
            points = [
                Point(step, warned, kind)
                for kind in ("ghost", "flickering", "correct")
                for step, warned in zip(control.steps, control.warned[kind].by_step, strict=True)
            ]
            return charts.lines(points, "Denoising step", "Share warned of")
        case Behaviours():
            return charts.bars([Mark(name, "", count) for name, count in control.counts.items()], "Questions")
        case DisjointGaps():
            return charts.bars([Mark(name, "", gap.mean) for name, gap in control.signals.items()], "Mean gap")
        case Reclustering():
            marks: list[Mark] = []
            for signal, gap in control.spans.gaps.items():
                marks += _marks(signal, {"spans": gap, "entailment": control.entailment.gaps[signal]})
            return charts.intervals(marks, "Gap", 0) if marks else None
        case _:
            return None
