"""From a source and its options to a study, and to the models that signals may call."""

import gc
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from unghost.analysis.study import DECLINED, Case, Grader, Study, study
from unghost.answers.grade import NO_GOLD, Grade
from unghost.answers.interpreter import Interpreter
from unghost.corpus.labels import with_labels
from unghost.corpus.records import Corpus, Record
from unghost.corpus.sources import others, read_generations, with_column
from unghost.corpus.tables import table_name
from unghost.errors import InputError
from unghost.models.encoders.memory import cache_folder
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import CheckOptions, Decoding, Model, ModelSpec, Runtime, Source, flattened
from unghost.options.values import GradeFunction
from unghost.sampling.cached import CachedModel
from unghost.sampling.judge import INSTRUCTIONS, judge
from unghost.sampling.progress import progress

log = logging.getLogger("unghost")


_VERDICTS = {
    "right": Grade(True),
    "wrong": Grade(False),
    "declined": DECLINED,
    "failed": Grade(None, reason="the request to the judge failed"),
    None: Grade(None, reason="the judge's verdict is unreadable"),
}


def recorded(options: Any, **more: Any) -> dict[str, Any]:
    """The options as a result records them."""
    values = flattened(options) | more
    return {
        name: "a table" if hasattr(value, "columns") else value
        for name, value in values.items()
        if not name.endswith("key_env")
    }


@contextmanager
def bulk() -> Iterator[None]:
    """Pause the cycle collector, which would otherwise walk millions of records again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # moves the records to the oldest generation without walking them
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


def model_spec(model: Model, decoding: Mapping[str, Any], runtime: Runtime) -> ModelSpec:
    """How to open again a model that a run or a guard names."""
    return ModelSpec(model, Decoding(**decoding), runtime)


def reopens(settings: Mapping[str, Any]) -> bool:
    """Whether the settings of a run or a guard say how to reach its model."""
    return bool(settings.get("decoding")) and (settings.get("used") or {}).get("sampler") not in ("function", "batch")


@dataclass
class Workbench:
    """One command's options, with the encoders and the grader that all its sources share."""

    options: CheckOptions
    grader: GradeFunction | None = None

    def __post_init__(self) -> None:
        grade = self.options.grade
        self.runtime = grade.runtime
        self.verifier = next(iter(self.options.verifying.verifier), None)
        self.interpreter = Interpreter(
            grade.rules, EncoderSuite(grade.encoders, grade.runtime, cache_folder(), progress)
        )

    def read(
        self, source: Source, *, graded: bool = True, gather: bool = True, beside: Sequence[Source] = ()
    ) -> Corpus:
        options, labels = self.options.grade.source, self.options.grade.grading.labels
        corpus = read_generations(source, options.columns, options.questions, gather=gather)
        if labels is not None:
            corpus = with_labels(corpus, labels, set(map(table_name, beside)) - {corpus.name})
        if options.served:
            corpus = with_column(corpus, options.served, "--served")
        if graded and not self.grader and not any(record.answers or record.labels for record in corpus.records):
            raise InputError(
                f"{corpus.name} has no gold answers{others(corpus)}. Name their column with --columns.answers, "
                "or give --questions FILE or --labels FILE."
            )
        return corpus

    def study(self, corpus: Corpus, records: Sequence[Record], k: int) -> Study:
        return study(records, k, self.interpreter, self.options.grade.source.served, self._grader(corpus))

    def notes(self, corpora: Sequence[Corpus]) -> list[str]:
        return [*(note for corpus in corpora for note in corpus.notes), *self.interpreter.encoders.notes()]

    def _grader(self, corpus: Corpus) -> Grader | None:
        function, options = self.grader, self.options.grade.grading
        if function:
            return lambda cases: [_as_grade(function(case.question, case.answers, case.response)) for case in cases]
        if not options.judge:
            return None
        asking = {"base_url": options.judge_url, "system": INSTRUCTIONS, "temperature": 0}
        spec = model_spec(options.judge, asking, replace(self.runtime, api_key_env=options.judge_key_env))
        model = CachedModel(replace(spec, role="judge"), memory_of(corpus), "Judging")

        def judged(cases: Sequence[Case]) -> list[Grade]:
            verdicts = iter(judge(model, [case for case in cases if case[1]]))
            return [_VERDICTS[next(verdicts)] if gold else NO_GOLD for _, gold, _ in cases]

        return judged


def one_model(corpus: Corpus, role: str) -> Corpus:
    models = sorted({str(record.model) for record in corpus.records})
    if len(models) > 1:
        raise InputError(
            f"{corpus.name} holds {len(models)} models ({', '.join(models[:4])}), and {role} needs one. Split the file."
        )
    return corpus


def memory_of(corpus: Corpus) -> Path:
    """Where side questions' replies are kept: in the run folder, or in the cache for a source that is not one."""
    return (Path(corpus.name) if Path(corpus.name).is_dir() else cache_folder()) / "replies.jsonl"


def _as_grade(verdict: Any) -> Grade:
    if verdict not in (True, False, None):
        raise InputError(f"a grader must return True, False or None, not {verdict!r}")
    return Grade(None, reason="the grader could not tell") if verdict is None else Grade(bool(verdict))


def listed(value: Any) -> list[Any]:
    """A list from one item, a comma-separated string or a sequence of those."""
    items = [value] if isinstance(value, str) or callable(value) else list(value)
    return [
        own
        for item in items
        for own in ([name.strip() for name in item.split(",")] if isinstance(item, str) else [item])
        if own
    ]


def for_agreement(k: int, corpus: Corpus) -> int:
    if k < 2:
        raise InputError(
            f"agreement needs at least 2 samples a question, and K is 1 for {corpus.name}. "
            'Use -k 3 or more, and write the samples in a cell as a JSON list: ["a", "b", "c"].'
        )
    return k


def announce(corpus: Corpus) -> None:
    """Pass on a reader's notes, where the result has no place for them."""
    for note in corpus.notes:
        log.info("%s", note)
