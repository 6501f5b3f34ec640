"""The sampler for OpenAI-compatible servers: one request for each sample, many at a time."""

import logging
import re
from collections import deque
from collections.abc import Generator, Sequence
from pathlib import PurePath
from queue import SimpleQueue
from threading import Event, Thread
from typing import Any

from unghost.corpus.completions import from_completion, from_error
from unghost.corpus.records import Prompt, Sample
from unghost.errors import InputError, ModelError
from unghost.models.sampler import Draw, Request
from unghost.models.server.connection import Connection, Refused
from unghost.models.server.requests import recognise, request_body, request_fields
from unghost.options import ModelSpec

log = logging.getLogger("unghost")

_TRIAL = Prompt("trial", "Invent a name for a new planet, and describe it in one surprising sentence.")
_TRIAL_SAMPLES = 5
_TRIAL_TOKENS = 48
_NOT_SAMPLING = """{url} gave the same reply to {count} different seeds, so it is not sampling, and every error would \
look like a Ghost. It may decode greedily, ignore the seed or sit behind a response cache. For transformers serve, add
  --extra '{{"generation_config": "{{\\"do_sample\\": true, \\"top_k\\": 0}}"}}'"""


class ServerSampler:
    """Opening one settles which fields the server accepts and, unless `preflight` is off, that it really samples.

    A judge or verifier may run at its own temperature, as reasoning models must.
    """

    def __init__(self, model: str, base_url: str, spec: ModelSpec) -> None:
        if spec.decoding.hidden:
            raise InputError("--hidden needs a local model: a server does not give its hidden states")
        self._model, self._spec = model, spec
        self._connection = Connection(base_url, spec)
        listing = self._connection.models()
        server, names = recognise(base_url, listing), [str(entry.get("id")) for entry in listing]
        self._fields = request_fields(spec.decoding, server)
        if server == "ollama":
            log.warning("Ollama applies top-k 40, and this API cannot switch it off. Set top_k 0 in a Modelfile.")
        self._negotiate(
            ("seed", "logprobs", "top_logprobs", *(("temperature", "top_p") if spec.role != "answering" else ()))
        )
        if spec.preflight and spec.decoding.temperature > 0:
            self._check_sampling()
        self.settings = {"sampler": "server", "server": server, "request": self._fields}
        if server == "llamacpp":  # which answers to any name
            self.settings["served_model"] = model if model in names else PurePath(names[0]).name

    def sample(self, requests: Sequence[Request]) -> Generator[Draw]:
        return self._draws(requests, self._fields)

    def _draws(self, requests: Sequence[Request], fields: dict[str, Any]) -> Generator[Draw]:
        """Replies that are on their way when the run must stop are still yielded: they are paid for."""
        waiting = deque((prompt, index) for prompt, indices in requests for index in indices)
        results: SimpleQueue[Draw | Exception | None] = SimpleQueue()
        stop = Event()

        def work() -> None:
            try:
                while not stop.is_set():
                    try:
                        prompt, index = waiting.popleft()
                    except IndexError:
                        break
                    sample = self._ask(prompt, index, fields, stop)
                    if sample.finish != "failed" or not stop.is_set():
                        results.put(Draw(prompt.id, index, sample))
                results.put(None)
            except Exception as error:  # raised again below, in the caller's thread
                stop.set()
                results.put(error)

        workers, fatal = min(self._spec.runtime.concurrency, len(waiting)), None
        for _ in range(workers):
            Thread(target=work, daemon=True).start()
        try:
            while workers:
                result = results.get()
                if not isinstance(result, Draw):
                    workers, fatal = workers - 1, fatal or result
                    continue
                try:
                    yield result
                except ModelError as error:  # thrown in by the caller, to stop the run
                    stop.set()
                    fatal = error
        finally:
            stop.set()
        if fatal:
            raise fatal

    def _ask(self, prompt: Prompt, index: int, fields: dict[str, Any], stop: Event) -> Sample:
        try:
            body = request_body(self._model, fields, self._spec.decoding, prompt, index)
            sample = from_completion(self._connection.complete(body, stop))[0]
        except Refused as error:
            return from_error(str(error))
        return sample._replace(error=sample.error and self._connection.scrub(sample.error))

    def _brief(self) -> dict[str, Any]:
        return self._fields | {
            name: min(value, _TRIAL_TOKENS)
            for name, value in self._fields.items()
            if re.fullmatch("max_.*tokens", name)
        }

    def _negotiate(self, dispensable: Sequence[str]) -> None:
        """Adapt to a refused field that the work can do without, and say so. Any other refusal stops the run."""
        url = self._connection.base_url
        while True:
            try:
                self._connection.complete(
                    request_body(self._model, self._brief(), self._spec.decoding, _TRIAL, 0), Event()
                )
                return
            except Refused as error:
                invalid = error.status in (400, 403, 422)
                named = [name for name in self._fields if invalid and re.search(rf"\b{re.escape(name)}\b", str(error))]
                if "max_tokens" in named:
                    self._fields["max_completion_tokens"] = self._fields.pop("max_tokens")
                    log.info("%s takes max_completion_tokens in place of max_tokens.", url)
                elif optional := [name for name in named if name in dispensable]:
                    for name in ["logprobs", "top_logprobs"] if "logprobs" in optional[0] else optional[:1]:
                        self._fields.pop(name, None)
                    log.warning("%s refuses %s, so it is left out.", url, optional[0])
                else:
                    fix = (
                        f"""To sample without it, add --extra '{{"{named[0]}": null}}'."""
                        if named
                        else "Check that URL and the model's name."
                    )
                    raise ModelError(
                        f"{url} refused {named[0] if named else 'a trial request'} ({error}). {fix}"
                    ) from None

    def _check_sampling(self) -> None:
        trial = _TRIAL._replace(
            turns=({"role": "system", "content": "Be inventive."}, {"role": "user", "content": _TRIAL.question})
        )
        samples = [draw.sample for draw in self._draws([Request(trial, tuple(range(_TRIAL_SAMPLES)))], self._brief())]
        replies = [reply for sample in samples if (reply := (sample.reasoning or "") + sample.text)]
        if len(replies) > 2 and len(set(replies)) == 1:
            raise ModelError(_NOT_SAMPLING.format(url=self._connection.base_url, count=len(replies)))
        values = [value for sample in samples for value in sample.logprobs or ()]
        if values and not any(values):
            self._fields = {name: value for name, value in self._fields.items() if "logprobs" not in name}
            log.warning("The server's log-probabilities are all 0, which is a placeholder, so none are recorded.")
