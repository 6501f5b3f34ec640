"""A guard on answers that already exist: `Guard` and `check`."""

import logging
from collections.abc import Sequence, Sized
from dataclasses import replace
from functools import cached_property
from typing import Any, Unpack, overload

from unghost.analysis.study import common_k
from unghost.api.choosing import Signals, scores_in
from unghost.api.loading import LoadedSource, load
from unghost.api.opening import ModelOpener, announce, as_fitted
from unghost.api.results import Checks
from unghost.api.verifying import Verifiers, counting_calls, one_model, open_verifiers
from unghost.corpus.cells import passages
from unghost.corpus.records import Corpus, Prompt, Record, Sample
from unghost.corpus.rows import as_sample
from unghost.corpus.sources import with_column
from unghost.corpus.tables import paths_of
from unghost.errors import InputError, UnghostError
from unghost.guard.deciding import NOTHING_TO_CHECK_WITH
from unghost.guard.pipeline import Pipeline
from unghost.guard.saved import SavedGuard
from unghost.guard.spec import KnownModel
from unghost.guard.verdict import Checked
from unghost.options import Checking, CheckOptions, LiveOptions, Runtime, Source, Verifying, configured
from unghost.options.keywords import CheckKeywords
from unghost.options.values import FilePath, VerifierFunction
from unghost.signals.catalogue import custom
from unghost.verifiers.models import AskedModel
from unghost.verifiers.protocol import Verifier

log = logging.getLogger("unghost")

SERVED = "served"


class Guard(SavedGuard):
    """Load one with `Guard.load(path)`, or take it from the result of `fit`. `Guard()` is the default guard."""

    @overload
    def check(self, source: Source, *, score: Signals = (), **keywords: Unpack[CheckKeywords]) -> Checks: ...

    @overload
    def check(
        self,
        source: str,
        responses: Sequence[str | Sample],
        *,
        verifier: str | Sequence[str] | VerifierFunction | None = None,
        served: str | None = None,
        context: str | Sequence[str] | None = None,
        score: Signals = (),
    ) -> Checked: ...

    def check(
        self, source: Source, responses: Sequence[str | Sample] | None = None, **keywords: Any
    ) -> Checks | Checked:
        """Check a source; or one question and its `responses`, where `verifier` is another model's responses."""
        if responses is None:
            return check(self, source, **keywords)
        if unknown := keywords.keys() - {"verifier", "served", "context", "score"}:
            raise InputError(f"one question takes only verifier, served, context and score, not {min(unknown)}")
        return self._check_one(str(source), responses, **keywords)

    def _check_one(
        self,
        question: str,
        responses: Sequence[str | Sample],
        verifier: str | Sequence[str] | VerifierFunction | None = None,
        served: str | None = None,
        context: str | Sequence[str] | None = None,
        score: Signals = (),
    ) -> Checked:
        record = one_record(self, question, responses, served, context)
        if verifier is None:
            pipeline = self._private_pipeline
        elif callable(verifier):
            pipeline = self._pipeline_with(Verifying(verifier=(verifier,)), 1)
        else:
            opinions = [verifier] if isinstance(verifier, str) else list(verifier)
            recording = [{"question": question, "responses": opinions}]
            pipeline = self._pipeline_with(Verifying(verifier=(recording,)), len(opinions))
        return with_functions(pipeline, score).check_records([record], None if served is None else SERVED)[0]

    @cached_property
    def _private_pipeline(self) -> Pipeline:
        return self._pipeline_with(Verifying(), 1)

    def _pipeline_with(self, verifying: Verifying, k: int) -> Pipeline:
        verifiers = open_verifiers(verifying, self._private_opener, self, k)
        return pipeline_of(self, self._private_opener, verifiers.all, self.spec.checking)

    @cached_property
    def _private_opener(self) -> ModelOpener:
        """Its models keep nothing, since single questions are private."""
        spec = self.spec
        return ModelOpener(spec.rules, spec.reader, spec.encoders, Runtime(encoder_dtype=spec.encoder_dtype), None)


