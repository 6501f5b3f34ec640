"""`grade`."""

from dataclasses import dataclass
from typing import Unpack

from unghost.analysis.study import common_k
from unghost.api.results import Listing
from unghost.api.wiring import Workbench, announce, bulk
from unghost.options import CheckOptions, GradeOptions, Source, configured
from unghost.options.keywords import (
    GradeKeywords,
)
from unghost.options.values import GradeFunction


@dataclass(frozen=True)
class Graded:
    """One question's samples. `correct` is None for a sample that is lost or cannot be graded."""

    id: str
    correct: list[bool | None]
    alias: list[str | None]
    status: list[str]
    state: str
    model: str | None
    dataset: str | None


@bulk()
def grade(source: Source, *, grader: GradeFunction | None = None, **options: Unpack[GradeKeywords]) -> Listing[Graded]:
    """Each sample's grade, the alias that it matched, and its status. `options` are those of `GradeOptions`."""
    bench = Workbench(CheckOptions(grade=configured(GradeOptions, options)), grader)
    corpus = bench.read(source, gather=False)
    announce(corpus)
    common_k(corpus.records, bench.options.grade.source.k, corpus.name)
    by_size: dict[int, list[int]] = {}
    for i, record in enumerate(corpus.records):
        by_size.setdefault(max(1, len(record.samples[: bench.options.grade.source.k])), []).append(i)
    rows: dict[int, Graded] = {}
    for k, positions in by_size.items():
        study = bench.study(corpus, [corpus.records[i] for i in positions], k)
        for i, record, one, verdict in zip(positions, study.records, study.attempts, study.verdicts, strict=True):
            correct, alias = [own.correct for own in verdict.grades], [own.alias for own in verdict.grades]
            rows[i] = Graded(
                one.prompt.id,
                correct,
                alias,
                [own.value for own in one.statuses],
                verdict.state.value,
                record.model,
                record.dataset,
            )
    return Listing([rows[i] for i in range(len(rows))])
