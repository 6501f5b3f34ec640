"""What a question gives away: its own words, and the alternatives that it offers."""

import re
from itertools import takewhile

from msgspec import Struct

from unghost.answers.choices import Option, options_in
from unghost.answers.lexicon import FUNCTION_WORDS, SWAHILI_PARTICLES, SWAHILI_QUESTION
from unghost.answers.memo import remembered
from unghost.answers.words import content_words, stem, stems, terms, words, words_once

_POLAR = re.compile(
    r"(?:^|[.,:]\s+)(?:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should)\b(?! you\b)[^.,]*$"
    r"|^(?:is|are|was|were|do|does|did|has|have|can)\b(?! you\b)|\byes or no\b|\btrue or false\b|吗[?？]?$|^هل |^क्या ",
    re.IGNORECASE,
)
_OPEN = ("what", "which", "who", "whom", "whose", "when", "where", "why", "how")
_OFFERS = re.compile(r"\s(?:or|and|au)\s").search
_OPENS_OPENLY = re.compile(rf"[\W_]*(?:(?:in|on|at|of|to|by|for|from|with) )?(?:{'|'.join(_OPEN)})\b").match
_ASKS = re.compile(rf"\b(?:{'|'.join(_OPEN)})\b", re.IGNORECASE)
_OR = re.compile(r",? (?:or|au|أم|या) |还是|หรือ(?!ไม่)", re.IGNORECASE)
_BETWEEN = re.compile(
    r"^(?:between|out of|of) (.+?) and (.+?),|\bbetween ([A-Z].+?) and (.+?),? (?:which|who)\b", re.IGNORECASE
)
_COMPARES = re.compile(r"^(?:which|who|what)(?: \w+){1,3} (?:\w+er|more|less|first)\b", re.IGNORECASE)
_START = 500  # characters
_END = 2500
_BREAK = re.compile(r"[,:;?，：？،]| [-–—] ")


class Question(Struct, gc=False):
    """`options` are the alternatives in its wording, as in "the Nile or the Rhine", and `choices` those that it labels.

    Each option is the stems that set it apart.
    """

    text: str
    options: tuple[frozenset[str], ...] = ()
    polar: bool = False
    choices: tuple[Option, ...] = ()
    _echo: frozenset[str] | None = None

    @property
    def echo(self) -> frozenset[str]:
        """The stems of the question's own words. Most replies are settled without them, so they are found late."""
        if self._echo is None:
            written = words_once(self.text)
            particles = () if SWAHILI_QUESTION.isdisjoint(written) else SWAHILI_PARTICLES
            self._echo = stems(terms(written)).union(particles)
        return self._echo

    @property
    def two_way(self) -> bool:
        return self.polar or len(self.options) == 2

    def choice(self, sentence: str) -> frozenset[str] | None:
        """The option that a sentence picks: the first that it names, after any that merely repeat the question."""
        for clause in reversed(
            re.split(r"(?i)^(?:between|out of|of|among|while|although) .*? (?:and|or) .*?,", sentence)
        ):
            named = [stem(word) for word in words(clause)]
            present = stems(content_words(clause))
            found = [option for option in self.options if option & present]
            if found:
                complete = [option for option in found if option <= present] or found
                return min(complete, key=lambda option: next((i for i, w in enumerate(named) if w in option), 0))
        return None


@remembered
def read_question(text: str) -> Question:
    """Of a very long question only the start and the end are read. The rest is material that was pasted in."""
    return read_whole_question(text if len(text) <= _START + _END else f"{text[:_START]}\n{text[-_END:]}")


def read_whole_question(text: str) -> Question:
    lowered = text.lower()
    may_offer = not text.isascii() or _OFFERS(lowered)
    is_open = _OPENS_OPENLY(lowered)
    if is_open and not may_offer:
        return Question(text, choices=options_in(text))
    ending = " ".join(text[-1000:].split())
    options = _options(ending) if may_offer else ()
    find = _POLAR.match if _ASKS.search(text) else _POLAR.search  # beside "what", only the first word can make it polar
    polar = not (is_open or options) and find(ending) is not None
    return Question(text, options, polar, options_in(text))


def _options(text: str) -> tuple[frozenset[str], ...]:
    offered = [stems(content_words(option)) for option in _alternatives(text)]
    if not offered or offered[-1] <= {"yes", "no", "not", "tru", "fals"}:
        return ()
    common = frozenset.intersection(*offered)
    return tuple(option - common or option for option in offered)


def _alternatives(text: str) -> list[str]:
    if between := _BETWEEN.match(text):
        return [option for option in between.groups() if option] if _ASKS.search(text) else []
    *head, tail = _OR.split(text)
    if not head:
        return []
    *earlier, left = _BREAK.split(" or ".join(head))
    right, *later = _BREAK.split(tail)
    if earlier and not _ASKS.search(left) and not "".join(later).strip():  # "Which is longer, the Nile or the Rhine?"
        listed = takewhile(lambda part: len(part.split()) <= 3 and not _ASKS.search(part), reversed(earlier[1:]))
        return [part for part in (*listed, left, right) if part.strip()]
    before = _name(left.split()[::-1])[::-1]
    after = _name(right.split())
    if before and after:  # "Is the Nile or the Rhine longer?"
        return [" ".join(before), " ".join(after)]
    size = len(content_words(right))
    chooses = _POLAR.search(text) or _COMPARES.search(text) or not text.isascii()
    if size and chooses and not "".join(later).strip():  # "Is a tomato a fruit or a vegetable?"
        nearest = [word for word in left.split() if word.lower() not in FUNCTION_WORDS][-size:]
        return [" ".join(nearest), right] if nearest else []
    return []


def _name(sequence: list[str]) -> list[str]:
    """The capitalised words at the start of a sequence, with the small words between them."""
    joining = ("the", "of", "de", "van", "von", "a", "&")
    run = list(takewhile(lambda word: not word.lstrip("\"'“").islower() or word in joining, sequence))
    return [word for word in run if word.lower() not in FUNCTION_WORDS]
