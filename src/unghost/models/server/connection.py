"""Requests to a server: the key, the rate limit, retries, and what counts as fatal."""

import os
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from threading import Event, Lock
from typing import Any
from urllib.parse import urlsplit

import openai

from unghost.errors import InputError, ModelError
from unghost.options import ModelSpec

_TRIES = 4
_TRIES_WHEN_LIMITED = 12
_SPENT = ("insufficient_quota", "credit_balance_exhausted", "spend_limit_exceeded", "usage_limit_exceeded")


class Refused(Exception):
    """One request failed, and others may still succeed. The message holds no key."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def api_key(base_url: str, variable: str | None) -> str | None:
    """The key for a server. OPENAI_API_KEY goes to OpenAI alone, unless the user names it."""
    if variable:
        if not os.environ.get(variable, "").strip():
            raise InputError(
                "the environment variable named for the key is not set. Give its name, not the key itself."
            )
        return os.environ[variable].strip()
    address = urlsplit(base_url)
    return (
        os.environ.get("OPENAI_API_KEY") if (address.scheme, address.hostname) == ("https", "api.openai.com") else None
    )


class Connection:
    """Shared by every thread of a run."""

    def __init__(self, base_url: str, spec: ModelSpec) -> None:
        self.base_url = base_url
        self._key = api_key(base_url, spec.runtime.api_key_env)
        self._client = openai.OpenAI(base_url=base_url, api_key=self._key or "none", max_retries=0)
        if urlsplit(base_url).hostname != "api.openai.com":
            # The client reads these from the environment, and they are meant for OpenAI alone.
            self._client.organization = self._client.project = self._client.admin_api_key = None
            self._client._custom_headers = {}
        self._patience = spec.runtime.patience
        self._interval = 60 / spec.runtime.rate if spec.runtime.rate else 0.0
        self._next, self._paused_until, self._lock = 0.0, 0.0, Lock()

    def models(self) -> list[Any]:
        """What the server lists, or nothing if it has no such route."""
        try:
            listing: Any = self._client.get("/models", cast_to=object, options={"timeout": 10})
            return [entry for entry in listing["data"] if isinstance(entry, dict)]
        except (openai.OpenAIError, LookupError, TypeError, ValueError):
            return []

    def complete(self, body: Mapping[str, Any], stop: Event) -> Any:
        """The reply's body. Raises `Refused` if this request fails, and `ModelError` if every request would."""
        attempt = 0
        while not stop.wait(self._turn()):
            if self._paused_until > time.monotonic():
                continue  # another thread was told to wait meanwhile
            attempt += 1
            try:
                return self._client.post("/chat/completions", body=dict(body), cast_to=object)
            except openai.APIStatusError as error:
                stop.wait(self._delay(error, attempt))
            except (openai.APIError, ValueError) as error:
                if attempt >= _TRIES:
                    raise Refused(self.scrub(f"no reply from {self.base_url}: {error}")) from None
                stop.wait(0.25 * 2**attempt)
        raise Refused("the run stopped")

    def scrub(self, message: str) -> str:
        return message.replace(self._key, "[key]") if self._key else message

    def _turn(self) -> float:
        """Seconds until this thread may send."""
        with self._lock:
            now = time.monotonic()
            start = max(now, self._next, self._paused_until)
            self._next = start + self._interval
        return start - now

    def _delay(self, error: openai.APIStatusError, attempt: int) -> float:
        """How long to wait before trying again, if trying again can help."""
        status, detail = error.status_code, self.scrub(str(error.body or error.message))[:600]
        asked = _retry_after(error.response.headers)
        if status == 402 or any(code in detail for code in _SPENT) or (status == 403 and "quota" in detail.lower()):
            raise ModelError(
                f"the quota at {self.base_url} is spent. Top it up; the same command then resumes. ({detail})"
            ) from None
        if status == 401:
            naming = "Name its environment variable with --api-key-env, --judge-key-env or --verifier-key-env"
            sent = "refused the key" if self._key else f"wants a key. {naming}"
            raise ModelError(f"{self.base_url} {sent}. (HTTP 401: {detail})") from None
        passing = status in (408, 409, 429) or status >= 500
        if not passing or attempt >= (_TRIES_WHEN_LIMITED if status == 429 else _TRIES):
            raise Refused(f"HTTP {status}: {detail}", status) from None
        delay = min(30.0, 0.25 * 2.0**attempt) if asked is None else asked
        if delay > self._patience:
            raise ModelError(
                f"{self.base_url} needs a wait of {delay:.0f} s, which is past --patience. Try again after that."
            ) from None
        if status == 429:
            self._paused_until = max(self._paused_until, time.monotonic() + delay)
        return delay


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after-ms" in headers:
            return float(headers["retry-after-ms"]) / 1000
        value = headers["retry-after"]
        return float(value) if value[0].isdigit() else parsedate_to_datetime(value).timestamp() - time.time()
    except (LookupError, ValueError):
        return None
