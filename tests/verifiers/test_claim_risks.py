"""Weighing the evidence on claims, with weights simple enough to work out on paper."""

from math import exp, log

import pytest
from support.claims import served

from unghost.guard.claims import ClaimWeights, default_weights, weigh_claims
from unghost.verifiers.protocol import Evidence, Stance

WEIGHTS = ClaimWeights(
    features={"x": 1.0, "passage": 1.0, "sample": 1.0},
    with_samples={"passage": 0.5, "sample": 2.0},
    function=4,
    second_opinion=0.5,
    other_claims=0.5,
    plain_fault=0.5,
    threshold=0.35,
)


def evidence(kind, log_odds, stance=Stance.SILENT):
    return Evidence(kind, stance, kind=kind, features={"x": log_odds})


def weigh(*claims):
    return weigh_claims(served("A reply."), claims, WEIGHTS)


def test_other_claims_add_to_the_worst_ones_risk():
    found = weigh([evidence("passages", log(0.36 / 0.64))], [evidence("passages", 0)])
    assert found.claims == pytest.approx((0.36, 0.5))
    assert found.risk == pytest.approx(1 - 0.5 * 0.8)
    assert sum(found.drivers.values()) == pytest.approx(log(0.6 / 0.4))


@pytest.mark.parametrize(
    ("found", "log_odds"),
    [
        ([evidence("passages", 2), evidence("samples", -5, Stance.SUPPORTS)], 2),
        ([evidence("model", 2), evidence("samples", -5, Stance.SUPPORTS)], 2),
        ([evidence("passages", 1), evidence("samples", 2)], 2),
        ([evidence("passages", -4, Stance.SUPPORTS), evidence("samples", 2)], -4),
        ([evidence("passages", 2), evidence("documents", -3, Stance.SUPPORTS)], -3),
        ([evidence("passages", 2, Stance.CONTRADICTS), evidence("documents", -3, Stance.SUPPORTS)], 2),
        ([evidence("documents", 2), evidence("model", -3, Stance.SUPPORTS)], -3),
        ([evidence("passages", -3, Stance.CONTRADICTS)], 0),
        ([evidence("passages", -1), Evidence("mine", Stance.CONTRADICTS, strength=0.5)], 1),
    ],
    ids=[
        "samples cannot clear what passages lack",
        "samples cannot clear what another model lacks",
        "samples add doubt",
        "samples need not repeat what passages support",
        "support from documents is enough",
        "contradiction by passages stands",
        "documents need not cover everything",
        "a contradicted claim has the least risk of a plain fault",
        "a function counts by its strength",
    ],
)
def test_kinds_of_evidence_are_put_together(found, log_odds):
    assert weigh(found).risk == pytest.approx(1 / (1 + exp(-log_odds)))


@pytest.mark.parametrize(
    ("stance", "passage", "sample", "log_odds"),
    [
        (Stance.SILENT, 2, 1, 3),
        (Stance.SILENT, 4, -0.5, 1),
        (Stance.SILENT, 4, -5, 0),
        (Stance.SILENT, -1, -5, -1),
        (Stance.CONTRADICTS, 4, -5, 4),
    ],
    ids=[
        "samples add doubt",
        "samples temper a high risk",
        "but not below a plain fault",
        "nor do they lower a lesser risk",
        "nor that of a contradicted claim",
    ],
)
def test_passages_and_samples_are_weighed_together(stance, passage, sample, log_odds):
    passages = Evidence("passages", stance, kind="passages", features={"passage": passage})
    samples = Evidence("samples", Stance.SILENT, kind="samples", features={"sample": sample})
    assert weigh([passages, samples]).risk == pytest.approx(1 / (1 + exp(-log_odds)))


def test_a_reply_with_an_unjudged_claim_has_no_risk():
    assert weigh([evidence("passages", -4)], [Evidence("mine", Stance.SILENT)]) is None


def test_a_plain_fault_is_flagged_by_default():
    assert default_weights().plain_fault > default_weights().threshold
