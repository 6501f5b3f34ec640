"""Other models as verifiers. Two models seldom make the same mistake, so they see what a model's samples cannot."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from rapidfuzz import fuzz

from unghost.answers.consensus import Attempt
from unghost.answers.interpreter import Interpreter
from unghost.answers.reading import Reading
from unghost.answers.status import Status, status
from unghost.corpus.pairing import Lookup
from unghost.corpus.records import Corpus, Prompt, Record, Sample
from unghost.options.models import DEFAULT_SYSTEM, LONG_REPLY
from unghost.sampling.cached import CachedModel
from unghost.verifiers.partial import completeness
from unghost.verifiers.protocol import Cost, Evidence, Kind, Passage, Stance, Statement

AGREES = "agrees"
DISSENTS = "dissents"
SPELLING = "spelling"

_COMPARED_LETTERS = 200

# A model's replies to one prompt. There are none where a recording lacks the question.
type Replies = tuple[Sample, ...]


class _Answer(NamedTuple):
    """One sample's final answer, how far it backs the statement, and how alike the two are spelt."""

    text: str
    support: float
    spelling: float


class OtherModel(ABC):
    """Compares a statement with the answers that another model gave to the same prompt, without having seen it.

    The features of its evidence are the shares of its samples that agree and that dissent, and how alike their answers
    and the statement are spelt. A refusal adds to none of them.
    """

    kind: Kind = "model"

    def __init__(self, name: str, k: int, interpreter: Interpreter) -> None:
        self.name = name
        self.k = k
        self._interpreter = interpreter

    @abstractmethod
    def replies(self, prompts: Sequence[Prompt], *, at_length: bool = False) -> list[Replies]:
        """Up to K samples for each prompt."""

    def verify(self, statements: Sequence[Statement]) -> list[Evidence]:
        prompts = [statement.prompt for statement in statements]
        replies = self.replies(prompts)
        answering = [[each for each in readings if each.answer] for readings in self._read(prompts, replies)]
        pairs = [(statement, each) for statement, given in zip(statements, answering, strict=True) for each in given]
        answers = iter(self._compare(pairs))
        return [
            self._evidence([next(answers) for _ in given], samples)
            for given, samples in zip(answering, replies, strict=True)
        ]

    def references(self, prompts: Sequence[Prompt], claims: Sequence[Sequence[str]]) -> list[list[Passage]]:
        """The model's whole replies to each prompt, less its reasoning and its refusals."""
        replies = self.replies(prompts, at_length=True)
        return [
            [Passage(reading.text, self.name) for reading in readings if reading.asserts]
            for readings in self._read(prompts, replies)
        ]

    def attempts(self, prompts: Sequence[Prompt]) -> list[Attempt | None]:
        """The model's attempt at each prompt, or None where it has no reply."""
        replies = self.replies(prompts)
        records = [Record(prompt, samples=samples) for prompt, samples in zip(prompts, replies, strict=True) if samples]
        attempts = iter(self._interpreter.attempts(records, self.k))
        return [next(attempts) if samples else None for samples in replies]

    def _read(self, prompts: Sequence[Prompt], replies: Sequence[Replies]) -> list[list[Reading]]:
        """The reading of each sample that arrived, all read in one batch."""
        arrived = [_arrived(samples) for samples in replies]
        pairs = [(prompt, sample.text) for prompt, samples in zip(prompts, arrived, strict=True) for sample in samples]
        readings = iter(self._interpreter.read(pairs))
        return [[next(readings) for _ in samples] for samples in arrived]

    def _compare(self, pairs: Sequence[tuple[Statement, Reading]]) -> list[_Answer]:
        """Support is the mean over the two final answers, which may be misread, and the two replies, which say more.

        Each is squared, since answers that share only some words, as two dates may, are mostly different answers.
        """
        finals = [(statement.prompt, statement.text, reading.answer or "") for statement, reading in pairs]
        wholes = [(statement.prompt, statement.reply, reading.text) for statement, reading in pairs]
        supports = zip(self._interpreter.support(finals), self._interpreter.support(wholes), strict=True)
        answers = []
        for (prompt, answer, other), (of_answers, of_replies) in zip(finals, supports, strict=True):
            support = (of_answers**2 + of_replies**2) / 2 * completeness(prompt.question, answer, other) ** 2
            answers.append(_Answer(other, support, _spelling(answer, other)))
        return answers

    def _evidence(self, answers: Sequence[_Answer], samples: Replies) -> Evidence:
        if not answers:
            return self._silence(samples)
        asked = len(_arrived(samples))
        agrees = sum(answer.support for answer in answers) / asked
        dissents = sum(1 - answer.support for answer in answers) / asked
        spelling = sum(answer.spelling for answer in answers) / asked
        texts = [answer.text for answer in answers]
        if agrees >= dissents:
            stance = Stance.SUPPORTS
            quoted = max(answers, key=lambda answer: (answer.support, texts.count(answer.text)))
        else:
            stance = Stance.CONTRADICTS
            quoted = max(answers, key=lambda answer: (-answer.support, texts.count(answer.text)))
        return Evidence(
            self.name,
            stance,
            quote=quoted.text,
            source=self.name,
            strength=max(agrees, dissents),
            kind=self.kind,
            features={AGREES: agrees, DISSENTS: dissents, SPELLING: spelling},
        )

    def _silence(self, samples: Replies) -> Evidence:
        silent = Evidence(self.name, Stance.SILENT, source=self.name, kind=self.kind)
        if all(sample.finish == "missing" for sample in samples):
            return replace(silent, reason="it has no recorded answer to this question")
        if _arrived(samples):
            return replace(silent, reason="it declined to answer")
        for sample in samples:
            if sample.finish == "failed":
                return replace(silent, reason=f"it could not be asked: {sample.error or 'no reply'}", failed=True)
        return replace(silent, reason="its reply was filtered, or cut off before any answer")


