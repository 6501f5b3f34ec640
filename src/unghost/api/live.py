"""A guard on answers as they are given: `Checker`, `Live` and `ask`."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack, overload

from unghost.api.choosing import Signals
from unghost.api.guard import SERVED, loaded, one_record, pipeline_of, refuse_changed_verifiers, with_functions
from unghost.api.opening import ModelOpener, announce, as_fitted
from unghost.api.verifying import open_verifiers
from unghost.corpus.records import Sample
from unghost.corpus.sources import record_of
from unghost.errors import InputError
from unghost.guard import live
from unghost.guard.pipeline import Pipeline
from unghost.guard.saved import SavedGuard
from unghost.guard.spec import KnownModel
from unghost.guard.verdict import Checked
from unghost.options import LONG_REPLY, LiveOptions, Model, changed, configured, flag, with_values
from unghost.options.keywords import LiveKeywords
from unghost.options.values import FilePath
from unghost.signals.catalogue import SIGNALS
from unghost.signals.context import Need
from unghost.verifiers.asking import InBackground

log = logging.getLogger("unghost")

type AnyGuard = SavedGuard | FilePath | None


class Checker:
    """Judges answers that already exist, with its models kept loaded. Any thread or task may use it."""

    def __init__(self, guard: AnyGuard = None, *, score: Signals = (), **keywords: Unpack[LiveKeywords]) -> None:
        self._pipeline = open_pipeline(guard, configured(LiveOptions, keywords), score)
        announce(self._pipeline.notes())

    def check(
        self,
        question: str | Mapping[str, Any],
        answer: str | Sequence[str | Sample] | None = None,
        *,
        context: str | Sequence[str] | None = None,
        samples: Sequence[str | Sample] = (),
    ) -> Checked:
        """Judge a question's answer, beside the model's other `samples`; or its responses; or a source row."""
        guard = self._pipeline.guard
        if isinstance(question, Mapping):
            return self._pipeline.check_records([record_of(question)], guard.spec.served)[0]
        if answer is None:
            raise InputError("give the answer to check, after the question")
        if not isinstance(answer, str):
            return self._pipeline.check_records([one_record(guard, question, answer, None, context)])[0]
        responses = samples if guard.spec.served else [answer, *samples]
        record = one_record(guard, question, responses, answer if guard.spec.served else None, context)
        return self._pipeline.check_records([record._replace(columns={SERVED: answer})], SERVED)[0]

    async def acheck(
        self,
        question: str | Mapping[str, Any],
        answer: str | Sequence[str | Sample] | None = None,
        *,
        context: str | Sequence[str] | None = None,
        samples: Sequence[str | Sample] = (),
    ) -> Checked:
        """`check`, without blocking the event loop. Calls that overlap share the encoders' batches."""
        return await asyncio.wrap_future(
            InBackground().submit(self.check, question, answer, context=context, samples=samples)
        )


class Live(live.Live):
    """Samples and checks. Keep one to ask many questions of a loaded model.

    `model` is needed unless the guard records how to reach its own.
    """

    def __init__(
        self,
        guard: AnyGuard = None,
        model: Model | None = None,
        *,
        preflight: bool = True,
        score: Signals = (),
        **keywords: Unpack[LiveKeywords],
    ) -> None:
        opened = open_live(guard, model, configured(LiveOptions, keywords), preflight=preflight, score=score)
        super().__init__(opened.pipeline, opened.author, opened.k)
        announce(self.pipeline.notes())


@overload
def ask(
    question: str,
    /,
    *,
    context: str | Sequence[str] | None = None,
    model: Model | None = None,
    **keywords: Unpack[LiveKeywords],
) -> Checked: ...


@overload
def ask(
    guard: AnyGuard = None,
    question: str | None = None,
    *,
    context: str | Sequence[str] | None = None,
    model: Model | None = None,
    on_warning: live.OnWarning | None = None,
    **keywords: Unpack[LiveKeywords],
) -> Checked: ...


