"""Served replies and witnesses for the tests of claims."""

from dataclasses import dataclass

from unghost.answers.consensus import attempt
from unghost.answers.reading import whole
from unghost.corpus.records import MISSING, Prompt, Sample
from unghost.options import Rules
from unghost.verifiers.protocol import Cost, Passage

POLICY = (
    "Returns are accepted within 30 days of delivery. Sale items cannot be returned.",
    "Standard shipping costs $4.99. Gift cards never expire.",
)


def served(reply, passages=(), question="Tell me about it.", samples=()):
    """An attempt whose reply was given apart from its samples."""
    clustered = attempt(Prompt("q", question, tuple(passages)), tuple(map(Sample, samples)) or (MISSING,), Rules())
    return clustered._replace(reading=whole(reply), served=None, disagreement=0.0)


@dataclass
class Testimony:
    """A witness that has the same texts for every prompt."""

    __test__ = False
    name: str
    kind: str
    texts: list
    cost: Cost = Cost.FREE

    def verify(self, statements):
        raise AssertionError("a witness is asked for its references")

    def references(self, prompts, claims):
        return [[Passage(text, self.name) for text in self.texts] for _ in prompts]
