"""A fitted guard's endpoint: it samples as the guard was fitted, and answers as an OpenAI-compatible server does."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Sequence

from aiohttp import web

from unghost.corpus.records import Prompt, Record, Sample
from unghost.errors import InputError, ModelError
from unghost.guard.live import Live
from unghost.guard.verdict import Checked
from unghost.server.admission import Rejected, read_object
from unghost.server.checking import SERVED
from unghost.server.choices import Json
from unghost.server.conversation import PASSAGES_FIELD, has_media, prompt_of, turns_of
from unghost.server.monitor import Monitor
from unghost.server.streams import EVENT_STREAM, as_stream
from unghost.server.threads import Threads
from unghost.server.verdicts import Judged, Verdicts, headers_of

_BATCH = 32  # questions that a local model takes together
_TIMEOUTS_FOR_A_SERVER = 2  # one for the samples, and one for the verifiers
_TIMEOUTS_FOR_A_LOCAL_MODEL = 10  # which works through the queue a batch at a time
_TOOLS = ("tools", "functions", "response_format")
_READ = ("model", "messages", "stream", "stream_options", PASSAGES_FIELD, *_TOOLS)
_FINISH_REASONS = {"length": "length", "filtered": "content_filter"}

type Answer = tuple[Checked, Sequence[Sample]]
type _Waiting = tuple[Prompt, asyncio.Future[Answer]]


class Dispatcher:
    """Asks the guard's model. A local model takes the waiting questions in batches, and a server each at once."""

    def __init__(self, live: Live, timeout: float) -> None:
        self._live = live
        self._threads = Threads()
        self._seconds = timeout * (_TIMEOUTS_FOR_A_LOCAL_MODEL if live.is_local else _TIMEOUTS_FOR_A_SERVER)
        self._waiting: list[_Waiting] = []
        self._has_work = asyncio.Event()

    async def lifetime(self, _: web.Application) -> AsyncIterator[None]:
        worker = asyncio.create_task(self._work())
        yield
        worker.cancel()

    async def ask(self, prompt: Prompt) -> Answer:
        try:
            async with asyncio.timeout(self._seconds):
                if self._live.is_local:
                    return await self._in_a_batch(prompt)
                return (await self._ask_many([prompt]))[0]
        except TimeoutError:
            raise Rejected(504, f"no checked answer came within {self._seconds:g} s, which --timeout sets") from None

    async def _ask_many(self, prompts: Sequence[Prompt]) -> list[Answer]:
        return await self._threads.run(lambda: self._live.ask_many(prompts))

    async def _in_a_batch(self, prompt: Prompt) -> Answer:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._waiting = [(earlier, future) for earlier, future in self._waiting if not future.cancelled()]
        self._waiting.append((prompt, answer))
        self._has_work.set()
        return await answer

    async def _work(self) -> None:
        while await self._has_work.wait():
            batch = self._waiting[:_BATCH]
            del self._waiting[:_BATCH]
            if not self._waiting:
                self._has_work.clear()
            await self._answer(batch)

    async def _answer(self, batch: Sequence[_Waiting]) -> None:
        wanted = [(prompt, future) for prompt, future in batch if not future.cancelled()]
        if not wanted:
            return
        try:
            answers = await self._ask_many([prompt for prompt, _ in wanted])
        except Exception as error:  # handed to the request that caused it
            if len(wanted) > 1:
                for question in wanted:
                    await self._answer([question])
            elif not wanted[0][1].cancelled():
                wanted[0][1].set_exception(error)
            return
        for (_, future), answer in zip(wanted, answers, strict=True):
            if not future.cancelled():
                future.set_result(answer)


class Endpoint:
    def __init__(self, live: Live, dispatcher: Dispatcher, verdicts: Verdicts, monitor: Monitor) -> None:
        self._live = live
        self._dispatcher = dispatcher
        self._verdicts = verdicts
        self._monitor = monitor
        self._model = live.guard.spec.model.name

    async def models(self, _: web.Request) -> web.Response:
        model = {"id": self._model or "unghost", "object": "model", "created": 0, "owned_by": "unghost"}
        return web.json_response({"object": "list", "data": [model]})

    async def chat(self, request: web.Request) -> web.Response:
        body = await read_object(request)
        prompt = prompt_of(body)
        if not prompt.question or turns_of(body)[-1]["role"] == "assistant":
            raise InputError("messages must be a list of chat messages that ends with some text to answer")
        verdict, samples = await self._ask(prompt)
        if unlike := [*self._live.unlike(prompt), *_not_passed_on(body)]:
            reason = f"outside what the guard was fitted for: {', '.join(unlike)}"
            verdict = Checked(verdict.id, verdict.answer, "unchecked", None, True, reason=reason)
        record = Record(prompt, samples=tuple(samples), model=self._model, columns={SERVED: verdict.answer})
        field = self._verdicts.settle([Judged(record, verdict)])
        field["ignored"] = [name for name, value in body.items() if value is not None and name not in _READ]
        completion = self._verdicts.applied(self._completion(prompt, verdict, samples), field)
        if body.get("stream"):
            return web.Response(body=as_stream(completion), content_type=EVENT_STREAM, headers=headers_of(field))
        return web.Response(text=json.dumps(completion), content_type="application/json", headers=headers_of(field))

    async def _ask(self, prompt: Prompt) -> Answer:
        try:
            with self._monitor.waiting_for_upstream():
                answer = await self._dispatcher.ask(prompt)
        except ModelError, Rejected:
            self._monitor.note_upstream(failed=True)
            raise
        self._monitor.note_upstream(failed=False)
        return answer

    def _completion(self, prompt: Prompt, verdict: Checked, samples: Sequence[Sample]) -> Json:
        spent = [sample.usage for sample in samples if sample.usage]
        read = sum(usage.prompt_tokens for usage in spent)
        written = sum(usage.completion_tokens for usage in spent)
        served = next((sample for sample in samples if sample.text.strip() == verdict.answer), samples[0])
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": verdict.answer or ""},
            "finish_reason": _FINISH_REASONS.get(served.finish, "stop"),
        }
        return {
            "id": f"chatcmpl-{prompt.id}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self._model or "unghost",
            "choices": [choice],
            "usage": {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written},
        }


def _not_passed_on(body: Json) -> list[str]:
    """The parts of a request that the guard's model is not given."""
    parts = [f"{name} (not passed on)" for name in _TOOLS if body.get(name) not in (None, [], {"type": "text"})]
    if has_media(body):
        parts.append("content that is not text")
    return parts
