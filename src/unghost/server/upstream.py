"""Calls to the server behind the proxy: whose key they carry, which headers cross, and how long they may take."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.request import getproxies, proxy_bypass

import aiohttp
from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from unghost.server.admission import Rejected
from unghost.server.monitor import Monitor
from unghost.server.streams import EVENT_STREAM

TIMEOUTS_IN_A_STREAM = 10
"""A stream may be silent for one timeout, and last for this many."""

_MAX_REPLY = 64 << 20
_SECONDS_FOR_A_PROBE = 2
_SECONDS_KEPT_ALIVE = 4  # uvicorn, which most model servers run on, closes an idle connection after 5

_HOP_BY_HOP = ("connection", "keep-alive", "proxy-", "te", "trailer", "transfer-encoding", "upgrade")
_OF_THE_BYTES = ("content-length", "content-encoding", "content-md5", "content-digest", "digest", "etag")
_NOT_SENT = (*_HOP_BY_HOP, *_OF_THE_BYTES, "host", "accept-encoding", "expect", "cookie", "x-unghost-")
_NOT_RETURNED = (
    *_HOP_BY_HOP, *_OF_THE_BYTES, "date", "server", "set-cookie", "alt-svc", "strict-transport-security",
    "access-control-", "x-unghost-",
)  # fmt: skip
_KEY_HEADERS = ("authorization", "api-key", "x-api-key", "x-goog-api-key")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclass(frozen=True)
class Keys:
    """The token is for this server alone. The operator's key, if there is one, takes the place of a client's."""

    token: str | None = None
    operator: str | None = None


class _HeaderFilter:
    """Drops the headers with these names. A name that ends in a hyphen is a prefix."""

    def __init__(self, *names: str) -> None:
        self._names = frozenset(names)
        self._prefixes = tuple(name for name in names if name.endswith("-"))

    def __call__(self, headers: Mapping[str, str]) -> CIMultiDict[str]:
        dropped = self._names.union(name.strip() for name in headers.get("connection", "").lower().split(","))
        return CIMultiDict(
            (name, value)
            for name, value in headers.items()
            if name.lower() not in dropped and not name.lower().startswith(self._prefixes)
        )


_returned = _HeaderFilter(*_NOT_RETURNED)


class Upstream:
    def __init__(self, base_url: str, keys: Keys, timeout: float, monitor: Monitor) -> None:
        self._base = URL(base_url.rstrip("/"))
        self._proxy = _proxy_for(self._base)
        self._keys = keys
        self._sent = _HeaderFilter(*_NOT_SENT, *_KEY_HEADERS) if keys.operator else _HeaderFilter(*_NOT_SENT)
        self._monitor = monitor
        self._probe: asyncio.Task[bool] | None = None
        self._probed_at = 0.0
        self.timeout = timeout

    async def lifetime(self, _: web.Application) -> AsyncIterator[None]:
        """Hold a pool of connections while the application runs. Clients share it, so it keeps no cookies."""
        async with aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_SECONDS_KEPT_ALIVE),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
            proxy=self._proxy,
        ) as self._session:
            yield

    @asynccontextmanager
    async def call(
        self, request: web.Request, route: str, body: bytes | None, *, again: bool = False
    ) -> AsyncIterator[Reply]:
        """Send a client's request on, to a route that is already quoted. Leaving the block drops the call.

        A request that is sent `again`, for another sample, must not be taken for a retry of the first.
        """
        headers = self._headers(request)
        if again:
            headers.popall("idempotency-key", None)
        url = URL(f"{self._base}/{route}", encoded=True).with_query(request.query)
        started = asyncio.get_running_loop().time()
        with self.failures(), self._monitor.waiting_for_upstream():
            async with asyncio.timeout(self.timeout):
                response = await self._session.request(
                    request.method, url, data=body, headers=headers, allow_redirects=False
                )
        async with response:
            is_redirect = 300 <= response.status < 400
            self._monitor.note_upstream(failed=is_redirect or response.status >= 500)
            if is_redirect:  # a client that followed it would take its key there, and get a reply with no check
                raise Rejected(
                    502, f"the upstream redirects (HTTP {response.status}). Give --base-url its new address."
                )
            yield Reply(response, self, started)

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Count the upstream's failures, and turn them into what the client is told."""
        try:
            yield
        except TimeoutError:
            self._monitor.note_upstream(failed=True)
            raise Rejected(504, f"the upstream took longer than --timeout ({self.timeout:g} s) allows") from None
        except aiohttp.ClientError as error:  # whose text may quote the reply
            self._monitor.note_upstream(failed=True)
            what = "cannot be reached" if isinstance(error, aiohttp.ClientConnectorError) else "broke off its reply"
            raise Rejected(502, f"the upstream {what} ({type(error).__name__})") from None

    def without_key(self, data: bytes) -> bytes:
        """An error's text, in which a server may repeat the key that it was given."""
        return data.replace(self._keys.operator.encode(), b"[key]") if self._keys.operator else data

    async def is_reachable(self) -> bool:
        """Whether it answers a request that has no key. However many ask, one such request is sent a second."""
        if self._probe is None or (self._probe.done() and time.monotonic() - self._probed_at > 1):
            self._probe = asyncio.create_task(self._answers())
            self._probed_at = time.monotonic()
        return await asyncio.shield(self._probe)

    async def _answers(self) -> bool:
        try:
            async with (
                asyncio.timeout(_SECONDS_FOR_A_PROBE),
                self._session.get(self._base / "models", allow_redirects=False) as response,
            ):
                return response.status not in (502, 503, 504)
        except TimeoutError, aiohttp.ClientError:
            return False

    def _headers(self, request: web.Request) -> CIMultiDict[str]:
        headers = self._sent(request.headers)
        if token := self._keys.token:
            forms = (token, f"Bearer {token}")
            headers = CIMultiDict((name, value) for name, value in headers.items() if value not in forms)
        if self._keys.operator:
            headers["authorization"] = f"Bearer {self._keys.operator}"
        return headers


class Reply:
    """An upstream's reply, of which the body is still to be read."""

    def __init__(self, response: aiohttp.ClientResponse, upstream: Upstream, started: float) -> None:
        self._response = response
        self._upstream = upstream
        self.status = response.status
        self.headers = _returned(response.headers)
        self.is_stream = response.ok and response.content_type == EVENT_STREAM
        self.deadline = started + upstream.timeout * (TIMEOUTS_IN_A_STREAM if self.is_stream else 1)
        """The event loop's time by which the reply must have ended."""

    async def pieces(self) -> AsyncIterator[bytes]:
        """The body as it arrives, decompressed."""
        size = 0
        while True:
            silence_ends = asyncio.get_running_loop().time() + self._upstream.timeout
            with self._upstream.failures():
                async with asyncio.timeout_at(min(silence_ends, self.deadline)):
                    piece = await self._response.content.readany()
            if not piece:
                return
            size += len(piece)
            if size > _MAX_REPLY:
                raise Rejected(502, f"the upstream's reply is over the limit of {_MAX_REPLY:,} bytes")
            yield piece

    async def read(self) -> bytes:
        body = b"".join([piece async for piece in self.pieces()])
        return body if self._response.ok else self._upstream.without_key(body)


def _proxy_for(url: URL) -> str | None:
    """The HTTP proxy that the environment names for an address. Loopback never goes through one."""
    host = url.host or ""
    if is_loopback(host) or proxy_bypass(host):
        return None
    return getproxies().get(url.scheme)
