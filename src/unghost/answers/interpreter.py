"""The one way from replies to what they say, which grading, agreement and verifiers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.util import find_spec
from itertools import repeat
from threading import Lock
from typing import Literal

import numpy as np
from cachetools import LRUCache

from unghost.answers.consensus import Attempt, Replies, clustered, clustered_by_entailment, read_alone, replies_of
from unghost.answers.grade import WRONG, Grade
from unghost.answers.grids import Distinct, attribute, batches, column, grid, rows_of
from unghost.answers.obvious import ReadCase, graded_by_rules, supports
from unghost.answers.paraphrase import paraphrased
from unghost.answers.questions import read_question
from unghost.answers.reading import Reading
from unghost.answers.reading.readers import ChatReader, ExtractiveReader, Reader, read_prose
from unghost.answers.status import Status, all_answered
from unghost.corpus import cells
from unghost.corpus.records import MISSING, Prompt, Record, Sample
from unghost.errors import InputError
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Rules

__all__ = ["ChatReader", "Interpreter"]

VERSION = "3"  # of the default protocol's reading, sameness and grading. The paper's stay at 1.
_REMEMBERED = 4_000_000  # characters of questions and replies that a model has read


class _ProseMemory:
    """The readings that a model made lately, so that no step asks it twice."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._entries: LRUCache[tuple[str, str], tuple[Reading, int]] = LRUCache(_REMEMBERED, lambda entry: entry[1])

    def read(self, reader: Reader, prose: Mapping[tuple[str, str], Reading]) -> dict[tuple[str, str], Reading]:
        with self._lock:
            known = {key: self._entries[key][0] for key in prose if key in self._entries}
        new = [key for key in prose if key not in known]
        if new:
            known |= zip(new, read_prose(reader, [(key[0], prose[key]) for key in new]), strict=True)
        with self._lock:
            for question, text in new:
                if (size := len(question) + len(text) + 200) <= _REMEMBERED:
                    self._entries[question, text] = known[question, text], size
        return known


