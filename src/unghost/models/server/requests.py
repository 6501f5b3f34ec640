"""What is sent to a server."""

from collections.abc import Mapping
from typing import Any

from unghost.corpus.records import Prompt
from unghost.errors import InputError
from unghost.models.sampler import stream_seed
from unghost.models.server.providers import NEUTRAL, Fields
from unghost.options import LONG_REPLY, Decoding

PER_SAMPLE = "one for each question and sample"
LIMITS = ("max_tokens", "max_completion_tokens")

_RESERVED = {"model", "messages", "n", "stream", "api_key", "authorization"}


def request_fields(decoding: Decoding, server: str | None) -> Fields:
    """Every field of a request but the model and the messages."""
    extra = decoding.extra
    if reserved := extra.keys() & _RESERVED:
        raise InputError(f"--extra cannot set {min(reserved)}")
    if extra.get("seed") is not None:
        raise InputError("--extra cannot set one seed, which would make the K samples the same. Use --seeds.")
    if any(type(extra.get(name) or 1) is not int for name in LIMITS):
        raise InputError("in --extra, a limit on tokens must be a whole number, without quotes")
    fields: Fields = {"temperature": decoding.temperature, "top_p": decoding.top_p}
    if "max_completion_tokens" not in extra:
        fields["max_tokens"] = decoding.max_tokens or LONG_REPLY
    fields["seed"] = PER_SAMPLE
    if extra.get("logprobs", True):
        fields |= {"logprobs": True, "top_logprobs": 1}
    return _merged(fields | NEUTRAL.get(server or "", {}), extra)


def _merged(fields: Fields, extra: Mapping[str, Any]) -> Fields:
    """An object in `extra` adds to ours, so that pinning a provider keeps fallbacks off. A null leaves a field out."""
    merged = dict(fields)
    for name, value in extra.items():
        if value is None:
            merged.pop(name, None)
        elif isinstance(value, dict) and isinstance(merged.get(name), dict):
            merged[name] = _merged(merged[name], value)
        else:
            merged[name] = value
    return merged


def limited(fields: Fields, tokens: int) -> Fields:
    """The fields with at most this many tokens to a reply."""
    return fields | {name: min(fields[name], tokens) for name in LIMITS if name in fields}


def request_body(model: str, fields: Fields, decoding: Decoding, prompt: Prompt, index: int) -> dict[str, Any]:
    body = {"model": model, "messages": prompt.chat(decoding.system), **fields}
    if "seed" in fields:
        body["seed"] = stream_seed(decoding.seeds, prompt, index)
    return body
