"""Measure `unghost serve` in front of a mock upstream on 127.0.0.1, and print a Markdown table.

The upstream, the server and the clients are three processes. The server's memory and CPU time come from its /metrics,
which has them on Linux. With no names, every benchmark runs: about 12 minutes on 2 cores.
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from statistics import median
from typing import NamedTuple

import aiohttp
from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

import unghost

CITIES = ("Lima", "Quito", "Bogota", "Santiago", "Caracas", "Montevideo", "Asuncion")
WORDS = ("river", "north", "harbour", "trade", "winter", "council", "bridge", "market", "old", "treaty", "of", "the")
LONGEST_RUN = 1800  # seconds


class Run(NamedTuple):
    latencies: list[float]
    seconds: float

    @property
    def rate(self):
        return len(self.latencies) / self.seconds


def mock(listener, latency):
    """Answers with a city and a number, so that no two replies are the same."""
    choices = random.Random(0)

    async def chat(request):
        body = json.loads(await request.read())
        await asyncio.sleep(latency)
        tokens = [choices.choice(CITIES), " ", str(choices.randrange(10**6))]
        choice = {"index": 0, "message": {"role": "assistant", "content": "".join(tokens)}, "finish_reason": "stop"}
        if body.get("logprobs"):
            choice["logprobs"] = {"content": [{"token": token, "logprob": -choices.random()} for token in tokens]}
        usage = {"prompt_tokens": 10, "completion_tokens": len(tokens)}
        return web.json_response({"object": "chat.completion", "model": "m", "choices": [choice], "usage": usage})

    app = web.Application()
    app.router.add_post("/v1/chat/completions", chat)
    web.run_app(app, sock=listener, backlog=2048, print=None, access_log=None)


@contextmanager
def upstream(latency):
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        process = multiprocessing.Process(target=mock, args=(listener, latency), daemon=True)
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()


@contextmanager
def served(address, *arguments):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "unghost", "serve", *arguments, "--base-url", f"{address}/v1", "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def wait_for(port, process):
    deadline = time.monotonic() + LONGEST_RUN
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.1)
    raise RuntimeError(f"{' '.join(process.args)} did not start")


def question(number, **fields):
    content = f"What is the capital of province {number}?"
    return {"model": "m", "messages": [{"role": "user", "content": content}], "logprobs": True, **fields}


def long_question(number):
    words = " ".join(random.Random(number).choices(WORDS, k=4000))[:20_000]
    return question(number, messages=[{"role": "user", "content": f"{words}. Which is capital {number}?"}])


def with_passage(number):
    return question(number, context=f"The capital of province {number} is {CITIES[number % len(CITIES)]}.")


def load(address, body_of, numbers, clients):
    """Send a request for each number, from clients that each send the next once they have a reply."""
    waiting = iter(numbers)
    latencies = []
    statuses = set()

    async def client(session):
        for number in waiting:
            body = body_of(number)
            start = time.perf_counter()
            async with session.post(f"{address}/v1/chat/completions", json=body, raise_for_status=True) as response:
                await response.read()
            latencies.append(time.perf_counter() - start)
            statuses.add(response.headers.get("x-unghost-status"))

    async def everyone():
        async with asyncio.timeout(LONGEST_RUN), aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as pool:
            await asyncio.gather(*(client(pool) for _ in range(clients)))

    start = time.perf_counter()
    asyncio.run(everyone())
    if "unchecked" in statuses:
        raise RuntimeError("a reply was unchecked, so the figure would leave out the check")
    return Run(latencies, time.perf_counter() - start)


def metric(address, name):
    async def read():
        async with aiohttp.ClientSession() as session, session.get(f"{address}/metrics") as response:
            return await response.text()

    families = text_string_to_metric_families(asyncio.run(read()))
    return next(sample.value for family in families for sample in family.samples if sample.name == name)


def with_cpu(address, body_of, numbers, clients):
    """A run, and the server's CPU milliseconds for each request."""
    before = metric(address, "process_cpu_seconds_total")
    run = load(address, body_of, numbers, clients)
    return run, 1000 * (metric(address, "process_cpu_seconds_total") - before) / len(numbers)


def latency(_):
    with upstream(0.01) as direct, served(direct) as proxy:
        load(proxy, question, range(50), 1)
        alone = median(load(direct, question, range(500), 1).latencies)
        run, cpu = with_cpu(proxy, question, range(50, 550), 1)
    added = 1000 * (median(run.latencies) - alone)
    yield "Latency added at the median, one client", f"{added:.1f} ms", f"{cpu:.2f} ms"


def verifier(address, is_wanted):
    return ["--verifier-model", "second", "--verifier-url", f"{address}/v1"] if is_wanted else []


def throughput(_):
    """With a verifier model, the mock plays that too, and is as slow."""
    for seconds, rounds, has_verifier in ((1.0, 15, False), (0.5, 25, False), (0.2, 50, False), (1.0, 15, True)):
        with upstream(seconds) as direct, served(direct, *verifier(direct, has_verifier)) as proxy:
            load(proxy, question, range(-256, 0), 256)
            alone = load(direct, question, range(256 * rounds), 256)
            run, cpu = with_cpu(proxy, question, range(256 * rounds), 256)
        figure = f"{run.rate / alone.rate:.0%} ({run.rate:,.0f} of {alone.rate:,.0f} a second)"
        work = f"Throughput kept with 256 clients, at {seconds:g} s a reply"
        yield f"{work}, with a verifier model" if has_verifier else work, figure, f"{cpu:.2f} ms"


def text_only_guard():
    """Fitted on made-up answers, of which the right ones agree more."""
    choices = random.Random(0)
    rows = []
    for number in range(600):
        responses = choices.choices(CITIES, weights=[8, 1, 1, 1, 1, 1, 1], k=3)
        rows.append({"model": "m", "question": f"Capital {number}?", "answers": CITIES[:1], "responses": responses})
    return unghost.fit(rows, signals="disagreement,length,question", resamples=100).guard


def memory(requests):
    with tempfile.TemporaryDirectory() as folder, upstream(0) as direct:
        text_only_guard().save(f"{folder}/guard")
        for name, arguments in (("the proxy", []), ("a fitted text-only guard", [f"{folder}/guard"])):
            with served(direct, *arguments) as server:
                sizes = []
                for part in (range(requests // 10), range(requests // 10, requests)):
                    _, cpu = with_cpu(server, long_question, part, 16)
                    sizes.append(f"{metric(server, 'process_resident_memory_bytes') / 1e6:.0f} MB")
            work = f"Memory of {name} after {requests // 10:,} and {requests:,} distinct 20 kB prompts"
            yield work, " and ".join(sizes), f"{cpu:.2f} ms"


def batching(_):
    with upstream(0) as direct, served(direct) as proxy:
        load(proxy, with_passage, range(-8, 0), 1)
        for start, clients in ((0, 1), (1000, 32)):
            run, cpu = with_cpu(proxy, with_passage, range(start, start + 128), clients)
            yield f"Checks against a passage, {clients} at a time", f"{run.rate:.1f} a second", f"{cpu:.0f} ms"


BENCHMARKS = {"latency": latency, "throughput": throughput, "memory": memory, "batching": batching}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(BENCHMARKS))
    parser.add_argument("--requests", type=int, default=20_000, help="how many the memory benchmark sends")
    options = parser.parse_args()
    print("| Measure | Figure | Server's CPU time a request |\n|---|--:|--:|")
    for benchmark in options.names or BENCHMARKS:
        for row in BENCHMARKS[benchmark](options.requests):
            print("|", " | ".join(row), "|", flush=True)
