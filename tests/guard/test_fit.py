"""Learning a guard from labels, and the figures that `fit` gives of it."""

import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from support import tiny
from support.corpora import simulated, write_lines

import unghost
from unghost import Guard, InputError
from unghost.guard.threshold import promising

ANSWERS, SECOND = simulated(900)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fit") / "guard"


@pytest.fixture(scope="module")
def fitted(folder):
    return unghost.fit(ANSWERS, folder, verifier=SECOND, resamples=200)


def without_gold(rows):
    return [row | {"answers": None} for row in rows]


def test_a_verifier_closes_the_gap_and_right_served_answers_are_the_negatives(fitted):
    for setting in fitted.settings:
        table = fitted.rows().filter(dataset=setting.dataset)
        table = table.filter(table["served_correct"] | (table["state"] == "ghost")).drop_nulls("guard")
        guard, baseline = setting.signals["guard"], setting.signals["disagreement"]
        assert guard.ghost_auc.value == pytest.approx(roc_auc_score(table["state"] == "ghost", table["guard"]))
        assert guard.ghost_auc.value > 0.93
        assert baseline.ghost_auc.value < 0.65
        assert guard.flickering_auc.value > baseline.flickering_auc.value - 0.02


def test_the_results_keep_their_tables(fitted):
    tables = {table["name"]: table["rows"] for table in fitted.to_dict()["tables"]}
    assert list(tables) == ["promise", "choices", "transfer", "calibration"]
    assert [row["calls"] for row in tables["choices"]] == [3, 3, 6, 4]


def test_every_count_of_flags_is_the_saved_guards(fitted, folder):
    flagged = {row.id: row.flagged for row in unghost.check(folder, ANSWERS, verifier=SECOND)}
    for setting, held_out in zip(fitted.settings, fitted.held_out, strict=True):
        ids = np.array([attempt.prompt.id for attempt in setting.study.attempts])
        caught = [flagged[id] for id in ids[held_out & setting.study.ghost]]
        assert fitted.ghost_recall()[setting.name].value == pytest.approx(np.mean(caught))
        assert [check.flagged for check in setting.checks] == [flagged[id] for id in ids]
    assert fitted.choices[2].ghost_recall == fitted.overall.ghost.share


def test_every_auc_is_the_saved_guards_on_the_questions_that_it_never_learned_from(fitted, folder):
    risk = {row.id: row.risk for row in unghost.check(folder, ANSWERS, verifier=SECOND)}
    written = fitted.to_dict()["settings"]
    for place, setting in enumerate(fitted.settings):
        study, held_out = setting.study, fitted.held_out[place]
        risks = np.array([risk[attempt.prompt.id] for attempt in study.attempts])
        served_right = np.array([attempt.answer == "Lima" for attempt in study.attempts])
        served, correct = (held_out & (study.ghost | right) for right in (served_right, study.correct))
        expected = pytest.approx(roc_auc_score(study.ghost[served], risks[served]))
        assert written[place]["signals"]["guard"]["ghost_auc"]["value"] == expected
        assert fitted.transfer[place].ghost_auc_when_seen == expected
        assert fitted.against_correct[place]["guard"].ghost_auc.value == pytest.approx(
            roc_auc_score(study.ghost[correct], risks[correct])
        )
        assert setting.signals["disagreement"].ghost_auc.value == pytest.approx(
            roc_auc_score(study.ghost[served], study.disagreement[served])
        )


def test_on_new_questions_the_promise_holds_and_risks_are_calibrated(fitted, folder):
    new, second = simulated(3000, seed=1)
    checked = unghost.check(folder, without_gold(new), verifier=second)
    wrong = np.array([row.answer != "Lima" for row in checked])
    flagged = np.array([row.flagged for row in checked])
    assert 0.02 < flagged[~wrong].mean() <= 0.1
    assert flagged[wrong].mean() > 0.9
    assert np.mean([row.risk for row in checked]) == pytest.approx(wrong.mean(), abs=0.03)


def test_a_saved_guard_gives_the_risks_of_the_fitted_one(fitted, folder):
    saved = [row.risk for row in unghost.check(folder, ANSWERS[:50], verifier=SECOND)]
    assert saved == [row.risk for row in fitted.guard.check(ANSWERS[:50], verifier=SECOND)]


