"""Joining rows of one sample each into questions, and keeping ids distinct."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

from unghost.corpus.cells import canonical
from unghost.corpus.records import NO_COLUMNS, Compact, Record
from unghost.errors import InputError
from unghost.options import MAX_K

_EVEN_SHARE = 0.75  # of the questions, that have the same number of rows where those are samples


class SampleRow(Compact, frozen=True):
    """A row of one sample, with its number in the file and its position among its question's samples."""

    record: Record
    number: int
    position: float


def full_id(record: Record) -> Hashable:
    """Ids need only differ within a model and data set."""
    if record.model is None and record.dataset is None:
        return record.prompt.id
    return record.model, record.dataset, record.prompt.id


def ids_repeat(records: Sequence[Record]) -> bool:
    return len(set(map(full_id, records))) < len(records)


def is_traffic(records: Sequence[Record]) -> bool:
    """Whether rows with no gold are a log, in which questions recur by chance, and not K samples of each."""
    if any(record.answers for record in records):
        return False
    repeats = Counter(Counter(map(_content, records)).values())
    [(commonest, questions)] = repeats.most_common(1)
    return commonest == 1 or questions < _EVEN_SHARE * repeats.total()


def gathered(name: str, rows: Sequence[SampleRow], *, by_text: bool) -> list[Record]:
    """One record for each id, or for each text of a question."""
    key = _content if by_text else full_id
    groups: dict[Hashable, list[SampleRow]] = {}
    for row in rows:
        groups.setdefault(key(row.record), []).append(row)
    return [_merged(name, group) if len(group) > 1 else group[0].record for group in groups.values()]


def without_repeats(name: str, records: Sequence[Record], numbers: Sequence[int]) -> list[Record]:
    """A question that is listed twice is asked once. Any other repeat of an id is refused."""
    firsts: dict[Hashable, int] = {}
    for position, record in enumerate(records):
        first = firsts.setdefault(full_id(record), position)
        if first != position and (record.samples or record.prompt != records[first].prompt):
            raise InputError(
                f"{name}, rows {numbers[first]} and {numbers[position]} have the duplicate id {record.prompt.id!r}. "
                "Give each its own."
            )
    return [records[position] for position in firsts.values()]


def with_distinct_ids(records: Sequence[Record]) -> list[Record]:
    """Every record, where the second with an id has #2 after it, and so on."""
    taken = set(map(full_id, records))
    times = Counter[Hashable]()
    distinct = []
    for record in records:
        key = full_id(record)
        times[key] += 1
        renamed = record
        while times[key] > 1 and full_id(renamed) in taken:
            suffix = f"#{times[key]}"
            renamed = with_id(record, renamed.prompt.id + suffix)
        taken.add(full_id(renamed))
        distinct.append(renamed)
    return distinct


def with_id(record: Record, id: str) -> Record:
    return record._replace(prompt=record.prompt._replace(id=id))


def _content(record: Record) -> Hashable:
    turns = tuple((turn["role"], turn["content"]) for turn in record.prompt.turns)
    return record.model, record.dataset, canonical(record.prompt.text), turns, record.answers


def _merged(name: str, group: list[SampleRow]) -> Record:
    _check_one_question(name, group)
    records = [row.record for row in sorted(group, key=lambda row: row.position)]
    first = group[0].record
    passages = next((record.prompt.passages for record in records if record.prompt.passages), ())
    labels = tuple(record.labels[0] if record.labels else None for record in records)
    names = dict.fromkeys(column for record in records for column in record.columns)
    columns = {column: _one_or_all([record.columns.get(column) for record in records]) for column in names}
    ids = tuple(record.prompt.id for record in records)
    return Record(
        first.prompt._replace(passages=passages),
        tuple(dict.fromkeys(alias for record in records for alias in record.answers)),
        tuple(record.samples[0] for record in records),
        first.model,
        first.dataset,
        labels if any(label is not None for label in labels) else None,
        columns or NO_COLUMNS,
        sample_ids=ids if len(set(ids)) > 1 else (),
    )


def _check_one_question(name: str, group: Sequence[SampleRow]) -> None:
    first = group[0]
    if len(group) > MAX_K:
        raise InputError(
            f"{name}, row {first.number}: its question has {len(group):,} samples, over the limit of {MAX_K:,}"
        )
    numbers: dict[float, int] = {}
    for row in group:
        if difference := _difference(first.record, row.record):
            raise InputError(
                f"{name}, rows {first.number} and {row.number} share an id but {difference}. Give each its own id."
            )
        if math.isnan(row.position):
            continue
        if row.position in numbers:
            raise InputError(f"{name}, rows {numbers[row.position]} and {row.number} are the same sample. Remove one.")
        numbers[row.position] = row.number


def _difference(first: Record, second: Record) -> str | None:
    """How two rows cannot be samples of one question. Context and gold may be filled in one row alone."""
    if _differ(first.prompt.question, second.prompt.question) or _differ(first.prompt.context, second.prompt.context):
        return "ask different questions"
    if first.answers and second.answers and set(first.answers).isdisjoint(second.answers):
        return "have different gold answers"
    return None


def _differ(first: str | None, second: str | None) -> bool:
    if not first or not second or first == second:
        return False
    return canonical(first) != canonical(second)


def _one_or_all(values: list[Any]) -> Any:
    """A column's value for the whole question, if it is repeated or only in the first row; else each sample's."""
    rest = set(map(str, values[1:]))
    return values[0] if rest <= {str(values[0])} or rest <= {"", "None", "nan"} else values
