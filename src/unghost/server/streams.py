"""Server-sent events: reading a stream of chunks, joining them into a completion, and writing them."""

import json
import re
from collections.abc import AsyncIterator, Iterator
from typing import Any, NamedTuple

from unghost.server.admission import Rejected
from unghost.server.choices import ENVELOPE, Json, object_in

EVENT_STREAM = "text/event-stream"
DONE = b"data: [DONE]\n\n"

_BLANK_LINE = re.compile(rb"\r?\n\r?\n")
_IN_PIECES = ("content", "refusal", "reasoning", "reasoning_content", "arguments", "transcript")
_LISTS = ("content", "refusal", "annotations")


class Event(NamedTuple):
    """One event as it was sent, and its data. A comment has no data."""

    raw: bytes
    data: bytes


async def events_in(pieces: AsyncIterator[bytes]) -> AsyncIterator[Event]:
    """Each event as soon as it is whole, wherever the network cut the stream."""
    pending = bytearray()
    async for piece in pieces:
        searched = max(0, len(pending) - len(b"\r\n\r"))
        pending += piece
        while blank := _BLANK_LINE.search(pending, searched):
            yield _event(bytes(pending[: blank.end()]))
            del pending[: blank.end()]
            searched = 0
    if pending.strip():
        yield _event(bytes(pending).rstrip() + b"\n\n")


def _event(raw: bytes) -> Event:
    lines = [line.removeprefix(b"data:") for line in raw.splitlines() if line.startswith(b"data:")]
    return Event(raw, b"\n".join(lines).strip())


def as_event(chunk: Json) -> bytes:
    return b"data: " + json.dumps(chunk).encode() + b"\n\n"


class Assembly:
    """The completion that the chunks of a stream add up to."""

    def __init__(self) -> None:
        self._envelope: Json = {}
        self._choices: dict[int, Json] = {}
        self._calls: dict[int, dict[int, Json]] = {}
        self.is_done = False
        self.error: Json | None = None
        """The chunk in which the server reported a failure."""

    def add(self, event: Event) -> Json | None:
        """Take in one event, and give its chunk if it holds one."""
        if not event.data:
            return None
        if event.data == b"[DONE]":
            self.is_done = True
            return None
        chunk = object_in(event.data)
        if chunk is None:
            raise Rejected(502, "the upstream's stream holds an event that is not a JSON object")
        if chunk.get("error"):
            self.error = chunk
        self._envelope |= {name: chunk[name] for name in ENVELOPE if chunk.get(name)}
        try:
            for piece in chunk.get("choices") or ():
                self._add_to_choice(piece)
        except AttributeError, TypeError, ValueError:
            raise Rejected(502, "the upstream's stream holds an event that is not a chat chunk") from None
        return chunk

    @property
    def is_finished(self) -> bool:
        """Whether every choice so far has ended."""
        return bool(self._choices) and all(choice["finish_reason"] for choice in self._choices.values())

    def require_whole(self) -> None:
        if not (self.is_finished or (self.is_done and self._choices)):
            raise Rejected(502, "the upstream's stream ended before its reply did")

    def completion(self) -> Json:
        for index, calls in self._calls.items():
            self._choices[index]["message"]["tool_calls"] = list(calls.values())
        choices = [self._choices[index] for index in sorted(self._choices)]
        return self._envelope | {"object": "chat.completion", "choices": choices}

    def empty_chunk(self) -> Json:
        """A chunk of this stream that adds nothing to it."""
        envelope = {name: value for name, value in self._envelope.items() if name != "usage"}
        return envelope | {"choices": [{"index": 0, "delta": {}, "finish_reason": None}]}

    def _add_to_choice(self, piece: Json) -> None:
        index = int(piece.get("index") or 0)
        if index not in self._choices:
            message = {"role": "assistant", "content": None}
            self._choices[index] = {"index": index, "message": message, "logprobs": None, "finish_reason": None}
        choice = self._choices[index]
        delta = dict(piece.get("delta") or {})
        for call in delta.pop("tool_calls", None) or ():
            self._add_to_call(self._calls.setdefault(index, {}), call)
        _merge(choice["message"], delta)
        _merge(choice, {"logprobs": piece.get("logprobs"), "finish_reason": piece.get("finish_reason")})

    @staticmethod
    def _add_to_call(calls: dict[int, Json], piece: Json) -> None:
        position = piece.get("index")
        if position is None:  # some servers number no call, and start each with its id
            position = len(calls) if piece.get("id") else len(calls) - 1
        _merge(calls.setdefault(position, {}), {name: value for name, value in piece.items() if name != "index"})


def _merge(whole: Json, piece: Json) -> None:
    """Add a delta to what came before. Texts grow, and any other value takes the place of an earlier one."""
    for name, value in piece.items():
        before = whole.get(name)
        if value is None or (before and not value):
            continue
        if isinstance(value, dict):
            whole[name] = before or {}
            _merge(whole[name], value)
        elif name in _IN_PIECES and isinstance(before, str) and isinstance(value, str):
            whole[name] = before + value
        elif name in _LISTS and (isinstance(before, list) or isinstance(value, list)):
            whole[name] = before if isinstance(before, list) else _as_parts(before)
            whole[name].extend(_as_parts(value))
        else:
            whole[name] = value


def _as_parts(content: Any) -> list[Any]:
    """A stream may give reasoning as a list of parts, and go on in plain text."""
    if isinstance(content, list):
        return content
    return [{"type": "text", "text": content}] if content else []


def has_delta(chunk: Json) -> bool:
    """Whether a chunk adds anything to a message."""
    deltas = [piece.get("delta") or {} for piece in chunk.get("choices") or ()]
    return any(value for delta in deltas for name, value in delta.items() if name != "role")


def as_stream(completion: Json) -> bytes:
    """A whole completion as a stream. Every chunk has the completion's other fields, and the last has the usage."""
    shared = completion | {"object": "chat.completion.chunk", "usage": None}
    chunks = [shared | {"choices": [piece]} for piece in _pieces(completion["choices"])]
    chunks[-1]["usage"] = completion.get("usage")
    return b"".join(map(as_event, chunks)) + DONE


def _pieces(choices: list[Json]) -> Iterator[Json]:
    for choice in choices:
        delta = dict(choice["message"])
        if delta.get("tool_calls"):
            delta["tool_calls"] = [call | {"index": i} for i, call in enumerate(delta["tool_calls"])]
        yield {"index": choice["index"], "delta": delta, "logprobs": choice.get("logprobs"), "finish_reason": None}
    for choice in choices:
        yield {"index": choice["index"], "delta": {}, "finish_reason": choice["finish_reason"]}
