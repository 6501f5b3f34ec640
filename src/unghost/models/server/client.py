"""HTTP requests that have a real deadline.

A socket's timeout starts again with every byte, so a server that drips bytes never meets it. These requests are
coroutines on one background event loop, where a deadline cancels a request wherever it stands.
"""

import asyncio
import json
import os
import weakref
from collections.abc import Coroutine, Mapping
from concurrent.futures import Future
from functools import cache
from threading import Lock, Thread
from typing import Any, NamedTuple

import httpx2

from unghost.corpus.files import to_json

_CONNECT_SECONDS = 10
_MOST_BYTES = 64 * 2**20
_loop_lock = Lock()


class NoReply(Exception):
    """The connection failed, or what came back cannot be a reply."""


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Any
    """The JSON value, or the text where it is not JSON."""


def start[Result](work: Coroutine[Any, Any, Result]) -> Future[Result]:
    """Run a coroutine in the background, from any thread."""
    with _loop_lock:
        loop = _event_loop(os.getpid())
    return asyncio.run_coroutine_threadsafe(work, loop)


@cache
def _event_loop(_process: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork does not copy the thread."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, name="unghost requests", daemon=True).start()
    return loop


class Client:
    """Sends JSON to one server. Its callers limit how many requests are in flight."""

    def __init__(self, base_url: str, headers: Mapping[str, str]) -> None:
        self._client = httpx2.AsyncClient(
            base_url=base_url,
            headers={"content-type": "application/json", "user-agent": "unghost", **headers},
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=None),
            follow_redirects=True,
        )
        with _loop_lock:
            loop = _event_loop(os.getpid())
        weakref.finalize(self, _close, self._client, loop).atexit = False

    async def send(self, path: str, body: Mapping[str, Any] | None, seconds: float) -> Response:
        """POST a body, or GET without one. Raises `TimeoutError` unless the whole reply arrives in time."""
        method = "GET" if body is None else "POST"
        content = None if body is None else to_json(body)
        received = bytearray()
        try:
            async with asyncio.timeout(seconds), self._client.stream(method, path, content=content) as response:
                async for chunk in response.aiter_bytes():
                    received += chunk
                    if len(received) > _MOST_BYTES:
                        raise NoReply(f"it sent more than {_MOST_BYTES >> 20} MB")
        except httpx2.HTTPError as error:
            raise NoReply(str(error) or type(error).__name__) from None
        return Response(response.status_code, response.headers, _parsed(bytes(received)))


def _close(client: httpx2.AsyncClient, loop: asyncio.AbstractEventLoop) -> None:
    asyncio.run_coroutine_threadsafe(client.aclose(), loop)


def _parsed(content: bytes) -> Any:
    text = content.decode(errors="replace")
    try:
        return json.loads(text)  # unlike orjson, this reads the -Infinity that some servers give as a log-probability
    except ValueError, RecursionError:
        return text
