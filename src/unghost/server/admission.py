"""Which requests are let in, and how the others are turned away."""

import asyncio
from collections.abc import Mapping
from hmac import compare_digest
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from unghost.corpus.tables import parse_json
from unghost.errors import InputError, UnghostError

_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "::1")
_SECONDS_FOR_A_BODY = 30


class Rejected(Exception):
    """A request ends with this HTTP status."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers

    def to_dict(self) -> dict[str, Any]:
        """The error in the form that OpenAI's clients read."""
        return {"error": {"message": str(self), "type": "unghost_error", "code": self.status}}

    def to_response(self) -> web.Response:
        return web.json_response(self.to_dict(), status=self.status, headers=self.headers)


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Rejected as rejected:
        return rejected.to_response()
    except InputError as error:
        return Rejected(400, str(error)).to_response()
    except UnghostError as error:
        return Rejected(502, str(error)).to_response()
    except (web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
        return Rejected(error.status, f"this server has no route {request.method} {request.path}").to_response()


class Admission:
    """Asks for the token or a loopback name, and bounds how many requests wait for a model at once."""

    def __init__(self, token: str | None, host: str, capacity: int) -> None:
        self._authorization = f"Bearer {token}".encode() if token else None
        self._names = (*_LOOPBACK_NAMES, host)
        self._capacity = capacity
        self.waiting = 0

    @property
    def is_full(self) -> bool:
        return self.waiting >= self._capacity

    @web.middleware
    async def check_access(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if self._authorization is None:
            # A web page can make its name resolve to loopback, but the browser still sends that name.
            if _host_name(request) not in self._names:
                raise Rejected(403, "without a token, this server answers only to a loopback name")
        elif request.path != "/health":
            given = request.headers.get("authorization", "").encode(errors="replace")
            if not compare_digest(given, self._authorization):
                raise Rejected(401, "give the server's token as the API key")
        return await handler(request)

    def limited(self, handler: Handler) -> Handler:
        """The handler, holding one place in the queue while it runs."""

        async def handle(request: web.Request) -> web.StreamResponse:
            if self.is_full:
                raise Rejected(429, "the queue is full", {"retry-after": "1"})
            self.waiting += 1
            try:
                return await handler(request)
            finally:
                self.waiting -= 1

        return handle


def _host_name(request: web.Request) -> str | None:
    try:
        return urlsplit(f"//{request.host}").hostname
    except ValueError:
        return None


async def read_body(request: web.Request) -> bytes:
    """A body that is declared as JSON, which a web page cannot send to another site unasked."""
    if "json" not in request.content_type:
        raise Rejected(415, "send the body as application/json")
    try:
        async with asyncio.timeout(_SECONDS_FOR_A_BODY):
            return await request.read()
    except web.HTTPRequestEntityTooLarge:
        limit = request.client_max_size
        raise Rejected(413, f"the body is over the limit of {limit:,} bytes, which --max-body sets") from None
    except web.RequestPayloadError:
        raise Rejected(400, "the body is not encoded as its headers say") from None
    except TimeoutError:
        raise Rejected(408, f"the body did not arrive within {_SECONDS_FOR_A_BODY} seconds") from None


async def read_object(request: web.Request) -> dict[str, Any]:
    try:
        body = parse_json(await read_body(request), "the body")
    except UnicodeDecodeError:
        raise Rejected(400, "the body is not UTF-8") from None
    if not isinstance(body, dict):
        raise Rejected(400, "the body must be a JSON object")
    return body
