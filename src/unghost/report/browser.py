"""The data of a page's question browser: which cards it holds, and what a review starts from."""

import json
from collections.abc import Iterator, Sequence
from hashlib import sha256

import numpy as np

from unghost.analysis.audit import Findings, Setting
from unghost.report.cards import Card
from unghost.report.shelves import Shelf
from unghost.stats.estimate import Estimate

MOST_ERRORS = 20_000
MOST_OTHERS = 2_000
MOST_CHARACTERS = 50_000_000


def browser_data(shelves: Sequence[Shelf]) -> dict[str, object]:
    """The cards in their order, and the views with how many questions each has in each setting."""
    cards = []
    size = 0
    for number, row in _held(shelves):
        shelf = shelves[number]
        card = shelf.card(row) | {"setting": number, "views": [view.name for view in shelf.views if view.holds[row]]}
        size += len(json.dumps(card, ensure_ascii=False))
        if size > MOST_CHARACTERS:
            break
        cards.append(card)
    return {"cards": cards, "views": _views(shelves)}


def review_data(findings: Findings) -> dict[str, object]:
    """`earlier` are the labels that the result was made with, which a download must not lose."""
    labelled = findings.options.get("labels") is not None
    return {
        "key": _fingerprint(findings.settings),
        "settings": [_reviewed(setting) for setting in findings.settings],
        "earlier": [row for setting in findings.settings for row in _labels(setting)] if labelled else [],
    }


def _held(shelves: Sequence[Shelf]) -> list[tuple[int, int]]:
    """The shelf and row of each card. Within a tier the shelves take turns, in proportion to their sizes."""
    ranked = []
    for number, shelf in enumerate(shelves):
        seen = np.zeros(len(shelf.views[0].holds), dtype=np.bool_)
        for level, tier in enumerate(shelf.tiers):
            rows = tier[~seen[tier]]
            seen[rows] = True
            ranked += [(level, place / len(rows), number, row) for place, row in enumerate(rows[:MOST_ERRORS].tolist())]
    errors = [(number, row) for _, _, number, row in sorted(ranked)[:MOST_ERRORS]]
    return errors + _others(shelves)


def _others(shelves: Sequence[Shelf]) -> list[tuple[int, int]]:
    rows = [np.setdiff1d(np.arange(len(shelf.views[0].holds)), np.concatenate(shelf.tiers)) for shelf in shelves]
    numbers = np.repeat(np.arange(len(shelves)), [len(of_shelf) for of_shelf in rows])
    drawn = np.sort(np.random.default_rng(0).permutation(len(numbers))[:MOST_OTHERS])
    return list(zip(numbers[drawn].tolist(), np.concatenate(rows)[drawn].tolist(), strict=True))


def _views(shelves: Sequence[Shelf]) -> list[dict[str, object]]:
    labels = {view.name: view.label for shelf in shelves for view in shelf.views}
    sizes = [{view.name: int(view.holds.sum()) for view in shelf.views} for shelf in shelves]
    views: list[dict[str, object]] = []
    for name, label in labels.items():
        totals = [of_shelf.get(name, 0) for of_shelf in sizes]
        if any(totals):
            views.append({"name": name, "label": label, "totals": totals})
    return [*views, {"name": "all", "label": "All", "totals": [len(shelf.views[0].holds) for shelf in shelves]}]


def _reviewed(setting: Setting) -> Card:
    return {
        "place": _place(setting),
        "ghost": setting.counts["ghost"],
        "flickering": setting.counts["flickering"],
        "hasShare": isinstance(setting.ghost_share, Estimate),
    }


def _place(setting: Setting) -> Card:
    return {"source": setting.source, "model": setting.model, "dataset": setting.dataset}


def _labels(setting: Setting) -> Iterator[Card]:
    for record, attempt in zip(setting.study.records, setting.study.attempts, strict=True):
        question = {"id": record.prompt.id, **_place(setting)}
        if record.labels:
            yield question | {"correct": record.labels}
        if record.served_label is not None and attempt.answer is not None:
            yield question | {"response": attempt.answer, "correct": record.served_label}


def _fingerprint(settings: Sequence[Setting]) -> str:
    """Marks are kept under this, so that they follow the same answers into a new report and reach no others."""
    digest = sha256()
    for setting in settings:
        answers = [(attempt.prompt.id, attempt.responses) for attempt in setting.study.attempts[:MOST_OTHERS]]
        digest.update(json.dumps([_place(setting), len(setting.study.attempts), answers]).encode())
    return digest.hexdigest()[:24]
