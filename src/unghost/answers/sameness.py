"""Whether two replies give the same answer. Nothing here sees gold."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Postfix, Prefix

from unghost.answers.comparing.identifiers import identifiers_in
from unghost.answers.comparing.kinds import chosen
from unghost.answers.comparing.localising import local_spellings
from unghost.answers.comparing.maths import is_maths, same_maths, without_latex
from unghost.answers.comparing.quantities import in_other_units
from unghost.answers.comparing.span import Span, span, spans_agree
from unghost.answers.denials import asserted, guesses
from unghost.answers.grade import backs
from unghost.answers.languages import language_of
from unghost.answers.lexicon import FUNCTION_WORDS
from unghost.answers.paper.first_sentence import first_sentence
from unghost.answers.questions import Question
from unghost.answers.reading import Reading
from unghost.answers.reading.refusals import new_words, specifics
from unghost.answers.words import jaccard, words
from unghost.corpus.records import Compact
from unghost.options import Rules

_ONLY_WORDS = re.compile(r"[A-Za-z ,.'-]*").fullmatch
_PREDICATE_ENDING = re.compile(r"是[^，、。]{3,}(\w[^\W的])。$|(\w\w)(?:です|でした|である)。$")
_ASKS_WHY = re.compile(r"(?i)\b(?:why|how (?:do|does|did|can|should)|explain|describe|summari[sz]e)\b")
_DEFAULT = Rules()
_SENTENCE_WORDS = 6
_LONGEST_ALIAS = 200  # characters of one answer that are looked for in another


class Gist(Compact, frozen=True):
    """What is compared of an answer.

    `keys` are its codes or, in a whole sentence, its names and numbers. They count for more than its other words.
    `unspaced` is a sentence in a script that has neither spaces nor capitals.
    """

    span: Span
    keys: frozenset[str] = frozenset()
    is_sentence: bool = False
    maths: str | None = None
    unspaced: str | None = None


def gists(readings: Sequence[Reading], question: Question, rules: Rules) -> list[Gist]:
    """The gists of replies that are to be compared with each other."""
    if rules.protocol == "paper":
        return [Gist(span(first_sentence(reading.text), question)) for reading in readings]
    answers = [reading.answer or "" for reading in readings]
    with_keys = not question.two_way and any(map(_is_sentence, answers))
    return [_gist(answer, question, with_keys=with_keys) for answer in answers]


def _gist(answer: str, question: Question, *, with_keys: bool) -> Gist:
    if question.choices and (label := chosen(question, answer)):
        return Gist(Span(frozenset([f"option {label}"])))
    if not with_keys and _ONLY_WORDS(answer):
        return Gist(span(answer, question))
    plain = without_latex(answer)
    spelling = local_spellings(plain, language_of(question.text))[0]
    keys = identifiers_in(answer) or (_names_and_numbers(spelling, question) if with_keys else frozenset())
    return Gist(span(spelling, question), keys, _is_sentence(answer), plain, spelling if "。" in answer else None)


def agree(first: Gist, second: Gist, rules: Rules, question: Question) -> bool:
    if first.maths and second.maths and is_maths(first.maths, second.maths):
        return bool(same_maths(first.maths, second.maths))
    if first.unspaced and second.unspaced and _swap_one_word(first.unspaced, second.unspaced):
        return False
    if first.keys and second.keys:
        overlap = jaccard(first.keys, second.keys)
        is_nested = first.keys <= second.keys or second.keys <= first.keys
        if overlap < rules.tau and not is_nested:
            return False
        has_sentence = first.is_sentence or second.is_sentence
        denies = first.span.negated or second.span.negated
        if has_sentence and is_nested and overlap >= rules.tau and not denies and not _ASKS_WHY.search(question.text):
            return True
    return spans_agree(first.span, second.span, rules.tau, conflicts=rules.protocol != "paper")


def support(question: Question, served: Reading, other: Reading) -> float:
    """How far another reply backs the served one: 1 if either would pass for the other, else their answers' overlap."""
    if served.text == other.text:
        return 1.0
    if served.answer is None or other.answer is None:
        return 0.0
    for answer, reading in ((served.answer, other), (other.answer, served)):
        claimed = asserted(answer, question)
        remaining = set(new_words(claimed, question)) - FUNCTION_WORDS
        only_denies = claimed != answer and not any(word[-1].isalnum() for word in remaining)
        if only_denies or guesses(answer, question):
            continue
        if backs(question, [claimed[:_LONGEST_ALIAS]], reading).correct:
            return 1.0
    first, second = gists([served, other], question, _DEFAULT)
    if _denies(first.span, second.span) or _denies(second.span, first.span):
        return 0.0
    if in_other_units(words(served.answer), words(other.answer)):
        return 0.0
    if guesses(served.answer, question) and first.span.words != second.span.words:
        return 0.0
    if (first.is_sentence or second.is_sentence) and first.keys and first.keys == second.keys:
        return float(agree(first, second, _DEFAULT, question))
    return jaccard(first.span.words, second.span.words)


def _swap_one_word(first: str, second: str) -> bool:
    """Whether two sentences are the same but for one word, which must then be their answer."""
    start = Prefix.similarity(first, second)
    end = Postfix.similarity(first[start:], second[start:])
    swapped = [text[start : len(text) - end] for text in (first, second)]
    return all(len(word) > 1 for word in swapped) and set(swapped[0]).isdisjoint(swapped[1])


def _denies(first: Span, second: Span) -> bool:
    return not first.denied.isdisjoint(second.words - second.denied)


def _is_sentence(answer: str) -> bool:
    return answer.endswith((".", "。")) and len(words(answer)) >= _SENTENCE_WORDS


def _names_and_numbers(answer: str, question: Question) -> frozenset[str]:
    """In a script with no capitals, a sentence's name is known by its place: it is the end of the predicate."""
    if answer.endswith("。"):
        ending = _PREDICATE_ENDING.search(answer)
        return frozenset([ending[1] or ending[2]] if ending else [])
    return frozenset(specifics(answer, question, from_start=not _is_sentence(answer)))
