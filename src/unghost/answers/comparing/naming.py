"""Whether a text gives one of several aliases as its answer, going by its words."""

import re
from collections.abc import Callable, Sequence

from unghost.answers.comparing.mention import mentions
from unghost.answers.comparing.phrase import occurrences, phrase
from unghost.answers.comparing.places import with_short_names
from unghost.answers.comparing.spelling import alike, beginnings, same_word
from unghost.answers.denials import NEGATION, asserted, guesses
from unghost.answers.lexicon import FUNCTION_WORDS
from unghost.answers.memo import remembered
from unghost.answers.numbers import is_number
from unghost.answers.questions import Question, read_question
from unghost.answers.words import content_words, content_words_once, fold, stems, words

_BRACKETS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|（[^（）]*）")
_NUMBERING = re.compile(r"(?:^|\s)\d{1,2}\. ")
_NAME_SUFFIX = re.compile(r"(?!King|Queen|Pope|Prince|Emperor|World)((?:[A-Z][a-z]+ ){3,})III?")
_KIND_OF = re.compile(r"(?i:(?:in )?(?:the )?(?:book|gospel|city|town|state|province|island)) of ([A-Z].*)")
_PUT_AGAIN = re.compile(r"(?<=[a-z] )\(([0-9][0-9,.]*\s[a-z]+|[A-Z]{3,6})\)")
_CAPITALS = re.compile(r"[A-Z]\.?[A-Z]").search
_EITHER = re.compile(r",? (?:or|accept|aka) |[;|]", re.IGNORECASE)


def named_alias(question: Question, aliases: Sequence[str], response: str) -> str | None:
    """The first alias that the response gives. It must not deny it, or list it among guesses."""
    response = response.replace("\xa0", " ")
    if response.startswith("1. "):
        response = _NUMBERING.sub("; ", response)
    if question.options and _is_option(aliases[0], question):  # or else its "or" offers no choice
        right = [alias for alias in aliases if _is_option(alias, question)]
        claim = asserted(response, question)
        if picked := question.choice(claim):
            hedged = re.search(r"(?i)\bboth\b| or ", claim.partition(",")[0])
            return next((alias for alias in right if question.choice(alias) == picked and not hedged), None)
    alias = _named(question, aliases, response)
    if alias is None:
        return _named_officially(question, aliases, response)
    return None if _is_one_guess(question, aliases, alias, response) else alias


def _named_officially(question: Question, aliases: Sequence[str], response: str) -> str | None:
    """The alias that the response gives, where one of them has a country's official name and the other its short."""
    both = "\n".join([response, *aliases])
    if with_short_names(both) == both:
        return None
    shortened = {with_short_names(alias): alias for alias in aliases}
    found = _named(question, list(shortened), with_short_names(response))
    return None if found is None or guesses(response, question) else shortened[found]


def _is_one_guess(question: Question, aliases: Sequence[str], alias: str, response: str) -> bool:
    """Whether the alias is one of a list of guesses. It is not if it spans several, or they all share its name."""
    listed = guesses(response, question)
    rivals = [guess for guess in listed if _named(question, aliases, guess) is None]
    if not rivals or len(rivals) == len(listed):
        return False
    wanted = phrase(alias)
    if occurrences(wanted, phrase(response)) and not any(occurrences(wanted, phrase(guess)) for guess in listed):
        return False
    return not all(content_words(alias) <= content_words(rival) for rival in rivals)


def _could_be_in(response: str) -> Callable[[str], bool]:
    """A quick test that rules out most aliases. It never rules out one that the response names."""
    starts = beginnings(response)
    given = content_words(response)
    letters = "".join(words(response))
    has_acronym = _CAPITALS(response)

    def could_be(alias: str) -> bool:
        shared = starts & beginnings(alias)
        if not shared:
            return FUNCTION_WORDS.issuperset(words(alias))
        if has_acronym or "0" in shared or _CAPITALS(alias):
            return True
        for word in content_words(alias):
            if word[:3] in letters:
                return True
            for other in given:
                if alike(word[0], other[0]) and same_word(word, other):
                    return True
        return False

    return could_be


def _is_option(alias: str, question: Question) -> bool:
    alias_stems = stems(content_words(alias))
    return question.choice(alias) is not None and 2 * len(alias_stems & question.echo) >= len(alias_stems)


def _named(question: Question, aliases: Sequence[str], response: str) -> str | None:
    for alias in filter(_could_be_in(response), aliases):
        claim = asserted(response, question)
        reply = phrase(response if claim is response or NEGATION.search(alias) else claim)
        for spelling in _spellings(alias):
            wanted = phrase(spelling)
            if FUNCTION_WORDS.issuperset(wanted.words):  # The Who, or It
                given = words(reply.text)
                size = len(wanted.words)
                if given[-size:] == wanted.words or (size > 1 and given[:size] == wanted.words):
                    return alias
            elif not stems(wanted.words) <= question.echo:
                if mentions(wanted, reply, question):
                    return alias
            elif (count := occurrences(wanted, reply)) and _offered(question, aliases, spelling, response, count):
                return alias
    return None


@remembered
def _spellings(alias: str) -> tuple[str, ...]:
    """Each side of the alias's "or", without brackets, a long name's II or "the city of"; and what it puts again."""
    alias = part[1] if (part := _NAME_SUFFIX.fullmatch(alias) or _KIND_OF.fullmatch(alias)) else alias
    return (*filter(str.strip, _EITHER.split(_BRACKETS.sub(" ", alias))), *_PUT_AGAIN.findall(alias)) or (alias,)


def _offered(question: Question, aliases: Sequence[str], alias: str, sentence: str, count: int) -> bool:
    """Whether words that the question holds too are given as the answer, and not merely repeated."""
    if stems(content_words(sentence)) <= question.echo:
        return len(content_words(sentence)) <= len(content_words(alias)) + 1 or echoes(question.text, aliases[0])
    predicate = re.split(r"\b(?:is|was|are|were)\b", sentence)[-1]
    last_number = tuple(word for word in words(sentence) if is_number(word))[-1:]
    if content_words(predicate) == content_words(alias) or last_number == words(alias):
        return True
    repeats = stems(content_words(sentence) - content_words(alias)) & question.echo
    expected = occurrences(phrase(alias), phrase(question.text)) if repeats else 0
    return count > expected and all(echoes(question.text, other) for other in aliases)


def echoes(question: str, alias: str) -> bool:
    """Whether an alias says nothing that the question does not."""
    asked = fold(question)
    telling = content_words_once(alias)
    if not any(word[:3] in asked or not word.isalpha() for word in telling):
        return False
    return stems(telling) <= read_question(question).echo
