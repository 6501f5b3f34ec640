"""A sentence that gives one name or number as its answer, and has the gold only in a remark about it."""

import re

from unghost.answers.comparing.kinds import compared
from unghost.answers.lexicon import FUNCTION_WORDS
from unghost.answers.questions import Question
from unghost.answers.reading.refusals import specifics
from unghost.answers.words import content_words, stems, words

_OPENS_REMARK = re.compile(
    r",? (?:who|whom|whose)\b|, (?:which|with|where|[a-z]+ing(?= )|(?:up|down) from)\b"
    r"|, an? (?:[a-z]+ ){1,2}of\b|, (?:\w+ )?(?:above|below|behind|ahead of|beating|next to)\b"
    r"|,? and (?=(?:\S+ ){1,4}(?:is|was|are|were|has) |(?:[a-z]+ ){2,4}\W?\d)"
    r"|,? (?:after|before|while|despite|alongside|unlike|(?:inspired|influenced|followed|succeeded) by)\b"
)
_CONCESSION = re.compile(r"(?:Although|Though|While|Whereas|Despite) [^,]+, ")
# A remark that names, places or counts the answer again may be the answer in other words.
_PUTS_AGAIN = re.compile(
    r"(?i)\b(?:known|called|named?|referred|also|now|mean(?:s|ing)|translat|stands|equ(?:al|ivalent)|part of|located"
    r"|includ|so\b|making|being|which (?:is|was|are|were) (?!\w+ed\b))"
)
_COPULA = re.compile(r"\b(?:is|was|are|were)\b")
_BARE_ANSWER = re.compile(r"(?:It(?: is| was|['’]s) (?:the )?)?(?:[A-Z0-9]\S* ?)+")
_RESTATING = 0.5  # the share of the question's words with which a clause answers it


def is_in_passing(question: Question, alias: str, sentence: str) -> bool:
    """Whether the main clause answers with a rival of the alias's kind: "It was Brontë, who admired Austen"."""
    clauses = _main_and_remark(sentence, question)
    if clauses is None or question.two_way or question.choices:
        return False
    main, remark = clauses
    interrupts = _COPULA.search(remark) and not _COPULA.search(main)
    if interrupts or _PUTS_AGAIN.search(remark) or not _answers(main, remark, question):
        return False
    return _has_rival(main, remark, alias, question) and not compared(question, [alias], main).correct


def _main_and_remark(sentence: str, question: Question) -> tuple[str, str] | None:
    """A remark that opens with one of the question's words, such as "after", may be what was asked for."""
    if concession := _CONCESSION.match(sentence):
        return sentence[concession.end() :], concession[0]
    remark = _OPENS_REMARK.search(sentence)
    if remark is None or not stems(words(remark[0])).isdisjoint(question.echo):
        return None
    return sentence[: remark.start()], sentence[remark.start() :]


def _answers(main: str, remark: str, question: Question) -> bool:
    taken_up = len(stems(content_words(main)) & question.echo)
    if taken_up < len(stems(content_words(remark)) & question.echo):
        return False
    has_pronoun = taken_up > 0 and "it" in words(main)
    return has_pronoun or taken_up >= _RESTATING * len(question.echo) or bool(_BARE_ANSWER.fullmatch(main))


def _has_rival(main: str, remark: str, alias: str, question: Question) -> bool:
    """Whether a clause has another number where the alias is one, or starts or ends with another name."""
    rivals = specifics(f"is {main}", question) - FUNCTION_WORDS
    if any(map(str.isdigit, alias)):
        return any(word[-1].isdigit() for word in rivals) and rivals.isdisjoint(words(alias))
    at_edges = rivals.intersection(words(main)[:1] + words(main)[-1:])
    is_name = not specifics(f"is {remark}", question).isdisjoint(words(alias))
    return is_name and any(word[0].isalpha() for word in at_edges) and rivals.isdisjoint(words(alias))
