"""Results as JSON values. The keys at the top, and those of a setting, are all named here."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from math import isnan
from typing import Any

import numpy as np

from unghost.analysis.audit import Setting
from unghost.analysis.comparison import Changes
from unghost.analysis.guarding import Assessment
from unghost.analysis.review import riskiest_first
from unghost.report import tables
from unghost.report.controls import control_tables
from unghost.report.document import Result
from unghost.report.guard import guard_json, setting_tables
from unghost.stats.estimate import Undefined

FORMAT = 1


def as_json(result: Result) -> dict[str, Any]:
    document: dict[str, object] = {"format": FORMAT}
    if isinstance(result, Changes):
        document |= _comparison(result)
    elif isinstance(result, Assessment):
        document |= guard_json(result)
        document["settings"] = [
            _setting(setting) | {"controls": setting_tables(result, place)}
            for place, setting in enumerate(result.settings)
        ]
    else:
        document["settings"] = [_setting(setting) for setting in result.settings]
    document |= {"options": result.options, "sources": result.sources, "versions": result.versions}
    document["notes"] = result.notes
    return _plain_mapping(document)


def _setting(setting: Setting) -> dict[str, object]:
    verified = setting.checks is not None
    return {
        "model": setting.model,
        "dataset": setting.dataset,
        "group": setting.group,
        "source": setting.source,
        "k": setting.k,
        "counts": setting.counts,
        "excluded": setting.excluded,
        "collapsed": setting.collapsed,
        "hallucinated_share": setting.hallucinated_share,
        "ghost_share": setting.ghost_share,
        "two_way_ghosts": setting.two_way_ghosts,
        "open_ghost_share": setting.open_ghost_share,
        "correct_but_served_wrong": setting.correct_but_served_wrong,
        "backed_ghosts": int(setting.backed_ghosts.sum()) if verified else None,
        "recommended": setting.recommended,
        "estimate": setting.estimate,
        "disputed": _disputed(setting) if verified else None,
        "claims": setting.claims,
        "signals": setting.signals,
        "skipped": setting.skipped,
        "reading_methods": setting.study.methods,
        "labels_differ": setting.labels_differ,
        "echoed_matches": setting.echoed_matches,
        "confidence": setting.confidence,
        "controls": control_tables(setting),
    }


def _disputed(setting: Setting) -> list[dict[str, object]]:
    lines = []
    for row in riskiest_first(setting, setting.disputed).tolist():
        if setting.checks and (checked := setting.checks[row]):
            lines.append({"question": setting.study.attempts[row].question, **checked.to_dict()})
    return lines


def _comparison(changes: Changes) -> dict[str, object]:
    return {
        "names": changes.names,
        "k": changes.k,
        "paired": changes.paired,
        "unpaired": changes.unpaired,
        "states": changes.states,
        "transitions": changes.transitions,
        "regime_transitions": changes.regime_transitions,
        "regime_change_share": changes.regime_change_share,
        "label_agreement": changes.label_agreement,
        "mcnemar_p": changes.mcnemar_p,
        "ghost_share_change": changes.ghost_share_change,
        "behaviour": tables.moved_behaviour(changes).rows,
        "differing_settings": changes.differing_settings,
        "sides": [_setting(side) for side in changes.sides],
    }


def _plain_mapping(values: Mapping[str, object]) -> dict[str, Any]:
    """An undefined figure is null, with `<name>_reason` beside it."""
    plain: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, Undefined):
            plain |= {name: None, f"{name}_reason": value.reason}
        else:
            plain[name] = _plain(value)
    return plain


def _plain(value: object) -> object:
    """A record of figures, such as an estimate or a signal's AUCs, is written whole."""
    if is_dataclass(value):
        return _plain_mapping({field.name: getattr(value, field.name) for field in fields(value)})
    if isinstance(value, Mapping):
        return _plain_mapping(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and isnan(value) else value
