"""Labels from a table, laid over those that a source has."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

from unghost.corpus import cells
from unghost.corpus.layout import layout, names_part
from unghost.corpus.reasoning import final_answer
from unghost.corpus.records import Corpus, Record, Row
from unghost.corpus.rewritten import letters, may_be_rewritten
from unghost.corpus.tables import paths_of, read_rows, table_name
from unghost.errors import InputError
from unghost.options.values import Source

_SERVED = -1  # stands among the positions of samples for the served text


class _Target(NamedTuple):
    """The record that an id names, and the sample if the id is one sample's."""

    record: int
    sample: int | None


def with_labels(corpus: Corpus, source: Source, elsewhere: Collection[str] = (), served: str | None = None) -> Corpus:
    """Apply rows of `id` and `correct`, which is a list, or one label for the `sample` or `response` named.

    Rows whose `source` is `elsewhere` are for another corpus. `served` is the column of the served text.
    """
    name = table_name(source)
    records = list(corpus.records)
    index = _Index(corpus)
    layouts: dict[tuple[str, ...], Mapping[str, str]] = {}
    labelled: set[tuple[int, int]] = set()
    for number, row in read_rows(source, lambda header: names_part(header, ("labels",), {})):
        columns = tuple(row)
        if columns not in layouts:
            layouts[columns] = layout(columns, {}).parts
        parts = {part: row[column] for part, column in layouts[columns].items()}
        if {"answer", "risk", "flagged"} <= row.keys():  # a line of `check`, to which a label was added
            parts.setdefault("response", row["answer"])
        try:
            if not _spellings(row.get("source")).isdisjoint(elsewhere):
                continue
            if not {"id", "labels"} <= parts.keys():
                raise ValueError(f"labels need the columns id and correct, and this has {', '.join(row)}")
            target = index.find(parts)
            labels = _labels(parts, records[target.record], target.sample, served)
        except ValueError as error:
            raise InputError(f"{name}, row {number}: {error}") from None
        records[target.record] = _labelled(records[target.record], labels)
        labelled.update((target.record, position) for position in labels)
    note = _note(name, [position for _, position in labelled])
    return replace(corpus, records=records, notes=(*corpus.notes, note), inputs=corpus.inputs + paths_of(source))


class _Index:
    """Finds what a row of labels is about."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._by_id: dict[str, list[_Target]] = {}
        for position, record in enumerate(corpus.records):
            for sample, id in enumerate(record.sample_ids):
                self._by_id.setdefault(cells.canonical(id), []).append(_Target(position, sample))
            if not record.sample_ids:
                self._by_id.setdefault(cells.canonical(record.prompt.id), []).append(_Target(position, None))

    def find(self, parts: Row) -> _Target:
        id = cells.canonical(cells.text(parts["id"]) or "")
        targets = self._by_id.get(id) or self._by_id.get(id.removeprefix("'")) or self._with_rewritten_id(id, parts)
        found = [target for target in targets if _is_for(parts, self._corpus.records[target.record])]
        if len(found) != 1:
            fix = "Add model and dataset columns to tell them apart." if found else "Are these its labels?"
            raise ValueError(f"{self._corpus.name} has {len(found)} questions with the id {id!r}. {fix}")
        if not self._corpus.has_ids and not _asks(parts, self._corpus.records[found[0].record]):
            raise ValueError(f"question {id} of {self._corpus.name} is another question. Give that file an id column.")
        return found[0]

    def _with_rewritten_id(self, id: str, parts: Row) -> list[_Target]:
        """A spreadsheet makes 7 of the id 007. The question beside it then says which was meant."""
        asking = self._by_question.get(letters(cells.text(parts.get("question")) or ""), [])
        return [_Target(i, None) for i in asking if may_be_rewritten(self._corpus.records[i].prompt.id, id)]

    @cached_property
    def _by_question(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, record in enumerate(self._corpus.records):
            positions.setdefault(letters(record.prompt.question), []).append(position)
        return positions


def _spellings(cell: Any) -> set[str]:
    """A name as it is written, and without the apostrophe that our CSV puts before a formula."""
    name = cells.name(cell)
    return {name, name.removeprefix("'")} if name else set()


def _is_for(parts: Row, record: Record) -> bool:
    models = _spellings(parts.get("model"))
    datasets = _spellings(parts.get("dataset"))
    return (not models or record.model in models) and (not datasets or record.dataset in datasets)


def _asks(parts: Row, record: Record) -> bool:
    """Ids that are row numbers move when rows are added or joined, so a question beside one must be the record's."""
    question = cells.name(parts.get("question"))
    if question is None:
        return True
    asked = record.prompt.question
    return asked.startswith(question) or may_be_rewritten(asked, question)


