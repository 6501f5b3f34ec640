"""Turning prompts into the token ids that a local model reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jinja2 import TemplateError

from unghost.corpus.records import Message, Prompt
from unghost.errors import InputError
from unghost.options import Decoding

PLAIN_TEMPLATE = "Q: What is the capital of France? A: Paris\nQ: {question} A:"


@dataclass(frozen=True)
class Prompter:
    """Applies the checkpoint's chat format, or a plain template where it has none or the user gives one."""

    tokenizer: Any
    system: str
    template: str | None

    @classmethod
    def of(cls, tokenizer: Any, decoding: Decoding) -> "Prompter":
        template = decoding.template or (None if tokenizer.chat_template else PLAIN_TEMPLATE)
        if template and "{question}" not in template:
            raise InputError("--template must contain {question}")
        return cls(tokenizer, "" if template else decoding.system, template)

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
            return self._chat([turns[1] | {"content": f"{turns[0]['content']}\n\n{turns[1]['content']}"}, *turns[2:]])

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

    def _chat(self, turns: list[Message]) -> str:
        return str(self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True))
