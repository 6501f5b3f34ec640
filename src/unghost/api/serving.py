"""`serve`."""

import logging
import os
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from unghost.api.guard import loaded
from unghost.api.live import AnyGuard, open_live, open_pipeline
from unghost.api.opening import announce
from unghost.corpus.outputs import check_output
from unghost.corpus.records import Prompt, Record, Sample
from unghost.corpus.tables import paths_of
from unghost.errors import InputError, require
from unghost.guard.pipeline import Pipeline
from unghost.guard.saved import SavedGuard
from unghost.options import Model, ServeOptions, configured
from unghost.options.serving import ServeKeywords

if TYPE_CHECKING:
    from aiohttp.web import Application

log = logging.getLogger("unghost")

TOKEN_VARIABLE = "UNGHOST_TOKEN"

_TRIAL_QUESTION = "What is the capital of France?"


def serve(guard: AnyGuard = None, *, model: Model | None = None, **options: Unpack[ServeKeywords]) -> None:
    """Check the replies to chat requests until stopped. If UNGHOST_TOKEN is set, clients give it as their key.

    With `base_url`, and no guard or one that has only a threshold, this is a transparent proxy. Otherwise it samples
    the `model` itself, as the guard was fitted to.
    """
    require("serve", "Serving")
    from unghost.server.running import listen, run
    from unghost.server.upstream import is_loopback

    settings = configured(ServeOptions, options)
    serving = settings.serving
    token = os.environ.get(TOKEN_VARIABLE) or None
    if not token and not is_loopback(serving.host):
        raise InputError(f"listening on {serving.host} needs a token. Set {TOKEN_VARIABLE} to a long random string.")
    app = application(guard, model, token, settings)
    with listen(serving.host, serving.port) as listener:
        host = f"[{serving.host}]" if ":" in serving.host else serving.host
        log.info("Serving at http://%s:%d/v1", host, listener.getsockname()[1])
        run(app, listener)


def application(guard: AnyGuard, model: Model | None, token: str | None, options: ServeOptions) -> Application:
    """The proxy or the endpoint, with its models loaded."""
    if options.serving.log:
        verifying = options.live.verifying
        check_output(options.serving.log, paths_of(verifying.documents, *verifying.verifier))
    saved = loaded(guard)
    base_url = options.live.answering.base_url
    if saved.is_default and base_url:
        return _proxy(saved, model, base_url, token, options)
    if saved.is_default and model is None and not saved.spec.model.can_be_opened:
        raise InputError("give --base-url, the OpenAI-compatible server to stand in front of, or a local --model")
    return _endpoint(saved, model, token, options)


def _proxy(
    guard: SavedGuard, model: Model | None, base_url: str, token: str | None, options: ServeOptions
) -> Application:
    from unghost.models.server.connection import api_key
    from unghost.server.app import proxy_application
    from unghost.server.upstream import Keys

    if options.live.answering.system is not None:
        raise InputError("the proxy passes on the system prompt that each request has. Leave out --system.")
    if model is not None and not isinstance(model, str):
        raise InputError("a function cannot run on a server. Leave out the model, or --base-url.")
    variable = options.live.runtime.api_key_env
    # Without a token, clients bring their keys, and one that merely lies in the environment is not spent.
    keys = Keys(token, api_key(base_url, variable) if variable or token else None)
    pipeline = open_pipeline(guard, options.live)
    announce(pipeline.notes())
    k = options.live.answering.k or guard.spec.k or 1
    if not (pipeline.verifiers or options.serving.grounded or k > 1):
        log.warning(
            "Only requests with passages in their context field, or with token scores, can be checked. "
            "For the others, add --verifier-model, --documents, --grounded or -k 3."
        )
    _load_encoders(pipeline, options.serving.grounded)
    return proxy_application(pipeline, base_url, keys, options, k=k, model=model)


def _load_encoders(pipeline: Pipeline, grounded: bool) -> None:
    """Check a made-up reply against documents or passages, so that no client waits for their models to load."""
    documents = [verifier for verifier in pipeline.verifiers if verifier.kind == "documents"]
    if not (documents or grounded):
        return
    reply = "The capital of France is Paris."
    prompt = Prompt("trial", _TRIAL_QUESTION, (reply,) if grounded else ())
    replace(pipeline, verifiers=documents).check_records([Record(prompt, samples=(Sample(reply),))])


def _endpoint(guard: SavedGuard, model: Model | None, token: str | None, options: ServeOptions) -> Application:
    from unghost.server.app import endpoint_application

    if options.serving.grounded:
        raise InputError("--grounded is for the proxy, which takes --base-url and no guard with fitted weights")
    live = open_live(guard, model, options.live)
    announce(live.pipeline.notes())
    trial = live.ask(_TRIAL_QUESTION)  # a model that cannot answer stops the start
    if trial.status == "unchecked":
        log.warning("A trial answer was unchecked, and so flagged: %s.", (trial.reason or "").rstrip("."))
    return endpoint_application(live, token, options)
