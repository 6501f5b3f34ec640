"""Is a reply right? Its final answer is compared with the gold, or the whole of it by the paper's containment."""

from collections.abc import Sequence
from typing import NamedTuple

from unghost.answers.comparing.kinds import WRONG, Grade, compared
from unghost.answers.comparing.namesakes import is_namesake
from unghost.answers.comparing.naming import echoes
from unghost.answers.denials import NEGATION, guesses
from unghost.answers.gold import gold_answers
from unghost.answers.languages import scripts_of
from unghost.answers.numbers import is_number
from unghost.answers.paper import contained
from unghost.answers.questions import Question, read_question
from unghost.answers.reading import Reading, read_by_rules
from unghost.answers.reading.prose import BARE_WORDS, CONCLUSION, offered_in, restates, statement_of
from unghost.answers.reading.refusals import specifics
from unghost.answers.words import words
from unghost.corpus.records import Prompt
from unghost.options import Rules

__all__ = ["NO_GOLD", "WRONG", "Case", "Grade", "backs", "echoes", "grade", "grade_reading"]

NO_GOLD = Grade(None, reason="no gold answer")
OTHER_SCRIPT = Grade(None, reason="answer in another script than its aliases")
GOLD_AND_RIVAL = Grade(None, reason="the reply has both the gold and another answer, and no model read it")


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
    golds = gold_answers(aliases)
    found = backs(question, golds, reading)
    while found.alias is not None and is_namesake(question, found.alias, reading.answer):
        golds = [gold for gold in golds if gold != found.alias]
        found = backs(question, golds, reading) if golds else WRONG
    if found is WRONG and _in_another_script(question, aliases, reading.answer) and not question.choices:
        return OTHER_SCRIPT
    return found


def backs(question: Question, aliases: Sequence[str], reading: Reading) -> Grade:
    """Whether a reply gives one of the aliases as its answer, and not just in passing."""
    answer = reading.answer or ""
    if reading.method not in ("rules", "reader") or question.choices or (question.options and question.choice(answer)):
        return compared(question, aliases, answer)
    offered = offered_in(reading.text, question)
    statement = statement_of(reading.text, reading.extent, offered)
    found = compared(question, aliases, statement)
    if found.correct or question.polar:
        return found
    # A formula is compared only when it stands alone, and the rest of a sentence can hide a date or an amount.
    is_doubted = NEGATION.search(statement) or guesses(statement, question)
    if not is_doubted and (found := compared(question, aliases, answer)).correct:
        return found
    return _elsewhere(question, aliases, reading, statement, [part.of(reading.text) for part in offered])


def _elsewhere(
    question: Question, aliases: Sequence[str], reading: Reading, statement: str, sentences: list[str]
) -> Grade:
    """People accept a reply that has the gold anywhere, unless its one direct answer is a rival."""
    found = compared(question, aliases, "\n".join(sentences))
    if found.alias is None:
        return found
    holding = [sentence for sentence in sentences if compared(question, aliases, sentence).correct]
    if not holding:
        return WRONG if guesses(statement, question) else found  # a list may be spread over several lines
    if not _is_rival(question, found.alias, reading.answer or ""):
        return found
    if reading.method == "rules":
        return GOLD_AND_RIVAL
    if not set(filter(is_number, words(found.alias))) <= set(words(reading.text)):
        return WRONG  # only a date's year, where the answer is another date
    is_bare = len(statement.split()) <= BARE_WORDS + 1 and reading.text.startswith(statement)
    is_sure = reading.confident and (len(sentences) == 1 or restates(statement, question))
    is_direct = is_bare or is_sure or (statement == sentences[0] and restates(statement, question, 1.0))
    answers_too = any(
        CONCLUSION.search(sentence) or (statement not in sentence and restates(sentence, question))
        for sentence in holding
    )
    return WRONG if is_direct and not answers_too else found


def _is_rival(question: Question, alias: str, answer: str) -> bool:
    """Whether an answer has another number where the alias is one, or another name where it is not."""
    is_numeric = any(map(str.isdigit, alias)) or all(map(is_number, words(alias)))
    others = specifics(answer, question, from_start=True).difference(words(alias))
    return any(is_number(word) == is_numeric for word in others)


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
