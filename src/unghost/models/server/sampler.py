"""The sampler for OpenAI-compatible servers: one request for each sample, many at a time."""

import logging
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future
from pathlib import PurePath
from queue import SimpleQueue
from threading import Event
from typing import Any

from unghost.corpus.completions import from_completion, from_error, model_named_in
from unghost.corpus.records import Prompt, Sample
from unghost.errors import InputError, ModelError
from unghost.models.identity import identity_change
from unghost.models.sampler import Draw, Request, is_cancelled
from unghost.models.server.client import start
from unghost.models.server.connection import Connection, Refused, TimedOut
from unghost.models.server.providers import context_size, listed_model, overflows_context, recognise
from unghost.models.server.requests import LIMITS, limited, request_body, request_fields
from unghost.models.server.trial import Trial
from unghost.options import LONG_REPLY, SHORT_REPLY, ModelSpec

log = logging.getLogger("unghost")

_SILENT_QUESTIONS = 3  # that time out, with no other reply meanwhile, before the server counts as hung


class ServerSampler:
    """Opening one settles which fields the server accepts and, with `preflight`, that it really samples.

    Many threads may sample at once, each with up to `concurrency` requests in flight.
    """

    def __init__(self, model: str, base_url: str, spec: ModelSpec) -> None:
        if spec.decoding.hidden:
            raise InputError("--hidden needs a local model: a server does not give its hidden states")
        self._model = model
        self._spec = spec
        self._connection = Connection(base_url, spec)
        listing = start(self._connection.models()).result()
        server = recognise(base_url, listing)
        if server == "ollama":
            log.warning("Ollama applies top-k 40, and this API cannot switch it off. Set top_k 0 in a Modelfile.")
        trial = Trial(self._connection, model, spec)
        self._fields, reply = start(trial.negotiate(request_fields(spec.decoding, server))).result()
        if spec.preflight and spec.decoding.temperature > 0:
            self._fields = start(trial.check_sampling(self._fields)).result()
        said = {"listed": listed_model(model, listing), "replied": model_named_in(reply)}
        self._identity = {part: name for part, name in said.items() if name}
        self._default_limit = LONG_REPLY
        self.settings = {"sampler": "server", "server": server, "request": self._fields, "identity": self._identity}
        if server == "llamacpp":  # which answers to any name
            names = [str(entry.get("id")) for entry in listing]
            self.settings["served_model"] = model if model in names else PurePath(names[0]).name

    def sample(self, requests: Sequence[Request], cancel: Event | None = None) -> Generator[Draw]:
        waiting = deque((prompt, index) for prompt, indices in requests for index in indices)
        in_flight: dict[Future[Sample], tuple[str, int]] = {}
        finished: SimpleQueue[Future[Sample]] = SimpleQueue()
        stopping = Event()
        fatal: ModelError | None = None
        silent_questions: set[str] = set()
        try:
            while True:
                if is_cancelled(cancel):
                    stopping.set()
                while waiting and len(in_flight) < self._spec.runtime.concurrency and not stopping.is_set():
                    prompt, index = waiting.popleft()
                    future = start(self._ask(prompt, index, stopping))
                    in_flight[future] = (prompt.id, index)
                    future.add_done_callback(finished.put)
                if not in_flight:
                    break
                future = finished.get()
                id, index = in_flight.pop(future)
                try:
                    sample = future.result()
                    silent_questions.clear()
                except TimedOut as error:
                    sample = from_error(str(error))
                    if error.in_silence:
                        silent_questions.add(id)
                except ModelError as error:
                    fatal = fatal or error
                    stopping.set()
                    continue
                if sample.finish != "failed" or not stopping.is_set():
                    yield Draw(id, index, sample)
                if len(silent_questions) >= _SILENT_QUESTIONS:
                    raise ModelError(
                        f"{sample.error}, for {_SILENT_QUESTIONS} questions in a row. The server seems hung; "
                        "if it is only slow, raise --timeout. The same command resumes."
                    )
        finally:
            for future in in_flight:
                future.cancel()
        if fatal:
            raise fatal

    async def _ask(self, prompt: Prompt, index: int, stopping: Event) -> Sample:
        try:
            reply = await self._complete(prompt, index, stopping)
        except TimedOut:
            raise
        except Refused as error:
            return from_error(str(error))
        self._refuse_another_model(reply)
        sample = from_completion(reply)[0]
        return sample._replace(error=sample.error and self._connection.scrub(sample.error))

    async def _complete(self, prompt: Prompt, index: int, stopping: Event) -> Any:
        """Where the user set no limit on tokens and ours overflows the model's context, it is halved until it fits."""
        decoding = self._spec.decoding
        is_our_limit = not decoding.max_tokens and not decoding.extra.keys() & LIMITS
        limit = self._default_limit
        while True:
            fields = limited(self._fields, limit) if is_our_limit else self._fields
            body = request_body(self._model, fields, decoding, prompt, index)
            try:
                return await self._connection.complete(body, self._spec.runtime.timeout, stopping)
            except Refused as error:
                if not (is_our_limit and limit > SHORT_REPLY and overflows_context(str(error))):
                    raise
                self._fit_default_limit(context_size(str(error)))
                limit = min(limit // 2, self._default_limit)

    def _fit_default_limit(self, context: int | None) -> None:
        if context and SHORT_REPLY <= context // 2 < self._default_limit:
            self._default_limit = context // 2
            log.warning("%s holds %d tokens in all, so a reply gets at most %d.", self._model, context, context // 2)

    def _refuse_another_model(self, reply: Any) -> None:
        name = model_named_in(reply)
        if name and (change := identity_change(self._identity, {"replied": name})):
            raise ModelError(f"{self._connection.base_url} has changed its model: {change}.")
