"""One statement's search: the passages that were found, and which of its words each one has."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import regex

from unghost.answers.numbers import is_number
from unghost.answers.splitting.layout import Sentence
from unghost.answers.words import content_words
from unghost.verifiers.documents.excerpts import Excerpt
from unghost.verifiers.documents.offered import offers_answers
from unghost.verifiers.documents.retrieval import Collection
from unghost.verifiers.documents.terms import terms_of
from unghost.verifiers.protocol import Stance, Statement

_BY_QUESTION = 10
_BY_ANSWER = 2
QUESTION_CHARACTERS = 1000  # of a longer prompt, the end is taken as the question
_ANSWER_CHARACTERS = 300
_ANSWER_WORDS_SOUGHT = 6
_DISTINCTIVE = 1.3  # the summed rarity of an answer's terms at which no passage has them by chance
_LATIN_LETTER = regex.compile(r"\p{Latin}")
_OTHER_LETTER = regex.compile(r"[^\P{L}\p{Latin}]")


class Finding(NamedTuple):
    """What the documents say of an answer. `quote` is a stretch of `excerpt`."""

    stance: Stance
    features: Mapping[str, float]
    strength: float = 0.0
    excerpt: Excerpt | None = None
    quote: str | None = None
    reason: str | None = None


NOT_COVERED = Finding(Stance.SILENT, {}, reason="the documents do not cover the question")


@dataclass
class Search:
    """The excerpts found by the question, and then those that also have the answer."""

    statement: Statement
    collection: Collection
    excerpts: list[Excerpt] = field(init=False)
    rarities: dict[str, float] = field(init=False)
    _terms: dict[str, frozenset[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        found = self.collection.search(self.question, _BY_QUESTION)
        if self.answer_terms:
            sought = " ".join(self.answer.split()[:_ANSWER_WORDS_SOUGHT])
            found += self.collection.search(self.question, _BY_ANSWER, holding=sought)
        self.excerpts = list({excerpt.titled: excerpt for excerpt in found}.values())
        self.rarities = {term: self.collection.rarity(term) for term in self.question_terms | self.answer_terms}

    @cached_property
    def question(self) -> str:
        return self.statement.prompt.question[-QUESTION_CHARACTERS:]

    @cached_property
    def answer(self) -> str:
        """The first paragraph, since a model may run on into something else."""
        return self.statement.text.strip().partition("\n\n")[0][:_ANSWER_CHARACTERS]

    @cached_property
    def offers_answers(self) -> bool:
        return offers_answers(self.question)

    @cached_property
    def question_terms(self) -> frozenset[str]:
        return compared_terms(self.question)

    @cached_property
    def answer_terms(self) -> frozenset[str]:
        """The terms that the answer adds to the question."""
        return frozenset() if self.offers_answers else compared_terms(self.answer) - self.question_terms

    @cached_property
    def answer_rarity(self) -> float:
        """From 0 to 1: how unlikely a passage is to have the answer's words by chance."""
        return min(1.0, sum(self.rarities[term] for term in self.answer_terms) / _DISTINCTIVE)

    def question_share(self, text: str) -> float:
        """How much of the question a text has, with rare terms counting most."""
        held = self.question_terms & self._terms_in(text)
        whole = sum(self.rarities[term] for term in self.question_terms)
        return sum(self.rarities[term] for term in held) / whole if whole else 0.0

    def answer_share(self, text: str) -> float:
        """How much of the answer a text has. It has none if it lacks the answer's numbers."""
        held = self.answer_terms & self._terms_in(text)
        if not held or (numbers_among(self.answer_terms) and not numbers_among(held)):
            return 0.0
        lone_characters = {
            term for term in self.answer_terms - held if len(term) == 1 and not term.isascii() and term in text
        }
        return len(held | lone_characters) / len(self.answer_terms)  # in unspaced scripts terms are pairs

    def matches(self, excerpts: Iterable[Excerpt]) -> dict[Excerpt, float]:
        """For each excerpt, from 0 to 1: whether it has the answer, and as much of the question as any has."""
        shares = {excerpt: self.question_share(excerpt.titled) for excerpt in excerpts}
        best = max(shares.values()) or 1.0
        return {excerpt: (self.answer_share(excerpt.titled) * share / best) ** 2 for excerpt, share in shares.items()}

    def best_sentences(self, excerpt: Excerpt, count: int) -> list[Sentence]:
        """The sentences that have most of the question and the answer, in their order."""
        ranked = sorted(
            excerpt.sentences(),
            key=lambda sentence: -self.question_share(sentence.plain) - self.answer_share(sentence.plain),
        )
        return sorted(ranked[:count])

    def _terms_in(self, text: str) -> frozenset[str]:
        if text not in self._terms:
            self._terms[text] = compared_terms(text)
        return self._terms[text]


def quoted(excerpt: Excerpt, sentences: Sequence[Sentence]) -> str:
    """The excerpt's own words, from the first of these sentences to the last."""
    return excerpt.text[sentences[0].start : sentences[-1].end] if sentences else excerpt.text


def compared_terms(text: str) -> frozenset[str]:
    """Terms as they are searched for, but with each number in one spelling: 2.5 is one term, and seven is 7."""
    spelled = content_words(text)
    numbers = set(filter(is_number, spelled))
    others = " ".join(word for word in spelled if word not in numbers) if in_latin_script(text) else text
    return frozenset(term for term in terms_of(others) if not term.isdigit()) | numbers


def in_latin_script(text: str) -> bool:
    return text.isascii() or len(_LATIN_LETTER.findall(text)) >= 2 * len(_OTHER_LETTER.findall(text))


def numbers_among(terms: frozenset[str]) -> frozenset[str]:
    return frozenset(filter(is_number, terms))