def one_record(
    guard: SavedGuard,
    question: str,
    responses: Sequence[str | Sample],
    served: str | None,
    context: str | Sequence[str] | None,
) -> Record:
    """One question from Python as a record, unless the guard was fitted for another kind."""
    k = guard.spec.k or 1
    if isinstance(responses, str) or not isinstance(responses, Sized) or len(responses) < k:
        raise InputError(f"the guard needs a list of {k} or more responses to a question")
    if guard.learned and (guard.spec.served is None) != (served is None):
        raise InputError("give `served` text if and only if the guard was fitted with --served")
    prompt = Prompt("0", question, passages(context if isinstance(context, str | None) else list(context)))
    return Record(prompt, samples=tuple(map(as_sample, responses)), columns={SERVED: served})


def loaded(guard: SavedGuard | FilePath | None) -> SavedGuard:
    if guard is None:
        return Guard()
    return guard if isinstance(guard, SavedGuard) else Guard.load(guard)


@overload
def check(
    source: Source, /, *, score: Signals = (), threshold: float | None = None, **keywords: Unpack[CheckKeywords]
) -> Checks: ...


@overload
def check(
    guard: SavedGuard | FilePath | None = None,
    source: Source | None = None,
    *,
    score: Signals = (),
    threshold: float | None = None,
    **keywords: Unpack[CheckKeywords],
) -> Checks: ...


def check(
    guard: Any = None, source: Any = None, *, score: Signals = (), threshold: float | None = None, **keywords: Any
) -> Checks:
    """The risk of each served answer in a source, with its evidence. No gold is needed.

    With no guard, the default guard is used. `score` gives again any function of yours that a guard was fitted with.
    """
    if source is None:
        guard, source = None, guard
    if source is None or isinstance(source, SavedGuard):
        raise InputError("name a source: a run folder, or a file of questions and responses")
    saved = loaded(guard)
    if threshold is not None:
        threshold = configured(LiveOptions, {"threshold": threshold}).answering.threshold
    options = configured(CheckOptions, as_fitted(saved.spec, keywords))
    source = load(source, options.grade, gather=(options.grade.source.k or 1) > 1)
    corpus = as_the_guard_needs(source.corpus, saved)
    k = common_k(corpus.records, options.grade.source.k, corpus.name)
    records = [record._replace(samples=record.samples[: options.grade.source.k]) for record in corpus.records]
    pipeline, _ = pipeline_for(saved, source, options, k)
    pipeline = with_functions(replace(pipeline, guard=saved.flagging_above(threshold)), score)
    if saved.is_default:
        require_evidence(pipeline, records, options.grade.source.served)
    notes = [*pipeline.notes(), *_unknown_model(saved, corpus)]
    announce([*corpus.notes, *notes])
    with counting_calls(pipeline.verifiers, len(records)):
        verdicts = pipeline.check_records(records, options.grade.source.served)
    _report_gaps(verdicts)
    announce(pipeline.interpreter.encoders.notes())
    inputs = [*corpus.inputs, *paths_of(guard, *options.verifying.verifier, options.verifying.documents)]
    return Checks(
        verdicts, [record.prompt for record in records], pipeline.guard.threshold, [*source.notes(), *notes], inputs
    )


def pipeline_of(guard: SavedGuard, opener: ModelOpener, verifiers: Sequence[Verifier], checking: Checking) -> Pipeline:
    return Pipeline(guard, opener.interpreter, verifiers, opener.claim_checker(checking), checking.claims)


def pipeline_for(guard: SavedGuard, source: LoadedSource, options: CheckOptions, k: int) -> tuple[Pipeline, Verifiers]:
    """The pipeline for a source's answers, and its verifiers."""
    verifiers = open_verifiers(options.verifying, source.opener, guard, k)
    pipeline = pipeline_of(guard, source.opener, verifiers.all, options.checking)
    refuse_changed_verifiers(pipeline)
    return replace(pipeline, author=source.author()), verifiers


