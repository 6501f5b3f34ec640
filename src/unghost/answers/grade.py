"""Is a response right? By the paper's containment, or by rules closer to a human judge."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from unghost.answers.claims import NEGATION, asserted, guesses
from unghost.answers.lexicon import FUNCTION_WORDS
from unghost.answers.mention import mentions
from unghost.answers.numbers import is_number
from unghost.answers.phrase import occurrences, phrase
from unghost.answers.questions import Question, read_question
from unghost.answers.sentences import first_sentence
from unghost.answers.span import yes_or_no
from unghost.answers.spelling import beginnings
from unghost.answers.status import declines
from unghost.answers.words import CACHE, content_words, fold, stems, tokens, words
from unghost.options import Rules

_SCRIPTS = (
    "Latin Cyrillic Greek Arabic Hebrew Devanagari Bengali Tamil Telugu Gujarati Gurmukhi Kannada Malayalam Sinhala "
    "Thai Lao Khmer Myanmar Ethiopic Georgian Armenian Hangul"
)
_SCRIPT = regex.compile(
    "|".join([*(rf"(\p{{{name}}}+)" for name in _SCRIPTS.split()), r"([\p{Han}\p{Kana}\p{Hira}]+)"])
)
_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|（[^（）]*）")
_NUMBERING = re.compile(r"(?:^|\s)\d{1,2}\. ")
_NAME_SUFFIX = re.compile(r"(?!King|Queen|Pope|Prince|Emperor|World)((?:[A-Z][a-z]+ ){3,})III?")
_KIND_OF = re.compile(r"(?i:(?:in )?(?:the )?(?:book|gospel|city|town|state|province|island)) of ([A-Z].*)")
_CONVERSION = re.compile(r"[0-9][^()]* \(([0-9][0-9,.]*\s[a-z]+)\)")
_EITHER = re.compile(r",? (?:or|accept|aka) |[;|]", re.IGNORECASE)


class Grade(NamedTuple):
    """`correct` is None where there is no way to tell, and `reason` then says why."""

    correct: bool | None
    alias: str | None = None
    reason: str | None = None


WRONG = Grade(False)
NO_GOLD = Grade(None, reason="no gold answer")
OTHER_SCRIPT = Grade(None, reason="answer in another script than its aliases")


def grade(question: str, aliases: Sequence[str], response: str, rules: Rules) -> Grade:
    """Grade a response, which holds no reasoning, and say which alias it matched."""
    aliases = aliases[:1] if rules.gold == "main" else aliases
    if not aliases:
        return NO_GOLD
    if rules.protocol == "paper":
        alias = _contained(aliases, response, rules.match)
    else:
        alias = _verbatim(aliases, response) or _meant(read_question(question), aliases, response)
        if alias is None and not declines(response) and _other_script(aliases, response):
            return OTHER_SCRIPT
    return WRONG if alias is None else Grade(True, alias)


def echoes(question: str, alias: str) -> bool:
    """Whether an alias says nothing that the question does not."""
    own = stems(content_words(alias))
    return any(word[:3] in fold(question) or not word.isalpha() for word in own) and own <= read_question(question).echo


@lru_cache(CACHE)
def _spaced(text: str) -> str:
    return f" {' '.join(tokens(text))} "


def _contained(aliases: Sequence[str], response: str, match: str) -> str | None:
    if response in aliases:
        return response
    prepare = str.casefold if match == "substring" else _spaced
    text = prepare(response)
    return next((alias for alias in aliases if (wanted := prepare(alias)) in text and wanted.strip()), None)


def _verbatim(aliases: Sequence[str], response: str) -> str | None:
    text = response.lower().removesuffix(".")
    return next((alias for alias in aliases if alias.lower().removesuffix(".") == text), None) if response else None


def _meant(question: Question, aliases: Sequence[str], response: str) -> str | None:
    if declines(response):
        return None
    response = response.replace("\xa0", " ")
    if response.startswith("1. ") and " 2. " in response.replace("\n", " "):
        response = _NUMBERING.sub("; ", response)
    sentence = first_sentence(response)
    main = aliases[0].partition(" (")[0]
    if len(main) < 8 and (wanted := yes_or_no(main, question._replace(polar=False))):
        if given := yes_or_no(sentence, question):
            return aliases[0] if given == wanted else None
        if question.polar:
            return None
    if question.options and (right := [alias for alias in aliases if _is_option(alias, question)]):
        claim = asserted(sentence, question)
        if picked := question.choice(claim):
            hedged = len(question.options) > 1 and re.search(r"(?i)\bboth\b| or ", claim.partition(",")[0])
            return next((alias for alias in right if question.choice(alias) == picked and not hedged), None)
    alias = _named(question, aliases, response)
    if alias is not None and not _EITHER.search(alias) and not phrase(alias).is_list:
        rivals = [guess for guess in guesses(response, question) if _named(question, aliases, guess) is None]
        if rivals and len(rivals) < len(guesses(response, question)):
            return None
    return alias


def _is_option(alias: str, question: Question) -> bool:
    own = stems(content_words(alias))
    named = [option for option in question.options if option & own]
    return bool(named) and question.choice(alias) is not None and 2 * len(own & question.echo) >= len(own)


def _named(question: Question, aliases: Sequence[str], response: str) -> str | None:
    claim, starts = asserted(response, question), beginnings(response)
    for alias in aliases:
        if starts.isdisjoint(beginnings(alias)) and not FUNCTION_WORDS.issuperset(words(alias)):
            continue
        reply = phrase(response if claim is response or NEGATION.search(alias) else claim)
        for reading in _readings(alias):
            wanted = phrase(reading)
            if FUNCTION_WORDS.issuperset(wanted.words):  # The Who, or It
                sentence, size = words(first_sentence(reply.text)), len(wanted.words)
                if sentence[-size:] == wanted.words or (size > 1 and sentence[:size] == wanted.words):
                    return alias
            elif not stems(wanted.words) <= question.echo:
                if mentions(wanted, reply, question):
                    return alias
            elif (count := occurrences(wanted, reply)) and _offered(question, aliases, reading, response, count):
                return alias
    return None


@lru_cache(CACHE)
def _readings(alias: str) -> tuple[str, ...]:
    """Each side of the alias's "or", without brackets, a long name's II or "the city of"; and its other unit."""
    alias = part[1] if (part := _NAME_SUFFIX.fullmatch(alias) or _KIND_OF.fullmatch(alias)) else alias
    return (*filter(str.strip, _EITHER.split(_BRACKETS.sub(" ", alias))), *_CONVERSION.findall(alias)) or (alias,)


def _offered(question: Question, aliases: Sequence[str], alias: str, response: str, count: int) -> bool:
    """Whether words that the question holds too are given as the answer, and not merely repeated."""
    sentence = first_sentence(response)
    if stems(content_words(sentence)) <= question.echo:
        return len(content_words(sentence)) <= len(content_words(alias)) + 1 or echoes(question.text, aliases[0])
    predicate = re.split(r"\b(?:is|was|are|were)\b", sentence)[-1]
    last_number = tuple(word for word in words(sentence) if is_number(word))[-1:]
    if content_words(predicate) == content_words(alias) or last_number == words(alias):
        return True
    repeats = stems(content_words(sentence) - content_words(alias)) & question.echo
    expected = occurrences(phrase(alias), phrase(question.text)) if repeats else 0
    return count > expected and all(echoes(question.text, other) for other in aliases)


def _other_script(aliases: Sequence[str], response: str) -> bool:
    if response.isascii() and aliases[0].isascii():
        return False
    own, gold = _scripts(response), frozenset().union(*map(_scripts, aliases))
    if any(map(str.isdigit, response)) and all(any(map(str.isdigit, alias)) for alias in aliases):
        return False  # numbers can be compared in any script
    return bool(own) and own.isdisjoint(gold or _scripts("a"))


def _scripts(text: str) -> frozenset[int | None]:
    return frozenset(run.lastindex for run in _SCRIPT.finditer(fold(text)))
