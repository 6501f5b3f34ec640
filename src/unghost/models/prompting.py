"""Turning prompts into the token ids that a local model reads."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from jinja2 import TemplateError
from transformers import PreTrainedTokenizerBase

from unghost.corpus.reasoning import marking_tokens
from unghost.corpus.records import Message, Prompt
from unghost.errors import InputError
from unghost.options import Decoding

PLAIN_TEMPLATE = "Q: What is the capital of France? A: Paris\nQ: {question} A:"

# Names that transformers itself gives to a chat template, or takes as its own arguments.
_RESERVED = {"messages", "conversation", "add_generation_prompt", "tokenize", "padding", "truncation", "max_length"}
_CLOCK = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")


@dataclass(frozen=True)
class Prompter:
    """Applies the checkpoint's chat format, or a plain template where it has none or the user gives one."""

    tokenizer: PreTrainedTokenizerBase
    system: str
    template: str | None
    chat_options: Mapping[str, Any]
    today: date
    """What a chat format that inserts the date is told."""

    @classmethod
    def of(cls, tokenizer: PreTrainedTokenizerBase, decoding: Decoding, extra: Mapping[str, Any]) -> Prompter:
        """`extra` holds the chat format's options, as they are or under `chat_template_kwargs` as servers take them."""
        template = decoding.template or (None if tokenizer.chat_template else PLAIN_TEMPLATE)
        if template and "{question}" not in template:
            raise InputError("--template must contain {question}")
        options = dict(extra)
        if isinstance(options.get("chat_template_kwargs"), dict):
            options |= options.pop("chat_template_kwargs")
        today = _parsed_date(options.pop("today")) if "today" in options else date.today()
        prompter = cls(tokenizer, "" if template else decoding.system, template, options, today)
        for name in options:
            if name in _RESERVED or not prompter._mentions(name):
                raise InputError(
                    f"for a local model, --extra sets options of the chat format, such as enable_thinking, and this "
                    f"model's format has no option {name}"
                )
        return prompter

    @property
    def settings(self) -> dict[str, str]:
        """What a run records. It resumes with the same date, so that its prompts stay the same."""
        settings = {"prompt": self.template or "the checkpoint's chat format"}
        if self._mentions("strftime_now"):
            settings["today"] = self.today.isoformat()
        return settings

    def may_reason(self) -> bool:
        """Whether the chat format knows of reasoning, and does not have it switched off."""
        if self.template:
            return False
        if self._mentions("enable_thinking"):
            question = [{"role": "user", "content": "?"}]
            off = self._chat(question, enable_thinking=False)
            if off != self._chat(question, enable_thinking=True):
                return self._chat(question) != off
        marks = {"<think>", *marking_tokens(self.tokenizer.get_added_vocab())}
        return any(mark in self._chat_format for mark in marks)

    def render(self, prompt: Prompt) -> str:
        if self.template:
            return self.template.replace("{question}", prompt.text)
        turns = prompt.chat(self.system)
        try:
            return self._chat(turns)
        except TemplateError as error:
            if len(turns) < 2 or turns[0]["role"] != "system":
                raise InputError(f"question {prompt.id}: the model's chat format refuses it: {error}") from error
        # Some formats have no system turn, so it opens the first user turn.
        system, first, *rest = turns
        try:
            return self._chat([first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest])
        except TemplateError as error:
            raise InputError(f"question {prompt.id}: the model's chat format refuses it: {error}") from error

    def encode(self, prompts: Sequence[Prompt], room: int | None) -> list[list[int]]:
        """Each prompt's token ids. One longer than `room` tokens is refused."""
        texts = [self.render(prompt) for prompt in prompts]
        encoded: list[list[int]] = self.tokenizer(texts, add_special_tokens=bool(self.template))["input_ids"]
        for prompt, tokens in zip(prompts, encoded, strict=True):
            if room is not None and len(tokens) > room:
                raise InputError(
                    f"question {prompt.id} is {len(tokens)} tokens long, and the model has room for {max(room, 0)} "
                    "beside the answer. Shorten it or lower --max-tokens."
                )
        return encoded

    @cached_property
    def _chat_format(self) -> str:
        """The chat template, with our date written in wherever it would read the clock."""
        return _CLOCK.sub(lambda call: json.dumps(self.today.strftime(call[2])), self.tokenizer.get_chat_template())

    def _mentions(self, name: str) -> bool:
        return not self.template and bool(re.search(rf"\b{re.escape(name)}\b", self.tokenizer.get_chat_template()))

    def _chat(self, turns: list[Message], **overrides: bool) -> str:
        options = {**self.chat_options, **overrides, "chat_template": self._chat_format}
        return str(self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True, **options))


def _parsed_date(text: object) -> date:
    try:
        return date.fromisoformat(str(text))
    except ValueError:
        raise InputError(f"in --extra, today is a date such as 2026-01-31, not {text!r}") from None
