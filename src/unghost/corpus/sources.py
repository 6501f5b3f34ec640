"""The ways in: generations to analyse, questions to ask, and one row to check."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

from unghost.corpus.assembly import Table
from unghost.corpus.datasets import BUNDLED, DATASETS, fetch
from unghost.corpus.layout import follow, names_part, spelling_in, steps_of
from unghost.corpus.logs import plain_rows
from unghost.corpus.numerals import settled_by_column
from unghost.corpus.pairing import pair
from unghost.corpus.records import Corpus, Record, Row
from unghost.corpus.run import RunFolder
from unghost.corpus.tables import paths_of, read_rows, table_name
from unghost.errors import InputError
from unghost.options.values import Source

EXAMPLE = "example"
DEMO = "demo"


def read_generations(
    source: Source | Corpus,
    columns: Mapping[str, str],
    questions: Source | None = None,
    *,
    gather: bool = True,
    keep_ids: bool = False,
    served: str | None = None,
) -> Corpus:
    """A run folder, a file, a frame, or the bundled example or demo. `questions` supplies gold that the source lacks.

    With `gather`, rows of one sample are joined by id, or by their question where ids are absent or never repeat.
    `keep_ids` leaves rows with different ids apart. Without `gather` every row is a record, unless a `sample` column
    says that rows with one id are one question. `served` names a column, which is a row's sample if it has no other.
    """
    known = read_questions(questions, {}).records if questions is not None else ()
    if isinstance(source, Corpus):
        corpus = source
    elif _is_name(source, EXAMPLE):
        corpus = replace(RunFolder(BUNDLED / "run").read(), name=EXAMPLE)
    elif folder := _run_folder(source):
        corpus = folder.read()
    else:
        corpus = _table(source, columns, known, served).corpus(gather=gather, keep_ids=keep_ids)
        corpus = replace(corpus, inputs=paths_of(_located(source)))
    if known:
        corpus = replace(corpus, records=_with_gold(corpus.records, known), inputs=corpus.inputs + paths_of(questions))
    if served:
        corpus = _with_column(corpus, served, "--served")
    if not any(record.samples for record in corpus.records):
        if corpus.settings:
            raise InputError(f"{corpus.name} has no samples yet. Run the command that started it.")
        raise InputError(
            f"{corpus.name} holds no responses{others(corpus)}. Name their column with --columns.responses, "
            "or draw some with unghost run."
        )
    return corpus


def read_questions(
    source: Source | None, columns: Mapping[str, str], limit: int | None = None, seed: int = 0
) -> Corpus:
    """A file or frame's first questions, a named data set's drawn at random, or with no source the bundled ones."""
    name = next((name for name in DATASETS if _is_name(source, name)), None)
    if name:
        corpus = _shuffled_data_set(name, columns, seed)
    elif source is None or _is_name(source, EXAMPLE):
        corpus = replace(RunFolder(BUNDLED / "run").read(), name="bundled", settings={})
    elif folder := _run_folder(source):
        corpus = replace(folder.read(), settings={})
    else:
        corpus = replace(_table(source, columns).corpus(gather=True, keep_ids=False), inputs=paths_of(_located(source)))
    by_id: dict[str, Record] = {}
    for record in corpus.records:
        if not record.prompt.question:
            raise InputError(f"{corpus.name} has no questions. Name their column with --columns.question.")
        if by_id.setdefault(record.prompt.id, record).prompt != record.prompt:
            raise InputError(
                f"{corpus.name} has different questions with the id {record.prompt.id!r}. Give each its own."
            )
    wanted = list(by_id.values())[:limit]
    return replace(corpus, records=[record._replace(samples=(), labels=None, sample_ids=()) for record in wanted])


def record_of(row: Row, served: str | None = None) -> Record:
    """The record of one JSON object, read as a row of a file would be. No file is touched."""
    if not isinstance(row, Mapping):
        raise InputError(f"a row must be an object with named fields, not a {type(row).__name__}")
    name = "the request"
    corpus = Table(name, plain_rows(name, iter([(1, row)]), {}, ()), {}, served).corpus(gather=False, keep_ids=True)
    if len(corpus.records) > 1:
        raise InputError(f"{name} holds {len(corpus.records)} questions. Send one at a time.")
    if served:
        corpus = _with_column(corpus, served, "the served text")
    if not corpus.records[0].samples:
        raise InputError(f"{name} has no response. Give `response`, `responses`, or `messages` that end in a reply.")
    return corpus.records[0]


def with_column(corpus: Corpus, name: str, option: str) -> Corpus:
    """The corpus with a column of scores or groups under exactly this name, which may be a dotted path.

    A cell such as 1,250 is read with a decimal comma only if another cell of its column shows that it has one.
    """
    corpus = _with_column(corpus, name, option)
    values = [value for record in corpus.records for value in _each(record.columns.get(name))]
    spellings = settled_by_column({value for value in values if isinstance(value, str)})
    if not spellings:
        return corpus
    return _with_values(corpus, name, [_respelt(record.columns.get(name), spellings) for record in corpus.records])


def others(corpus: Corpus) -> str:
    """The columns that were given no part, for an error message."""
    if not corpus.records or not corpus.records[0].columns:
        return ""
    return f" (its other columns are {', '.join(map(str, corpus.records[0].columns))})"


def _with_column(corpus: Corpus, name: str, option: str) -> Corpus:
    if any(name in record.columns for record in corpus.records):
        return corpus
    spelling = spelling_in({column for record in corpus.records for column in record.columns}, name)
    steps = steps_of(name) if spelling is None else [spelling]
    values = [follow(record.columns, steps) for record in corpus.records]
    if spelling is None and all(value is None for value in values):
        raise InputError(f"{corpus.name} has no column {name!r} for {option}{others(corpus)}")
    return _with_values(corpus, name, values)


def _with_values(corpus: Corpus, name: str, values: Sequence[Any]) -> Corpus:
    records = [
        record._replace(columns={**record.columns, name: value})
        for record, value in zip(corpus.records, values, strict=True)
    ]
    return replace(corpus, records=records)


def _each(cell: Any) -> list[Any]:
    return cell if isinstance(cell, list) else [cell]


def _respelt(cell: Any, spellings: Mapping[str, str]) -> Any:
    if isinstance(cell, list):
        return [_respelt(value, spellings) for value in cell]
    return spellings.get(cell, cell) if isinstance(cell, str) else cell


def _is_name(source: Source | None, name: str) -> bool:
    """Whether a source is this name, and not a run folder that happens to have it."""
    if not isinstance(source, str | PathLike) or str(source).lower().replace("_", "-") != name:
        return False
    return not RunFolder(Path(source)).started


def _run_folder(source: Source) -> RunFolder | None:
    if isinstance(source, str | PathLike) and Path(source).is_dir() and not _is_name(source, DEMO):
        return RunFolder(Path(source))
    return None


def _located(source: Source) -> Source:
    return BUNDLED / "demo" / "log.jsonl" if _is_name(source, DEMO) else source


def _table(
    source: Source, columns: Mapping[str, str], known: Sequence[Record] | None = None, served: str | None = None
) -> Table:
    name = table_name(source)
    rows = read_rows(_located(source), lambda header: names_part(header, ("question", "messages"), columns))
    questions = None if known is None else {record.prompt.id: record for record in known}
    named = [*columns.values(), served] if served else columns.values()
    return Table(name, plain_rows(name, rows, questions, named), columns, served)


def _shuffled_data_set(name: str, columns: Mapping[str, str], seed: int) -> Corpus:
    corpus = _table(fetch(name), columns).corpus(gather=True, keep_ids=False)
    distinct = list({record.prompt.question: record for record in reversed(corpus.records)}.values())
    Random(seed).shuffle(distinct)  # the whole list, so that a larger limit extends a smaller one
    records = [record._replace(dataset=name) for record in distinct]
    return Corpus(name, records, corpus.has_ids, DATASETS[name]._asdict() | {"seed": seed})


def _with_gold(records: Sequence[Record], known: Sequence[Record]) -> list[Record]:
    """The records in their order, each with the gold, data set and columns of the same question in `known`."""
    by_model: dict[str | None, list[int]] = {}
    for position, record in enumerate(records):
        by_model.setdefault(record.model, []).append(position)
    known_prompts = [record.prompt for record in known]
    joined = list(records)
    for positions in by_model.values():
        partners = pair([records[position].prompt for position in positions], known_prompts)
        for position, partner in zip(positions, partners, strict=True):
            if partner is not None:
                joined[position] = _joined(records[position], known[partner])
    return joined


def _joined(record: Record, question: Record) -> Record:
    return record._replace(
        answers=question.answers or record.answers,
        dataset=record.dataset or question.dataset,
        columns={**question.columns, **record.columns},
    )
