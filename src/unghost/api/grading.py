"""`grade`."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Unpack

from unghost.analysis.study import common_k
from unghost.api.loading import load
from unghost.api.opening import announce
from unghost.api.results import Listing
from unghost.options import GradeOptions, Source, configured
from unghost.options.keywords import GradeKeywords
from unghost.options.values import GradeFunction


@dataclass(frozen=True)
class Graded:
    """One question's samples. `correct` is None for a sample that is lost or cannot be graded.

    `final_answer` is what each sample was taken to say, and `reading` how that was found.
    """

    id: str
    correct: list[bool | None]
    alias: list[str | None]
    status: list[str]
    state: str
    model: str | None
    dataset: str | None
    final_answer: list[str | None]
    reading: list[str]


def grade(source: Source, *, grader: GradeFunction | None = None, **keywords: Unpack[GradeKeywords]) -> Listing[Graded]:
    """Each sample's final answer, its grade, the alias that it matched, and its status."""
    options = configured(GradeOptions, keywords)
    loaded = load(source, options, grader, keep_ids=True).with_gold()
    records = loaded.corpus.records
    announce(loaded.corpus.notes)
    common_k(records, options.source.k, loaded.corpus.name)
    rows_by_k = defaultdict(list)
    for row, record in enumerate(records):
        rows_by_k[max(1, len(record.samples[: options.source.k]))].append(row)
    graded: dict[int, Graded] = {}
    for k, rows in rows_by_k.items():
        study = loaded.study([records[row] for row in rows], k)
        for row, attempt, verdict in zip(rows, study.attempts, study.verdicts, strict=True):
            graded[row] = Graded(
                id=attempt.prompt.id,
                correct=[grade.correct for grade in verdict.grades],
                alias=[grade.alias for grade in verdict.grades],
                status=[status.value for status in attempt.statuses],
                state=verdict.state.value,
                model=records[row].model,
                dataset=records[row].dataset,
                final_answer=[reading.answer for reading in attempt.readings],
                reading=[str(reading.method) for reading in attempt.readings],
            )
    return Listing([graded[row] for row in range(len(records))])
