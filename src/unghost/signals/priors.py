"""What the question alone says about its difficulty."""

import re
from math import log1p

import numpy as np

from unghost.answers.questions import read_question
from unghost.signals.context import SignalContext
from unghost.signals.text import size
from unghost.stats.estimate import Floats

_KINDS = [
    re.compile(kind, re.IGNORECASE)
    for kind in (
        r"\bwho",
        r"\b(?:when|year|date)\b",
        r"\b(?:where|city|country|capital)\b",
        r"\bhow (?:many|much)\b",
        r"\d",
    )
]


def question_priors(question: str) -> list[float]:
    """Ten numbers: the question's length, names, longest word, script and kind."""
    tokens = question.split()
    return [
        log1p(size(question)),
        log1p(sum(token[0].isupper() for token in tokens[1:])),
        log1p(max(map(len, tokens), default=0)),
        float(not question.isascii()),
        float(read_question(question).two_way),
        *(float(bool(kind.search(question))) for kind in _KINDS),
    ]


def question_features(context: SignalContext) -> Floats:
    return np.array([question_priors(one.question) for one in context.attempts])
