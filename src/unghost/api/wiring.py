"""From a source and its options to a study, and to the models that signals may call."""

import gc
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from unghost.analysis.study import DECLINED, Case, Grader, Study, attempts_of, common_k, study
from unghost.answers.consensus import Attempt, attempt
from unghost.answers.grade import NO_GOLD, Grade
from unghost.corpus.labels import with_labels
from unghost.corpus.pairing import pair
from unghost.corpus.records import Corpus, Prompt, Record
from unghost.corpus.sources import others, read_generations, with_column
from unghost.corpus.tables import table_name
from unghost.errors import InputError
from unghost.models.encoders.memory import cache_folder
from unghost.models.encoders.readers import Embedder, Entailment
from unghost.models.opening import Model
from unghost.options import CheckOptions, ModelOptions, Options, Rules, Runtime
from unghost.sampling.consultant import Consultant
from unghost.sampling.judge import INSTRUCTIONS, judge
from unghost.sampling.progress import progress
from unghost.signals.evidence import Aids

log = logging.getLogger("unghost")

Source = Any  # a path, a Polars or pandas frame, or a list of dicts
# Takes the question, its gold answers and a response. None means that it cannot tell.
GradeFunction = Callable[[str, Sequence[str], str], bool | None]
Group = TypeVar("Group", bound=Options)

_VERDICTS = {
    "right": Grade(True),
    "wrong": Grade(False),
    "declined": DECLINED,
    "failed": Grade(None, reason="the request to the judge failed"),
    None: Grade(None, reason="the judge's verdict is unreadable"),
}


def configured(kind: type[Group], options: Mapping[str, Any]) -> Group:
    names = [option.name for option in fields(kind)]
    if unknown := options.keys() - set(names):
        raise InputError(f"there is no option {min(unknown)!r}. The options are {', '.join(sorted(names))}.")
    return kind(**options)


def recorded(options: Options, **more: Any) -> dict[str, Any]:
    """The options as a result records them."""
    values = options.of(type(options)) | more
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


def model_options(decoding: Mapping[str, Any], runtime: Options, **changes: Any) -> ModelOptions:
    """How to open again a model that a run or a guard names."""
    return ModelOptions(**{**decoding, **runtime.of(Runtime), "preflight": False, **changes})


def reopens(settings: Mapping[str, Any]) -> bool:
    """Whether the settings of a run or a guard say how to reach its model."""
    return bool(settings.get("decoding")) and (settings.get("used") or {}).get("sampler") not in ("function", "batch")


def verifier_for(model: Model, decoding: Mapping[str, Any], options: Any, memory: Path | None) -> Consultant:
    """`options` has the groups `Runtime` and `Verifying`."""
    url = options.verifier_url or decoding.get("base_url")
    own = model_options(decoding, options, base_url=url, api_key_env=options.verifier_key_env, hidden=False)
    return Consultant(model, own, memory, "Asking the verifier", aside=True)


def asked_opinions(verifier: Consultant, k: int, rules: Rules) -> Callable[[Sequence[Prompt]], list[Attempt | None]]:
    return lambda prompts: [
        attempt(prompt, own, rules) for prompt, own in zip(prompts, verifier.ask(prompts, k), strict=True)
    ]


@dataclass
class Workbench:
    """One command's options, with the encoders and the grader that all its sources share."""

    options: CheckOptions
    grader: GradeFunction | None = None
    verifier: Source = None

    def __post_init__(self) -> None:
        self.embedder = Embedder(self.options.embedder, self.options, cache_folder(), progress)
        self.entailment = Entailment(self.options.nli, self.options, cache_folder(), progress)
        if self.verifier is not None and self.options.verifier_model:
            raise InputError("give --verifier or --verifier-model, not both")

    def read(
        self, source: Source, *, graded: bool = True, gather: bool = True, beside: Sequence[Source] = ()
    ) -> Corpus:
        options = self.options
        corpus = read_generations(source, options.columns, options.questions, gather=gather)
        if options.labels is not None:
            corpus = with_labels(corpus, options.labels, set(map(table_name, beside)) - {corpus.name})
        if options.served:
            corpus = with_column(corpus, options.served, "--served")
        if graded and not self.grader and not any(record.answers or record.labels for record in corpus.records):
            raise InputError(
                f"{corpus.name} has no gold answers{others(corpus)}. Name their column with --columns.answers, "
                "or give --questions FILE or --labels FILE."
            )
        return corpus

    def study(self, corpus: Corpus, records: Sequence[Record], k: int) -> Study:
        return study(records, k, self.options, self.entailment.mutual, self.options.served, self._grader(corpus))

    def aids(self, corpus: Corpus, k: int) -> Aids:
        options, aids = self.options, Aids(self.embedder, self.entailment)
        if reopens(corpus.settings):
            own = model_options(corpus.settings["decoding"], options, hidden=False)
            aids = replace(aids, author=Consultant(corpus.settings["model"], own, memory_of(corpus), "Asking again"))
        if self.verifier_corpus:
            return replace(aids, second_opinions=self._recorded_opinions(self.verifier_corpus, self.verifier_k(k)))
        if options.verifier_model:
            verifier = verifier_for(options.verifier_model, {}, options, memory_of(corpus))
            return replace(
                aids, verifier=verifier, second_opinions=asked_opinions(verifier, self.verifier_k(k), options)
            )
        return aids

    @cached_property
    def verifier_corpus(self) -> Corpus | None:
        return None if self.verifier is None else one_model(read_generations(self.verifier, {}), "a verifier")

    def verifier_k(self, k: int) -> int:
        corpus, wanted = self.verifier_corpus, self.options.verifier_k
        return (
            common_k(corpus.records, wanted, corpus.name)
            if corpus and wanted
            else wanted or (min(k, common_k(corpus.records, None, "")) if corpus else k)
        )

    def notes(self, corpora: Sequence[Corpus]) -> list[str]:
        cut = [
            f"{len(own.truncated):,} inputs were too long for {own.name} and were cut."
            for own in (self.embedder, self.entailment)
            if own.truncated
        ]
        return [*(note for corpus in corpora for note in corpus.notes), *cut]

    def _recorded_opinions(self, corpus: Corpus, k: int) -> Callable[[Sequence[Prompt]], list[Attempt | None]]:
        def opinions(prompts: Sequence[Prompt]) -> list[Attempt | None]:
            partners = pair(prompts, [record.prompt for record in corpus.records])
            found = [corpus.records[i] for i in partners if i is not None]
            attempts = iter(attempts_of(found, k, replace(self.options, agree="span"), self.entailment.mutual))
            return [None if i is None else next(attempts) for i in partners]

        return opinions

    def _grader(self, corpus: Corpus) -> Grader | None:
        function, options = self.grader, self.options
        if function:
            return lambda cases: [_as_grade(function(*case)) for case in cases]
        if not options.judge:
            return None
        asking = {"base_url": options.judge_url, "system": INSTRUCTIONS, "temperature": 0}
        own = model_options(asking, options, api_key_env=options.judge_key_env)
        model = Consultant(options.judge, own, memory_of(corpus), "Judging", aside=True)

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
