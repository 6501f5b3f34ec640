"""Table rows to records, whether a row holds a question or a single sample."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import isnan
from typing import Any, NamedTuple

from unghost.corpus import cells
from unghost.corpus.completions import FINISHES
from unghost.corpus.layout import VAGUE, Layout, layout, plain
from unghost.corpus.records import MISSING, NO_COLUMNS, Corpus, Prompt, Record, Sample
from unghost.corpus.tables import Row
from unghost.errors import InputError
from unghost.options import MAX_K


class _Parsed(NamedTuple):
    number: int
    record: Record
    single: bool
    position: float


def to_corpus(name: str, rows: Iterable[tuple[int, Row]], given: Mapping[str, str], gather: bool) -> Corpus:
    """Records from rows. Rows of one sample each are gathered by question; other repeats of an id are refused."""
    layouts: dict[tuple[str, ...], Layout] = {}
    parsed, remarks = [], dict[str, None]()
    for number, row in rows:
        columns = tuple(row)
        if columns not in layouts:
            layouts[columns] = layout(columns, given)
            remarks |= {} if "answers" in given else dict.fromkeys(_other_gold(name, columns, layouts[columns]))
        try:
            parsed.append(_parse(number, row, layouts[columns]))
        except ValueError as error:
            raise InputError(f"{name}, row {number}: {error}") from None
    if not parsed:
        raise InputError(f"{name} has no rows")
    seen = {plain(column) for columns in layouts for column in columns}
    for part, column in given.items():
        if plain(column) not in seen:
            raise InputError(
                f"{name} has no column {column!r} for --columns.{part}. It has {', '.join(next(iter(layouts)))}."
            )
    has_ids = any(one.record.prompt.id for one in parsed)
    if has_ids and (nameless := next((one for one in parsed if not one.record.prompt.id), None)):
        raise InputError(f"{name}, row {nameless.number} has no id, and other rows do. Give it one.")
    if all(one.single for one in parsed):
        parsed = _gather(name, parsed, gather)
    records, notes = _unique(name, parsed) if has_ids else (_numbered(parsed), [])
    if any(record.labels for record in records):
        column = next(own.parts["labels"] for own in layouts.values() if "labels" in own.parts)
        notes.append(f"The column {column!r} replaces the grader where it is filled; true or 1 means a right answer.")
    return Corpus(name, records, has_ids, notes=(*remarks, *notes))


def _other_gold(name: str, columns: Sequence[str], own: Layout) -> list[str]:
    """Say which column is the gold where "answer" might have been, and refuse to guess where the names do not tell."""
    gold, answer = own.parts.get("answers", ""), next((column for column in columns if plain(column) == "answer"), None)
    if answer and plain(gold) in VAGUE:
        raise InputError(f"{name} has both {answer!r} and {gold!r}. Name the gold one with --columns.answers.")
    return [f"The gold of {name} is the column {gold!r}, and not {answer!r}."] * (answer in own.others)


def _parse(number: int, row: Row, own: Layout) -> _Parsed:
    cell = {part: row[column] for part, column in own.parts.items()}
    get = cell.get
    columns = {column: row[column] for column in own.others}
    answers = cells.aliases(get("answers")) + (cells.aliases(cell["aliases"]) if "aliases" in cell else [])
    samples, single = _samples(cell, [row[column] for column in own.numbered])
    if "response" in cell and not single:
        columns[own.parts["response"]] = cell["response"]  # so that --served can name it
    labels = _labels(cell["labels"], len(samples), single) if "labels" in cell else None
    for part in cell.keys() & {"labels", "logprobs", "entropies", "finish"}:
        if cells.listed(cell[part]) is None:  # one value, which --score or --by may name
            columns[own.parts[part]] = cell[part]
    prompt = _prompt(cell, row)
    record = Record(
        prompt,
        tuple(dict.fromkeys(answers)),
        samples,
        cells.name(get("model")),
        cells.name(get("dataset")),
        labels,
        columns or NO_COLUMNS,
    )
    position = cells.number(cell["sample"]) if single and "sample" in cell else float("nan")
    return _Parsed(number, record, single, position)


def _prompt(cell: Row, row: Row) -> Prompt:
    question, context, messages = cell.get("question"), cell.get("context"), None
    if "messages" in cell or isinstance(question, list):
        messages = cells.messages(question if isinstance(question, list) else cell["messages"])
        asked = [turn["content"] for turn in messages or () if turn["role"] == "user"]
        question = question if isinstance(question, str) and question else "".join(asked[-1:])
    question = cells.name(question)
    if question is None:
        found = "is empty" if "question" in cell else f"is missing. The columns are {', '.join(map(str, row))}"
        raise ValueError(f"the question {found}. Fill it in, or name its column with --columns.question.")
    return Prompt(cells.name(cell.get("id")) or "", question, cells.passages(context), messages or ())


def _samples(cell: Row, numbered: list[Any]) -> tuple[tuple[Sample, ...], bool]:
    """The row's samples, and whether it is a row of one sample."""
    texts = cells.listed(cell.get("responses"))
    if texts is None and isinstance(cell.get("response"), list):
        texts = cell["response"]
    elif numbered:
        texts = [value if cells.name(value) else MISSING for value in numbered]
    single = texts is None and ("response" in cell or "responses" in cell)
    texts = [cell.get("response", cell.get("responses"))] if single else texts or []
    if len(texts) > MAX_K:
        raise ValueError(f"{len(texts):,} samples are over the limit of {MAX_K:,}")
    copies: dict[str, Sample] = {}  # one object for a repeated text, since a large source holds millions
    samples = [
        copies.setdefault(own.text, own) if type(value) is str else own for value in texts for own in [as_sample(value)]
    ]
    for part, read in _PER_SAMPLE:
        if part in cell and samples:
            values = [cell[part]] if single else cells.listed(cell[part]) or [cell[part]] * len(samples)
            if len(values) != len(samples):
                raise ValueError(
                    f"there are {len(samples)} responses but {len(values)} entries in {part}. Give one for each."
                )
            samples = [
                s._replace(**{part: read(v)}) if s.finish == "stop" else s for s, v in zip(samples, values, strict=True)
            ]
    return tuple(samples), single


