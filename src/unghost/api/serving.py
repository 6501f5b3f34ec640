"""`serve`."""

import logging
import os
import socket
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from unghost.api.guard import Guard
from unghost.api.live import Live
from unghost.errors import InputError, require
from unghost.options import Model

log = logging.getLogger("unghost")

TOKEN_VARIABLE = "UNGHOST_TOKEN"


def serve(
    guard: Guard | str | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    queue: int = 256,
    model: Model | None = None,
    **options: Any,
) -> None:
    """Answer and check chat requests until stopped. If UNGHOST_TOKEN is set, clients give it as their key.

    `queue` is how many requests may wait. `options` are those of `LiveOptions`.
    """
    require("serve", "unghost serve")
    import uvicorn

    from unghost.server.endpoint import application

    token = os.environ.get(TOKEN_VARIABLE)
    if not token and not _is_loopback(host):
        raise InputError(f"listening on {host} needs a token. Set {TOKEN_VARIABLE} to a long random string.")
    if queue < 1:
        raise InputError("--queue must be at least 1")
    live = Live(guard, model, **options)
    trial = live.ask("What is the capital of France?")  # a model that cannot answer stops the start
    if trial.status == "unchecked":
        log.warning("A trial answer was unchecked, and so flagged: %s.", (trial.reason or "").rstrip("."))
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}:{port} ({error}). Choose another --port.") from None
    with listener:
        log.info("Serving at http://%s:%d/v1", host, listener.getsockname()[1])
        uvicorn.Server(uvicorn.Config(application(live, token, queue, host), log_level="warning")).run([listener])


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
