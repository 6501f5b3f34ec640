"""Signals that need only the text of the samples."""

from math import log1p

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.answers.questions import read_question
from unghost.answers.words import content_words, stems, words
from unghost.signals.context import SignalContext
from unghost.stats.estimate import Floats


def disagreement(context: SignalContext) -> Floats:
    context.need_pairs()
    return context.each(lambda one: one.disagreement)


def first_sentence_disagreement(context: SignalContext) -> Floats:
    return context.dispersions[:, 1]


def lexical(context: SignalContext) -> Floats:
    return context.dispersions[:, 0]


def length(context: SignalContext) -> Floats:
    return context.each(lambda one: sum(map(size, one.responses)) / len(one.responses))


def mismatch(context: SignalContext) -> Floats:
    context.need_pairs()
    return context.each(lambda one: 1 - (one.responses.count(one.responses[0]) - 1) / (len(one.responses) - 1))


def size(text: str) -> int:
    """Words, or characters in a script without spaces."""
    return len(text.split()) if text.isascii() else len(words(text))


def served_text(one: Attempt) -> str:
    """The served answer, or the first response where the attempt abstains."""
    return one.responses[0] if one.answer is None else one.answer


def form_features(context: SignalContext) -> Floats:
    """`[questions, 6]`: the served answer's size and shape, and how much of it merely repeats the question."""

    def row(one: Attempt) -> list[float]:
        text = served_text(one)
        content = stems(content_words(text))
        count = size(text)
        echo = len(content & read_question(one.question).echo) / max(len(content), 1)
        return [
            log1p(len(text)),
            log1p(count),
            count == 1,
            len(text) < 3 and text.isalpha(),
            any(map(str.isdigit, text)),
            echo,
        ]

    return np.array([row(one) for one in context.attempts], dtype=float)
