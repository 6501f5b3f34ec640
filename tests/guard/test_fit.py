import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import tiny
from support.corpora import simulated, write_lines

import unghost
from unghost import Guard, InputError
from unghost.guard.probe import fit_probe

OWN, SECOND = simulated(900)


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit") / "guard"
    return unghost.fit(OWN, folder, verifier=SECOND, resamples=200), folder


def test_a_verifier_closes_the_gap_and_right_served_answers_are_the_negatives(fitted):
    result, _ = fitted
    for setting in result.settings:
        table = result.rows().filter(dataset=setting.dataset)
        table = table.filter(table["served_correct"] | (table["state"] == "ghost"))
        guard, baseline = setting.signals["guard"], setting.signals["disagreement"]
        assert guard.ghost_auc.value == pytest.approx(roc_auc_score(table["state"] == "ghost", table["guard"]))
        assert guard.ghost_auc.value > 0.93 > 0.65 > baseline.ghost_auc.value
        assert guard.flickering_auc.value > baseline.flickering_auc.value - 0.02
    assert [table.name for table in result.tables] == ["promise", "choices", "transfer", "calibration"]
    assert [own["calls"] for own in result.tables[1].rows] == [3, 3, 6, 2]


def test_on_new_questions_the_promise_holds_and_risks_are_calibrated(fitted):
    new, second = simulated(4000, seed=1)
    checked = unghost.check(fitted[1], [own | {"answers": None} for own in new], verifier=second).to_frame()
    wrong = checked["answer"] != "Lima"
    assert 0.02 < checked.filter(~wrong)["flagged"].mean() <= 0.1
    assert checked.filter(wrong)["flagged"].mean() > 0.9
    assert checked["risk"].mean() == pytest.approx(wrong.mean(), abs=0.03)
    assert checked["risk"].to_list() == [own.risk for own in fitted[0].guard.check(new, verifier=second)]


def test_labels_unrelated_to_everything_score_at_chance_even_with_duplicates():
    random = np.random.default_rng(0)
    table = [own | {"labels": [bool(random.random() < 0.5)] * 3, "dataset": None} for own in OWN[:400]]
    table += [own | {"id": own["id"] + "again"} for own in table]
    assert unghost.fit(table, resamples=100).settings[0].signals["guard"].auc.value == pytest.approx(0.5, abs=0.08)


def test_the_probe_finds_its_layer_and_its_held_out_scores_are_honest():
    random = np.random.default_rng(0)
    labels, states = random.random(300) < 0.5, random.normal(size=(300, 3, 200)).astype(np.float32)
    twice = np.tile(np.arange(300), 2)
    assert roc_auc_score(labels[twice], fit_probe(states[twice], labels[twice], twice)[1]) < 0.62
    states[:, 1, :20] += 0.7 * labels[:, None]
    probe, held_out = fit_probe(states, labels, np.arange(300))
    assert (probe.weights.reshape(3, -1).any(1).tolist(), roc_auc_score(labels, held_out) > 0.85) == (
        [False, True, False],
        True,
    )


def test_too_little_data_says_how_much_is_needed(cli, tmp_path):
    code, _, err = cli("fit", write_lines(tmp_path / "g.jsonl", OWN[:200]), "--fpr", 0.01, "-o", tmp_path / "guard")
    assert (code, "needs 299 distinct questions" in err, (tmp_path / "guard").exists()) == (2, True, False)


def test_contradicting_data_is_refused(fitted):
    guard = Guard.load(fitted[1])
    for source, options, message in [
        ([own | {"model": "other"} for own in OWN[:3]], {"verifier": SECOND}, "fitted with model 'author'"),
        (OWN[:3], {"verifier": [own | {"model": "third"} for own in SECOND]}, "fitted with model 'second'"),
        (simulated(3, k=2)[0], {}, "3 samples a question"),
        (OWN[:3], {"protocol": "paper"}, "--protocol default"),
    ]:
        with pytest.raises(InputError, match=message):
            guard.check(source, **options)


def test_what_cannot_be_checked_is_flagged(cli, fitted, tmp_path):
    table = [
        OWN[0],
        OWN[1],
        OWN[2] | {"responses": ["I don't know"] * 3},
        OWN[3] | {"responses": ["Lima", None, "Lima"]},
    ]
    code, out, err = cli(
        "check",
        fitted[1],
        write_lines(tmp_path / "g.jsonl", table),
        "--verifier",
        write_lines(tmp_path / "v.jsonl", SECOND[:1]),
    )
    found = [(own["status"], own["risk"] is None, own["flagged"]) for own in map(json.loads, out.splitlines())]
    assert (code, found[1:], "2 answers are unchecked" in err) == (
        0,
        [("unchecked", True, True), ("declined", True, False), ("unchecked", True, True)],
        True,
    )
    assert found[0][:2] == ("answered", False)


def test_one_question_and_what_drove_its_risk():
    guard = unghost.fit(OWN, verifier=SECOND, signals="disagreement,verifier", resamples=100).guard
    ghost, right = (
        guard.check("Capital of Peru?", [answer] * 3, verifier=["Lima"] * 3) for answer in ("Cusco", "Lima")
    )
    assert (ghost.flagged, next(iter(ghost.drivers)), right.flagged) == (True, "verifier", False)


def test_a_one_sample_guard_and_the_recall_threshold(cli, tmp_path):
    command = "fit", write_lines(tmp_path / "g.jsonl", OWN), "-k", 1, "-o", tmp_path / "guard", "--resamples", 100
    assert [cli(*command, "--min-ghost-recall", least)[0] for least in (0.05, 0.95)] == [0, 1]
    assert unghost.check(tmp_path / "guard", simulated(2, k=1)[0])[0].status == "answered"


def test_a_local_run_gives_a_probe_and_every_signal_that_asks_a_model(cli, tmp_path):
    model = tiny.save_causal(tmp_path / "model")
    run = unghost.sample(
        [own | {"question": f"{own['question']} w{i % 23} w{i // 23}"} for i, own in enumerate(tiny.questions(200))],
        model,
        tmp_path / "run",
        hidden=True,
        max_tokens=4,
    )
    options = {"signals": "default,p_true,rewording,verifier_likelihood", "verifier_model": model, "resamples": 100}
    result = unghost.fit(run, tmp_path / "guard", grader=lambda _, __, response: len(response) % 2 == 0, **options)
    assert {"probe", "verifier", "verifier_likelihood", "p_true", "rewording"} <= set(result.signals)
    code, out, _ = cli("ask", tmp_path / "guard", "w5 w6 w7")
    assert (code, set(json.loads(out)["drivers"])) == (0, set(result.signals))
    hotter = unghost.sample(tiny.questions(2), model, tmp_path / "hotter", hidden=True, max_tokens=4, temperature=1.5)
    with pytest.raises(InputError, match=r"temperature 0.8"):
        unghost.check(tmp_path / "guard", hotter)
