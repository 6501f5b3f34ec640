"""`sample` and `run`."""

import gc
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Unpack

from unghost.analysis import controls as control_list
from unghost.answers.status import status
from unghost.api.auditing import Names, SignalFunction, Signals, audit
from unghost.api.results import Audit
from unghost.api.wiring import announce, listed
from unghost.corpus.export import frame
from unghost.corpus.records import Corpus
from unghost.corpus.run import RunFolder
from unghost.corpus.sources import others, read_questions
from unghost.errors import InputError
from unghost.models.opening import model_name
from unghost.options import (
    DEFAULT_MODEL,
    Model,
    ModelSpec,
    RunOptions,
    SampleOptions,
    Source,
    configured,
    flattened,
)
from unghost.options.keywords import (
    RunKeywords,
    SampleKeywords,
)
from unghost.options.values import GradeFunction
from unghost.sampling.batch import read_results, write_requests
from unghost.sampling.loop import Tally, fill
from unghost.signals.catalogue import select

log = logging.getLogger("unghost")


@dataclass(frozen=True)
class Run:
    """A run folder, and what this call added to it. It can be given wherever a source is wanted."""

    path: Path
    drawn: Tally

    def __fspath__(self) -> str:
        return str(self.path)

    def to_frame(self) -> Any:
        """A Polars frame with a row for each sample."""
        rows = [
            (record.prompt.id, record.prompt.question, i, own.text, status(own).value, own.finish)
            for record in RunFolder(self.path).read().records
            for i, own in enumerate(record.samples)
        ]
        return frame(
            {
                name: [row[i] for row in rows]
                for i, name in enumerate(("id", "question", "sample", "response", "status", "finish"))
            }
        )

    def _repr_html_(self) -> str:
        return str(self.to_frame()._repr_html_())


def sample(
    questions: Source,
    model: Model,
    out: str | Path,
    *,
    batch_requests: str | Path | None = None,
    batch_results: str | Path | Sequence[str | Path] = (),
    **options: Unpack[SampleKeywords],
) -> Run:
    """Draw K samples for each question into a run folder. The same call resumes it.

    `model` is a checkpoint, a server's model with `base_url`, or a function from a question to its answer. With
    `batch_requests` or `batch_results`, OpenAI batch files stand in for it. `options` are those of `SampleOptions`.
    """
    own = configured(SampleOptions, options)
    folder, corpus, k = (
        RunFolder(Path(out)),
        read_questions(questions, own.columns, own.drawing.limit, own.seed),
        own.k or 3,
    )
    announce(corpus)
    if not _has_gold(corpus):
        log.warning("%s has no gold answers%s. An audit will need --labels.", corpus.name, others(corpus))
    results = list(map(Path, [batch_results] if isinstance(batch_results, str | Path) else batch_results))
    if not results and not batch_requests:
        spec = ModelSpec(model, own.decoding, own.runtime, preflight=own.drawing.preflight)
        return Run(folder.path, fill(folder, corpus, spec, k, own.drawing.ray))
    drawn = read_results(folder, corpus, model_name(model), own.decoding, k, results) if results else Tally()
    if batch_requests:
        write_requests(folder, corpus, model_name(model), own.decoding, k, Path(batch_requests))
    return Run(folder.path, drawn)


def run(
    questions: Source | None = None,
    model: Model | None = None,
    out: str | Path | None = None,
    *,
    signals: Signals = "default",
    score: Names | SignalFunction = (),
    controls: Names = (),
    grader: GradeFunction | None = None,
    **options: Unpack[RunKeywords],
) -> Audit:
    """Sample, audit, and write `report.html` into the run folder.

    With no arguments it asks a small model the bundled questions. `options` are those of `RunOptions`.
    """
    own = configured(RunOptions, options)
    select(listed(signals))  # a misspelt name is refused before anything is spent
    control_list.select(listed(controls))
    grade = own.audit.check.grade
    if grade.source.k == 1 or (own.decoding.base_url and not model):
        raise InputError(
            "an audit needs at least 2 samples a question. Use -k 3."
            if grade.source.k == 1
            else "--base-url needs --model"
        )
    corpus, model = (
        read_questions(questions, grade.source.columns, own.drawing.limit, own.audit.statistics.seed),
        model or DEFAULT_MODEL,
    )
    if not (_has_gold(corpus) or grader or grade.grading.labels):
        raise InputError(
            f"{corpus.name} has no gold answers{others(corpus)}. Name their column with --columns.answers, "
            "or use unghost sample."
        )
    folder = Path(
        out or Path("runs", re.sub(r"[^\w.-]+", "-", f"{Path(corpus.name).stem}-{Path(model_name(model)).name}"))
    )
    if out is None and not isinstance(model, str):  # its name does not show whether a function has changed
        folder = next(path for n in count(1) if not (path := folder.with_name(f"{folder.name}-{n}")).exists())
    spec = ModelSpec(model, own.decoding, grade.runtime, preflight=own.drawing.preflight)
    fill(RunFolder(folder), corpus, spec, grade.source.k or 3, own.drawing.ray)
    gc.collect()  # the generator leaves memory before any encoder is loaded
    auditing: dict[str, Any] = {
        name: value for name, value in options.items() if name in flattened(own.audit) and name != "columns"
    }
    stored, asked = RunFolder(folder).read(), {record.prompt.id for record in corpus.records}
    source = replace(stored, records=[record for record in stored.records if record.prompt.id in asked])
    result = audit(source, signals=signals, score=score, controls=controls, grader=grader, **auditing)
    result.save_html(folder / "report.html")
    log.info("The report is %s", folder / "report.html")
    return result


def _has_gold(corpus: Corpus) -> bool:
    return any(record.answers for record in corpus.records)
