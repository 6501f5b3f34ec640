"""Reading OpenAI-style chat completions, which servers, batch files and Inspect logs all hold."""

from typing import Any

from unghost.corpus.reasoning import without_reasoning
from unghost.corpus.records import Finish, Sample, Usage

PLACEHOLDER = -9000.0  # servers write -9999 for a log-probability that they do not know
FINISHES: dict[Any, Finish] = {
    **dict.fromkeys(("length", "max_tokens", "model_length"), "length"),
    **dict.fromkeys(("content_filter", "filtered"), "filtered"),
    **dict.fromkeys(("error", "failed", "abort"), "failed"),
}


def from_completion(body: Any) -> list[Sample]:
    """One sample for each choice. A body with no choice is one failed sample."""
    try:
        usage = body.get("usage") or {}
        spent = Usage(usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0)
        samples = [_choice(choice) for choice in body["choices"]]
        return [samples[0]._replace(usage=spent), *samples[1:]]
    except (AttributeError, LookupError, TypeError):
        return [from_error(body)]


def from_error(body: Any) -> Sample:
    """A request that was refused: filtered if the content policy did it, else failed."""
    message = str(body.get("error") or body) if isinstance(body, dict) else str(body)
    filtered = "content_filter" in message or "content_policy" in message
    return Sample("", "filtered" if filtered else "failed", error=message[:2000])


def _choice(choice: dict[str, Any]) -> Sample:
    message = choice["message"]
    text, reasoning = message.get("content") or "", message.get("reasoning") or message.get("reasoning_content")
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text if part.get("type") == "text")
    finish = FINISHES.get(choice.get("finish_reason") or choice.get("stop_reason"), "stop")
    if message.get("refusal") and not text:
        return Sample("", finish, error=f"refused: {message['refusal']}")
    entries = (choice.get("logprobs") or {}).get("content") or []
    pieces = [bytes(entry.get("bytes") or (entry.get("token") or "").encode()) for entry in entries]
    start = _start_of(text, pieces) if reasoning else 0
    values = [entry.get("logprob") for entry in entries[start:]]
    known = all(value is not None and value > PLACEHOLDER for value in values)
    sample = Sample(text, finish, values if values and known else None, reasoning=reasoning)
    return without_reasoning(sample, lambda count: b"".join(pieces[start : start + count]).decode(errors="ignore"))


def _start_of(text: str, pieces: list[bytes]) -> int:
    """The token at which the answer starts, in a list that may cover the reasoning too; the end if it is not there."""
    offset = b"".join(pieces).rfind(text.strip().encode()) if text.strip() else -1
    for i, piece in enumerate(pieces if offset >= 0 else ()):
        offset -= len(piece)
        if offset < 0:
            return i
    return len(pieces)
