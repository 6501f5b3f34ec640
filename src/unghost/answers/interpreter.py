"""The one way from replies to what they say, which grading, agreement and verifiers share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from unghost.answers.consensus import Attempt, attempt, by_entailment
from unghost.answers.grade import grade
from unghost.answers.questions import read_question
from unghost.answers.reading import Reading, read_by_rules
from unghost.answers.span import span
from unghost.answers.words import jaccard
from unghost.corpus import cells
from unghost.corpus.records import MISSING, Prompt, Record, Sample
from unghost.errors import InputError
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Rules

_LENIENT = Rules()


@dataclass(frozen=True)
class ChatReader:
    """A chat model that reads prose. `ask` gives one reply for each prompt."""

    name: str
    ask: Callable[[Sequence[Prompt]], Sequence[Sample]]


@dataclass(frozen=True)
class Interpreter:
    """Prose is read by the encoders' span reader unless `reader` names a chat model, or the rules alone."""

    rules: Rules
    encoders: EncoderSuite
    reader: ChatReader | Literal["rules"] | None = None

    @property
    def versions(self) -> Mapping[str, str]:
        """What read, compared and graded the replies. Guards and results record it."""
        return {"reading": "1", "sameness": "1", "grading": "1"}

    def read(self, replies: Sequence[tuple[Prompt, str]]) -> list[Reading]:
        return [read_by_rules(text) for _, text in replies]

    def attempts(self, records: Sequence[Record], k: int, served: str | None = None) -> list[Attempt]:
        """The gold-free view of each record's first K samples. Samples that a record lacks are lost."""
        attempts = [attempt(record.prompt, (record.samples + (MISSING,) * k)[:k], self.rules) for record in records]
        return self.finished(records, attempts, served)

    def finished(self, records: Sequence[Record], attempts: list[Attempt], served: str | None) -> list[Attempt]:
        if self.rules.agree == "entailment":
            attempts = by_entailment(attempts, self.rules, self.encoders.entailment.mutual)
        if served is None:
            return attempts
        for i, record in enumerate(records):
            try:
                attempts[i] = attempts[i].serving(cells.text(record.columns.get(served)) or "", self.rules)
            except ValueError as error:
                raise InputError(f"column {served}, question {record.prompt.id}: {error}") from None
        return attempts

    def support(self, triples: Sequence[tuple[Prompt, str, str]]) -> list[float]:
        """For each prompt, answer and other answer, how far the other backs the first: 0 to 1."""
        return [support(prompt.question, answer, other) for prompt, answer, other in triples]


def support(question: str, answer: str, other: str) -> float:
    """How far another response backs an answer: 1 if either would pass for the other, else their spans' overlap."""
    if answer == other or any(
        grade(question, [a[:200]], b, _LENIENT).correct for a, b in ((answer, other), (other, answer))
    ):
        return 1.0
    asked = read_question(question)
    return jaccard(span(answer, asked).words, span(other, asked).words)
