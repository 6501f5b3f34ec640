"""One table row to one record, whether the row holds a question with all its samples or a single sample."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from unghost.corpus import cells
from unghost.corpus.choices import choices_in
from unghost.corpus.completions import finish_of
from unghost.corpus.layout import Layout
from unghost.corpus.records import MISSING, NO_COLUMNS, Message, Prompt, Record, Row, Sample
from unghost.options import MAX_K

# The parts that hold one entry for each sample, by the field of `Sample` that they fill.
_SAMPLE_FIELDS: dict[str, Callable[[Any], Any]] = {
    "logprobs": cells.token_scores,
    "entropies": cells.token_scores,
    "finish": lambda cell: finish_of(cells.name(cell)),
}
_RARE_PARTS = frozenset(("aliases", "choices", "labels", "response", *_SAMPLE_FIELDS))


class RowReader:
    """Reads the rows that have one layout. A cell that makes no sense raises `ValueError`.

    A source may have millions of rows, so whatever the layout alone decides is decided here, once.
    """

    def __init__(self, layout: Layout, served: str | None = None) -> None:
        self._layout = layout
        self._parts = layout.parts
        self._served = served
        self._sample_fields = [field for field in _SAMPLE_FIELDS if field in layout.parts]
        self._has_more = bool(layout.others or served or _RARE_PARTS & layout.parts.keys())

    def read(self, row: Row, id: str) -> tuple[Record, bool]:
        """The row's record, and whether it is a row of one sample."""
        parts = self._parts
        prompt = self._prompt(row, id)
        replies, single = self._replies(row)
        closing_turn = None
        if prompt.turns and prompt.turns[-1]["role"] == "assistant":
            closing_turn = prompt.turns[-1]["content"]
            prompt = prompt._replace(turns=prompt.turns[:-1])
        if not replies or (single and replies[0] is None):
            if self._served:
                replies, single = [row[self._served]], True
            elif closing_turn is not None:
                replies, single = [closing_turn], True
        record = Record(
            prompt,
            tuple(dict.fromkeys(cells.aliases(row[parts["answers"]]))) if "answers" in parts else (),
            _samples(replies),
            cells.name(row[parts["model"]]) if "model" in parts else None,
            cells.name(row[parts["dataset"]]) if "dataset" in parts else None,
            columns=NO_COLUMNS,
        )
        if self._has_more:
            record = self._completed(record, row, single)
        if closing_turn is not None and not single:
            record = record._replace(columns={"response": closing_turn, **record.columns})
        return record, single

    def id(self, row: Row) -> str | None:
        return cells.name(row[self._parts["id"]]) if "id" in self._parts else None

    def position(self, row: Row) -> float:
        """Where a row of one sample stands among its question's, or NaN if it does not say."""
        return cells.number(row[self._parts["sample"]]) if "sample" in self._parts else math.nan

    def _prompt(self, row: Row, id: str) -> Prompt:
        parts = self._parts
        question = row[parts["question"]] if "question" in parts else None
        turns: tuple[Message, ...] = ()
        if isinstance(question, list):
            turns = cells.messages(question)
            question = None
        elif "messages" in parts:
            turns = cells.messages(row[parts["messages"]])
        text = cells.name(question) or _last_asked(turns)
        if not text and (column := parts.get("question") or parts.get("messages")):
            raise ValueError(
                f"the question is empty in {column!r}. Fill it in, or name another column with --columns.question."
            )
        passages = cells.passages(row[parts["context"]]) if "context" in parts else ()
        if not passages and "spare_context" in parts:
            passages = cells.passages(row[parts["spare_context"]])
        return Prompt(id, text, passages, turns)

    def _replies(self, row: Row) -> tuple[Sequence[Any], bool]:
        parts = self._parts
        if self._layout.numbered:
            return [row[column] if cells.name(row[column]) else None for column in self._layout.numbered], False
        if "responses" in parts and (replies := cells.listed(row[parts["responses"]])):
            return replies, False
        if "response" in parts:
            reply = row[parts["response"]]
            return (reply, False) if isinstance(reply, list) else ([reply], True)
        if "responses" not in parts or cells.listed(row[parts["responses"]]) is not None:
            return (), False
        if self._served and not cells.name(row[parts["responses"]]):
            return (), False
        return [row[parts["responses"]]], True

    def _completed(self, record: Record, row: Row, single: bool) -> Record:
        """The record with the parts that most tables lack, and with the columns that options may name."""
        parts = self._parts
        prompt = record.prompt
        answers = record.answers
        columns = {column: row[column] for column in self._layout.others}
        if "aliases" in parts:
            answers = tuple(dict.fromkeys([*answers, *cells.aliases(row[parts["aliases"]])]))
        if "choices" in parts:
            columns[parts["choices"]] = row[parts["choices"]]
            if choices := choices_in(row[parts["choices"]]):
                prompt = choices.added_to(prompt)
                answers = tuple(dict.fromkeys(choices.letters(row[parts["answers"]]))) if answers else ()
        if "response" in parts and not single:
            columns[parts["response"]] = row[parts["response"]]
        if self._served:
            served = row[self._served]
            columns[self._served] = served.text if isinstance(served, Sample) else served
        for part in ("labels", *self._sample_fields):
            if part in parts and cells.listed(row[parts[part]]) is None:  # one value, which --score or --by may name
                columns[parts[part]] = row[parts[part]]
        samples = record.samples
        for field in self._sample_fields:
            samples = _with_field(samples, field, row[parts[field]], single)
        labels = _labels(row[parts["labels"]], len(samples), single) if "labels" in parts else None
        return Record(prompt, answers, samples, record.model, record.dataset, labels, columns or NO_COLUMNS)


