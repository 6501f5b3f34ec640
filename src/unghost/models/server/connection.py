"""Requests to a server: the key, the rate limit, retries, and what counts as fatal."""

import asyncio
import os
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any
from urllib.parse import urlsplit

from unghost.errors import InputError, ModelError
from unghost.models.sampler import is_cancelled
from unghost.models.server.client import Client, NoReply, Response
from unghost.options import ModelSpec

_TRIES = 4
_TRIES_WHEN_LIMITED = 12
_LISTING_SECONDS = 10
_CANCEL_CHECK_SECONDS = 0.1
_SPENT = ("insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "usage_limit_exceeded")
_OPENAI_HEADERS = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}


class Refused(Exception):
    """One request failed, and others may still succeed. The message holds no key."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class TimedOut(Refused):
    """A request passed its deadline. `in_silence` says that the server answered no other request meanwhile."""

    def __init__(self, message: str, in_silence: bool) -> None:
        super().__init__(message)
        self.in_silence = in_silence


def key_option(role: str) -> str:
    """The option that names the variable with the key for a model in this role."""
    return "--api-key-env" if role == "answering" else f"--{role}-key-env"


def api_key(base_url: str, variable: str | None, role: str = "answering") -> str | None:
    """The key for a server. OPENAI_API_KEY goes to OpenAI alone, unless the user names it."""
    if not variable and not _is_openai(base_url):
        return None
    key = os.environ.get(variable or "OPENAI_API_KEY", "").strip()
    if variable and not key:
        raise InputError(
            f"the environment variable that {key_option(role)} names is not set. Give its name, not the key itself."
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"the key for {base_url} has a character that no key can have; see {key_option(role)}")
    return key or None


def _is_openai(base_url: str) -> bool:
    address = urlsplit(base_url)
    return address.scheme == "https" and address.hostname == "api.openai.com"


class Connection:
    """Shared by all of a model's requests. Its coroutines all run on one event loop, so it needs no lock."""

    def __init__(self, base_url: str, spec: ModelSpec) -> None:
        self.base_url = base_url
        self._role = spec.role
        self._runtime = spec.runtime
        self._key = api_key(base_url, spec.runtime.api_key_env, spec.role)
        headers = {"authorization": f"Bearer {self._key}"} if self._key else {}
        if _is_openai(base_url):
            headers |= {name: os.environ[source] for name, source in _OPENAI_HEADERS.items() if os.environ.get(source)}
        self._client = Client(base_url, headers)
        self._next_turn = 0.0
        self._paused_until = 0.0
        self._last_response = 0.0

    async def models(self) -> list[dict[str, Any]]:
        """What the server lists, or nothing if it has no such route."""
        try:
            response = await self._client.send("models", None, min(_LISTING_SECONDS, self._runtime.timeout))
            return [entry for entry in response.body["data"] if isinstance(entry, dict)]
        except NoReply, TimeoutError, LookupError, TypeError:
            return []

    async def complete(self, body: Mapping[str, Any], seconds: float, cancel: Event | None = None) -> Any:
        """The reply's body. Raises `Refused` if this request fails, and `ModelError` if every request would.

        All the tries together get `seconds`, not counting the waits between them.
        """
        seconds_left = seconds
        attempt = 0
        while True:
            attempt += 1
            await self._wait_for_turn(cancel)
            sent = time.monotonic()
            try:
                response = await self._client.send("chat/completions", body, seconds_left)
            except TimeoutError:
                message = f"no complete reply from {self.base_url} within {seconds:g} s"
                raise TimedOut(message, in_silence=self._last_response < sent) from None
            except NoReply as error:
                if attempt >= _TRIES:
                    raise Refused(self.scrub(f"no reply from {self.base_url}: {error}")) from None
                delay = _backoff(attempt)
            else:
                self._last_response = time.monotonic()
                if response.status < 300:
                    return response.body
                delay = self._delay_after(response, attempt)
            seconds_left -= time.monotonic() - sent
            await _sleep_until(time.monotonic() + delay, cancel)

    def scrub(self, message: str) -> str:
        return message.replace(self._key, "[key]") if self._key else message

    async def _wait_for_turn(self, cancel: Event | None) -> None:
        interval = 60 / self._runtime.rate if self._runtime.rate else 0.0
        while True:
            turn = max(time.monotonic(), self._next_turn, self._paused_until)
            self._next_turn = turn + interval
            await _sleep_until(turn, cancel)
            if self._paused_until <= time.monotonic():  # another request may have been told to wait meanwhile
                return

    def _delay_after(self, response: Response, attempt: int) -> float:
        """How long to wait before trying again, if trying again can help."""
        status = response.status
        words = self.scrub(_server_words(response.body))[:600]
        if status == 402 or any(code in words for code in _SPENT) or (status == 403 and "quota" in words.lower()):
            raise ModelError(
                f"the quota at {self.base_url} is spent. Top it up; the same command then resumes. ({words})"
            )
        if status == 401 and self._key:
            raise ModelError(f"{self.base_url} refused the key; see {key_option(self._role)}. (HTTP 401: {words})")
        if status == 401:
            raise ModelError(
                f"{self.base_url} wants a key. Name its environment variable with {key_option(self._role)}. "
                f"(HTTP 401: {words})"
            )
        may_pass = status in (408, 409, 429) or status >= 500
        if not may_pass or attempt >= (_TRIES_WHEN_LIMITED if status == 429 else _TRIES):
            raise Refused(f"HTTP {status}: {words}", status)
        asked = _retry_after(response.headers)
        delay = _backoff(attempt) if asked is None else asked
        if delay > self._runtime.patience:
            raise ModelError(
                f"{self.base_url} needs a wait of {delay:.0f} s, which is past --patience. Try again after that. "
                f"(HTTP {status}: {words})"
            )
        if status == 429:
            self._paused_until = max(self._paused_until, time.monotonic() + delay)
        return delay


async def _sleep_until(moment: float, cancel: Event | None) -> None:
    while not is_cancelled(cancel):
        seconds = moment - time.monotonic()
        if seconds <= 0:
            return
        await asyncio.sleep(min(seconds, _CANCEL_CHECK_SECONDS))
    raise Refused("the run stopped")


def _server_words(body: Any) -> str:
    """An error's message, followed by its code and whatever else the server said."""
    if isinstance(body, list) and body:  # Gemini
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    if not isinstance(body, dict) or not body.get("message"):
        return " ".join(str(body).split())
    rest = "; ".join(f"{name}: {value}" for name, value in body.items() if name != "message" and value)
    return f"{body['message']} [{rest}]" if rest else str(body["message"])


def _backoff(attempt: int) -> float:
    return min(30.0, 0.25 * 2.0**attempt)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        value = headers["retry-after"]
        return float(value) if value[0].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except LookupError, ValueError:
        return None