class RecordedModel(OtherModel):
    """The answers that another model has already given."""

    cost = Cost.FREE

    def __init__(self, name: str, corpus: Corpus, k: int, interpreter: Interpreter) -> None:
        super().__init__(name, k, interpreter)
        self.corpus = corpus
        self._lookup = Lookup([record.prompt for record in corpus.records])

    def replies(self, prompts: Sequence[Prompt], *, at_length: bool = False) -> list[Replies]:
        found = [self._lookup.find(prompt) for prompt in prompts]
        return [() if position is None else self.corpus.records[position].samples[: self.k] for position in found]


class _Started(NamedTuple):
    """A request that is already on its way."""

    content: str
    at_length: bool
    replies: Future[list[Replies]]


class AskedModel(OtherModel):
    """Another model, asked on demand. Whatever goes wrong in asking it becomes a failed reply, never an exception."""

    cost = Cost.CALL

    def __init__(self, name: str, model: CachedModel, k: int, interpreter: Interpreter) -> None:
        super().__init__(name, k, interpreter)
        self.model = model
        self.unhurried_model = _allowed_to_go_on(model)
        self._started: _Started | None = None

    @property
    def calls(self) -> int:
        """The samples that the model was really asked for. A reply from the cache is no call."""
        return self.model.calls + self.unhurried_model.calls

    def ahead(self, prompt: Prompt, executor: Executor, *, at_length: bool = False) -> AskedModel:
        """A copy that has already started asking this prompt. `at_length` is for a reply judged claim by claim."""
        early = copy(self)
        early._started = _Started(_content(prompt), at_length, executor.submit(self._ask, [prompt], at_length))
        return early

    def replies(self, prompts: Sequence[Prompt], *, at_length: bool = False) -> list[Replies]:
        started = self._started
        if started and started.at_length == at_length and set(map(_content, prompts)) == {started.content}:
            return started.replies.result() * len(prompts)
        return self._ask(prompts, at_length)

    def _ask(self, prompts: Sequence[Prompt], at_length: bool) -> list[Replies]:
        model = self.unhurried_model if at_length else self.model
        try:
            return model.ask(prompts, self.k)
        except Exception as error:
            failure = Sample("", "failed", error=str(error) or type(error).__name__)
            return [(failure,) * self.k] * len(prompts)


def _allowed_to_go_on(model: CachedModel) -> CachedModel:
    """The same model, not told to be brief. It is opened only if it is asked."""
    decoding = model.spec.decoding
    system = "" if decoding.system == DEFAULT_SYSTEM else decoding.system
    decoding = replace(decoding, system=system, max_tokens=max(decoding.max_tokens or 0, LONG_REPLY))
    return CachedModel(replace(model.spec, decoding=decoding), model.cache_file, model.label)


def _spelling(first: str, second: str) -> float:
    """From -0.5 for no letter in common to 0.5 for the same letters."""
    return fuzz.ratio(first[:_COMPARED_LETTERS].casefold(), second[:_COMPARED_LETTERS].casefold()) / 100 - 0.5


def _arrived(samples: Replies) -> list[Sample]:
    return [sample for sample in samples if status(sample) is not Status.LOST]


def _content(prompt: Prompt) -> str:
    """What a prompt asks, whatever its id."""
    return repr(prompt._replace(id=""))
