"""Listening, and stopping when told to."""

import asyncio
import gc
import signal
import socket
import threading
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager

from aiohttp import web

from unghost.errors import InputError

_BACKLOG = 2048
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_SECONDS_TO_FINISH = 3.0  # aiohttp waits twice this for the requests in flight, which is within Docker's 10


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port} ({error}). Choose another --port.") from None


async def serve_until(stopped: Awaitable[object], app: web.Application, listener: socket.socket) -> None:
    """Serve, and then give the requests in flight a few seconds to finish. A client that leaves cancels its request."""
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=_SECONDS_TO_FINISH)
    await runner.setup()
    try:
        await web.SockSite(runner, listener, backlog=_BACKLOG).start()
        await stopped
    finally:
        await runner.cleanup()


def run(app: web.Application, listener: socket.socket) -> None:
    """Serve until Ctrl-C or SIGTERM."""
    terminated = asyncio.Event()
    previous_handler = signal.getsignal(signal.SIGTERM)

    async def serve() -> None:
        if threading.current_thread() is threading.main_thread():
            loop = asyncio.get_running_loop()
            signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(terminated.set))
        await serve_until(terminated.wait(), app, listener)

    try:
        with _rarer_collections():
            asyncio.run(serve())
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, previous_handler)
    signal.raise_signal(signal.SIGTERM)  # ends the process without waiting for a thread that a dead server holds


@contextmanager
def _rarer_collections() -> Iterator[None]:
    """Under load, Python's collector spends a sixth of the time on loaded modules and on requests still in flight."""
    thresholds = gc.get_threshold()
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
