"""An OpenAI-compatible chat endpoint in front of a guarded model."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import replace
from hmac import compare_digest
from queue import Empty, Full, Queue
from threading import Thread
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse, Response, StreamingResponse

from unghost.api.live import Live
from unghost.corpus import cells
from unghost.corpus.files import to_json
from unghost.corpus.records import Prompt, Sample
from unghost.corpus.tables import parse_json
from unghost.errors import UnghostError
from unghost.guard.verdict import Checked

MAX_BODY = 1 << 20
_TOGETHER = 32  # questions in one batch of a local model, or in flight to a server
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_TOOLS = ("tools", "functions", "response_format")
_READ = ("model", "messages", "stream", "stream_options", *_TOOLS)

Answer = tuple[Checked, Sequence[Sample]]


class Dispatcher:
    """A bounded queue before the model. Local models take questions in batches on one thread; servers, one a thread."""

    def __init__(self, live: Live, length: int) -> None:
        self._live, self._waiting = live, Queue[tuple[Prompt, Future[Answer]]](length)
        local = any(own and own.is_local for own in (live.author, live.models.verifier))
        for _ in range(1 if local else _TOGETHER):
            Thread(target=self._work, args=(_TOGETHER if local else 1,), daemon=True).start()

    def submit(self, prompt: Prompt) -> Future[Answer]:
        future: Future[Answer] = Future()
        self._waiting.put_nowait((prompt, future))
        return future

    def _work(self, together: int) -> None:
        while True:
            batch = [self._waiting.get()]
            try:
                while len(batch) < together:
                    batch.append(self._waiting.get_nowait())
            except Empty:
                pass
            if wanted := [(prompt, future) for prompt, future in batch if future.set_running_or_notify_cancel()]:
                self._answer(wanted)

    def _answer(self, batch: list[tuple[Prompt, Future[Answer]]]) -> None:
        try:
            answers = self._live.ask_many([prompt for prompt, _ in batch])
        except Exception as error:  # handed to the request that caused it
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            for item in batch if len(batch) > 1 else ():
                self._answer([item])
        else:
            for (_, future), answer in zip(batch, answers, strict=True):
                future.set_result(answer)


def application(live: Live, token: str | None, queue: int, host: str = "127.0.0.1") -> FastAPI:
    app, dispatcher = FastAPI(openapi_url=None), Dispatcher(live, queue)
    model = live.guard.fitted_for["model"] or "unghost"

    @app.middleware("http")
    async def admit(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        if token and request.url.path != "/health":
            if not compare_digest(request.headers.get("authorization", "").encode(), f"Bearer {token}".encode()):
                return _error(401, "give the server's token as the API key")
        elif not token and request.url.hostname not in (
            *_LOOPBACK_NAMES,
            host,
        ):  # a web page whose name resolves to loopback
            return _error(403, "without a token, this server answers only to a loopback name")
        return await proceed(request)

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/v1/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [{"id": model, "object": "model", "created": 0, "owned_by": "unghost"}]}

    @app.post("/v1/chat/completions")
    async def complete(request: Request) -> Response:
        if "json" not in request.headers.get("content-type", "").partition(";")[0]:
            return _error(415, "send the body as application/json")
        received = bytearray()
        async for chunk in request.stream():
            received += chunk
            if len(received) > MAX_BODY:
                return _error(413, f"the body is over the limit of {MAX_BODY:,} bytes")
        try:
            body = parse_json(bytes(received), "the body")
            prompt, outside = _read(body, live)
            verdict, samples = await asyncio.wrap_future(dispatcher.submit(prompt))
        except Full:
            return _error(429, "the queue is full", {"retry-after": "1"})
        except ValueError as error:
            return _error(400, str(error))
        except UnghostError as error:
            return _error(502, str(error))
        if outside:
            reason = f"outside what the guard was fitted for: {', '.join(outside)}"
            verdict = replace(verdict, status="unchecked", risk=None, flagged=True, drivers={}, reason=reason)
        reply = _completion(
            model, verdict, samples, [name for name in body if body[name] is not None and name not in _READ]
        )
        return (
            StreamingResponse(_events(reply), media_type="text/event-stream")
            if body.get("stream")
            else JSONResponse(reply)
        )

    return app


def _read(body: Any, live: Live) -> tuple[Prompt, list[str]]:
    """The prompt, and the ways in which the request is unlike the guard's data."""
    try:
        turns = cells.messages(body["messages"]) or ()
    except (LookupError, TypeError, AttributeError):
        turns = ()
    spoken = [turn for turn in turns if turn["role"] not in ("system", "developer")]
    if not spoken or spoken[-1]["role"] == "assistant" or not spoken[-1]["content"].strip():
        raise ValueError("messages must be a list of chat messages that ends with some text to answer")
    conversations = live.guard.fitted_for["conversations"]
    parts = [
        part
        for turn in body["messages"]
        if isinstance(turn, dict) and isinstance(turn.get("content"), list)
        for part in turn["content"]
    ]
    unlike = {
        "several turns": len(spoken) > 1 and not conversations,
        "another system prompt": not conversations
        and any(t["content"] != live.author.spec.decoding.system for t in turns if t not in spoken),
        "content that is not text": any(isinstance(part, dict) and part.get("type") != "text" for part in parts),
        **{f"{name} (not passed on)": body.get(name) not in (None, [], {"type": "text"}) for name in _TOOLS},
    }
    outside = [name for name, holds in unlike.items() if holds]
    return Prompt(
        "0", spoken[-1]["content"], turns=turns if outside or (conversations and len(turns) > 1) else ()
    ), outside


def _completion(model: str, verdict: Checked, samples: Sequence[Sample], ignored: list[str]) -> dict[str, Any]:
    asked, given = (sum(sample.usage[i] for sample in samples if sample.usage) for i in (0, 1))
    served = next((sample for sample in samples if sample.text.strip() == verdict.answer), samples[0])
    finish = {"length": "length", "filtered": "content_filter"}.get(served.finish, "stop")
    return {
        "id": f"chatcmpl-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": model,
        "choices": [
            {"index": 0, "message": {"role": "assistant", "content": verdict.answer or ""}, "finish_reason": finish}
        ],
        "usage": {"prompt_tokens": asked, "completion_tokens": given, "total_tokens": asked + given},
        "unghost": {name: value for name, value in verdict.to_dict().items() if name not in ("id", "answer")}
        | {"ignored": ignored},
    }


def _events(reply: dict[str, Any]) -> Iterator[bytes]:
    """The answer is sent only once it is checked, and every chunk carries the verdict."""
    (choice,), chunk = reply["choices"], reply | {"object": "chat.completion.chunk"}
    for delta, finish, usage in ((choice["message"], None, None), ({}, choice["finish_reason"], reply["usage"])):
        yield (
            b"data: "
            + to_json(chunk | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}], "usage": usage})
            + b"\n"
        )
    yield b"data: [DONE]\n\n"


def _error(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": {"message": message, "type": "unghost_error", "code": status}}, status, headers)