def test_the_promise_covers_questions_that_the_verifier_lacks():
    guard = unghost.fit(ANSWERS, verifier=SECOND[:700], resamples=100).guard
    new, second = simulated(1800, seed=2)
    checked = unghost.check(guard, new, verifier=second[:1400])
    assert {row.status for row in checked} == {"answered"}
    assert np.mean([row.flagged for row in checked if row.answer == "Lima"]) < 0.12  # 10%, and sampling error
    assert "verifier" not in checked[-1].drivers
    assert checked[-1].evidence[0].stance == "silent"


def test_a_guard_that_learns_nothing_is_refused(cli, tmp_path):
    random = np.random.default_rng(0)
    table = [row | {"labels": [bool(random.random() < 0.5)] * 3} for row in ANSWERS[:400]]
    table += [row | {"id": row["id"] + "again"} for row in table]
    code, _, err = cli("fit", write_lines(tmp_path / "g.jsonl", table), "-o", tmp_path / "guard")
    assert code == 2
    assert "learned nothing" in err
    assert not (tmp_path / "guard").exists()


def test_a_guard_that_cannot_see_ghosts_says_so_when_fitted_and_when_used(cli, tmp_path):
    source = write_lines(tmp_path / "g.jsonl", ANSWERS)
    _, out, _ = cli("fit", source, "--signals", "disagreement", "--fpr", 0.02, "-o", tmp_path / "guard")
    assert "nearly blind to Ghosts" in " ".join(out.split())
    assert "Add --documents or a verifier" in cli("check", tmp_path / "guard", source)[2]


def test_a_threshold_that_one_extreme_right_answer_sets_asks_for_more_labels():
    table = [row | {"suspicion": float(row["responses"].count("Lima") < 2)} for row in simulated(170)[0]]
    options = {"signals": [], "score": "suspicion", "resamples": 100}
    first = unghost.fit(table, **options)
    setting, held_out = first.settings[0], first.held_out[0]
    right = next(row for row in np.flatnonzero(held_out) if setting.study.verdicts[row].served_correct)
    extreme = setting.study.attempts[right].prompt.id
    second = unghost.fit([row | {"suspicion": 1.5} if row["id"] == extreme else row for row in table], **options)
    assert first.warning is None
    assert second.overall.ghost.share.value == 0
    assert "more labelled questions would let it catch" in second.warning


def test_right_answers_that_are_always_flagged_count_against_the_promise():
    assert promising(np.r_[np.linspace(0, 0.5, 299), np.nan], 0.1) > promising(np.linspace(0, 0.5, 300), 0.1)
    with pytest.raises(InputError, match="cannot be promised"):
        promising(np.r_[np.zeros(80), [np.nan] * 20], 0.1)


def test_too_little_data_says_how_much_is_needed(cli, tmp_path):
    code, _, err = cli("fit", write_lines(tmp_path / "g.jsonl", ANSWERS[:200]), "--fpr", 0.01, "-o", tmp_path / "guard")
    assert code == 2
    assert "needs 299 distinct questions" in err
    assert not (tmp_path / "guard").exists()


def test_a_few_dozen_labels_set_the_default_guards_threshold(tmp_path):
    labelled = [*ANSWERS[:70], *without_gold(ANSWERS[70:400])]
    result = unghost.fit(labelled, tmp_path / "guard", verifier=SECOND, resamples=100)
    new, second = simulated(1500, seed=3)
    checked = unghost.check(tmp_path / "guard", new, verifier=second)
    assert not result.learned
    assert np.mean([row.flagged for row in checked if row.answer == "Lima"]) <= 0.1
    assert np.mean([row.flagged for row in checked if row.answer != "Lima"]) > 0.5
    with pytest.raises(InputError, match="Give --verifier"):
        unghost.check(tmp_path / "guard", new)


