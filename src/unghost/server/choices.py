"""The choices of a chat completion: what each says, and what may be shown of it under `withhold`."""

import json
from collections.abc import Mapping
from typing import Any, TypeGuard

from unghost.corpus.completions import from_completion
from unghost.corpus.reasoning import final_answer
from unghost.corpus.records import Sample

type Json = dict[str, Any]

CALLS = ("tool_calls", "function_call")
ENVELOPE = ("id", "object", "created", "model", "service_tier", "system_fingerprint", "usage")

# A message may repeat its reasoning in a provider's fields, and its text as speech.
_UNCHECKED_FIELDS = ("reasoning", "thinking", "thought", "audio", "provider_specific")


def object_in(data: bytes) -> Json | None:
    """The JSON object that a server sent. The standard parser takes the -Infinity that Python servers write."""
    try:
        value = json.loads(data)
    except ValueError, RecursionError:
        return None
    return value if isinstance(value, dict) else None


def is_completion(body: Json | None) -> TypeGuard[Json]:
    choices = body.get("choices") if body else None
    if not choices or not isinstance(choices, list):
        return False
    return all(isinstance(choice, dict) and isinstance(choice.get("message"), dict) for choice in choices)


def calls_of(choice: Json) -> Json:
    return {name: choice["message"][name] for name in CALLS if choice["message"].get(name)}


def sample_of(choice: Json) -> Sample:
    """The text that a client would show, with its token scores. A refusal is text like any other."""
    message = choice["message"]
    text = _text_in(message.get("content")) or _text_in(message.get("refusal"))
    readable = choice | {"message": message | {"content": text, "refusal": None}}
    if choice.get("finish_reason") in CALLS:
        readable["finish_reason"] = "stop"
    sample = from_completion({"choices": [readable]})[0]
    if not sample.text and final_answer(text):  # the token scores are malformed
        sample = from_completion({"choices": [readable | {"logprobs": None}]})[0]
    return sample._replace(text=final_answer(sample.text))


def replaced(choice: Json, position: int, notice: str) -> Json:
    """A choice that holds the notice and its tool calls, and nothing else that the model wrote."""
    calls = calls_of(choice)
    return {
        "index": position,
        "message": {"role": "assistant", "content": notice, **calls},
        "logprobs": None,
        "finish_reason": next(iter(calls), "stop"),
    }


def checked_part(choice: Json, text: str) -> Json:
    """A choice whose `text` has passed, without the reasoning, speech and other tokens that nobody checked."""
    original = choice["message"]
    message = _without_unchecked_fields(original)
    content = original.get("content")
    field = "content" if _text_in(content) else "refusal"
    if content and not _text_in(content):
        message["content"] = None
    if field == "content" and original.get("refusal"):
        message["refusal"] = None
    written = message.get(field)
    if written and (not isinstance(written, str) or written.strip() != text):
        message[field] = text
    passed = _without_unchecked_fields(choice) | {"message": message}
    if choice.get("logprobs"):
        passed["logprobs"] = _scores_of_text(choice["logprobs"], text)
    return passed


def _without_unchecked_fields(fields: Mapping[str, Any]) -> Json:
    return {
        name: value for name, value in fields.items() if not (value and any(part in name for part in _UNCHECKED_FIELDS))
    }


def _scores_of_text(logprobs: Any, text: str) -> Json | None:
    """The scores of the tokens that were drawn, if they spell the text and nothing more."""
    try:
        entries = logprobs["content"]
        spelled = b"".join(bytes(entry.get("bytes") or entry["token"].encode()) for entry in entries)
    except AttributeError, LookupError, TypeError, ValueError:
        return None
    if spelled.decode(errors="replace").strip() != text:
        return None
    return {"content": [entry | {"top_logprobs": []} for entry in entries], "refusal": None}


def _text_in(content: object) -> str:
    if isinstance(content, list):
        parts = [part.get("text") for part in content if isinstance(part, dict) and part.get("type") == "text"]
        content = "".join(part for part in parts if isinstance(part, str))
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""
