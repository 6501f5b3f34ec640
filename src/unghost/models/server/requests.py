"""What is sent to a server, and the fields that switch off each known server's hidden sampling defaults."""

from collections.abc import Mapping
from typing import Any

from unghost.corpus.records import Prompt
from unghost.errors import InputError
from unghost.models.sampler import stream_seed
from unghost.options import LONG_REPLY, Decoding

PER_SAMPLE = "one for each question and sample"

NEUTRAL: dict[str, dict[str, Any]] = {
    "vllm": {"top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0},
    "sglang": {"top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0},
    "llamacpp": {"top_k": 0, "min_p": 0.0, "repeat_penalty": 1.0, "samplers": ["temperature", "top_p"]},
    "ollama": {},
    "openrouter": {"provider": {"require_parameters": True, "allow_fallbacks": False}},
}


def recognise(base_url: str, models: list[dict[str, Any]]) -> str | None:
    """Which server this is, from how it lists its models."""
    owners = {str(entry.get("owned_by")).lower().replace(".", "") for entry in models}
    if "openrouter.ai" in base_url:
        return "openrouter"
    return "ollama" if "library" in owners else next((name for name in NEUTRAL if name in owners), None)


def request_fields(decoding: Decoding, server: str | None) -> dict[str, Any]:
    """Every field of a request but the model and the messages."""
    if reserved := decoding.extra.keys() & {"model", "messages", "n", "stream", "api_key", "authorization"}:
        raise InputError(f"--extra cannot set {min(reserved)}")
    if decoding.extra.get("seed") is not None:
        raise InputError("--extra cannot set one seed, which would make the K samples the same. Use --seeds.")
    if any(type(decoding.extra.get(name) or 1) is not int for name in ("max_tokens", "max_completion_tokens")):
        raise InputError("in --extra, a limit on tokens must be a whole number, without quotes")
    limit = {} if "max_completion_tokens" in decoding.extra else {"max_tokens": decoding.max_tokens or LONG_REPLY}
    fields = {"temperature": decoding.temperature, "top_p": decoding.top_p, **limit, "seed": PER_SAMPLE}
    fields |= {"logprobs": True, "top_logprobs": 1} if decoding.extra.get("logprobs", True) else {}
    fields |= NEUTRAL.get(server or "", {}) | decoding.extra
    return {name: value for name, value in fields.items() if value is not None}


def request_body(
    model: str, fields: Mapping[str, Any], decoding: Decoding, prompt: Prompt, index: int
) -> dict[str, Any]:
    seed = {"seed": stream_seed(decoding.seeds, prompt, index)} if "seed" in fields else {}
    return {"model": model, "messages": prompt.chat(decoding.system), **fields, **seed}
