"""Reading OpenAI-style chat completions, which servers, batch files and Inspect logs all hold."""

from typing import Any

from unghost.corpus.reasoning import without_reasoning
from unghost.corpus.records import Finish, Sample, Usage

PLACEHOLDER = -9000.0  # servers write -9999 for a log-probability that they do not know
BUDGET_SPENT = "Could not finish the message because max_tokens"  # OpenAI's HTTP 400 when reasoning uses up the limit

_STOPPED = (
    "stop", "eos", "eos_token", "end", "end_turn", "endoftext", "stop_sequence", "complete", "completed", "finished",
    "tool_calls", "tool_call", "tool_use", "function_call",
)  # fmt: skip
_CUT_OFF = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
_FILTERED = (
    "content_filter", "content_filtered", "filtered", "sensitive", "safety", "recitation", "blocklist", "spii",
    "prohibited_content", "guardrail_intervened", "refusal",
)  # fmt: skip
_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(_STOPPED, "stop"),
    **dict.fromkeys(_CUT_OFF, "length"),
    **dict.fromkeys(_FILTERED, "filtered"),
    "missing": "missing",
}


def finish_of(reason: object) -> Finish:
    """What a server's finish reason means. No reason is a normal stop, and one that we do not know is a failure."""
    if reason is None or reason == "":
        return "stop"
    return _FINISHES.get(str(reason).strip().lower(), "failed")


def from_completion(body: Any) -> list[Sample]:
    """One sample for each choice. A body with no choice is one failed sample."""
    try:
        usage = body.get("usage") or {}
        spent = Usage(_count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens")))
        samples = [_choice(choice) for choice in body["choices"]]
        return [samples[0]._replace(usage=spent), *samples[1:]]
    except AttributeError, LookupError, TypeError, ValueError:
        return [from_error(body)]


def from_error(body: Any) -> Sample:
    """A request that was refused: filtered by a content policy, cut off by its token limit, or else failed."""
    message = str(body.get("error") or body) if isinstance(body, dict) else str(body)
    finish: Finish = "failed"
    if "content_filter" in message or "content_policy" in message:
        finish = "filtered"
    elif BUDGET_SPENT in message:
        finish = "length"
    return Sample("", finish, error=message[:2000])


def model_named_in(body: Any) -> str | None:
    """The model that a completion says it came from."""
    name = body.get("model") if isinstance(body, dict) else None
    return name if isinstance(name, str) and name else None


def _count(tokens: Any) -> int:
    """Some servers send a count as a string."""
    try:
        return int(float(tokens))
    except TypeError, ValueError, OverflowError:
        return 0


def _choice(choice: dict[str, Any]) -> Sample:
    message = choice["message"]
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part.get("text", "") for part in text if part.get("type") == "text")
    if not isinstance(text, str):
        raise TypeError("the content is not text")
    reasoning = message.get("reasoning") or message.get("reasoning_content")
    reason = choice.get("finish_reason") or choice.get("stop_reason")
    finish = finish_of(reason)
    if message.get("refusal") and not text:
        return Sample(str(message["refusal"]), finish, error=f"refused: {message['refusal']}")
    error = f"the reply ended with the finish reason {reason!r:.80}" if finish == "failed" else None
    entries = (choice.get("logprobs") or {}).get("content") or []
    pieces = [bytes(entry.get("bytes") or (entry.get("token") or "").encode()) for entry in entries]
    start = _start_of(text, pieces) if reasoning else 0
    values = [entry.get("logprob") for entry in entries[start:]]
    known = all(value is not None and value > PLACEHOLDER for value in values)
    sample = Sample(text, finish, values if values and known else None, reasoning=reasoning, error=error)
    return without_reasoning(sample, lambda count: b"".join(pieces[start : start + count]).decode(errors="ignore"))


def _start_of(text: str, pieces: list[bytes]) -> int:
    """The token at which the answer starts, in a list that may cover the reasoning too; the end if it is not there."""
    offset = b"".join(pieces).rfind(text.strip().encode()) if text.strip() else -1
    if offset < 0:
        return len(pieces)
    for i, piece in enumerate(pieces):
        offset -= len(piece)
        if offset < 0:
            return i
    return len(pieces)
