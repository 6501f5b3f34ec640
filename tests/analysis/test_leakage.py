"""The audits of a user's data, each on a source with and without its leak."""

from random import Random

import pytest
from support.corpora import CITIES, row

import unghost
from unghost.analysis.controls.leaky_data import GOLD_IN_PASSAGES, data_audits
from unghost.api.loading import load
from unghost.options import GradeOptions

KINDS = ["correct", "ghost", "flickering"]


def source():
    """Sixty questions with different words and different gold."""
    random = Random(0)
    lines = []
    for i in range(60):
        gold = f"Town{i}"
        line = row(i, KINDS[i % 3], answers=[gold])
        made_up = ["".join(random.choices("bdfgklmnprtvz", k=7)) for _ in range(8)]
        line["question"] = f"Where did {' '.join(made_up)} happen?"
        line["responses"] = [text.replace("Lima", gold) for text in line["responses"]]
        lines.append(line | {"noise": (i * 7) % 11})
    return lines


def failures(lines, **options):
    result = unghost.audit(lines, signals="disagreement", controls="leakage", resamples=100, **options)
    return {audit.name: audit for audit in result.settings[0].controls["leakage"].data if not audit.passed}


def test_a_clean_source_passes():
    assert failures(source(), score="noise") == {}


def test_reworded_copies_in_other_folds_fail():
    lines = source()
    lines += [line | {"id": f"{line['id']}b", "question": line["question"] + " Briefly."} for line in lines[:20]]
    (audit,) = failures(lines).values()
    assert "near duplicate" in audit.name
    assert 20 <= audit.found <= 40


def test_exact_copies_share_a_fold_and_pass():
    lines = source()
    assert failures(lines + [line | {"id": f"{line['id']}b"} for line in lines[:20]]) == {}


def test_gold_in_the_question_fails_and_is_named():
    lines = source()
    for line in lines[:10]:
        line["question"] += f" (Hint: {line['answers'][0]}.)"
    (audit,) = failures(lines).values()
    assert audit.found == 10
    assert audit.examples == ["q0", "q1", "q2"]


def test_gold_in_the_passages_is_told_apart_from_gold_in_the_question():
    lines = [line | {"context": f"It was in {line['answers'][0]}."} for line in source()]
    graded = load(lines, GradeOptions())
    audits = data_audits(graded.study(graded.corpus.records, 3), {}, seed=0)
    assert [audit.name for audit in audits if not audit.passed] == [GOLD_IN_PASSAGES]


def test_a_list_of_all_the_answers_in_every_prompt_is_no_leak():
    lines = source()
    for i, line in enumerate(lines):
        line["answers"].insert(0, CITIES[5 + i % 5])
        line["question"] = f"Labels: {' '.join(CITIES[5:])}. {line['question']}"
    assert failures(lines) == {}


@pytest.mark.parametrize("sign", [1, -1])
def test_a_score_made_from_the_gold_fails(sign):
    lines = [line | {"graded": sign * (line["answers"][0] in line["responses"])} for line in source()]
    assert list(failures(lines, score=["graded", "noise"])) == ["AUC of graded, in either direction"]
