"""The report: one self-contained HTML file."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, Template
from markupsafe import Markup

from unghost.analysis.audit import Findings
from unghost.analysis.comparison import Changes
from unghost.analysis.detectability import GHOST, LEFT_OUT, RIGHT
from unghost.analysis.guarding import Assessment
from unghost.analysis.verdicts import Verdicts
from unghost.report import browser, cells, shelves
from unghost.report.commands import command
from unghost.report.document import Result, sections
from unghost.report.layout import Section
from unghost.report.verdicts import totals, verdict_tally
from unghost.signals.catalogue import SIGNALS

MOST_CHARTED = 12  # sections
_MOST_RISKS = 20_000  # of one kind of answer, on the threshold chart
_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = ("dom.js", "address.js", "review.js", "cards.js", "threshold.js", "browser.js")


def page(result: Result | Verdicts) -> str:
    if isinstance(result, Verdicts):
        data = {"settings": [""], **browser.browser_data([shelves.verdict_shelf(result)])}
        return _render("checks.html", data, notes=result.notes, totals=totals(result), tally=verdict_tally(result))
    if isinstance(result, Changes):
        data = {"settings": [""], "sides": result.names, **browser.browser_data([shelves.comparison_shelf(result)])}
        return _render("comparison.html", data, **_details(result))
    data = {"settings": [setting.name for setting in result.settings], "review": browser.review_data(result)}
    if isinstance(result, Assessment):
        held_out = zip(result.settings, result.held_out, strict=True)
        data |= browser.browser_data([shelves.guard_shelf(setting, rows) for setting, rows in held_out])
        return _render("guard.html", data | {"guard": _risks(result)}, **_details(result))
    data |= browser.browser_data([shelves.audit_shelf(setting) for setting in result.settings])
    return _render("audit.html", data, relabel=_relabelling(result), **_details(result))


def fragment(result: Result) -> str:
    """The sentences and tables alone, for a notebook."""
    return _template("notebook.html").render(sections=sections(result), notes=result.notes)


def _render(name: str, data: Mapping[str, object], **context: object) -> str:
    script = "\n".join((_TEMPLATES / file).read_text(encoding="utf-8") for file in _SCRIPTS)
    return _template(name).render(
        data=data,
        most_errors=browser.MOST_ERRORS,
        most_others=browser.MOST_OTHERS,
        style=Markup((_TEMPLATES / "style.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        **context,
    )


def _template(name: str) -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(cells=cells)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template(name)


def _details(result: Result) -> dict[str, object]:
    laid_out = sections(result)
    settings = result.sides if isinstance(result, Changes) else result.settings
    signals = dict.fromkeys(name for setting in settings for name in setting.scores)
    provenance = {"Options": result.options, **result.sources, "Versions": result.versions}
    return {
        "result": result,
        "notes": result.notes,
        "sections": laid_out,
        "charts": _charts(result, laid_out),
        "provenance": {name: list(_flattened(values)) for name, values in provenance.items()},
        "about": {name: SIGNALS[name].about for name in signals if name in SIGNALS},
    }


def _charts(result: Result, laid_out: Sequence[Section]) -> list[Sequence[object]]:
    """The charts of the first sections, less those that the page draws in a form of its own."""
    from unghost.report.figures import figures

    charts: list[Sequence[object]] = []
    for section in laid_out[:MOST_CHARTED]:
        replaced = ["transitions"]
        if not isinstance(result, Changes):
            replaced.append("states")
        if isinstance(result, Assessment):
            replaced.append("scores")
        charts.append([chart for chart in figures(result, section) if chart.name not in replaced])
    return charts


def _flattened(settings: Mapping[str, object]) -> Iterator[tuple[str, object]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}.{inner}", item) for inner, item in _flattened(value))
        elif isinstance(value, list | tuple):
            if value:
                yield name, ", ".join(map(str, value))
        elif value is not None:
            yield name, value


def _relabelling(findings: Findings) -> str | None:
    return command("audit", list(findings.sources), {**findings.options, "labels": "labels.jsonl"})


def _risks(assessment: Assessment) -> dict[str, object]:
    """The saved guard's risks on the questions that it never learned from, thinned evenly if there are very many."""
    risks: dict[str, list[float]] = {"right": [], "ghost": [], "other": []}
    for setting, held_out in zip(assessment.settings, assessment.held_out, strict=True):
        for row in np.flatnonzero(held_out & (setting.classes.of != LEFT_OUT)).tolist():
            if setting.checks and (checked := setting.checks[row]):
                kind = {RIGHT: "right", GHOST: "ghost"}.get(setting.classes.of[row], "other")
                # An answer with no risk keeps its verdict wherever the threshold is.
                no_risk = 2.0 if checked.flagged else -1.0
                risks[kind].append(no_risk if checked.risk is None else checked.risk)
    step = max(map(len, risks.values())) // _MOST_RISKS + 1
    thinned = {kind: sorted(values)[step // 2 :: step] for kind, values in risks.items()}
    return {"threshold": assessment.threshold, "risks": thinned}
