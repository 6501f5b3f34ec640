"""The transparent proxy: a request goes to the upstream as it came, and its reply comes back with a verdict."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from urllib.parse import quote

from aiohttp import web

from unghost.corpus.records import Prompt, Record, Sample
from unghost.guard.pipeline import Pipeline
from unghost.guard.verdict import Checked
from unghost.options import Decoding
from unghost.server.admission import Rejected, read_body, read_object
from unghost.server.checking import SERVED, TIMEOUTS_IN_A_CHECK, Checks
from unghost.server.choices import Json, calls_of, is_completion, object_in, sample_of
from unghost.server.conversation import PASSAGES_FIELD, prompt_of
from unghost.server.streams import DONE, Assembly, as_event, as_stream, events_in, has_delta
from unghost.server.upstream import Reply, Upstream
from unghost.server.verdicts import FIELD, Judged, Verdicts, headers_of, unchecked

CHAT = "chat/completions"
ROUTES_WITHOUT_TEXT = ("embeddings", "moderations", "rerank")
ROUTES_WITH_TEXT = ("completions", "responses", "messages")

_UNCHECKED = {"status": "unchecked", "flagged": True, "risk": None}
_PENDING = {"status": "pending", "flagged": None, "risk": None}
_ERROR_FIELDS = ("message", "type", "param", "code")
_NOT_FOR_SAMPLES = ("stream", "stream_options", "n", "store")
_SEED_STRIDE = 1000  # servers draw the choices of one request with consecutive seeds


@dataclass(frozen=True)
class _Exchange:
    """A request, and the work that began with it."""

    prompt: Prompt
    model: str | None
    pipeline: Pipeline
    samples: list[asyncio.Task[Sample | None]]


@dataclass(frozen=True, kw_only=True)
class Proxy:
    pipeline: Pipeline
    upstream: Upstream
    checks: Checks
    verdicts: Verdicts
    grounded: bool = False
    k: int = 1
    model: str | None = None
    """The model for a request that names none."""
    sampling: Mapping[str, float]
    """The request fields that the operator sets for extra samples."""

    async def chat(self, request: web.Request) -> web.StreamResponse:
        received = await read_object(request)
        prompt = prompt_of(received, self.grounded)
        body = {name: value for name, value in received.items() if name != PASSAGES_FIELD}
        if self.model:
            body.setdefault("model", self.model)
        forwarded = await request.read() if body.keys() == received.keys() else json.dumps(body).encode()
        async with (
            self._begun(request, body, prompt) as exchange,
            self.upstream.call(request, CHAT, forwarded) as reply,
        ):
            if not reply.is_stream:
                return await self._whole(exchange, reply)
            if self.verdicts.withholds:
                return await self._held_stream(exchange, reply)
            return await self._live_stream(request, exchange, reply)

    async def relay(self, request: web.Request) -> web.StreamResponse:
        """Pass on a request to another route, whose reply is not checked."""
        route = request.path.removeprefix("/v1/")
        if any(segment in ("", ".", "..") for segment in route.replace("\\", "/").split("/")):
            raise web.HTTPNotFound
        has_text = route in ROUTES_WITH_TEXT
        if has_text and self.verdicts.withholds:
            raise Rejected(403, f"only /v1/{CHAT} is checked, so under --on-flag withhold /v1/{route} is closed")
        body = await read_body(request) if request.method == "POST" else None
        async with self.upstream.call(request, quote(route, safe="/:@"), body) as reply:
            if has_text:
                reply.headers.update(headers_of(_UNCHECKED))
            if not reply.is_stream:
                return web.Response(body=await reply.read(), status=reply.status, headers=reply.headers)
            async with self._streaming(request, reply) as response:
                async for piece in reply.pieces():
                    await response.write(piece)
            return response

    @asynccontextmanager
    async def _begun(self, request: web.Request, body: Json, prompt: Prompt) -> AsyncIterator[_Exchange]:
        """Start what needs no reply: the first model verifier, and the extra samples."""
        model = body["model"] if isinstance(body.get("model"), str) else None
        if not prompt.question:
            yield _Exchange(prompt, model, self.pipeline, [])
            return
        pipeline = self.pipeline.ahead(prompt)
        samples = [asyncio.create_task(self._extra_sample(request, body, index)) for index in range(1, self.k)]
        try:
            yield _Exchange(prompt, model, pipeline, samples)
        finally:
            for sample in samples:
                sample.cancel()

    async def _extra_sample(self, request: web.Request, body: Json, index: int) -> Sample | None:
        """Another draw for the same request. Copies of one greedy or seeded reply would agree whatever it says."""
        fields = {name: value for name, value in body.items() if name not in _NOT_FOR_SAMPLES}
        if isinstance(fields.get("temperature"), int | float):
            fields["temperature"] = max(fields["temperature"], Decoding.temperature)
        if isinstance(fields.get("top_p"), int | float):
            fields["top_p"] = max(fields["top_p"], Decoding.top_p)
        if isinstance(fields.get("seed"), int):
            fields["seed"] = (fields["seed"] + index * _SEED_STRIDE) % 2**31
        try:
            async with self.upstream.call(
                request, CHAT, json.dumps({**fields, **self.sampling}).encode(), again=True
            ) as reply:
                completion = object_in(await reply.read())
        except Rejected:
            return None
        return sample_of(completion["choices"][0]) if is_completion(completion) else None

    async def _whole(self, exchange: _Exchange, reply: Reply) -> web.Response:
        data = await reply.read()
        body = object_in(data)
        if reply.status < 400 and is_completion(body):
            field = await self._verdict(exchange, body)
            reply.headers.update(headers_of(field))
            data = json.dumps(self.verdicts.applied(body, field)).encode()
        elif self.verdicts.withholds and body and (body.get("error") or "choices" in body):
            data = json.dumps(_bare_error(body)).encode()
            reply.status = reply.status if reply.status >= 400 else 502
        elif reply.status < 400:
            if self.verdicts.withholds:
                raise Rejected(502, "the upstream's reply is not a chat completion, so it cannot be checked")
            reply.headers.update(headers_of(_UNCHECKED))
        return web.Response(body=data, status=reply.status, headers=reply.headers)

    async def _held_stream(self, exchange: _Exchange, reply: Reply) -> web.Response:
        """Send nothing until the whole reply is checked."""
        assembly = Assembly()
        async for event in events_in(reply.pieces()):
            assembly.add(event)
            if assembly.error:
                error = self.upstream.without_key(json.dumps(_bare_error(assembly.error)).encode())
                return web.Response(body=error, status=502, content_type="application/json")
            if assembly.is_done:
                break
        assembly.require_whole()
        completion = assembly.completion()
        field = await self._verdict(exchange, completion)
        reply.headers.update(headers_of(field))
        stream = as_stream(self.verdicts.applied(completion, field))
        return web.Response(body=stream, status=reply.status, headers=reply.headers)

    async def _live_stream(self, request: web.Request, exchange: _Exchange, reply: Reply) -> web.StreamResponse:
        """Send tokens as they arrive. The closing chunks wait to carry the verdict, since clients stop at those."""
        reply.headers.update(headers_of(_PENDING | {"id": exchange.prompt.id}))
        assembly = Assembly()
        async with self._streaming(request, reply) as response:
            try:
                closing = await self._relay_tokens(reply, assembly, response)
            except Rejected as failure:
                closing = []
                assembly.error = failure.to_dict()
            if assembly.error:
                field = self._broken_off(exchange, assembly.completion())
                ending = self.upstream.without_key(as_event(assembly.error))
            else:
                field = await self._verdict(exchange, assembly.completion())
                ending = DONE
            if not any(chunk.get("choices") for chunk in closing):
                closing.insert(0, assembly.empty_chunk())
            await response.write(b"".join(as_event(chunk | {FIELD: field}) for chunk in closing) + ending)
        return response

    async def _relay_tokens(self, reply: Reply, assembly: Assembly, response: web.StreamResponse) -> list[Json]:
        """Pass on every event up to the reply's last token, and give the chunks that came after it."""
        closing: list[Json] = []
        async for event in events_in(reply.pieces()):
            chunk = assembly.add(event)
            if assembly.error:
                return closing
            if assembly.is_done:
                break
            if chunk is None:
                await response.write(event.raw)
            elif assembly.is_finished and not has_delta(chunk):
                closing.append(chunk)
            else:
                raw = as_event(chunk | {FIELD: None}) if FIELD in chunk else event.raw  # no verdict but ours goes out
                await response.write(b"".join(map(as_event, closing)) + raw)  # they closed only an earlier choice
                closing.clear()
        assembly.require_whole()
        return closing

    @asynccontextmanager
    async def _streaming(self, request: web.Request, reply: Reply) -> AsyncIterator[web.StreamResponse]:
        """A reply whose headers are sent. A failure can then only cut it off, as does a client that stops reading."""
        response = web.StreamResponse(status=reply.status, headers=reply.headers)
        with suppress(ConnectionError):  # the client has left
            await response.prepare(request)
        try:
            async with asyncio.timeout_at(reply.deadline + (TIMEOUTS_IN_A_CHECK + 1) * self.upstream.timeout):
                yield response
        except Rejected, TimeoutError, ConnectionError:
            if request.transport:
                request.transport.abort()

    async def _verdict(self, exchange: _Exchange, completion: Json) -> Json:
        """The reply's `unghost` field. Each choice is checked on the text that it holds."""
        choices = completion["choices"]
        records = [_record(exchange, choice) for choice in choices]
        verdicts = [_without_a_check(record, choice) for record, choice in zip(records, choices, strict=True)]
        wanted = [i for i, verdict in enumerate(verdicts) if verdict is None]
        if wanted:
            # Text in a served column counts as whole, so a reply that may be cut off is judged alone, as a sample.
            are_whole = all(records[i].samples[0].finish == "stop" for i in wanted)
            extras = await _drawn(exchange.samples) if are_whole else []
            for i in wanted:
                records[i] = records[i]._replace(samples=(*records[i].samples, *extras))
            served = SERVED if extras else None
            checked = await self.checks.of_replies(exchange.pipeline, [records[i] for i in wanted], served)
            for i, verdict in zip(wanted, checked, strict=True):
                verdicts[i] = self._with_caveat(verdict, exchange.model)
        shown = map(_noting_calls, filter(None, verdicts), choices, strict=True)
        return self.verdicts.settle([Judged(*pair) for pair in zip(records, shown, strict=True)])

    def _with_caveat(self, verdict: Checked, model: str | None) -> Checked:
        """The verdict, which says so if the guard's promise was made for another model."""
        guard = self.pipeline.guard
        fitted_for = guard.spec.model.name
        if guard.fpr is None or verdict.reason or not (model and fitted_for) or model == fitted_for:
            return verdict
        return replace(verdict, reason=f"the threshold was set on answers of {fitted_for}, so no rate is promised here")

    def _broken_off(self, exchange: _Exchange, partial: Json) -> Json:
        records = [_record(exchange, choice | {"finish_reason": "error"}) for choice in partial["choices"]]
        records = records or [Record(exchange.prompt)]
        return self.verdicts.settle([Judged(record, unchecked(record, "the reply broke off")) for record in records])


