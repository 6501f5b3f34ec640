"""From a source and its options to a graded study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from unghost.analysis.claim_labels import reply_label
from unghost.analysis.grading import DECLINED, Grader
from unghost.analysis.study import Study, study
from unghost.answers.grade import NO_GOLD, Case, Grade
from unghost.api.opening import ModelOpener
from unghost.corpus.labels import with_labels
from unghost.corpus.records import Corpus, Record
from unghost.corpus.sources import others, read_generations
from unghost.corpus.tables import table_name
from unghost.errors import InputError
from unghost.guard.spec import KnownModel
from unghost.models.encoders.memory import cache_folder
from unghost.options import GradeOptions, Source
from unghost.options.values import GradeFunction
from unghost.sampling.cached import CachedModel
from unghost.sampling.judge import INSTRUCTIONS, judge
from unghost.sampling.plan import versions

_VERDICTS = {
    "right": Grade(True),
    "wrong": Grade(False),
    "declined": DECLINED,
    "failed": Grade(None, reason="the request to the judge failed"),
    None: Grade(None, reason="the judge's verdict is unreadable"),
}


@dataclass(frozen=True)
class LoadedSource:
    """A source's records, with the models that read and grade them."""

    corpus: Corpus
    opener: ModelOpener
    options: GradeOptions
    grade_function: GradeFunction | None

    @property
    def has_gold(self) -> bool:
        """Whether any answer can be graded."""
        records = self.corpus.records
        return self.grade_function is not None or any(
            record.answers or record.labels or record.served_label is not None for record in records
        )

    @property
    def lacks_gold(self) -> str:
        return (
            f"{self.corpus.name} has no gold answers{others(self.corpus)}. Name their column with --columns.answers, "
            "or give --questions FILE or --labels FILE."
        )

    def with_gold(self) -> LoadedSource:
        """Itself, unless no answer can be graded."""
        if not self.has_gold:
            raise InputError(self.lacks_gold)
        return self

    def study(self, records: Sequence[Record], k: int) -> Study:
        return study(records, k, self.opener.interpreter, self.options.source.served, self._grader())

    def author(self) -> CachedModel | None:
        """The model that gave the answers, if the source says how to ask it again."""
        known = KnownModel.of(self.corpus)
        if not (known.can_be_opened and known.name and known.decoding):
            return None
        decoding = known.decoding | {"hidden": False}
        return self.opener.model(known.name, "answering", decoding, self.options.runtime.api_key_env)

    def notes(self) -> list[str]:
        return [*self.corpus.notes, *self.opener.interpreter.encoders.notes()]

    def versions(self) -> dict[str, str]:
        """Of the packages that can move a number, and of what read, compared and graded the replies."""
        return versions() | dict(self.opener.interpreter.versions)

    def _grader(self) -> Grader | None:
        function, grading = self.grade_function, self.options.grading
        if function:
            return lambda cases: [_as_grade(function(case.question, case.answers, case.response)) for case in cases]
        if not grading.judge:
            return None
        model = self.opener.chat(grading.judge, "judge", grading.judge_url, grading.judge_key_env, INSTRUCTIONS)

        def judged(cases: Sequence[Case]) -> list[Grade]:
            verdicts = iter(judge(model, [case for case in cases if case.answers]))
            return [_VERDICTS[next(verdicts)] if case.answers else NO_GOLD for case in cases]

        return judged


def load(
    source: Source | Corpus,
    options: GradeOptions,
    grader: GradeFunction | None = None,
    *,
    gather: bool = True,
    keep_ids: bool = False,
    beside: Sequence[Source | Corpus] = (),
) -> LoadedSource:
    """Read a source and lay the labels over it. `beside` are the other sources that one labels file may be for."""
    wanted = options.source
    corpus = read_generations(
        source, wanted.columns, wanted.questions, gather=gather, keep_ids=keep_ids, served=wanted.served
    )
    corpus = replace(corpus, records=[_with_reply_label(record, wanted.served) for record in corpus.records])
    if options.grading.labels is not None:
        elsewhere = set(map(table_name, beside)) - {corpus.name}
        corpus = with_labels(corpus, options.grading.labels, elsewhere, wanted.served)
    # Other models' replies are kept in the run folder, or in the cache for a source that is not one.
    folder = Path(corpus.name) if corpus.settings and Path(corpus.name).is_dir() else cache_folder()
    opener = ModelOpener(options.rules, options.reader, options.encoders, options.runtime, folder / "replies.jsonl")
    return LoadedSource(corpus, opener, options, grader)


def for_agreement(k: int, corpus: Corpus) -> int:
    if k < 2:
        raise InputError(
            f"agreement needs at least 2 samples a question, and K is 1 for {corpus.name}. "
            'Use -k 3 or more, and write the samples in a cell as a JSON list: ["a", "b", "c"].'
        )
    return k


def recorded(values: dict[str, Any]) -> dict[str, Any]:
    """Options as a result records them: without the names of keys, and with a word for what cannot be typed."""
    return {name: _as_typed(name, value) for name, value in values.items() if not name.endswith("key_env")}


def _with_reply_label(record: Record, served: str | None) -> Record:
    """Labels on a reply's spans or sentences also say whether the reply as a whole is right."""
    label = reply_label(record) if record.columns else None
    if label is None:
        return record
    if len(record.samples) == 1 and (not served or record.columns.get(served) == record.samples[0].text):
        record = record._replace(labels=(label,))
    return record._replace(served_label=label) if served else record


def _as_typed(name: str, value: Any) -> Any:
    if name in ("verifier", "verifier_model", "verifier_url"):
        items = [_as_typed("labels", item) for item in value]
        return items if len(items) > 1 else next(iter(items), None)
    if callable(value):
        return "a function"
    if name in ("labels", "questions", "documents") and value is not None:
        return str(value) if isinstance(value, str | PathLike) else "a table"
    return value


def _as_grade(verdict: object) -> Grade:
    if verdict not in (True, False, None):
        raise InputError(f"a grader must return True, False or None, not {verdict!r}")
    return Grade(None, reason="the grader could not tell") if verdict is None else Grade(bool(verdict))