def _labels(parts: Row, record: Record, sample: int | None, served: str | None) -> dict[int, bool]:
    """The labels that one row gives, by position. `sample` is the one that the row's id names."""
    entries = cells.listed(parts["labels"])
    if entries is None:
        label = cells.truth(parts["labels"])
        return {} if label is None else dict.fromkeys(_positions(parts, record, sample, served), label)
    start = sample if sample is not None and len(entries) == 1 else 0
    if len(entries) > len(record.samples):
        raise ValueError(f"there are {len(entries)} labels for {len(record.samples)} samples")
    return {position: label for position, label in enumerate(map(cells.truth, entries), start) if label is not None}


def _positions(parts: Row, record: Record, sample: int | None, served: str | None) -> list[int]:
    """What a single label is for."""
    texts = {position: final_answer(drawn.text) for position, drawn in enumerate(record.samples)}
    if served:
        texts[_SERVED] = final_answer(cells.text(record.columns.get(served)) or "")
    response = cells.text(parts.get("response"))
    if named := _named_positions(parts.get("sample")):
        for position in named:
            if position not in range(len(record.samples)):
                raise _no_such_sample(record)
            if response and not may_be_rewritten(texts[position], final_answer(response)):
                raise _no_such_sample(record)
        served_too = any(texts[position] == texts.get(_SERVED) for position in named)
        return [*named, _SERVED] if served_too else named
    if response:
        return _positions_of(response, texts, record)
    if served:
        return [position for position, text in texts.items() if text == texts[_SERVED]]
    return list(texts) if sample is None else [sample]


def _named_positions(cell: Any) -> list[int]:
    entries = cells.listed(cell)
    if entries is None:
        entries = [cell] if cells.name(cell) else []
    numbers = list(map(cells.number, entries))
    if not all(float(number).is_integer() for number in numbers):
        raise ValueError(f"the sample {str(cell)[:40]} is not a position. Samples count from 0.")
    return list(map(int, numbers))


def _positions_of(response: str, texts: Mapping[int, str], record: Record) -> list[int]:
    """The texts that are this response, or else those of the one text that has its letters."""
    answer = final_answer(response)
    same = [position for position, text in texts.items() if text == answer]
    alike = same or [position for position, text in texts.items() if letters(text) == letters(answer)]
    if not alike:
        raise _no_such_sample(record)
    if len({texts[position] for position in alike}) > 1:
        raise ValueError(
            f"several responses to question {record.prompt.id} are like {response[:40]!r}. Copy it exactly."
        )
    return alike


def _no_such_sample(record: Record) -> ValueError:
    return ValueError(f"question {record.prompt.id} has no such sample or response. Samples count from 0.")


def _labelled(record: Record, labels: Mapping[int, bool]) -> Record:
    before = record.labels or (None,) * len(record.samples)
    after = tuple(labels.get(position, label) for position, label in enumerate(before))
    return record._replace(
        labels=after if any(label is not None for label in after) else None,
        served_label=labels.get(_SERVED, record.served_label),
    )


def _note(name: str, positions: Sequence[int]) -> str:
    served = positions.count(_SERVED)
    if served:
        return f"{served} served answers and {len(positions) - served} samples take their label from {name}."
    return f"{len(positions)} samples take their label from {name}."
