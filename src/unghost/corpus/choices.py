"""Multiple choice: the options go into the question as lettered lines, and the gold becomes a letter."""

import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

from unghost.corpus import cells
from unghost.corpus.records import Prompt

_LETTERED = r"\(?{letter}[.):]\s*"


class Choices(NamedTuple):
    """A question's options. `labels` are the source's names for them, which are usually letters.

    `typed` is true where the source can tell the index 2 from the option "2", which a CSV file cannot.
    """

    texts: Sequence[str]
    labels: Sequence[str]
    typed: bool

    def added_to(self, prompt: Prompt) -> Prompt:
        """The prompt with one line for each option, unless its question lists them already."""
        lettered = list(zip(ascii_uppercase, self.texts, strict=False))
        if all(
            re.search(_LETTERED.format(letter=letter) + re.escape(text), prompt.question) for letter, text in lettered
        ):
            return prompt
        lines = "".join(f"\n{letter}. {text}" for letter, text in lettered)
        turns = list(prompt.turns)
        if turns and turns[-1]["role"] == "user":
            turns[-1] = {"role": "user", "content": turns[-1]["content"] + lines}
        return prompt._replace(question=prompt.question + lines, turns=tuple(turns))

    def letters(self, gold: Any) -> list[str]:
        """Each gold answer as its option's letter. One that names no option stays as it is."""
        items = cells.listed(gold)
        if items is None:
            items = [gold]
        return [
            self._letter(alias, is_number=not isinstance(item, str)) for item in items for alias in cells.aliases(item)
        ]

    def _letter(self, gold: str, *, is_number: bool) -> str:
        if gold.strip("().") in self.labels:
            return ascii_uppercase[self.labels.index(gold.strip("()."))]
        as_text = ascii_uppercase[self.texts.index(gold)] if gold in self.texts else None
        if not gold.isdecimal():
            return as_text or gold
        as_index = ascii_uppercase[int(gold)] if int(gold) < len(self.texts) else None
        if as_text and as_index and as_text != as_index:
            if not self.typed:
                raise ValueError(f"the gold {gold} may be the option {as_text} or {as_index}. Write it as a letter.")
            return as_index if is_number else as_text
        letter = as_text or as_index
        if letter is None:
            raise ValueError(f"the gold {gold} is none of the {len(self.texts)} options. An index counts from 0.")
        return letter


def choices_in(cell: Any) -> Choices | None:
    """The options in a list, in an object with a letter for each, or in ARC's object. None for anything else."""
    value = cells.unnested(cell)
    labels = None
    if isinstance(value, dict) and {"text", "label"} <= value.keys():
        labels = [str(label) for label in value["label"]]
        value = value["text"]
    elif isinstance(value, dict) and list(value) == list(ascii_uppercase[: len(value)]):
        value = [text for text in value.values() if text is not None]
    items = cells.listed(value)
    if items is None or not 2 <= len(items) <= len(ascii_uppercase):
        return None
    if not all(isinstance(item, str | int | float) for item in items):
        return None
    letters = list(ascii_uppercase[: len(items)])
    texts = _without_letters([cells.canonical(cells.text(item) or "") for item in items])
    typed = not isinstance(cell, str) and all(isinstance(item, str) for item in items)
    return Choices(texts, labels if labels and len(labels) == len(items) else letters, typed)


def _without_letters(texts: list[str]) -> list[str]:
    """Some sources write "A) Paris" in the option itself."""
    marks = [
        re.match(_LETTERED.format(letter=letter), text) for letter, text in zip(ascii_uppercase, texts, strict=False)
    ]
    stripped = [mark.string[mark.end() :] for mark in marks if mark]
    return stripped if len(stripped) == len(texts) else texts
