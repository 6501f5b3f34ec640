"""Two counts that show how much an audit's grades owe to the way in which the gold is matched."""

from collections.abc import Sequence
from itertools import compress

from unghost.analysis.study import Study
from unghost.answers.grade import echoes
from unghost.answers.paper import contained
from unghost.options import Rules

_MATCH = Rules(protocol="paper").match


def labels_differ(study: Study) -> int:
    """Questions that the paper's containment would call right where we do not, or the reverse."""
    questions = zip(study.records, study.attempts, study.correct.tolist(), strict=True)
    return sum(
        _is_contained(record.answers, attempt.responses) != correct
        for record, attempt, correct in compress(questions, study.correct | study.wrong)
        if record.answers
    )


def echoed_matches(study: Study) -> int:
    """Correct open questions whose every match is an alias made of the question's own words."""
    echoed = 0
    for attempt, verdict in compress(zip(study.attempts, study.verdicts, strict=True), study.correct):
        for graded in verdict.grades:
            if graded.correct and not (graded.alias and echoes(attempt.prompt.question, graded.alias)):
                break
        else:
            echoed += not attempt.two_way
    return echoed


def _is_contained(aliases: Sequence[str], responses: Sequence[str]) -> bool:
    """The two quick tests settle most questions with no text split into words."""
    if not set(responses).isdisjoint(aliases):
        return True
    if (said := " ".join(responses).lower()).isascii():
        aliases = [alias for alias in aliases if _may_be_in(said, alias)]
    return bool(aliases) and any(contained(aliases, text, _MATCH) is not None for text in dict.fromkeys(responses))


def _may_be_in(said: str, alias: str) -> bool:
    """ASCII text in lower case lacks an alias if it lacks its first word, where that is plain letters."""
    first_word = alias.partition(" ")[0]
    return first_word.lower() in said or not (first_word.isascii() and first_word.isalpha())
