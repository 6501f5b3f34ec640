"""Which charts each section of a result has, and the rows that they draw."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from unghost.analysis.audit import Setting
from unghost.analysis.comparison import Changes
from unghost.analysis.detectability import FLICKERING, GHOST, RIGHT
from unghost.analysis.guarding import Assessment
from unghost.analysis.table import Table
from unghost.report import charts
from unghost.report.charts import Figure
from unghost.report.document import Result, Section
from unghost.report.sentences import best_signal
from unghost.signals.trajectory import trajectory_of
from unghost.stats.estimate import Estimate
from unghost.stats.ranking import roc

_REGIMES = {"ghost": GHOST, "flickering": FLICKERING}
_PAPER_SIGNALS = ("disagreement", "lexical", "semantic")


def figures(result: Result, section: Section) -> Iterator[Figure]:
    setting, guarding = section.setting, isinstance(result, Assessment)
    if isinstance(result, Changes):
        yield _states(result.sides, ("first", "second"))
        yield _transitions(result)
    elif setting:
        yield from _aucs(setting)
        yield from _by_regime(setting, "guard" if guarding else best_signal(setting), guarding)
        if not guarding:
            yield _states([setting], [""])
            yield from _gaps([setting], [""]) if len(result.settings) == 1 else ()
            yield from _commits(setting)
    elif not guarding:
        names = _short_names(result.settings)
        yield _states(result.settings, names)
        yield from _gaps(result.settings, names)
    for table in section.tables if not isinstance(result, Changes) else ():
        yield from _of_table(table)


def _short_names(settings: Sequence[Setting]) -> list[str]:
    """Only the parts of the names that differ."""
    parts = [
        [(s.named_by_source and s.source) or "", (s.model or "").rpartition("/")[2], s.dataset or "", s.group or ""]
        for s in settings
    ]
    varied = [i for i in range(3) if len({own[i] for own in parts}) > 1]
    names = [" · ".join(own[i] for i in reversed(varied)) for own in parts]
    return names if len(set(names)) == len(names) else [f"{i}. {name}" for i, name in enumerate(names, 1)]


def _states(settings: Sequence[Setting], names: Sequence[str]) -> Figure:
    present = [state for state in settings[0].counts if any(setting.counts[state] for setting in settings)]
    rows = [
        {"label": name, "series": state, "value": s.counts[state]}
        for s, name in zip(settings, names, strict=True)
        for state in present
    ]
    return Figure(
        "states",
        "What became of the questions",
        "Ghosts are errors that repeat; Flickering errors vary.",
        charts.stacked(rows),
    )


def _ranged(label: str, series: str, figure: Any) -> list[dict[str, Any]]:
    if isinstance(figure, Estimate):
        return [{"label": label, "series": series, **asdict(figure)}]
    return [{"label": label, "series": series, "value": figure}] if isinstance(figure, float) else []


def _aucs(setting: Setting) -> Iterator[Figure]:
    rows = [
        row
        for name, own in setting.signals.items()
        for series, figure in (
            ("ghost", own.ghost_auc),
            ("matched ghost", own.matched_ghost_auc),
            ("flickering", own.flickering_auc),
        )
        for row in _ranged(name, series, figure)
    ]
    if rows:
        domain = [min(0.4, np.floor(10 * min(row["low"] for row in rows)) / 10), 1]
        caption = (
            "AUC with 95% intervals. At the dashed line a signal is guessing. Matched: "
            "among questions of equal agreement."
        )
        yield Figure("auc", "Which signals see which errors", caption, charts.intervals(rows, "AUC", 0.5, domain))


def _gaps(settings: Sequence[Setting], names: Sequence[str]) -> Iterator[Figure]:
    signals = [name for name in _PAPER_SIGNALS if name in settings[0].signals] or list(settings[0].signals)[:3]
    rows = [
        row
        for signal in signals
        for setting, name in zip(settings, names, strict=True)
        if (own := setting.signals.get(signal))
        for series, figure in (("gap", own.gap), ("chance gap", own.chance_gap))
        for row in _ranged(f"{signal}: {name}" if name else signal, series, figure)
    ]
    if rows:
        caption = (
            "Flickering AUC less Ghost AUC. Labels unrelated to everything would give the chance gap, "
            "so a gap alone is no discovery."
        )
        yield Figure("gap", "The detectability gap", caption, charts.intervals(rows, "Gap", 0))


def _by_regime(setting: Setting, best: str | None, guarding: bool) -> Iterator[Figure]:
    if best is None:
        return
    of, curves = setting.classes.of, []
    for name in dict.fromkeys([best, *{"disagreement"} & setting.scores.keys()]):
        known = ~np.isnan(setting.scores[name])
        for series, own in _REGIMES.items():
            if (known & (of == own)).any() and (known & (of == RIGHT)).any():
                false, true = roc(setting.scores[name][known], of[known] == own, of[known] == RIGHT)
                kept = np.unique(np.linspace(0, len(false) - 1, 120).round().astype(int))
                curves += [
                    {"x": x, "y": y, "series": series, "dash": name}
                    for x, y in zip(false[kept], true[kept], strict=True)
                ]
    if not curves:
        return
    title = "Recall against false alarms" if guarding else "Errors caught against false alarms"
    chart = charts.lines(curves, "Share of right answers flagged", "Share of errors flagged", unit=True, points=False)
    yield Figure("roc", title, "ROC curves by regime. A curve on the diagonal is guessing.", chart)
    scores = setting.scores[best]
    finite = np.isfinite(scores)
    if finite.any():
        clipped = scores.clip(*np.quantile(scores[finite], [0.005, 0.995]))
        edges = np.histogram_bin_edges(clipped[finite], 20)
        rows = [
            {"series": series, "low": low, "high": high, "value": count / (finite & (of == own)).sum()}
            for series, own in {"correct": RIGHT, **_REGIMES}.items()
            if (finite & (of == own)).any()
            for low, high, count in zip(
                edges, edges[1:], np.histogram(clipped[finite & (of == own)], edges)[0], strict=False
            )
        ]
        yield Figure(
            "scores",
            f"Scores of {best}",
            "Ghosts are hard to catch where they look like correct answers.",
            charts.histograms(rows, best),
        )


def _commits(setting: Setting) -> Iterator[Figure]:
    study = setting.study
    for i in np.flatnonzero(study.ghost)[:20]:
        one = study.attempts[i]
        own = trajectory_of(one.samples[0])
        if own and own.draft_length[-1] > 1:
            rows = [
                {
                    "x": step + 1,
                    "y": position + 1,
                    "value": float(own.probability[step, position]),
                    "text": "●" * int(step == own.commit_step[position]),
                }
                for position in range(min(int(own.draft_length[-1]) + 1, len(own.commit_step), 32))
                for step in range(len(own.drafts))
            ]
            caption = f"{one.question[:200]} “{one.responses[0][:200]}”. A dot marks the step that committed the token."
            yield Figure(
                "commits", "How one Ghost was denoised", caption, charts.heat(rows, "Step", "Token", "Probability")
            )
            return


def _transitions(changes: Changes) -> Figure:
    rows = [
        {"y": before, "x": after, "value": count, "text": f"{count:,}"}
        for before, row in zip(changes.states, changes.transitions, strict=True)
        for after, count in zip(changes.states, row, strict=True)
    ]
    return Figure(
        "transitions",
        "Where the questions moved",
        "Off the diagonal, a question changed state.",
        charts.heat(rows, "Second source", "First source", None),
    )


def _of_table(table: Table) -> Iterator[Figure]:
    rows = table.rows

    def curves(x: str, suffix: str) -> list[Mapping[str, Any]]:
        return [
            {"x": row[x], "y": row[name], "series": name.removesuffix(suffix).strip("_").replace("_", " ") or suffix}
            for name in rows[0]
            if suffix in name
            for row in rows
        ]

    if table.name in ("tau", "depth"):
        chart = charts.lines(
            curves(*{"tau": ("tau", "gap"), "depth": ("k", "gap")}[table.name]),
            "τ" if table.name == "tau" else "K",
            "Gap",
        )
    elif table.name == "online_steps":
        chart = charts.lines(curves("step", "share"), "Denoising step", "Share warned of")
    elif table.name == "behaviour":
        chart = charts.bars([{"label": row["behaviour"], "value": row["questions"]} for row in rows], "Questions")
    elif table.name == "disjoint":
        chart = charts.bars([{"label": row["signal"], "value": row["mean_gap"]} for row in rows], "Mean gap")
    elif table.name == "entailment" and (
        gaps := [
            own
            for row in rows
            for name in row
            if "gap" in name
            for own in _ranged(name[:-4], row["clustering"], row[name])
        ]
    ):
        chart = charts.intervals(gaps, "Gap", 0)
    elif table.name == "calibration":
        points = [{"x": row["risk"], "y": row["wrong_share"], "series": "guard"} for row in rows]
        chart = charts.lines(points, "Risk given", "Share really wrong", unit=True)
    elif table.name == "choices":
        cost = "seconds" if all(row["seconds"] > 0 for row in rows) else "calls"
        recalls = [
            {"x": row[cost], "y": getattr(row["ghost_recall"], "value", None), "label": row["signals"]} for row in rows
        ]
        chart = charts.scatter(recalls, f"{cost.capitalize()} a question", "Ghosts caught")
    else:
        return
    yield Figure(table.name, table.title, "", chart)
