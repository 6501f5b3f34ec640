"""The short requests that settle, before any question is paid for, what a server accepts and whether it samples."""

import asyncio
import logging
import re
from collections import deque
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from unghost.corpus.completions import BUDGET_SPENT, from_completion
from unghost.corpus.records import Prompt, Sample
from unghost.errors import ModelError
from unghost.models.server.connection import Connection, Refused, TimedOut
from unghost.models.server.providers import LOGPROBS, Fields, adaptations, without
from unghost.models.server.requests import limited, request_body
from unghost.options import ModelSpec

log = logging.getLogger("unghost")

_QUESTION = "Invent a name for a new planet, and describe it in one surprising sentence."
_PROMPT = Prompt("trial", _QUESTION)
_INVENTIVE_PROMPT = _PROMPT._replace(
    turns=({"role": "system", "content": "Be inventive."}, {"role": "user", "content": _QUESTION})
)
_SAMPLES = 5
_TOKENS = 48
_LEAST_SECONDS = 60
_INVALID_REQUEST = (400, 403, 404, 422)
_NOT_SAMPLING = """{url} gave the same reply to {count} different seeds, so it is not sampling, and every error would \
look like a Ghost. It may decode greedily, ignore the seed or sit behind a response cache. For transformers serve, \
draw the run with
  --extra '{{"generation_config": "{{\\"do_sample\\": true, \\"top_k\\": 0}}"}}'"""


@dataclass(frozen=True)
class Trial:
    connection: Connection
    model: str
    spec: ModelSpec

    async def negotiate(self, wanted: Fields) -> tuple[Fields, Any]:
        """The fields that the server accepts, and its reply. Only what the work can do without is left out."""
        waiting = deque([wanted])
        tried = []
        while True:
            fields = waiting.popleft()
            tried.append(fields)
            try:
                reply = await self._first_reply(fields)
            except Refused as error:
                if error.status in _INVALID_REQUEST:
                    waiting += adaptations(fields, str(error), self.spec.role == "answering")
                waiting = deque(candidate for candidate in waiting if candidate not in tried)
                if not waiting:
                    raise ModelError(self._explain(error, fields)) from None
            else:
                self._announce(wanted, fields)
                return fields, reply

    async def check_sampling(self, fields: Fields) -> Fields:
        """Stop if different seeds give one reply. Gives the fields, without log-probabilities if they are false."""
        in_flight = asyncio.Semaphore(self.spec.runtime.concurrency)

        async def draw(index: int) -> Sample:
            try:
                async with in_flight:
                    return from_completion(await self._send(limited(fields, _TOKENS), _INVENTIVE_PROMPT, index))[0]
            except TimedOut as error:
                raise ModelError(self._explain(error, fields)) from None
            except Refused:
                return Sample("", "failed")

        samples = await asyncio.gather(*map(draw, range(_SAMPLES)))
        replies = [reply for sample in samples if (reply := (sample.reasoning or "") + sample.text)]
        if len(replies) > 2 and len(set(replies)) == 1:
            raise ModelError(_NOT_SAMPLING.format(url=self.connection.base_url, count=len(replies)))
        logprobs = [value for sample in samples for value in sample.logprobs or ()]
        if logprobs and not any(logprobs):
            log.warning("The server's log-probabilities are all 0, which is a placeholder, so none are recorded.")
            return without(fields, LOGPROBS)
        return fields

    async def _first_reply(self, fields: Fields) -> Any:
        """A reasoning model that runs out of tokens has accepted the request, but has not yet said what it is."""
        for candidate in (limited(fields, _TOKENS), fields):
            try:
                return await self._send(candidate, _PROMPT, 0)
            except Refused as error:
                if BUDGET_SPENT not in str(error):
                    raise
        return None

    async def _send(self, fields: Fields, prompt: Prompt, index: int) -> Any:
        """A trial is short, so it gets a fifth of the timeout where that is still a minute."""
        timeout = self.spec.runtime.timeout
        seconds = min(timeout, max(_LEAST_SECONDS, timeout / 5))
        body = request_body(self.model, fields, self.spec.decoding, prompt, index)
        return await self.connection.complete(body, seconds)

    def _announce(self, wanted: Fields, accepted: Fields) -> None:
        url = self.connection.base_url
        for name in wanted:
            if name == "max_tokens" and name not in accepted:
                log.info("%s takes max_completion_tokens in place of max_tokens.", url)
            elif name not in accepted and name != "top_logprobs":
                log.warning("%s refuses %s, so it is left out.", url, name)

    def _explain(self, error: Refused, fields: Fields) -> str:
        url = self.connection.base_url
        if isinstance(error, TimedOut):
            return f"{error}, to a short trial request. The server seems hung; if it is only slow, raise --timeout."
        if error.status is None:
            return f"{error}. Check that the server is running at that address."
        named = [name for name in fields if re.search(rf"\b{re.escape(name)}\b", str(error), re.IGNORECASE)]
        if named and error.status in _INVALID_REQUEST and self.spec.role == "answering":
            return f"{url} refused {named[0]} ({error}). To sample without it, add --extra '{{\"{named[0]}\": null}}'."
        explanation = f"{url} refused a trial request for {self.model}. It said: {error}"
        if error.status == 404 and not urlsplit(url).path.strip("/"):
            explanation += ". Most servers' URLs end in /v1."
        return explanation