def test_a_threshold_is_set_again_without_touching_the_weights(fitted, folder, tmp_path):
    new, second = simulated(400, seed=4)
    again = unghost.fit(new, tmp_path / "again", guard=folder, verifier=second, fpr=0.3, resamples=100)
    before, after = (unghost.check(guard, new, verifier=second) for guard in (folder, tmp_path / "again"))
    assert again.threshold < fitted.threshold
    assert [row.risk for row in after] == [row.risk for row in before]


def test_a_column_and_a_function_of_ones_own_join_a_guard(tmp_path):
    def never_lima(attempt):
        return float("Lima" not in attempt.responses)

    table = [row | {"mine": row["responses"].count("Cusco")} for row in ANSWERS[:400]]
    unghost.fit(table, tmp_path / "guard", score=["mine", never_lima], resamples=100)
    checked = unghost.check(tmp_path / "guard", table, score=never_lima)
    ghost = next(check for check, row in zip(checked, table, strict=True) if row["responses"] == ["Cusco"] * 3)
    assert ghost.drivers["never_lima"] > 1
    assert "mine" in ghost.drivers
    with pytest.raises(InputError, match="your function never_lima"):
        unghost.check(tmp_path / "guard", table)
    with pytest.raises(InputError, match="no column 'mine'"):
        unghost.check(tmp_path / "guard", ANSWERS[:5], score=never_lima)


def test_one_instruction_over_many_passages_is_many_questions():
    table = [row | {"question": "Name the city.", "context": f"Passage {row['id']}."} for row in ANSWERS[:300]]
    assert unghost.fit(table, signals="disagreement", resamples=100).overall.right.questions >= 29


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ([row | {"model": "other"} for row in ANSWERS[:3]], {"verifier": SECOND}, "fitted with model 'author'"),
        (ANSWERS[:3], {"verifier": [row | {"model": "third"} for row in SECOND]}, "fitted with model 'second'"),
        (simulated(3, k=2)[0], {}, "3 samples a question"),
        (ANSWERS[:3], {"protocol": "paper"}, "--protocol default"),
    ],
)
def test_contradicting_data_is_refused(fitted, source, options, message):
    with pytest.raises(InputError, match=message):
        fitted.guard.check(source, **options)


def test_a_guard_that_does_not_know_its_model_says_so(cli, tmp_path):
    unghost.fit([row | {"model": None} for row in ANSWERS[:300]], tmp_path / "guard", resamples=100)
    _, _, err = cli("check", tmp_path / "guard", write_lines(tmp_path / "g.jsonl", ANSWERS[:3]))
    assert "cannot tell whether they were by author" in err


def test_what_cannot_be_checked_is_flagged(cli, fitted, folder, tmp_path):
    table = [
        ANSWERS[0],
        ANSWERS[1],
        ANSWERS[2] | {"responses": ["I don't know"] * 3},
        ANSWERS[3] | {"responses": ["Lima", None, "Lima"]},
    ]
    source, verifier = write_lines(tmp_path / "g.jsonl", table), write_lines(tmp_path / "v.jsonl", SECOND[:1])
    _, out, err = cli("check", folder, source, "--verifier", verifier)
    lines = list(map(json.loads, out.splitlines()))
    assert [line["status"] for line in lines] == ["answered", "unchecked", "declined", "unchecked"]
    assert [line["risk"] for line in lines[1:]] == [None] * 3
    assert [line["flagged"] for line in lines[1:]] == [True, False, True]
    assert "2 answers are unchecked" in err


def test_a_served_text_that_no_sample_gave_borrows_no_token_scores():
    table = [row | {"shown": row["responses"][0]} for row in ANSWERS[:400]]
    guard = unghost.fit(table, served="shown", resamples=100).guard
    (checked,) = unghost.check(guard, [table[0] | {"shown": "Timbuktu"}])
    assert checked.status == "unchecked"
    assert "sequence_logprob is missing" in checked.reason


def test_one_question_and_what_drove_its_risk():
    guard = unghost.fit(ANSWERS, verifier=SECOND, signals="disagreement,verifier", resamples=100).guard
    ghost = guard.check("Capital of Peru?", ["Cusco"] * 3, verifier=["Lima"] * 3)
    assert ghost.flagged
    assert next(iter(ghost.drivers)) == "verifier"
    assert not guard.check("Capital of Peru?", ["Lima"] * 3, verifier=["Lima"] * 3).flagged


