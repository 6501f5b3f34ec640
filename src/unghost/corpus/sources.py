"""The two ways in: generations to analyse, and questions to ask."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

from unghost.corpus.datasets import BUNDLED, DATASETS, fetch
from unghost.corpus.layout import names_part, plain
from unghost.corpus.logs import plain_rows
from unghost.corpus.pairing import pair
from unghost.corpus.records import Corpus, Record
from unghost.corpus.rows import to_corpus
from unghost.corpus.run import RunFolder
from unghost.corpus.tables import paths_of, read_rows, table_name
from unghost.errors import InputError

EXAMPLE = "example"


def read_generations(source: Any, columns: Mapping[str, str], questions: Any = None, *, gather: bool = True) -> Corpus:
    """A run folder, a file, a frame or the bundled example. `questions` supplies gold that the source lacks.

    With `gather`, rows of one sample that each have their own id are gathered by their question's text.
    """
    known = read_questions(questions, {}).records if questions is not None else ()
    if isinstance(source, Corpus):
        corpus = source
    elif _is_name(source, EXAMPLE):
        corpus = replace(RunFolder(BUNDLED / "run").read(), name=EXAMPLE)
    elif isinstance(source, str | PathLike) and Path(source).is_dir():
        corpus = RunFolder(Path(source)).read()
    else:
        corpus = _table(source, columns, {record.prompt.id: record for record in known}, gather)
    if not any(record.samples for record in corpus.records):
        if corpus.settings:
            raise InputError(f"{corpus.name} has no samples yet. Run the command that started it.")
        raise InputError(
            f"{corpus.name} holds no responses{others(corpus)}. Name their column with --columns.responses, "
            "or draw some with unghost run."
        )
    corpus = replace(corpus, inputs=corpus.inputs + paths_of(questions))
    return _with_gold(corpus, list(known)) if known else corpus


def read_questions(source: Any, columns: Mapping[str, str], limit: int | None = None, seed: int = 0) -> Corpus:
    """A file or frame's first questions, a named data set's drawn at random, or with no source the bundled ones."""
    name = next((name for name in DATASETS if _is_name(source, name)), None)
    if name:
        corpus = _table(fetch(name), columns, {})
        distinct = list({record.prompt.question: record for record in reversed(corpus.records)}.values())
        Random(seed).shuffle(distinct)  # the whole list, so that a larger limit extends a smaller one
        records = [record._replace(dataset=name) for record in distinct]
        corpus = Corpus(name, records, corpus.has_ids, DATASETS[name]._asdict() | {"seed": seed})
    elif source is None or _is_name(source, EXAMPLE):
        corpus = replace(RunFolder(BUNDLED / "run").read(), name="bundled", settings={})
    elif isinstance(source, str | PathLike) and Path(source).is_dir():
        corpus = replace(RunFolder(Path(source)).read(), settings={})
    else:
        corpus = _table(source, columns, {})
    unique: dict[str, Record] = {}
    for record in corpus.records:
        if unique.setdefault(record.prompt.id, record).prompt != record.prompt:
            raise InputError(
                f"{corpus.name} has different questions with the id {record.prompt.id!r}. Give each its own."
            )
    return replace(corpus, records=[record._replace(samples=(), labels=None) for record in unique.values()][:limit])


def with_column(corpus: Corpus, name: str, option: str) -> Corpus:
    """The corpus with a column under exactly this name, which the source may spell in another case."""
    if any(name in record.columns for record in corpus.records):
        return corpus
    actual = next((own for record in corpus.records for own in record.columns if plain(own) == plain(name)), None)
    if actual is None:
        raise InputError(f"{corpus.name} has no column {name!r} for {option}{others(corpus)}")
    records = [own._replace(columns={**own.columns, name: own.columns.get(actual)}) for own in corpus.records]
    return replace(corpus, records=records)


def others(corpus: Corpus) -> str:
    """The columns that were given no part, for an error message."""
    names = list(map(str, corpus.records[0].columns))
    return f" (its other columns are {', '.join(names)})" if names else ""


def _is_name(source: Any, name: str) -> bool:
    if not isinstance(source, str | PathLike) or str(source).lower().replace("_", "-") != name:
        return False
    return not RunFolder(Path(source)).started


def _table(source: Any, columns: Mapping[str, str], questions: Mapping[str, Record], gather: bool = True) -> Corpus:
    name = table_name(source)
    rows = read_rows(source, lambda cells: names_part(cells, ("question", "messages"), columns))
    return replace(to_corpus(name, plain_rows(name, rows, questions), columns, gather), inputs=paths_of(source))


def _with_gold(corpus: Corpus, known: list[Record]) -> Corpus:
    by_model: dict[str | None, list[Record]] = {}
    for record in corpus.records:
        by_model.setdefault(record.model, []).append(record)
    joined = []
    for records in by_model.values():
        partners = pair([record.prompt for record in records], [record.prompt for record in known])
        for record, partner in zip(records, partners, strict=True):
            match = record if partner is None else known[partner]
            gold, dataset = match.answers or record.answers, record.dataset or match.dataset
            joined.append(record._replace(answers=gold, dataset=dataset, columns={**match.columns, **record.columns}))
    return replace(corpus, records=joined)