async def _drawn(samples: list[asyncio.Task[Sample | None]]) -> list[Sample]:
    return [sample for sample in await asyncio.gather(*samples) if sample and sample.text]


def _record(exchange: _Exchange, choice: Json) -> Record:
    sample = sample_of(choice)
    return Record(exchange.prompt, samples=(sample,), model=exchange.model, columns={SERVED: sample.text})


def _without_a_check(record: Record, choice: Json) -> Checked | None:
    """The verdict on a choice that gives the pipeline nothing to judge."""
    if not record.samples[0].text:
        verdict = unchecked(record, "the reply has no text")
        if calls_of(choice):
            return replace(verdict, status="declined", flagged=False, reason="the reply only calls tools")
        return verdict
    if not record.prompt.question:
        return unchecked(record, "the request has no text from a user to read the reply against")
    return None


def _noting_calls(verdict: Checked, choice: Json) -> Checked:
    """A verdict is on a choice's text alone, and says so where the choice also calls tools."""
    if not calls_of(choice):
        return verdict
    return replace(verdict, reason="; ".join(filter(None, [verdict.reason, "its tool calls are not checked"])))


def _bare_error(body: Json) -> Json:
    """An error without a provider's extra fields, in which some return the text that they failed on."""
    error = body.get("error") or {"message": "the upstream gave no whole reply"}
    if isinstance(error, dict):
        error = {name: value for name, value in error.items() if name in _ERROR_FIELDS}
    return {"error": error}