def ask(
    guard: AnyGuard = None,
    question: str | None = None,
    *,
    context: str | Sequence[str] | None = None,
    model: Model | None = None,
    on_warning: live.OnWarning | None = None,
    **keywords: Any,
) -> Checked:
    """Sample and check one question. With no guard, the default guard is used."""
    if question is None and isinstance(guard, str):
        guard, question = None, guard
    if question is None:
        raise InputError("give a question to ask")
    return Live(guard, model, preflight=False, **keywords).ask(question, context, on_warning)


def open_pipeline(guard: AnyGuard, options: LiveOptions, score: Signals = ()) -> Pipeline:
    """The pipeline for live questions, which are private: nothing of them is cached."""
    saved = loaded(guard)
    options, opener = _as_fitted(saved, options)
    return _pipeline(saved, options, opener, score)


def open_live(
    guard: AnyGuard, model: Model | None, options: LiveOptions, *, preflight: bool = True, score: Signals = ()
) -> live.Live:
    """The pipeline, with the model that answers."""
    saved = loaded(guard)
    spec = saved.spec
    if columns := [*filter(None, [spec.served]), *spec.score_columns]:
        raise InputError(f"this guard needs the column {columns[0]}, which only your own system produces. Use check.")
    options, opener = _as_fitted(saved, options)
    base_url = options.answering.base_url
    model = model or (spec.model.name if spec.model.can_be_opened or base_url else None)
    if model is None and spec.k is None:
        raise InputError("name the model to ask with --model, and add --base-url if it is on a server")
    if model is None:
        raise InputError(
            "this guard does not record how to reach its model. Give --base-url, or --model for a local one."
        )
    spec.model.refuse_other(KnownModel(model if isinstance(model, str) else None), "--model")

    k = options.answering.k or 1
    decoding = _decoding(saved, options)
    has_moved = base_url not in (None, decoding.get("base_url"))
    decoding["base_url"] = base_url or decoding.get("base_url")
    decoding["hidden"] = any(Need.HIDDEN_STATES in SIGNALS[name].needs for name in saved.signals if name in SIGNALS)
    key_env = options.runtime.api_key_env
    author = opener.model(model, "answering", decoding, key_env, preflight=k > 1 and (preflight or has_moved))
    if spec.model.can_be_opened and isinstance(model, str):
        spec.model.refuse_other(KnownModel(used=dict(author.sampler.settings)), "the model as loaded")
    elif spec.model.used and not isinstance(model, str):
        spec.model.refuse_other(KnownModel(used={"identity": author.identity}), "the function given")
    return live.Live(replace(_pipeline(saved, options, opener, score), author=author), author, k)


def _pipeline(guard: SavedGuard, options: LiveOptions, opener: ModelOpener, score: Signals) -> Pipeline:
    verifiers = open_verifiers(options.verifying, opener, guard, options.answering.k or 1)
    pipeline = pipeline_of(guard.flagging_above(options.answering.threshold), opener, verifiers.all, options.checking)
    refuse_changed_verifiers(pipeline)
    return with_functions(pipeline, score)


def _as_fitted(guard: SavedGuard, options: LiveOptions) -> tuple[LiveOptions, ModelOpener]:
    given = {name: value for name, value in changed(options).items() if name not in ("documents", "verifier")}
    options = with_values(options, as_fitted(guard.spec, given))
    return options, ModelOpener(guard.spec.rules, options.reader, options.encoders, options.runtime, None)


def _decoding(guard: SavedGuard, options: LiveOptions) -> dict[str, Any]:
    """The settings that the guard records, or else those given."""
    answering, recorded = options.answering, guard.spec.model.decoding
    offered = {"system": answering.system, "temperature": answering.temperature, "top_p": answering.top_p}
    given: dict[str, Any] = {name: value for name, value in offered.items() if value is not None}
    if answering.extra:
        given["extra"] = answering.extra
    if recorded and given:
        raise InputError(f"this guard samples with the settings that it records. Leave out {flag(min(given))}.")
    if recorded:
        return dict(recorded)
    if guard.fpr is not None and not given:
        log.warning(
            "This guard does not record how its answers were sampled, so the defaults are used. Its promise holds "
            "only if they were the same; otherwise give --system, --temperature and --top-p."
        )
    at_length = {"system": "", "max_tokens": LONG_REPLY} if options.checking.claims else {}
    return at_length | given
