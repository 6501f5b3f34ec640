"""Servers for the tests of `serve`: a scripted upstream, a checker with plain rules, and a way to run either."""

import asyncio
import json
import socket
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager
from types import SimpleNamespace

from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

from unghost.guard.spec import GuardSpec
from unghost.guard.verdict import Checked, CheckedClaim
from unghost.server.running import serve_until
from unghost.verifiers.protocol import Evidence, Stance

USAGE = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
CALL = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Quito"}'}}


@contextmanager
def running(app):
    """Serve an application on loopback, in a thread, and give its address."""
    control = Future()

    async def serve(listener):
        stop = asyncio.Event()
        control.set_result((asyncio.get_running_loop(), stop))
        await serve_until(stop.wait(), app, listener)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=asyncio.run, args=(serve(listener),), daemon=True)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        loop, stop = control.result()
        try:
            yield address
        finally:
            loop.call_soon_threadsafe(stop.set)
            thread.join()


def eventually(holds, seconds=20):
    """Wait for something that another thread brings about."""
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(0.01)


async def released(gate):
    """Wait, in a handler, for the test to set a `threading.Event`."""
    while not gate.is_set():
        await asyncio.sleep(0.01)


def asking(text, **fields):
    return {"model": "m", "messages": [{"role": "user", "content": text}], **fields}


def completion(*texts, finish="stop", **message):
    choices = [
        {"index": i, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
        for i, text in enumerate(texts)
    ]
    return {"id": "c1", "object": "chat.completion", "created": 1, "model": "m-1", "choices": choices, "usage": USAGE}


def chunk(finish=None, index=0, **delta):
    choices = [{"index": index, "delta": delta, "finish_reason": finish}]
    return {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m-1", "choices": choices}


def chunks_of(text):
    words = [chunk(content=text[i : i + 3]) for i in range(0, len(text), 3)]
    return [chunk(role="assistant", content=""), *words, chunk("stop"), chunk() | {"choices": [], "usage": USAGE}]


def event(data):
    return b"data: " + (data if isinstance(data, str) else json.dumps(data)).encode() + b"\n\n"


def events_of(response):
    """The data of a stream's events, without its closing [DONE]."""
    lines = [line.removeprefix("data: ") for line in response.text.splitlines() if line.startswith("data: ")]
    return [json.loads(line) for line in lines if line != "[DONE]"]


def text_of(chunks):
    return "".join(choice["delta"].get("content") or "" for one in chunks for choice in one.get("choices", ()))


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = [sample for family in families for sample in family.samples]
    return sum(sample.value for sample in samples if sample.name == name and sample.labels == labels)


def last_word(body):
    """Answers "Say Lima" with "Lima"."""
    word = body["messages"][-1]["content"].split()[-1]
    return [*chunks_of(word), "[DONE]"] if body.get("stream") else completion(word)


class Upstream:
    """`reply(body)` gives JSON, a response, or a list of a stream's chunks, raw bytes and gates to wait at."""

    def __init__(self):
        self.reply = last_word
        self.seen = []
        self.dropped = 0
        self.app = web.Application(client_max_size=1 << 24)
        self.app.router.add_route("*", "/{path:.*}", self._handle)

    @property
    def bodies(self):
        return [json.loads(request.body) for request in self.seen if request.body]

    async def _handle(self, request):
        body = await request.read()
        self.seen.append(SimpleNamespace(path=request.raw_path, headers=request.headers, body=body))
        if request.method == "GET":
            return web.json_response({"object": "list", "data": [{"id": "m", "object": "model"}]})
        try:
            reply = self.reply(json.loads(body))
            if asyncio.iscoroutine(reply):
                reply = await reply
            if isinstance(reply, list):
                return await self._stream(request, reply)
        except asyncio.CancelledError:
            self.dropped += 1
            raise
        return web.json_response(reply) if type(reply) is dict else reply

    async def _stream(self, request, script):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for step in script:
            if isinstance(step, threading.Event):
                await released(step)
            elif step is ConnectionError:
                await asyncio.sleep(0.05)  # so that what was written is read first
                request.transport.abort()
            else:
                await response.write(step if isinstance(step, bytes) else event(step))
        return response


class RulePipeline:
    """Flags a served text that names Cusco. Its verifier fails on one that names Atlantis, and stalls on Snail."""

    verifiers = (SimpleNamespace(name="second"),)
    guard = SimpleNamespace(spec=GuardSpec(), fpr=None, is_default=True)

    def __init__(self):
        self.records = []
        self.started = []
        self.gate = threading.Event()

    def ahead(self, prompt):
        self.started.append(prompt)
        return self

    def check_records(self, records, served=None):
        self.records += records
        return [self._verdict(r.prompt, r.columns[served] if served else r.samples[0].text) for r in records]

    def _verdict(self, prompt, text):
        if "Snail" in text:
            self.gate.wait()
        if "Atlantis" in text:
            failure = Evidence("second", Stance.SILENT, reason=f"HTTP 400 on {text}", failed=True, kind="model")
            return Checked(prompt.id, text, "unchecked", None, True, reason=failure.reason, evidence=[failure])
        wrong = "Cusco" in text
        risk = 0.9 if wrong else 0.1
        stance = Stance.CONTRADICTS if wrong else Stance.SUPPORTS
        evidence = [Evidence("second", stance, f"Arequipa, not {text}", kind="model")]
        claims = [CheckedClaim(0, len(text), text, risk, wrong, evidence)] if prompt.passages else None
        return Checked(prompt.id, text, "answered", risk, wrong, evidence=evidence, claims=claims)
