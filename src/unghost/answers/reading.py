"""What a reply is taken to say."""

from typing import NamedTuple

from unghost.answers.status import declines
from unghost.corpus.reasoning import final_answer


class Reading(NamedTuple):
    """`text` is the reply without its reasoning, and `answer` its final answer, found at `text[start:end]`.

    `answer` is None where the reply gives none. `asserts` is false only for nothing but refusal and pleasantry.
    """

    text: str
    answer: str | None
    start: int
    end: int
    asserts: bool
    method: str


def read_by_rules(reply: str) -> Reading:
    text = final_answer(reply)
    if declines(text):
        return Reading(text, None, 0, 0, asserts=False, method="rules")
    return Reading(text, text, 0, len(text), asserts=True, method="rules")