def refuse_changed_verifiers(pipeline: Pipeline) -> None:
    """Refuse a verifier that answers to its old name, but is no longer the model that the guard was fitted with."""
    known = {verifier.name: verifier.model for verifier in pipeline.guard.spec.verifiers}
    for verifier in pipeline.verifiers:
        model = known.get(verifier.name)
        if isinstance(verifier, AskedModel) and model and "identity" in (model.used or {}):
            try:
                identity = verifier.model.identity
            except UnghostError:
                continue  # it is down, which each verdict will say
            model.refuse_other(KnownModel(used={"identity": identity}), f"the verifier {verifier.name}")


def with_functions(pipeline: Pipeline, score: Signals) -> Pipeline:
    """The pipeline with the user's own signals, which a saved guard can only name."""
    functions = {signal.name: signal for signal in map(custom, scores_in(score).functions)}
    for name in pipeline.guard.spec.score_functions:
        if name not in functions:
            raise InputError(f"the guard was fitted with your function {name}. Give it again in Python, as score=.")
    return replace(pipeline, functions=functions)


def as_the_guard_needs(corpus: Corpus, guard: SavedGuard) -> Corpus:
    """The corpus with the guard's columns, unless it contradicts what the guard was fitted for."""
    spec = guard.spec
    if spec.k is None:
        return corpus
    one_model(corpus, "a guard")
    if max(len(record.samples) for record in corpus.records) < spec.k:
        has = common_k(corpus.records, None, corpus.name)
        raise InputError(f"the guard was fitted for {spec.k} samples a question, and {corpus.name} has {has}")
    spec.model.refuse_other(KnownModel.of(corpus), corpus.name)
    for column in spec.score_columns:
        corpus = with_column(corpus, column, "the guard")
    return corpus


def has_outside_evidence(pipeline: Pipeline, records: Sequence[Record]) -> bool:
    return bool(pipeline.verifiers) or pipeline.claims or any(record.prompt.passages for record in records)


def require_evidence(pipeline: Pipeline, records: Sequence[Record], served: str | None) -> None:
    """Refuse a source of which the default guard could judge no row."""

    def has_own_evidence(record: Record) -> bool:
        has_other_sample = len(record.samples) > 1 or (served and record.columns.get(served) != record.samples[0].text)
        return bool(has_other_sample or record.samples[0].logprobs or record.samples[0].entropies)

    answered = [record for record in records if record.samples]
    if not pipeline.verifiers and not any(record.prompt.passages or has_own_evidence(record) for record in answered):
        raise InputError(f"{NOTHING_TO_CHECK_WITH}.")


def _unknown_model(guard: SavedGuard, corpus: Corpus) -> list[str]:
    fitted, given = guard.spec.model.name, KnownModel.of(corpus).name
    if guard.fpr is None or (fitted and given):
        return []
    if fitted:
        return [f"{corpus.name} does not name its model. The guard's promise holds only if that is {fitted}."]
    return [
        "This guard was fitted on answers that name no model, so it cannot tell whether "
        f"{f'they were by {given}' if given else 'these are by the same one'}. Its promise holds only if so. "
        "Add a model column to the data that you fit on, and another model's answers are refused."
    ]


def _report_gaps(verdicts: Sequence[Checked]) -> None:
    unchecked = [verdict.reason for verdict in verdicts if verdict.status == "unchecked"]
    if unchecked:
        log.warning("%d answers are unchecked, and so flagged. The first: %s.", len(unchecked), unchecked[0])
    weakened = [verdict.reason for verdict in verdicts if verdict.status == "answered" and verdict.reason]
    if weakened:
        log.warning("%d answers were judged on less than the guard expects. The first: %s.", len(weakened), weakened[0])
