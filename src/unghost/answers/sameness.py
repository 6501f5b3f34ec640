"""Whether two replies give the same answer. Nothing here sees gold."""

import re

from unghost.answers.grade import backs
from unghost.answers.identifiers import identifiers_in
from unghost.answers.kinds import chosen
from unghost.answers.languages import language_of
from unghost.answers.localising import local_spellings
from unghost.answers.maths import is_maths, same_maths, without_latex
from unghost.answers.questions import Question
from unghost.answers.reading import Reading
from unghost.answers.refusals import specifics
from unghost.answers.span import Span, span, spans_agree
from unghost.answers.words import is_unspaced, jaccard, words
from unghost.corpus.records import Compact
from unghost.options import Rules

_ONLY_WORDS = re.compile(r"[A-Za-z ,.'-]*").fullmatch
_PREDICATE_ENDING = re.compile(r"是[^，、。]{3,}(\w[^\W的])。$|(\w\w)(?:です|でした|である)。$")
_DEFAULT = Rules()
_SENTENCE_WORDS = 6
_LONGEST_ALIAS = 200  # characters of one answer that are looked for in another


class Gist(Compact, frozen=True):
    """What is compared of an answer. Answers that both have `keys` and share none differ, whatever else they share."""

    span: Span
    keys: frozenset[str] = frozenset()
    maths: str | None = None


def gist(reading: Reading, question: Question, rules: Rules) -> Gist:
    if rules.protocol == "paper":
        return Gist(span(reading.text, question))
    answer = reading.answer or ""
    if question.choices and (label := chosen(question, answer)):
        return Gist(Span(frozenset([f"option {label}"])))
    if _ONLY_WORDS(answer):
        return Gist(span(answer, question), _names_in_sentence(answer, question))
    plain = without_latex(answer)
    spelling = local_spellings(plain, language_of(question.text))[0]
    return Gist(span(spelling, question), identifiers_in(answer) or _names_in_sentence(spelling, question), plain)


def agree(first: Gist, second: Gist, rules: Rules) -> bool:
    if first.maths and second.maths and is_maths(first.maths, second.maths):
        return bool(same_maths(first.maths, second.maths))
    if first.keys and second.keys and jaccard(first.keys, second.keys) < rules.tau and not _nested(first, second):
        return False
    return spans_agree(first.span, second.span, rules.tau, conflicts=rules.protocol != "paper")


def support(question: Question, served: Reading, other: Reading) -> float:
    """How far another reply backs the served one: 1 if either would pass for the other, else their answers' overlap."""
    if served.text == other.text:
        return 1.0
    if served.answer is None or other.answer is None:
        return 0.0
    for answer, reading in ((served.answer, other), (other.answer, served)):
        if backs(question, [answer[:_LONGEST_ALIAS]], reading).correct:
            return 1.0
    first, second = (gist(reading, question, _DEFAULT) for reading in (served, other))
    return jaccard(first.span.words, second.span.words)


def _nested(first: Gist, second: Gist) -> bool:
    return first.keys <= second.keys or second.keys <= first.keys


def _names_in_sentence(answer: str, question: Question) -> frozenset[str]:
    """What tells apart two whole sentences of one frame: their names or, in a script with no capitals, how they end."""
    if not answer.endswith((".", "。")):
        return frozenset()
    written = words(answer)
    if len(written) < _SENTENCE_WORDS:
        return frozenset()
    if is_unspaced(written[-1]):
        ending = _PREDICATE_ENDING.search(answer)
        return frozenset([ending[1] or ending[2]] if ending else [])
    return frozenset(specifics(answer, question))
