"""Per-sample labels from a table, laid over a source's own."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from unghost.corpus import cells
from unghost.corpus.layout import layout, names_part
from unghost.corpus.reasoning import final_answer
from unghost.corpus.records import Corpus, Record
from unghost.corpus.tables import Row, paths_of, read_rows, table_name
from unghost.errors import InputError


def with_labels(corpus: Corpus, source: Any, elsewhere: Collection[str] = ()) -> Corpus:
    """Apply rows of `id` and `correct`, which is a list, or one label for the `sample` or `response` named.

    Rows whose `source` is `elsewhere` are for another corpus.
    """
    name, records, changed = table_name(source), list(corpus.records), 0
    positions: dict[str, list[int]] = {}
    for i, record in enumerate(records):
        positions.setdefault(record.prompt.id, []).append(i)
    for number, row in read_rows(source, lambda header: names_part(header, ("labels",), {})):
        cell = {part: row[column] for part, column in layout(list(row), {}).parts.items()}
        try:
            if not _spellings(row.get("source")).isdisjoint(elsewhere):
                continue
            if not {"id", "labels"} <= cell.keys():
                raise ValueError(f"labels need the columns id and correct, and this has {', '.join(row)}")
            id = cells.name(cell["id"]) or ""
            found = positions.get(id) or positions.get(id.removeprefix("'"), [])
            for key in ("model", "dataset"):
                found = [i for i in found if not _spellings(cell.get(key)).isdisjoint((None, getattr(records[i], key)))]
            if len(found) != 1:
                fix = "Add model and dataset columns to tell them apart." if found else "Are these its labels?"
                raise ValueError(f"{corpus.name} has {len(found)} questions with the id {id!r}. {fix}")
            record = records[found[0]]
            labels = list(record.labels or [None] * len(record.samples))
            for position, label in _labelled(cell, record):
                if label is not None:
                    labels[position] = label
                    changed += 1
            records[found[0]] = record._replace(labels=tuple(labels))
        except ValueError as error:
            raise InputError(f"{name}, row {number}: {error}") from None
    notes = (*corpus.notes, f"{changed} samples take their label from {name}.")
    return replace(corpus, records=records, notes=notes, inputs=corpus.inputs + paths_of(source))


def _spellings(cell: Any) -> set[str | None]:
    """A name as it is written, and without the apostrophe that our CSV puts before a formula."""
    name = cells.name(cell)
    return {name, name and name.removeprefix("'")}


def _labelled(cell: Row, record: Record) -> Iterator[tuple[int, bool | None]]:
    k, labels = len(record.samples), cells.listed(cell["labels"])
    if labels is not None:
        if len(labels) > k:
            raise ValueError(f"there are {len(labels)} labels for {k} samples")
        yield from enumerate(map(cells.truth, labels))
        return
    response = cells.text(cell.get("response"))
    same = [i for i, sample in enumerate(record.samples) if response in (None, final_answer(sample.text))]
    same = same or [i for i, sample in enumerate(record.samples) if _letters(sample.text) == _letters(response or "")]
    named: Sequence[Any] = cells.listed(cell.get("sample")) or (
        [cell["sample"]] if cells.name(cell.get("sample")) else []
    )
    if response is not None and not named and len({final_answer(record.samples[i].text) for i in same}) > 1:
        raise ValueError(
            f"several responses to question {record.prompt.id} are like {response[:40]!r}. Copy it exactly."
        )
    chosen = [cells.number(position) for position in named] or same
    if not chosen or not set(chosen) <= set(same):
        raise ValueError(f"question {record.prompt.id} has no such sample or response. Samples count from 0.")
    yield from ((int(position), cells.truth(cell["labels"])) for position in chosen)


def _letters(text: str) -> str:
    """What is left of a text after a spreadsheet has had it."""
    return "".join(filter(str.isalnum, final_answer(text))).casefold()
