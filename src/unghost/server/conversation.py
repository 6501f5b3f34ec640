"""What a chat request asks, and the passages that its reply is held to."""

import re
from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

from unghost.corpus import cells
from unghost.corpus.records import Message, Prompt
from unghost.errors import InputError

PASSAGES_FIELD = "context"

_TOOL_ROLES = ("tool", "function")
_SHORTEST_DOCUMENT = 300  # characters; a user's turn that is shorter holds no document
_QUESTION = re.compile(r"(?:[^.!?。！？\n]|\.(?=\S))*[?？]+")


def new_id() -> str:
    return uuid4().hex


def prompt_of(body: Mapping[str, Any], grounded: bool = False) -> Prompt:
    """The request's prompt, under a new id. Its question is empty if no user's turn has any text."""
    passages = _given_passages(body.get(PASSAGES_FIELD))
    turns = turns_of(body)
    asked = [i for i, turn in enumerate(turns) if turn["role"] == "user"]
    if not asked:
        return Prompt(new_id(), "", passages)
    question = turns[asked[-1]]["content"].strip()
    if grounded:
        told = (_told(turn, is_last_question=i == asked[-1]) for i, turn in enumerate(turns))
        passages += tuple(filter(None, told))
    conversation = tuple(map(_for_any_model, turns)) if len(turns) > 1 else ()
    return Prompt(new_id(), question, tuple(dict.fromkeys(passages)), conversation)


def turns_of(body: Mapping[str, Any]) -> Sequence[Message]:
    """The turns that have text, or none if the messages cannot be read."""
    messages = body.get("messages")
    if not isinstance(messages, list):
        return ()
    try:
        turns = cells.messages(messages) or ()
    except ValueError:
        return ()
    return [turn for turn in turns if turn["content"].strip()]


def has_media(body: Mapping[str, Any]) -> bool:
    """Whether readable messages hold an image, a sound or a file."""
    contents = [turn["content"] for turn in body["messages"] if isinstance(turn.get("content"), list)]
    return any(isinstance(part, dict) and part.get("type") != "text" for content in contents for part in content)


def _told(turn: Message, *, is_last_question: bool) -> str:
    """What a turn gives as fact. A user's question gives nothing, since its premise may be false."""
    text = turn["content"].strip()
    if turn["role"] != "user" or len(text) >= _SHORTEST_DOCUMENT:
        return text
    return "" if is_last_question else _QUESTION.sub("", text).strip()


def _given_passages(field: Any) -> tuple[str, ...]:
    if field is None:
        return ()
    texts = field if isinstance(field, list) else [field]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(f"{PASSAGES_FIELD} must be a text or a list of texts")
    return cells.passages(texts)


def _for_any_model(turn: Message) -> Message:
    """A verifier made no tool call, so its server would refuse a turn that answers one."""
    if turn["role"] in _TOOL_ROLES:
        return {"role": "user", "content": f"A tool returned:\n{turn['content']}"}
    return turn
