from dataclasses import dataclass, field

import numpy as np
import pytest

from unghost.corpus.records import Prompt
from unghost.guard.cascade import cascade
from unghost.verifiers.protocol import Evidence, Stance, Statement

STEP = 0.9  # so that a lead of two votes settles a verdict
VOTES = {"+": Stance.SUPPORTS, "-": Stance.CONTRADICTS, "?": Stance.SILENT}
WEIGHTS = {Stance.SUPPORTS: -STEP, Stance.CONTRADICTS: STEP, Stance.SILENT: 0.0}


@dataclass
class Scripted:
    """Each statement's text holds one vote for each verifier."""

    position: int
    batches: list = field(default_factory=list)

    def verify(self, statements):
        self.batches.append([statement.text for statement in statements])
        return [Evidence(str(self.position), VOTES[statement.text[self.position]]) for statement in statements]


def run(scripts, prior=0.0, threshold=0.5, cheap=()):
    verifiers = [Scripted(position) for position in range(4)]
    statements = [Statement(Prompt(script, "?"), script, script) for script in scripts]

    def weigh(_, evidence):
        return np.array([prior + sum(WEIGHTS[item.stance] for item in items) for items in evidence])

    return cascade(statements, [cheap] * len(scripts), verifiers, weigh, threshold), verifiers


@pytest.mark.parametrize(("script", "calls"), [("++--", 2), ("--++", 2), ("+-+-", 4), ("?++-", 3), ("????", 4)])
def test_asking_stops_once_the_verdict_is_clear(script, calls):
    [evidence], _ = run([script])
    assert len(evidence) == calls


@pytest.mark.parametrize(("script", "prior", "calls"), [("++++", -2, 2), ("++++", -9, 1), ("----", 2, 1)])
def test_one_agreement_settles_less_than_one_dissent_and_the_model_alone_nothing(script, prior, calls):
    [evidence], _ = run([script], prior)
    assert len(evidence) == calls


def test_nobody_is_called_when_cheap_evidence_has_decided():
    _, verifiers = run(["----"], prior=-5, cheap=[Evidence("handbook", Stance.SUPPORTS)])
    assert [verifier.batches for verifier in verifiers] == [[], [], [], []]


def test_each_verifier_gets_one_batch_of_the_doubtful():
    _, verifiers = run(["++++", "+-++", "-+--"])
    assert verifiers[2].batches == [["+-++", "-+--"]]


@pytest.mark.parametrize("threshold", [0.0, 0.001, 0.999, 1.0])
def test_an_extreme_threshold_does_not_keep_verifiers_from_being_asked(threshold):
    [evidence], _ = run(["+-+-"], threshold=threshold)
    assert len(evidence) == 4


def test_a_high_threshold_needs_more_dissent():
    [evidence], _ = run(["----"], threshold=float(1 / (1 + np.exp(-STEP))))
    assert len(evidence) == 3
