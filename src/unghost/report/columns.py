"""Results as columns, for frames and for the files that --rows and --review write."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields

import numpy as np

from unghost.analysis.audit import Findings, Setting
from unghost.analysis.comparison import Changes
from unghost.analysis.detectability import Detectability
from unghost.analysis.review import ghosts_to_review, objections, random_few
from unghost.stats.estimate import Estimate, Measured, Undefined

type Columns = dict[str, list[object]]

_REVIEW = ("id", "source", "model", "dataset", "question", "answers", "sample", "response", "correct")


def as_columns(rows: Sequence[Mapping[str, object]]) -> Columns:
    """A row that lacks one of the columns has None there."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: [row.get(name) for row in rows] for name in names}


def signal_columns(findings: Findings) -> Columns:
    """One entry for each setting and signal."""
    rows = []
    for setting in findings.settings:
        place: dict[str, object] = {"source": setting.source} if setting.source else {}
        place |= {"model": setting.model, "dataset": setting.dataset, "group": setting.group, "k": setting.k}
        rows += [place | {"signal": name} | _flat(signal) for name, signal in setting.signals.items()]
    return as_columns(rows)


def question_columns(findings: Findings) -> Columns:
    """One entry a question, over all settings."""
    signals = dict.fromkeys(name for setting in findings.settings for name in setting.scores)
    verified = any(setting.checks is not None for setting in findings.settings)
    columns: Columns = {}
    for setting in findings.settings:
        for name, values in _questions(setting, signals, verified).items():
            columns.setdefault(name, []).extend(values)
    return columns


def review_columns(findings: Findings) -> Columns:
    """The answers to read, with `correct` left empty: the Ghosts, or without gold a random few."""
    rows = [row for setting in findings.settings for row in _to_review(setting)]
    return as_columns(rows) or {name: [] for name in _REVIEW}


def pair_columns(changes: Changes) -> Columns:
    """One entry for each paired question."""
    first, second = (side.study for side in changes.sides)
    return {
        "id": [attempt.prompt.id for attempt in first.attempts],
        "question": [attempt.question for attempt in first.attempts],
        "first_state": [verdict.state.value for verdict in first.verdicts],
        "second_state": [verdict.state.value for verdict in second.verdicts],
        "first_served": [attempt.answer for attempt in first.attempts],
        "second_served": [attempt.answer for attempt in second.attempts],
    }


def _flat(signal: Detectability) -> dict[str, object]:
    """Each interval's ends get columns of their own."""
    flat: dict[str, object] = {}
    for field in fields(signal):
        value = getattr(signal, field.name)
        if isinstance(value, Estimate):
            flat |= {field.name: value.value, f"{field.name}_low": value.low, f"{field.name}_high": value.high}
        elif field.type == Measured:
            flat |= dict.fromkeys([field.name, f"{field.name}_low", f"{field.name}_high"])
        else:
            flat[field.name] = None if isinstance(value, Undefined) else value
    return flat


def _questions(setting: Setting, signals: Iterable[str], verified: bool) -> Columns:
    study = setting.study
    count = len(study.attempts)
    columns: Columns = {"id": [attempt.prompt.id for attempt in study.attempts]}
    if setting.source:
        columns["source"] = [setting.source] * count
    columns["model"] = [setting.model] * count
    columns["dataset"] = [setting.dataset] * count
    columns["question"] = [attempt.question for attempt in study.attempts]
    columns["state"] = [verdict.state.value for verdict in study.verdicts]
    columns["reason"] = [verdict.reason for verdict in study.verdicts]
    columns["plurality"] = study.plurality.tolist()
    columns["served"] = [attempt.answer for attempt in study.attempts]
    columns["served_correct"] = [verdict.served_correct for verdict in study.verdicts]
    if verified:
        columns["flagged"] = setting.flagged.tolist()
        columns["disputed"] = setting.disputed.tolist()
        columns["backed_ghost"] = setting.backed_ghosts.tolist()
    for name in signals:
        scores = setting.scores.get(name, np.full(count, np.nan))
        columns[f"{name}_score" if name in columns else name] = scores.tolist()
    return columns


def _to_review(setting: Setting) -> list[dict[str, object]]:
    attempts = setting.study.attempts
    if setting.lacks_gold:  # the verifiers' opinions are left out, so that they cannot sway the labels
        return [_review_row(setting, row, attempts[row].answer or "") for row in random_few(setting)]
    rows = []
    for row in ghosts_to_review(setting).tolist():
        for response in dict.fromkeys(attempts[row].responses):
            rows.append(_review_row(setting, row, response) | _verified(setting, row))
    return rows


def _review_row(setting: Setting, row: int, response: str) -> dict[str, object]:
    record = setting.study.records[row]
    attempt = setting.study.attempts[row]
    samples = [position for position, text in enumerate(attempt.responses) if text == response]
    place = (record.prompt.id, setting.source, record.model, record.dataset)
    return dict(zip(_REVIEW, (*place, attempt.question, record.answers, samples, response, None), strict=True))


def _verified(setting: Setting, row: int) -> dict[str, object]:
    checked = setting.checks[row] if setting.checks else None
    if checked is None:
        return {}
    quotes = [f"{item.source or item.verifier}: {item.quote}" for item in objections(checked) if item.quote]
    return {"backed_by_verifiers": bool(setting.backed_ghosts[row]), "contradicted_by": quotes[0] if quotes else None}
