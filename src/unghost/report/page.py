"""The report: one self-contained HTML file."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, Template
from markupsafe import Markup

from unghost.analysis.audit import Setting
from unghost.analysis.comparison import Changes
from unghost.analysis.guarding import Assessment
from unghost.report import cells, sentences
from unghost.report.document import Result, sections, settings_of
from unghost.signals.catalogue import SIGNALS

BROWSED = 4000  # questions; a larger run is shown by a random sample
_SHOWN_SAMPLES = 12
_SHOWN_CHARACTERS = 500
_TEMPLATES = Path(__file__).with_name("templates")


def page(result: Result) -> str:
    from unghost.report.figures import figures

    settings, script = settings_of(result), (_TEMPLATES / "browser.js").read_text(encoding="utf-8")
    names = result.names if isinstance(result, Changes) else [setting.name for setting in settings]
    kind = "comparison" if isinstance(result, Changes) else "guard" if isinstance(result, Assessment) else "audit"
    total = sum(len(setting.study.records) for setting in settings)
    signals = list({name: None for setting in settings for name in setting.scores})
    return _template("page.html").render(
        kind=kind,
        result=result,
        sections=[(section, list(figures(result, section))) for section in sections(result)],
        browser={
            "settings": list(names),
            "signals": signals,
            "total": total,
            "questions": list(_questions(settings, signals, total)),
        },
        provenance={"Options": result.options, **result.sources, "Versions": result.versions},
        about={name: SIGNALS[name].about for name in signals if name in SIGNALS},
        style=Markup((_TEMPLATES / "style.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def fragment(result: Result) -> str:
    """The sentences and tables alone, for a notebook."""
    return _template("notebook.html").render(sections=sections(result), result=result)


def _template(name: str) -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(cells=cells, sentences=sentences, flattened=_flattened)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template(name)


def _flattened(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from ((f"{name}.{inner}", own) for inner, own in _flattened(value))
        elif value is not None:
            yield name, value


def _questions(settings: Sequence[Setting], signals: list[str], total: int) -> Iterator[dict[str, Any]]:
    def cut(text: str) -> str:
        return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"

    for number, setting in enumerate(settings):
        study = setting.study
        drawn = np.random.default_rng(0).permutation(len(study.records))[: -(-len(study.records) * BROWSED // total)]
        for i in np.sort(drawn):
            one, verdict = study.attempts[i], study.verdicts[i]
            clusters = list(dict.fromkeys(one.clusters))
            samples = [
                (cut(text), clusters.index(cluster) + 1, status.value, grade.correct, grade.alias and cut(grade.alias))
                for text, cluster, status, grade in zip(
                    one.responses, one.clusters, one.statuses, verdict.grades, strict=True
                )
            ]
            scores = [setting.scores[name][i] if name in setting.scores else np.nan for name in signals]
            yield {
                "setting": number,
                "id": one.prompt.id,
                "question": cut(one.question),
                "state": verdict.state.value,
                "reason": verdict.reason,
                "gold": [cut(alias) for alias in study.records[i].answers[:4]],
                "samples": [
                    [*sample, samples.count(sample)] for sample in list(dict.fromkeys(samples))[:_SHOWN_SAMPLES]
                ],
                "k": len(samples),
                "scores": [float(f"{score:.4g}") if np.isfinite(score) else None for score in scores],
            }