def as_sample(value: Any) -> Sample:
    """A text, or a chat message, as a sample. A null is a missing sample."""
    if isinstance(value, Sample):
        return value
    if isinstance(value, dict) and "content" in value:
        return Sample(cells.content(value["content"]))
    text = cells.text(value)
    return MISSING if text is None else Sample(text)


def _last_asked(turns: Sequence[Message]) -> str:
    return next((turn["content"].strip() for turn in reversed(turns) if turn["role"] == "user"), "")


def _samples(replies: Sequence[Any]) -> tuple[Sample, ...]:
    """A text that is repeated is one object, since a large source holds millions."""
    if len(replies) > MAX_K:
        raise ValueError(f"{len(replies):,} samples are over the limit of {MAX_K:,}")
    by_text: dict[str, Sample] = {}
    samples = []
    for reply in replies:
        if type(reply) is not str:
            sample = as_sample(reply)
        elif reply in by_text:
            sample = by_text[reply]
        else:
            sample = by_text[reply] = Sample(cells.text(reply) or "")
        samples.append(sample)
    return tuple(samples)


def _with_field(samples: tuple[Sample, ...], field: str, cell: Any, single: bool) -> tuple[Sample, ...]:
    if not samples:
        return samples
    entries = [cell] if single else cells.listed(cell) or [cell] * len(samples)
    if len(entries) != len(samples):
        raise ValueError(
            f"there are {len(samples)} responses but {len(entries)} entries in {field}. Give one for each."
        )
    read = _SAMPLE_FIELDS[field]
    return tuple(
        sample._replace(**{field: read(entry)}) if sample.finish == "stop" else sample
        for sample, entry in zip(samples, entries, strict=True)
    )


def _labels(cell: Any, k: int, single: bool) -> tuple[bool | None, ...] | None:
    entries = cells.listed(cell)
    if entries is None and single:
        entries = [cell]
    if entries is None or not k:
        return None  # one value for a whole question is not a label of its samples
    if len(entries) != k:
        raise ValueError(f"there are {k} responses but {len(entries)} labels. Give one for each, or rename the column.")
    labels = tuple(map(cells.truth, entries))
    return labels if any(label is not None for label in labels) else None