def test_a_one_sample_guard_and_the_recall_threshold(cli, tmp_path):
    command = "fit", write_lines(tmp_path / "g.jsonl", ANSWERS), "-k", 1, "-o", tmp_path / "guard", "--resamples", 100
    assert cli(*command, "--min-ghost-recall", 0.05)[0] == 0
    assert cli(*command, "--min-ghost-recall", 0.95)[0] == 1
    assert unghost.check(tmp_path / "guard", simulated(2, k=1)[0])[0].status == "answered"


def test_a_few_stray_conversations_do_not_make_every_conversation_familiar():
    turns = [{"role": "system", "content": "Write poems."}, {"role": "user", "content": "Hello"}]
    turns += [{"role": "assistant", "content": "Hi"}, {"role": "user", "content": "Write a sonnet"}]
    prompt = unghost.corpus.records.Prompt("0", "Write a sonnet", turns=tuple(turns))
    one = unghost.fit([ANSWERS[0] | {"messages": turns}, *ANSWERS[1:300]], resamples=100).guard
    assert one.spec.unlike(prompt, "") == ["several turns", "another system prompt"]
    chats = [row | {"messages": [*turns[:3], {"role": "user", "content": row["question"]}]} for row in ANSWERS[:300]]
    assert unghost.fit(chats, resamples=100).guard.spec.unlike(prompt, "") == []


def test_a_damaged_guard_is_named(fitted, tmp_path):
    fitted.guard.save(tmp_path)
    document = json.loads((tmp_path / "guard.json").read_text())
    document["fitted_for"]["k"] = "three"
    (tmp_path / "guard.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="is damaged"):
        Guard.load(tmp_path)


def test_a_local_run_gives_a_probe_and_every_signal_that_asks_a_model(cli, tmp_path):
    model = tiny.save_causal(tmp_path / "model")
    questions = [
        row | {"question": f"{row['question']} w{i % 23} w{i // 23}"} for i, row in enumerate(tiny.questions(200))
    ]
    run = unghost.sample(questions, model, tmp_path / "run", hidden=True, max_tokens=4)
    options = {"signals": "default,p_true,rewording,verifier_likelihood", "verifier_model": model, "resamples": 100}
    result = unghost.fit(run, tmp_path / "guard", grader=lambda _, __, response: len(response) > 12, **options)
    assert {"probe", "verifier", "verifier_likelihood", "p_true", "rewording"} <= set(result.signals)
    _, out, _ = cli("ask", tmp_path / "guard", "w5 w6 w7")
    assert set(json.loads(out)["drivers"]) == set(result.signals)
    hotter = unghost.sample(tiny.questions(2), model, tmp_path / "hotter", hidden=True, max_tokens=4, temperature=1.5)
    with pytest.raises(InputError, match=r"temperature 0.8"):
        unghost.check(tmp_path / "guard", hotter)


def test_a_verifier_that_lacked_some_questions_is_still_needed():
    guard = unghost.fit(ANSWERS[:500], verifier=SECOND[:480], resamples=100).guard
    assert {row.status for row in unghost.check(guard, ANSWERS[:20])} == {"unchecked"}


def test_evidence_that_a_guard_was_not_fitted_with_still_counts():
    guard = unghost.fit(ANSWERS[:400], signals="disagreement", resamples=100).guard
    row = {"question": "What is the capital of Peru?", "responses": ["Lima"] * 3}
    (alone,) = unghost.check(guard, [row])
    doubted = unghost.check(guard, [row], verifier=lambda question, claim: False)
    assert not alone.flagged
    assert doubted[0].flagged
    assert "no false-alarm rate is promised" in " ".join(doubted.notes)
    (grounded,) = unghost.check(guard, [row | {"context": "The capital of Peru is Cusco."}], checker="words")
    assert grounded.flagged
    assert grounded.claims


def test_rows_that_name_no_model_are_not_a_second_model():
    table = [ANSWERS[0] | {"model": None}, *ANSWERS[1:200]]
    assert unghost.fit(table, resamples=100).guard.spec.model.name == "author"
