"""Telling a model's reasoning from its answer."""

import re
from bisect import bisect_left
from collections.abc import Callable

from unghost.corpus.records import Sample

_TAG = r"(?:think|thinking|reasoning|thought)"
_OPENS = re.compile(rf"<{_TAG}>|\[THINK\]", re.IGNORECASE)
_CLOSES = re.compile(rf"</{_TAG}>|\[/THINK\]", re.IGNORECASE)


def final_answer(text: str) -> str:
    """The text without its reasoning. Nothing is left of a reply whose reasoning never ends."""
    if "<" in text or "[" in text:
        text = _OPENS.split(_CLOSES.split(text)[-1])[0]
    return text.strip()


def still_reasoning(text: str) -> bool:
    return bool(_OPENS.search(_CLOSES.split(text)[-1]))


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
