"""What each known server applies unasked, what each refuses, and how a request is adapted to it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

type Fields = dict[str, Any]

# The fields that switch off a server's hidden sampling defaults.
NEUTRAL: dict[str, Fields] = {
    "vllm": {"top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0},
    "sglang": {"top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0},
    "llamacpp": {"top_k": 0, "min_p": 0.0, "repeat_penalty": 1.0, "samplers": ["temperature", "top_p"]},
    "ollama": {},
    "openrouter": {"provider": {"require_parameters": True, "allow_fallbacks": False}},
}
LOGPROBS = ("logprobs", "top_logprobs")


class Refusal(NamedTuple):
    """Words in a server's error, and the sets of fields to leave out in answer, the smallest loss first."""

    words: str
    remedies: Sequence[tuple[str, ...]]
    for_answering: bool = True
    """Whether the model under study may be sampled so. It is never moved off its temperature in silence."""


REFUSALS = (
    # Anthropic
    Refusal(r"temperature\W+and\W+top_p\W+cannot both", [("top_p",)]),
    # OpenAI's reasoning models; Gemini's "Logprobs is not enabled"
    Refusal(r"logprobs", [LOGPROBS]),
    # Gemini
    Refusal(r"\b(?:random_)?seed\b", [("seed",)]),
    # OpenAI's reasoning models, and some of Anthropic's
    Refusal(r"\btop_p\b", [("top_p",)], for_answering=False),
    Refusal(r"\btemperature\b", [("temperature",)], for_answering=False),
    # OpenRouter, which does not say which field is at fault
    Refusal(r"no endpoints found that can handle", [LOGPROBS, ("seed",), (*LOGPROBS, "seed")]),
    Refusal(
        r"no endpoints found that can handle",
        [(*LOGPROBS, "temperature", "top_p"), (*LOGPROBS, "seed", "temperature", "top_p")],
        for_answering=False,
    ),
)

_OPENAI_REASONING_MODEL = re.compile(r"(?:ft:)?(?:o\d|gpt-5(?!\S*-chat))")
_CONTEXT_OVERFLOW = re.compile(r"context[ _](?:length|window|size)|max_model_len|max_new_tokens. must be", re.I)
_CONTEXT_SIZE = re.compile(r"(?:context (?:length|window|size)(?: is| of)?(?: only)?|must be <=) \(?(\d+)", re.I)


def recognise(base_url: str, listing: Sequence[Mapping[str, Any]]) -> str | None:
    """Which server this is, from how it lists its models."""
    if "openrouter.ai" in base_url:
        return "openrouter"
    owners = {str(entry.get("owned_by")).lower().replace(".", "") for entry in listing}
    if "library" in owners:
        return "ollama"
    return next((name for name in NEUTRAL if name in owners), None)


def listed_model(model: str, listing: Sequence[Mapping[str, Any]]) -> str | None:
    """What the server's list says stands behind a name. A server with one model may answer to any name."""
    entries = [entry for entry in listing if entry.get("id") == model]
    if entries:
        return str(entries[0].get("root") or model)
    return PurePath(str(listing[0].get("id"))).name if len(listing) == 1 else None


def adaptations(fields: Fields, error: str, is_answering: bool) -> Iterator[Fields]:
    """The fields to try in place of those that a server refused with this error, the best first."""
    if "max_tokens" in fields and re.search(r"\bmax_tokens\b", error) and not overflows_context(error):
        yield with_completion_limit(fields)
    for refusal in REFUSALS:
        if re.search(refusal.words, error, re.IGNORECASE) and (refusal.for_answering or not is_answering):
            for names in refusal.remedies:
                if any(name in fields for name in names):
                    yield without(fields, names)


def for_batch(model: str, fields: Fields, chosen: Mapping[str, Any]) -> Fields:
    """A batch cannot be tried first, so OpenAI's reasoning models are known by name. What the user chose stays."""
    if not _OPENAI_REASONING_MODEL.match(model):
        return fields
    refused = [name for name in ("temperature", "top_p") if name not in chosen]
    if "logprobs" not in chosen:
        refused += LOGPROBS
    return with_completion_limit(without(fields, refused))


def overflows_context(error: str) -> bool:
    return bool(_CONTEXT_OVERFLOW.search(error))


def context_size(error: str) -> int | None:
    """The size of the model's context, where an overflow's error gives it."""
    found = _CONTEXT_SIZE.search(error)
    return int(found[1]) if found else None


def without(fields: Fields, names: Sequence[str]) -> Fields:
    return {name: value for name, value in fields.items() if name not in names}


def with_completion_limit(fields: Fields) -> Fields:
    return {"max_completion_tokens" if name == "max_tokens" else name: value for name, value in fields.items()}
