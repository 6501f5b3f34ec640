import numpy as np
import pytest

from unghost.analysis.estimate import backed_by_all, disputed, estimate_errors, review_rows
from unghost.analysis.study import study
from unghost.answers.interpreter import Interpreter
from unghost.corpus.records import Prompt, Record, Sample
from unghost.guard.verdict import Checked, CheckedClaim
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders, Rules, Runtime, Statistics
from unghost.stats.estimate import Undefined
from unghost.verifiers.protocol import Evidence, Stance

INTERPRETER = Interpreter(Rules(), EncoderSuite(Encoders(), Runtime()), "rules")
RIGHT, REPEATED, VARIED = ["Lima"] * 3, ["Cusco"] * 3, ["Cusco", "Quito", "Oslo"]
REFUSED = ["I don't know."] * 3
LOG = [RIGHT] * 6 + [REPEATED] * 3 + [VARIED]  # 40% wrong, of which 75% repeat


def studied(responses, labelled=0, k=3):
    """The first `labelled` questions have gold."""
    records = [
        Record(
            Prompt(str(row), f"What is the capital of country {row}?"),
            ("Lima",) if row < labelled else (),
            tuple(map(Sample, texts)),
        )
        for row, texts in enumerate(responses)
    ]
    return study(records, k, INTERPRETER)


def checks(risks):
    return [Checked("", "", "unchecked" if risk is None else "answered", risk, False) for risk in risks]


def risks_of(responses, right, wrong):
    return checks([right if texts is RIGHT else wrong for texts in responses])


def test_without_labels_the_estimate_is_the_mean_risk():
    found = estimate_errors(studied(LOG), risks_of(LOG, 0.1, 0.9), Statistics())
    assert found.labels == 0
    assert found.wrong_share.value == pytest.approx((0.6 + 3.6) / 10)
    assert found.repeated_share.value == pytest.approx((0.6 + 2.7) / 4.2)


@pytest.mark.parametrize(("right", "wrong", "margin"), [(0.0, 1.0, 0.15), (0.5, 0.5, 0.3)])
def test_without_labels_no_number_of_rows_makes_the_interval_tight(right, wrong, margin):
    found = estimate_errors(studied(LOG * 100), risks_of(LOG * 100, right, wrong), Statistics()).wrong_share
    assert found.high - found.value >= margin - 1e-9


def test_unchecked_answers_may_all_be_wrong():
    found = estimate_errors(studied(LOG), checks([0.0] * 2 + [None] * 8), Statistics()).wrong_share
    assert found.high > 0.8


def test_with_nothing_checked_there_is_no_estimate():
    assert isinstance(estimate_errors(studied(LOG), checks([None] * 10), Statistics()).wrong_share, Undefined)


def test_a_refusal_is_no_served_answer():
    found = estimate_errors(studied([RIGHT, REFUSED]), checks([0.2, 1.0]), Statistics())
    assert found.wrong_share.value == pytest.approx(0.2)


def test_one_response_cannot_show_what_repeats():
    found = estimate_errors(studied(LOG, k=1), risks_of(LOG, 0.1, 0.9), Statistics())
    assert isinstance(found.repeated_share, Undefined)


def test_labels_correct_a_guard_that_is_far_off():
    found = estimate_errors(studied(LOG * 30, labelled=50), risks_of(LOG * 30, 0.6, 0.99), Statistics())
    assert found.labels == 50
    assert found.wrong_share.value == pytest.approx(0.4)
    assert found.repeated_share.value == pytest.approx(0.75)


def test_the_review_draws_served_answers_without_labels():
    assert sorted(review_rows(studied([RIGHT, REFUSED, VARIED, REPEATED], labelled=1), 10, 0)) == [2, 3]


def test_the_review_draws_every_row_equally_often():
    log = studied(LOG)
    drawn = np.bincount(np.concatenate([review_rows(log, 3, seed) for seed in range(1000)]))
    np.testing.assert_allclose(drawn / 1000, 0.3, atol=0.05)


def checked(*stances, flagged=True, kind="model"):
    evidence = [Evidence("other", Stance(stance), kind=kind) for stance in stances]
    return Checked("", "", "answered", 0.5, flagged, evidence=evidence)


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [
        (checked("supports", "silent"), True),
        (checked("supports", "contradicts"), False),
        (checked("silent"), False),
        (checked("supports", kind="samples"), False),
    ],
)
def test_backed_by_all(verdict, expected):
    assert backed_by_all(verdict) is expected


@pytest.mark.parametrize(
    ("verdict", "expected"),
    [(checked("contradicts"), True), (checked("contradicts", flagged=False), False), (checked("silent"), False)],
)
def test_disputed(verdict, expected):
    assert disputed(verdict) is expected


def test_a_contradicted_claim_disputes_its_reply():
    claim = CheckedClaim(0, 4, "Lima", 0.9, True, [Evidence("handbook", Stance.CONTRADICTS, kind="documents")])
    assert disputed(Checked("", "Lima", "answered", 0.9, True, claims=[claim]))
