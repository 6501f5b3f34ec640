"""`sample` and `run`."""

import gc
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from unghost.analysis import controls as control_list
from unghost.answers.status import status
from unghost.api.auditing import audit
from unghost.api.choosing import Names, Signals, listed
from unghost.api.opening import announce
from unghost.api.results import Audit
from unghost.corpus.export import frame
from unghost.corpus.outputs import check_output
from unghost.corpus.records import Corpus
from unghost.corpus.run import RunFolder
from unghost.corpus.sources import others, read_questions
from unghost.corpus.tables import paths_of
from unghost.errors import InputError
from unghost.models.opening import model_name
from unghost.options import (
    DEFAULT_MODEL,
    Model,
    ModelSpec,
    RunOptions,
    SampleOptions,
    Source,
    Verifying,
    configured,
    flattened,
)
from unghost.options.keywords import RunKeywords, SampleKeywords
from unghost.options.values import GradeFunction
from unghost.sampling.batch import read_results, write_requests
from unghost.sampling.loop import Tally, fill
from unghost.signals.catalogue import select

if TYPE_CHECKING:
    from polars import DataFrame

log = logging.getLogger("unghost")

_DEFAULT_K = 3


@dataclass(frozen=True)
class Run:
    """A run folder, and what this call added to it. It can be given wherever a source is wanted."""

    path: Path
    drawn: Tally

    def __fspath__(self) -> str:
        return str(self.path)

    def to_frame(self) -> DataFrame:
        """A Polars frame with a row for each sample."""
        rows = [
            (record.prompt.id, record.prompt.question, index, sample.text, status(sample).value, sample.finish)
            for record in RunFolder(self.path).read().records
            for index, sample in enumerate(record.samples)
        ]
        names = ("id", "question", "sample", "response", "status", "finish")
        return frame({name: [row[place] for row in rows] for place, name in enumerate(names)})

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
    chosen = configured(SampleOptions, options)
    folder = RunFolder(Path(out))
    k = chosen.k or _DEFAULT_K
    corpus = read_questions(questions, chosen.columns, chosen.drawing.limit, chosen.seed)
    announce(corpus.notes)
    if not _has_gold(corpus):
        log.warning("%s has no gold answers%s. An audit will need verifiers or --labels.", corpus.name, others(corpus))
    if not batch_results and not batch_requests:
        spec = ModelSpec(model, chosen.decoding, chosen.runtime, preflight=chosen.drawing.preflight)
        return Run(folder.path, fill(folder, corpus, spec, k, chosen.drawing.ray))
    if not isinstance(model, str) or chosen.drawing.ray is not None:
        raise InputError("batch files are for a provider's model, given by its name, and do not go with --ray")
    results = [Path(batch_results)] if isinstance(batch_results, str | Path) else list(map(Path, batch_results))
    inputs = paths_of(questions, *results)
    if batch_requests:
        check_output(batch_requests, inputs)
    drawn = read_results(folder, corpus, model, chosen.decoding, k, results) if results else Tally()
    if batch_requests:
        write_requests(folder, corpus, model, chosen.decoding, k, Path(batch_requests), inputs)
    return Run(folder.path, drawn)


def run(
    questions: Source | None = None,
    model: Model | None = None,
    out: str | Path | None = None,
    *,
    signals: Signals = "default",
    score: Signals = (),
    controls: Names = (),
    grader: GradeFunction | None = None,
    **options: Unpack[RunKeywords],
) -> Audit:
    """Sample, audit, and write `report.html` into the run folder.

    With no arguments it asks a small model the bundled questions. `options` are those of `RunOptions`.
    """
    chosen = configured(RunOptions, options)
    grade = chosen.audit.check.grade
    select(listed(signals))  # a misspelt name is refused before anything is spent
    control_list.select(listed(controls))
    if grade.source.k == 1:
        raise InputError("an audit needs at least 2 samples a question. Use -k 3.")
    if chosen.decoding.base_url and not model:
        raise InputError("--base-url needs --model")
    model = model or DEFAULT_MODEL
    corpus = read_questions(questions, grade.source.columns, chosen.drawing.limit, chosen.audit.statistics.seed)
    can_grade = _has_gold(corpus) or grader is not None or grade.grading.labels is not None
    if not can_grade and not _can_verify(corpus, chosen.audit.check.verifying):
        raise InputError(
            f"{corpus.name} has no gold answers{others(corpus)}. Name their column with --columns.answers, "
            "give --documents or --verifier-model to check the answers against, or use unghost sample."
        )
    folder = RunFolder(Path(out) if out else _default_folder(corpus, model))
    spec = ModelSpec(model, chosen.decoding, grade.runtime, preflight=chosen.drawing.preflight)
    fill(folder, corpus, spec, grade.source.k or _DEFAULT_K, chosen.drawing.ray)
    gc.collect()  # the generator leaves memory before any encoder is loaded
    audit_names = flattened(chosen.audit).keys() - {"columns"}
    auditing: dict[str, Any] = {name: value for name, value in options.items() if name in audit_names}
    result = audit(_asked(folder, corpus), signals=signals, score=score, controls=controls, grader=grader, **auditing)
    result.save_html(folder.path / "report.html")
    log.info("The report is %s", folder.path / "report.html")
    return result


def _default_folder(questions: Corpus, model: Model) -> Path:
    """A function always gets a new folder, since two functions may share a name."""
    name = re.sub(r"[^\w.-]+", "-", f"{Path(questions.name).stem}-{Path(model_name(model)).name}")
    if isinstance(model, str):
        return Path("runs", name)
    numbered = (Path("runs", f"{name}-{number}") for number in count(1))
    return next(path for path in numbered if not path.exists())


def _asked(folder: RunFolder, questions: Corpus) -> Corpus:
    """The part of the run that holds these questions."""
    stored = folder.read()
    ids = {record.prompt.id for record in questions.records}
    return replace(stored, records=[record for record in stored.records if record.prompt.id in ids])


def _can_verify(corpus: Corpus, verifying: Verifying) -> bool:
    if verifying.documents is not None or verifying.verifier or verifying.verifier_model:
        return True
    return any(record.prompt.passages for record in corpus.records)


def _has_gold(corpus: Corpus) -> bool:
    return any(record.answers for record in corpus.records)