@dataclass(frozen=True)
class Interpreter:
    """Prose is read by the encoders' span reader unless `reader` names a chat model, or the rules alone.

    Every method takes a batch, and may be called from several threads at once.
    """

    rules: Rules
    encoders: EncoderSuite
    reader: ChatReader | Literal["rules"] | None = None
    _memory: _ProseMemory = field(default_factory=_ProseMemory, init=False, repr=False, compare=False)

    @property
    def versions(self) -> Mapping[str, str]:
        """What read, compared and graded the replies. Guards and results record it."""
        version = "1" if self.rules.protocol == "paper" else VERSION
        model = self._prose_reader
        return {"reading": version, "sameness": version, "grading": version, "reader": model.name if model else "rules"}

    def read(self, replies: Sequence[tuple[Prompt, str]]) -> list[Reading]:
        """What each reply says in answer to its prompt. Each distinct reply is read once."""
        distinct = list(dict.fromkeys((prompt.question, text) for prompt, text in replies))
        readings = self._read([question for question, _ in distinct], [text for _, text in distinct])
        known = dict(zip(distinct, readings, strict=True))
        return [known[prompt.question, text] for prompt, text in replies]

    def replies(self, records: Sequence[Record], k: int) -> list[Replies]:
        """Each record's first K samples, read. Samples that a record lacks are lost."""
        return [replies for batch in batches(records, k) for replies in self._replies(batch, k)]

    def cluster(self, questions: Sequence[Replies], served: Sequence[Reading] | None = None) -> list[Attempt]:
        """Group each question's samples by their answers. `served` is what production serves, if not the plurality."""
        if self.rules.agree == "entailment":
            attempts = clustered_by_entailment(questions, self.rules, self.encoders.entailment.mutual)
        else:
            attempts = clustered(questions, self.rules)
        if served is None:
            return attempts
        return [one.serving(reading, self.rules) for one, reading in zip(attempts, served, strict=True)]

    def served(self, records: Sequence[Record], column: str) -> list[Reading]:
        """The reading of the reply that each record has in this column."""
        replies = []
        for record in records:
            try:
                replies.append((record.prompt, cells.text(record.columns.get(column)) or ""))
            except ValueError as error:
                raise InputError(f"column {column}, question {record.prompt.id}: {error}") from None
        return self.read(replies)

    def attempts(self, records: Sequence[Record], k: int, served: str | None = None) -> list[Attempt]:
        """The gold-free view of each record's first K samples."""
        return self.cluster(self.replies(records, k), self.served(records, served) if served else None)

    def grade(self, cases: Sequence[ReadCase]) -> list[Grade]:
        """Whether each reply is right."""
        grades = [grade for batch in batches(cases, 1) for grade in graded_by_rules(batch, self.rules)]
        if isinstance(self._prose_reader, ExtractiveReader):
            wrong = [i for i, grade in enumerate(grades) if grade is WRONG and cases[i].reading.method == "reader"]
            golds = 1 if self.rules.gold == "main" else None
            doubtful = [(cases[i].prompt.question, cases[i].aliases[:golds], cases[i].reading) for i in wrong]
            for i, alias in zip(wrong, paraphrased(self.encoders, doubtful), strict=True):
                if alias is not None:
                    grades[i] = Grade(True, alias)
        return grades

    def support(self, triples: Sequence[tuple[Prompt, str, str]]) -> list[float]:
        """For each prompt, answer and other answer, how far the other backs the first: 0 to 1."""
        return [value for batch in batches(triples, 2) for value in self._support(batch)]

    def _support(self, triples: Sequence[tuple[Prompt, str, str]]) -> list[float]:
        readings = self.read([(prompt, text) for prompt, *texts in triples for text in texts])
        questions = [read_question(prompt.question) for prompt, _, _ in triples]
        return supports(questions, readings[::2], readings[1::2])

    def _replies(self, records: Sequence[Record], k: int) -> list[Replies]:
        prompts = [record.prompt for record in records]
        samples = [_exactly(k, record.samples) for record in records]
        if k == 1:
            alone = self._read([prompt.question for prompt in prompts], [sample.text for (sample,) in samples])
            return list(map(replies_of, prompts, samples, zip(alone), repeat(self.rules)))
        drawn = grid(samples)
        texts = attribute("text", drawn)
        distinct = Distinct(texts)
        questions = column(prompt.question for prompt in prompts)[distinct.owners]
        readings = distinct.spread(column(self._read(questions.tolist(), distinct.of(texts).tolist())))
        found = list(map(Replies, prompts, samples, rows_of(readings), repeat((Status.ANSWERED,) * k)))
        for row in np.flatnonzero(~all_answered(drawn, readings)).tolist():
            found[row] = replies_of(prompts[row], samples[row], found[row].readings, self.rules)
        return found

    def _read(self, questions: Sequence[str], texts: Sequence[str]) -> list[Reading]:
        """The reading of each text, as a reply to the question beside it."""
        readings = list(map(read_alone, texts, map(read_question, questions), repeat(self.rules)))
        prose = [i for i, reading in enumerate(readings) if reading.method == "rules"]
        prose = [i for i in prose if not read_question(questions[i]).polar]
        if prose and (model := self._prose_reader):
            improved = self._memory.read(model, {(questions[i], texts[i]): readings[i] for i in prose})
            for i in prose:
                readings[i] = improved[questions[i], texts[i]]
        return readings

    @cached_property
    def _prose_reader(self) -> Reader | None:
        if self.reader == "rules" or self.rules.protocol == "paper":
            return None
        if self.reader is None:
            return ExtractiveReader(self.encoders) if find_spec("torch") and find_spec("transformers") else None
        return self.reader


def _exactly(k: int, samples: tuple[Sample, ...]) -> tuple[Sample, ...]:
    return samples if len(samples) == k else (samples + (MISSING,) * k)[:k]
