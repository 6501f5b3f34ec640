"""Grading and comparing many replies at once. The rules see only those that are not obviously different answers."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from unghost.answers.grade import WRONG, Grade, grade_reading
from unghost.answers.outlines import can_be_outlined, outlines, unrelated
from unghost.answers.questions import Question, read_question
from unghost.answers.reading import Reading
from unghost.answers.sameness import support
from unghost.corpus.records import Compact, Prompt
from unghost.options import Rules

_FEWEST_OUTLINED = 8  # pairs; a proxy has fewer, and the rules then take less time than the arrays


class ReadCase(Compact, frozen=True):
    """A prompt, its gold answers, and the reading of a reply to it."""

    prompt: Prompt
    aliases: tuple[str, ...]
    reading: Reading


def graded_by_rules(cases: Sequence[ReadCase], rules: Rules) -> list[Grade]:
    unrelated_to_gold = set() if rules.protocol == "paper" else _unrelated_to_gold(cases)
    grades = []
    for place, case in enumerate(cases):
        question = read_question(case.prompt.question)
        is_obvious = place in unrelated_to_gold and can_be_outlined(question)
        grades.append(WRONG if is_obvious else grade_reading(question, case.aliases, case.reading, rules))
    return grades


def supports(questions: Sequence[Question], served: Sequence[Reading], others: Sequence[Reading]) -> list[float]:
    """For each question, how far the other reply backs the served one."""
    if len(questions) < _FEWEST_OUTLINED:
        return list(map(support, questions, served, others, strict=True))
    are_unrelated = unrelated(*(outlines([reading.text for reading in side]) for side in (served, others)))
    found = []
    for question, one, other, is_unrelated in zip(questions, served, others, are_unrelated.tolist(), strict=True):
        is_obvious = is_unrelated and one.method == other.method == "terse" and can_be_outlined(question)
        found.append(0.0 if is_obvious else support(question, one, other))
    return found


def _unrelated_to_gold(cases: Sequence[ReadCase]) -> set[int]:
    """The places of the terse replies that have nothing to do with any of their aliases."""
    doubtful = {
        place: case
        for place, case in enumerate(cases)
        if case.reading.method == "terse" and case.aliases and case.reading.answer not in case.aliases
    }
    if not doubtful:
        return set()
    golds: dict[tuple[str, ...], int] = {}
    gold_of_case = [golds.setdefault(case.aliases, len(golds)) for case in doubtful.values()]
    first_aliases = np.cumsum([0, *map(len, golds)])[:-1]
    of_golds = np.bitwise_or.reduceat(outlines(list(chain.from_iterable(golds))), first_aliases)
    of_replies = outlines([case.reading.text for case in doubtful.values()])
    return set(np.compress(unrelated(of_replies, of_golds[gold_of_case]), list(doubtful)).tolist())