def as_sample(value: Any) -> Sample:
    """A null is a missing sample."""
    if isinstance(value, Sample):
        return value
    text = cells.text(value)
    return MISSING if text is None else Sample(text)


def _labels(cell: Any, k: int, single: bool) -> tuple[bool | None, ...] | None:
    labels = [cell] if single else cells.listed(cell)
    if labels is None or not k:
        return None  # one value for a whole question is not a label of its samples
    if len(labels) != k:
        raise ValueError(f"there are {k} responses but {len(labels)} labels. Give one for each, or rename the column.")
    return tuple(map(cells.truth, labels))


def _gather(name: str, parsed: list[_Parsed], across_ids: bool) -> list[_Parsed]:
    """One record for each question, from rows of one sample each."""
    ids = Counter((one.record.model, one.record.dataset, one.record.prompt.id) for one in parsed)
    by_text = (across_ids and len(ids) == len(parsed)) or not parsed[
        0
    ].record.prompt.id  # ids that never repeat name samples
    groups: dict[Any, list[_Parsed]] = {}
    for one in parsed:
        prompt = one.record.prompt
        key = (prompt.text, str(prompt.turns), one.record.answers) if by_text else prompt.id
        groups.setdefault((one.record.model, one.record.dataset, key), []).append(one)
    return [_merge(name, group) for group in groups.values()]


def _merge(name: str, group: list[_Parsed]) -> _Parsed:
    first = group[0]
    if len(group) > MAX_K:
        raise InputError(
            f"{name}, row {first.number}: its question has {len(group):,} samples, over the limit of {MAX_K:,}"
        )
    positions: dict[float, int] = {}
    for one in group:
        if difference := _difference(first.record, one.record):
            raise InputError(
                f"{name}, rows {first.number} and {one.number} share an id but {difference}. Give each its own id."
            )
        if not isnan(one.position) and positions.setdefault(one.position, one.number) != one.number:
            raise InputError(
                f"{name}, rows {positions[one.position]} and {one.number} are the same sample. Remove one."
            )
    records = [one.record for one in sorted(group, key=lambda one: one.position)]
    labels = tuple(record.labels[0] if record.labels else None for record in records)
    columns = {column: [record.columns.get(column) for record in records] for column in first.record.columns}
    merged = first.record._replace(
        answers=tuple(dict.fromkeys(alias for record in records for alias in record.answers)),
        samples=tuple(record.samples[0] for record in records),
        labels=labels if set(labels) != {None} else None,
        columns={column: _one_or_all(values) for column, values in columns.items()},
    )
    return first._replace(record=merged)


def _difference(first: Record, second: Record) -> str | None:
    """How two rows cannot be samples of one question. Context and gold may be filled in one row alone."""
    contexts = {" ".join(record.prompt.context.split()) for record in (first, second) if record.prompt.context}
    if first.prompt.question.split() != second.prompt.question.split() or len(contexts) > 1:
        return "ask different questions"
    if first.answers and second.answers and set(first.answers).isdisjoint(second.answers):
        return "have different gold answers"
    return None


def _one_or_all(values: list[Any]) -> Any:
    """A column's value for the whole question, if it is repeated or only in the first row; else each sample's."""
    rest = set(map(str, values[1:]))
    return values[0] if rest <= {str(values[0])} or rest <= {"", "None", "nan"} else values


def _unique(name: str, parsed: Sequence[_Parsed]) -> tuple[list[Record], list[str]]:
    """A question that is listed twice is asked once. Any other repeat of an id is refused."""
    firsts: dict[Any, _Parsed] = {}
    for one in parsed:
        record = one.record
        first = firsts.setdefault((record.model, record.dataset, record.prompt.id), one)
        if first is not one and (record.samples or record.prompt != first.record.prompt):
            raise InputError(
                f"{name}, rows {first.number} and {one.number} have the duplicate id {record.prompt.id!r}. "
                "Give each its own."
            )
    repeats = len(parsed) - len(firsts)
    return [one.record for one in firsts.values()], [f"{repeats} repeated questions are counted once."] * bool(repeats)


def _numbered(parsed: Sequence[_Parsed]) -> list[Record]:
    return [one.record._replace(prompt=one.record.prompt._replace(id=str(i))) for i, one in enumerate(parsed)]


_PER_SAMPLE: tuple[tuple[str, Callable[[Any], Any]], ...] = (
    ("logprobs", cells.token_scores),
    ("entropies", cells.token_scores),
    ("finish", lambda cell: FINISHES.get(cells.name(cell), "stop")),
)
