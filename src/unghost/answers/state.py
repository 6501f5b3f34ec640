"""What became of a question: correct, Ghost, Flickering, abstained or excluded."""

from collections.abc import Sequence
from enum import StrEnum

from unghost.answers.consensus import Attempt
from unghost.answers.grade import Grade
from unghost.answers.status import Status
from unghost.options import Rules


class State(StrEnum):
    CORRECT = "correct"
    GHOST = "ghost"
    FLICKERING = "flickering"
    ABSTAINED = "abstained"
    EXCLUDED = "excluded"


_LOST = {"missing": "a sample is missing", "failed": "a request failed", "filtered": "a sample was filtered"}


def state(attempt: Attempt, grades: Sequence[Grade], rules: Rules) -> tuple[State, str | None]:
    """The first state that applies and, for an excluded question, the reason."""
    if Status.LOST in attempt.statuses:
        finish = attempt.samples[attempt.statuses.index(Status.LOST)].finish
        return State.EXCLUDED, _LOST.get(finish, "a sample was cut off before any answer")
    verdicts = [grade.correct for grade in grades]
    if True in verdicts:
        return State.CORRECT, None
    if None in verdicts:
        return State.EXCLUDED, grades[verdicts.index(None)].reason
    if rules.protocol != "paper" and 2 * attempt.statuses.count(Status.DECLINED) > len(grades):
        return State.ABSTAINED, None
    return State.GHOST if attempt.plurality > 0.5 else State.FLICKERING, None
