import pytest
from sklearn.metrics import roc_auc_score
from support.claims import served

from unghost.analysis.claim_labels import marks_on
from unghost.analysis.claims import audit_claims, reply_label
from unghost.answers.splitting import claims_of
from unghost.corpus.records import Prompt, Record, Sample
from unghost.errors import InputError
from unghost.guard.verdict import Checked, CheckedClaim
from unghost.options import Statistics
from unghost.report.claims import claim_sentences, claim_tables
from unghost.stats.estimate import Undefined
from unghost.verifiers.protocol import Evidence, Stance

SENTENCES = ["Ada was born in London.", "She died in 1860.", "She wrote 12 notes."]
REPLY = " ".join(SENTENCES)
SAMPLES = ["Born in London, Ada died in 1860.", "Ada of London lived until 1860.", "Ada wrote 12 notes."]
REPEATED = [2 / 3, 2 / 3, 1 / 3]
LABELS = {"sentences": SENTENCES, "sentence_labels": [0, 1, 1]}


def record(columns, text=REPLY, question="Who was Ada?"):
    return Record(Prompt("q", question), samples=(Sample(text),), columns=columns)


def audit(risks_by_reply, columns=LABELS, copies=1, outside=()):
    records, attempts, checks = [], [], []
    for number, risks in enumerate(risks_by_reply * copies):
        question = f"Who was Ada? ({'x' * (number % len(risks_by_reply))})"
        claims = []
        for claim, risk, share in zip(claims_of(REPLY), risks, REPEATED, strict=True):
            evidence = [Evidence("samples", Stance.SILENT, kind="samples", features={"repeated": share}), *outside]
            claims.append(CheckedClaim(claim.start, claim.end, claim.text, risk, risk > 0.5, evidence))
        records.append(record(columns, question=question))
        attempts.append(served(REPLY, question=question, samples=SAMPLES))
        checks.append(Checked("q", REPLY, "answered", max(risks), True, claims=claims))
    return audit_claims(records, attempts, checks, Statistics(resamples=200))


RISKS = [(0.1, 0.2, 0.9), (0.3, 0.2, 0.8), (0.5, 0.6, 0.4), (0.2, 0.1, 0.7)]


@pytest.mark.parametrize(("kind", "share"), [("sentences", 0.5), ("dates", 1), ("numbers", 0)])
def test_the_ghost_share_is_that_of_wrong_things_which_most_samples_repeat(kind, share):
    assert audit(RISKS).repetition[kind].ghost_share.value == share


def test_a_right_name_is_no_ghost():
    names = audit(RISKS).repetition["names"]
    assert names.right_repeated_share.value == 1
    assert isinstance(names.ghost_share, Undefined)


def test_aucs_match_scikit_learn():
    right, ghost, flickering = zip(*RISKS, strict=True)
    found = audit(RISKS).claim_scores["risk"]
    assert found.ghost_auc.value == pytest.approx(roc_auc_score([0] * 4 + [1] * 4, right + ghost))
    assert found.flickering_auc.value == pytest.approx(roc_auc_score([0] * 4 + [1] * 4, right + flickering))
    assert found.auc.value == pytest.approx(roc_auc_score([0] * 4 + [1] * 8, right + ghost + flickering))


def test_more_replies_to_the_same_prompts_do_not_narrow_an_interval():
    once = audit(RISKS).claim_scores["risk"].auc
    often = audit(RISKS, copies=20).claim_scores["risk"].auc
    assert often.high - often.low == pytest.approx(once.high - once.low, abs=0.06)


def test_without_labels_only_outside_evidence_finds_ghosts():
    passages = [Evidence("passages", Stance.SILENT, kind="passages")]
    assert isinstance(audit(RISKS, columns={}).repetition["sentences"].ghost_share, Undefined)
    assert audit(RISKS, columns={}, outside=passages).repetition["sentences"].ghost_share.value == 1 / 4


def test_the_report_gives_the_ghost_shares():
    found = audit(RISKS)
    assert "most samples repeat 50% of sentences, 100% of dates, 0% of numbers" in " ".join(claim_sentences(found))
    assert [row["score"] for row in claim_tables(found)[1].rows] == ["risk", "disagreement", "reply_length"]


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"spans": []}, True),
        ({"spans": '[{"start": 0, "end": 3}]'}, False),
        (LABELS, False),
        ({"sentences": SENTENCES, "sentence_labels": [0, 0, 0]}, True),
        ({"spans": [{"trace": "a1"}]}, None),
        ({}, None),
    ],
)
def test_a_reply_is_right_if_no_part_is_marked(columns, label):
    assert reply_label(record(columns)) is label


def test_spans_are_moved_past_the_reasoning():
    assert marks_on(record({"spans": [[17, 20]]}, f"<think>x</think> {REPLY}"), REPLY).wrong == ((0, 3),)


@pytest.mark.parametrize("columns", [{"spans": [[5, 2]]}, {"sentences": SENTENCES, "sentence_labels": [0, 1]}])
def test_malformed_labels_are_refused(columns):
    with pytest.raises(InputError, match="question q"):
        reply_label(record(columns))
