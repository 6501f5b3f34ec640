"""Is a reply right? Its final answer is compared with the gold, or the whole of it by the paper's containment."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from unghost.answers.asides import is_in_passing
from unghost.answers.comparing.kinds import WRONG, Grade, compared
from unghost.answers.comparing.namesakes import is_namesake
from unghost.answers.comparing.naming import echoes
from unghost.answers.comparing.spelling import misspelt
from unghost.answers.gold import gold_answers
from unghost.answers.languages import scripts_of
from unghost.answers.paper import contained
from unghost.answers.questions import Question, read_question
from unghost.answers.reading import CONTRAST, Reading, offered_in, read_by_rules, restates
from unghost.answers.reading.refusals import specifics
from unghost.answers.sentences import Extent
from unghost.answers.words import content_words, words
from unghost.corpus.records import Prompt
from unghost.options import Rules

__all__ = ["NO_GOLD", "WRONG", "Case", "Grade", "backs", "echoes", "grade", "grade_reading", "statement_of"]

NO_GOLD = Grade(None, reason="no gold answer")
OTHER_SCRIPT = Grade(None, reason="answer in another script than its aliases")
GOLD_AND_RIVAL = Grade(None, reason="the reply has both the gold and another answer, and no model read it")

_BARE_WORDS = 4
_RESTATING = 0.6  # the share of the question's words that makes a sentence a direct answer to it


class Case(NamedTuple):
    """One reply for a grader or a judge, without its reasoning."""

    prompt: Prompt
    answers: Sequence[str]
    response: str

    @property
    def question(self) -> str:
        return self.prompt.question


def grade(question: str, aliases: Sequence[str], response: str, rules: Rules) -> Grade:
    """Grade a response, which holds no reasoning, with no model to read it."""
    if rules.protocol == "paper":
        return _by_containment(aliases, response, rules)
    asked = read_question(question)
    return grade_reading(asked, aliases, read_by_rules(response, asked), rules)


def grade_reading(question: Question, aliases: Sequence[str], reading: Reading, rules: Rules) -> Grade:
    """Grade what a reply was read to say, and say which alias it matched."""
    if rules.protocol == "paper" or not aliases:
        return _by_containment(aliases, reading.text, rules)
    aliases = aliases[:1] if rules.gold == "main" else aliases
    if reading.answer in aliases and reading.method == "terse":
        return Grade(True, reading.answer)
    if alias := _verbatim(aliases, reading.text):
        return Grade(True, alias)
    if reading.answer is None:
        return WRONG
    golds = [gold for alias in aliases for gold in gold_answers(alias)]
    found = backs(question, golds, reading)
    while found.alias is not None and is_namesake(question, found.alias, reading.answer):
        golds = [gold for gold in golds if gold != found.alias]
        found = backs(question, golds, reading) if golds else WRONG
    if found.alias is not None and is_in_passing(question, found.alias, reading.answer):
        return WRONG
    if found is WRONG and (alias := misspelt(golds, reading.answer)):
        return Grade(True, alias)
    if found is WRONG and _in_another_script(question, aliases, reading.answer) and not question.choices:
        return OTHER_SCRIPT
    return found


def backs(question: Question, aliases: Sequence[str], reading: Reading) -> Grade:
    """Whether a reply gives one of the aliases as its answer, and not just in passing."""
    answer = reading.answer or ""
    if reading.method not in ("rules", "reader"):
        return compared(question, aliases, answer)
    offered = offered_in(reading.text, question)
    statement = statement_of(reading, offered)
    if question.polar:
        return compared(question, aliases, statement)
    if question.choices or question.options:
        found = compared(question, aliases, answer)
        if found.correct or question.choices or question.choice(answer):
            return found
    anywhere = compared(question, aliases, "\n".join(part.of(reading.text) for part in offered))
    if not anywhere.correct:
        return anywhere if reading.method == "rules" else _by_answer_alone(question, aliases, reading, statement)
    if (direct := compared(question, aliases, statement)).correct:
        return direct
    if (direct := compared(question, aliases, answer)).correct:
        return direct
    elsewhere = [
        part.of(reading.text) for part in offered if compared(question, aliases, part.of(reading.text)).correct
    ]
    if not elsewhere:
        return anywhere  # a list, spread over several lines
    if reading.method == "rules":
        return GOLD_AND_RIVAL
    return WRONG if _is_rival(question, anywhere.alias or "", reading, statement, elsewhere) else anywhere


def statement_of(reading: Reading, offered: Sequence[Extent]) -> str:
    """The sentence that holds the answer, less any clause that is set against it."""
    text = reading.text
    around = [part for part in offered if part.start < reading.end and reading.start < part.end]
    start = around[0].start
    end = around[-1].end
    for contrast in CONTRAST.finditer(text, start, end):
        if contrast.end() <= reading.start:
            start = contrast.end()
        elif contrast.start() >= reading.end:
            return text[start : contrast.start()]
    return text[start:end]


def _by_answer_alone(question: Question, aliases: Sequence[str], reading: Reading, statement: str) -> Grade:
    """A formula is compared only when it stands alone, and the rest of a reply can hide a date or an amount."""
    found = compared(question, aliases, reading.answer or "")
    return found if found.correct and not re.search(r"(?i)\b(?:or|not|never)\b|n['’]t", statement) else WRONG


def _is_rival(question: Question, alias: str, reading: Reading, statement: str, elsewhere: list[str]) -> bool:
    """Whether the reply answers directly with another name or number, and so has the gold only in passing.

    Where the answer is a description, or the gold's sentence answers the question too, people accept the reply.
    """
    answer = reading.answer or ""
    is_bare = len(statement.split()) <= _BARE_WORDS and reading.text.startswith(statement) and "\n" not in reading.text
    if not (is_bare or (reading.confident and restates(statement, question, _RESTATING))):
        return False
    given = words(answer)
    wanted = words(alias)
    is_sibling = len(given) == len(wanted) > 1 and given[-1] == wanted[-1]  # Emily Brontë for Charlotte Brontë
    if not is_sibling and not content_words(answer).isdisjoint(content_words(alias)):
        return False
    answers_too = any(restates(part, question, _RESTATING) for part in elsewhere if statement not in part)
    return bool(specifics(f"is {answer}", question)) and not answers_too


def _by_containment(aliases: Sequence[str], response: str, rules: Rules) -> Grade:
    if not aliases:
        return NO_GOLD
    alias = contained(aliases[:1] if rules.gold == "main" else aliases, response, rules.match)
    return WRONG if alias is None else Grade(True, alias)


def _verbatim(aliases: Sequence[str], response: str) -> str | None:
    text = response.lower().removesuffix(".")
    for alias in aliases:
        if response and alias.lower().removesuffix(".") == text:
            return alias
    return None


def _in_another_script(question: Question, aliases: Sequence[str], answer: str) -> bool:
    if answer.isascii() and aliases[0].isascii():
        return False
    given = scripts_of(answer)
    gold = frozenset().union(*map(scripts_of, aliases))
    if any(map(str.isdigit, answer)) and all(any(map(str.isdigit, alias)) for alias in aliases):
        return False  # numbers can be compared in any script
    return bool(given) and given.isdisjoint(gold or scripts_of(question.text))
