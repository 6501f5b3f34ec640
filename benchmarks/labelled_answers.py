"""Served answers with their grades and every kind of evidence, for fitting and measuring the default guard."""

import json
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from unghost.analysis.study import study
from unghost.answers.consensus import Attempt
from unghost.answers.interpreter import Interpreter
from unghost.corpus.sources import read_generations
from unghost.models.encoders.memory import cache_folder
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders, Rules, Runtime
from unghost.sampling.progress import progress
from unghost.verifiers.documents import open_documents
from unghost.verifiers.protocol import Evidence, Statement

LLAMA = "generations/triviaqa_llama2-7b-chat_k10.jsonl"
MISTRAL = "generations/triviaqa_mistral-7b-instruct_k10.jsonl"
SMOL = "generations/three_sets_smollm2-1.7b_k3_logprobs.jsonl"
UNCOVERED = "Llama-2, TriviaQA, questions that the documents do not cover"

UNCOVERED_QUESTIONS = 300
SAMPLED_QUESTIONS = 1000


@dataclass(frozen=True)
class Answer:
    """`group` names the model and the questions, and `dataset` what is left out in measuring them."""

    group: str
    dataset: str
    attempt: Attempt
    wrong: bool
    ghost: bool
    by_models: Evidence | None = None
    by_words: Evidence | None = None

    @property
    def statement(self):
        reading = self.attempt.reading
        return Statement(self.attempt.prompt, reading.answer or reading.text, reading.text)


def checksum(question):
    return zlib.crc32(question.encode())


def in_development(question):
    """Whether a question is in the half that `--development` uses."""
    return checksum(question) % 2 == 0


class Sources:
    """`wanted` tells the questions to use. Model outputs are cached, so only the first run is slow."""

    def __init__(self, data: Path, wanted, runtime: Runtime):
        self.data = data
        self.wanted = wanted
        self.encoders = EncoderSuite(Encoders(), runtime, cache_folder(), progress)
        self.interpreter = Interpreter(Rules(), self.encoders)

    def with_documents(self):
        """Ghosts and right answers at K = 3, each checked against the passages that were gathered for its data set."""
        lines = (self.data / "documents/triviaqa_covered.jsonl").read_text().splitlines()
        covered = {json.loads(line)["id"] for line in lines}
        llama, mistral = self.records(LLAMA, everything=True), self.records(MISTRAL)
        uncovered = [record for record in llama if record.prompt.id not in covered][:UNCOVERED_QUESTIONS]
        groups = [
            ("Llama-2, TriviaQA", "triviaqa", [record for record in llama if record.prompt.id in covered]),
            ("Mistral, TriviaQA", "triviaqa", [record for record in mistral if record.prompt.id in covered]),
            ("SmolLM2-1.7B, PopQA", "popqa", self.records("runs/smollm2-1.7b_popqa")),
            ("SmolLM2-1.7B, HotpotQA", "hotpotqa", self.records("runs/smollm2-1.7b_hotpotqa")),
            (UNCOVERED, "triviaqa", uncovered),
        ]
        for group, dataset, records in groups:
            records = [record for record in records if self.wanted(record.prompt.question)]
            answers = self.graded(group, dataset, records, 3)
            yield from self._verified([answer for answer in answers if answer.ghost or not answer.wrong], dataset)

    def without_documents(self):
        """Answers at several K, for the weights of samples and tokens."""
        for model, file in (("Llama-2", LLAMA), ("Mistral", MISTRAL)):
            records = self.records(file)[-SAMPLED_QUESTIONS:]
            for offset, k in enumerate((2, 3, 10)):
                yield from self.graded(f"{model}, TriviaQA, K = {k}", "triviaqa", records[offset::3], k)
        records = self.records(SMOL)
        for dataset in ("triviaqa", "popqa", "hotpotqa"):
            of_dataset = [record for record in records if record.prompt.id.startswith(dataset)]
            for k in (1, 3):
                yield from self.graded(f"SmolLM2-1.7B, {dataset}, K = {k}", dataset, of_dataset, k)

    def records(self, name, everything=False):
        records = read_generations(self.data / name, {}).records
        return [record for record in records if everything or self.wanted(record.prompt.question)]

    def graded(self, group, dataset, records, k):
        graded = study(records, k, self.interpreter)
        return [
            Answer(group, dataset, attempt, not verdict.served_correct, bool(ghost))
            for attempt, verdict, ghost in zip(graded.attempts, graded.verdicts, graded.ghost, strict=True)
            if verdict.served_correct is not None
        ]

    def _verified(self, answers, dataset):
        verifier = open_documents(self.data / f"documents/{dataset}.jsonl", self.interpreter, self.encoders)
        statements = [answer.statement for answer in answers]
        by_models = verifier.verify(statements)
        by_words = replace(verifier, with_models=False).verify(statements)
        for answer, read, matched in zip(answers, by_models, by_words, strict=True):
            yield replace(answer, by_models=read, by_words=matched)
