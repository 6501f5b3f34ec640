"""What the default guard knows of a model's own output: how its samples agree, and how sure its tokens were.

Each feature is bounded, so that a model's confidence alone cannot outweigh a document that contradicts it.
"""

from math import log

from unghost.answers.consensus import Attempt
from unghost.answers.questions import read_question
from unghost.answers.sameness import support
from unghost.answers.status import Status
from unghost.signals.likelihood import token_scores

_MOST_DISSENT = log(4)
_LEAST_NATS = {"entropy": 1.0, "surprise": 0.4}  # a model can be this sure of a Ghost, so less doubt earns no more
_MOST_NATS = 8.0
_TWO_WAY = 0.3  # with two answers to choose from, samples agree and tokens look sure even by chance
_SHORT_REPLY = 8  # tokens. In a longer reply most doubt is about wording, so it counts for less.


def sample_features(attempt: Attempt) -> dict[str, float]:
    """The log-odds that another sample disagrees with the served one. Empty where there is no other."""
    others = [i for i, status in enumerate(attempt.statuses) if i != attempt.served and status is not Status.LOST]
    if attempt.reading is None or not others:
        return {}
    if attempt.served is None:  # the reply was given apart from the samples, and is worded like none of them
        question = read_question(attempt.question)
        answered = [attempt.readings[i] for i in others if attempt.statuses[i] is Status.ANSWERED]
        agreeing = sum(support(question, attempt.reading, other) for other in answered)
    else:
        agreeing = sum(attempt.clusters[i] == attempt.clusters[attempt.served] for i in others)
    dissent = log((len(others) - agreeing + 1) / (agreeing + 1))
    share = _share(attempt)
    return {"sampled": share, "dissent": share * max(-_MOST_DISSENT, min(dissent, _MOST_DISSENT))}


def token_features(attempt: Attempt) -> dict[str, float]:
    """The served sample's most doubtful token, by its entropy if that was recorded and else by its probability."""
    if attempt.served is None:
        return {}
    if entropies := token_scores(attempt, "entropies")[attempt.served]:
        return _doubt("entropy", max(entropies), len(entropies), attempt)
    if logprobs := token_scores(attempt, "logprobs")[attempt.served]:
        return _doubt("surprise", -min(logprobs), len(logprobs), attempt)
    return {}


def _share(attempt: Attempt) -> float:
    return _TWO_WAY if attempt.two_way else 1.0


def _doubt(name: str, nats: float, tokens: int, attempt: Attempt) -> dict[str, float]:
    share = _share(attempt) * min(1.0, _SHORT_REPLY / tokens) ** 2
    least = _LEAST_NATS[name]
    return {f"has_{name}": share, name: share * log(max(least, min(nats, _MOST_NATS)) / least)}
