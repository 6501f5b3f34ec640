"""Telling a model's reasoning from its answer."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable

from unghost.corpus.records import Sample

_TAG = r"(?:seed:)?(?:think|thinking|reasoning|thought)"
_OPENS = re.compile(
    rf"<{_TAG}>"
    r"|\[THINK\]"  # Mistral
    r"|◁think▷"  # Kimi
    r"|<\|channel>thought"  # Gemma
    r"|<\|(?:begin_of_thought|START_THINKING)\|>"
    r"|<\|channel\|>\s*(?:analysis|commentary)"  # harmony
    r"|^(?-i:analysis(?=[A-Z]))",  # harmony, from a server that strips its special tokens
    re.IGNORECASE,
)
_CLOSES = re.compile(
    rf"</{_TAG}>|\[/THINK\]|◁/think▷|<channel\|>|<\|channel\|>\s*final[^<]{{0,20}}(?:<\|constrain\|>\w+)?<\|message\|>"
    r"|(?-i:assistantfinal)|<\|(?:end_of_thought|END_THINKING)\|>(?:\s*<\|(?:begin_of_solution|START_RESPONSE)\|>)?",
    re.IGNORECASE,
)
_END_OF_TURN = re.compile(r"<\|(?:return|end|im_end|eot_id|end_of_solution|END_RESPONSE)\|>\s*$|<turn\|>\s*$")
_MARKING_TOKEN = re.compile(
    rf"</?{_TAG}>|\[/?THINK\]|◁/?think▷|<\|channel>|<channel\|>|<\|(?:channel|message)\|>", re.IGNORECASE
)


def final_answer(text: str) -> str:
    """The text without its reasoning. Nothing is left of a reply whose reasoning never ends."""
    if "<" in text or "[" in text or "◁" in text or "analysis" in text or "assistantfinal" in text:
        text = _END_OF_TURN.sub("", _OPENS.split(_CLOSES.split(text)[-1])[0])
    return text.strip()


def still_reasoning(text: str) -> bool:
    return bool(_OPENS.search(_CLOSES.split(text)[-1]))


def marking_tokens(special_tokens: Iterable[str]) -> frozenset[str]:
    """Those of a tokenizer's special tokens that mark reasoning. They must be kept when a reply is decoded."""
    return frozenset(filter(_MARKING_TOKEN.fullmatch, special_tokens))


def opened_by(prompt: str) -> str:
    """The mark of reasoning with which a chat template ends a prompt, if any. It belongs in front of the reply."""
    ending = prompt.rstrip()[-40:]
    return next((mark[0] for mark in _OPENS.finditer(ending) if mark.end() == len(ending)), "")


def without_reasoning(sample: Sample, prefix: Callable[[int], str]) -> Sample:
    """Move finished reasoning out of the text and its token scores. `prefix(n)` is the text of the first n tokens."""
    closings = list(_CLOSES.finditer(sample.text))
    if not closings:
        return sample
    counts = range(len(sample.logprobs or ()))
    start = bisect_left(counts, True, key=lambda n: len(_CLOSES.findall(prefix(n))) >= len(closings))
    return sample._replace(
        text=sample.text[closings[-1].end() :].strip(),
        reasoning=sample.text[: closings[-1].end()],
        logprobs=(sample.logprobs or ())[start:] or None,
        entropies=(sample.entropies or ())[start:] or None,
    )
