"""RAGTruth and WikiBio as rows to check, grouped by prompt, for the scripts that fit and measure claim checking."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from unghost.answers.consensus import Attempt, attempt
from unghost.answers.reading import whole
from unghost.answers.splitting import claims_of
from unghost.corpus.records import MISSING, Prompt, Sample
from unghost.models.encoders.memory import cache_folder
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders, Rules, Runtime
from unghost.verifiers.claims import ClaimEvidence, open_checker

Stretch = tuple[int, int]


@dataclass(frozen=True)
class Row:
    """A reply with its `wrong` stretches. `sentences` are WikiBio's, by which it is scored."""

    group: str
    question: str
    reply: str
    wrong: tuple[Stretch, ...]
    passages: tuple[str, ...] = ()
    samples: tuple[str, ...] = ()
    sentences: tuple[Stretch, ...] = ()

    @cached_property
    def attempt(self) -> Attempt:
        samples = tuple(map(Sample, self.samples)) or (MISSING,)
        clustered = attempt(Prompt(self.group, self.question, self.passages), samples, Rules())
        return clustered._replace(reading=whole(self.reply), served=None)

    @property
    def claim_labels(self) -> list[bool]:
        return [self.is_wrong((claim.start, claim.end)) for claim in claims_of(self.reply)]

    def is_wrong(self, stretch: Stretch) -> bool:
        return any(overlap(stretch, wrong) for wrong in self.wrong)


def overlap(first: Stretch, second: Stretch) -> bool:
    return first[0] < second[1] and second[0] < first[1]


def read_lines(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def ragtruth(data: Path, name: str, task: str | None = None) -> list[Row]:
    return [
        Row(
            row["group"],
            row["question"],
            row["response"],
            tuple((span["start"], span["end"]) for span in row["spans"]),
            passages=(row["context"],),
        )
        for row in read_lines(data / "long" / f"ragtruth_{name}.jsonl")
        if row.get("task") == task
    ]


def with_other_replies(rows: Sequence[Row], count: int = 2) -> list[Row]:
    """RAGTruth has no samples, so other models' replies to the same prompt stand in for them."""
    sampled = []
    for position, row in enumerate(rows):
        others = [other.reply for other in [*rows[position + 1 :], *rows[:position]] if other.group == row.group]
        sampled.append(replace(row, samples=tuple(others[:count])))
    return sampled


def wikibio(data: Path, samples: int, reference: bool) -> list[Row]:
    rows = []
    for row in read_lines(data / "long" / "wikibio.jsonl"):
        sentences = []
        end = 0
        for sentence in row["sentences"]:
            start = row["response"].index(sentence, end)
            end = start + len(sentence)
            sentences.append((start, end))
        wrong = tuple(stretch for stretch, label in zip(sentences, row["sentence_labels"], strict=True) if label)
        passages = (row["reference"],) if reference else ()
        rows.append(
            Row(row["id"], "", row["response"], wrong, passages, tuple(row["samples"][:samples]), tuple(sentences))
        )
    return rows


def cached_encoders() -> EncoderSuite:
    return EncoderSuite(Encoders(), Runtime(), cache_folder())


def evidence_on(rows: Sequence[Row], encoders: EncoderSuite, checker: str | None = None) -> list[ClaimEvidence]:
    return open_checker(checker, None, encoders).verify([row.attempt for row in rows])
