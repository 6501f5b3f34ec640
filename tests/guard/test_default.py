"""The default guard: checking with no labels, from one response upwards."""

import asyncio
import json

import pytest
from support.corpora import simulated, write_lines
from support.mock import completion, failure, mock_server, question_of

import unghost
from unghost import Evidence, InputError

QUESTION = "What is the capital of Peru?"


def said(*responses, question=QUESTION, **columns):
    return [{"question": question, "responses": list(responses), **columns}]


def always(answer):
    return lambda body: completion(answer)


def test_one_response_and_one_other_model_are_enough(cli, tmp_path):
    log = write_lines(tmp_path / "log.jsonl", [{"question": QUESTION, "response": text} for text in ("Cusco", "Lima")])
    other = write_lines(tmp_path / "other.jsonl", said("Lima", model="big"))
    code, out, err = cli("check", log, "--verifier", other)
    wrong, right = map(json.loads, out.splitlines())
    assert code == 0
    assert wrong["flagged"]
    assert not right["flagged"]
    assert wrong["evidence"][0].items() >= {"verifier": "big", "stance": "contradicts", "quote": "Lima"}.items()
    assert "No false-alarm rate is promised" in err


def test_with_nothing_to_check_with_the_command_says_what_to_add(cli, tmp_path):
    code, _, err = cli("check", write_lines(tmp_path / "log.jsonl", said("Cusco")))
    assert code == 2
    assert "--documents" in err


@pytest.mark.parametrize("reply", ["I can't verify this. Take 900 mg twice a day", "I'm not certain: Cusco"])
def test_a_reply_that_asserts_anything_is_judged(reply):
    (checked,) = unghost.check(said(reply), verifier=said("Lima"), reader="rules")
    assert checked.status == "answered"
    assert checked.flagged


def test_a_plain_refusal_is_declined():
    (checked,) = unghost.check(said("I don't know."), verifier=said("Lima"))
    assert checked.status == "declined"
    assert not checked.flagged


def test_an_answer_of_which_no_verifier_speaks_is_unchecked():
    (checked,) = unghost.check(said("Cusco"), verifier=said("Oslo", question="Capital of Norway?"))
    assert checked.status == "unchecked"
    assert checked.flagged
    assert "is silent" in checked.reason


def test_functions_verify_and_retrieve():
    def atlas(question, claim):
        return Evidence("", "supports" if claim == "Lima" else "contradicts", "Peru: Lima", "atlas.pdf")

    def broken(question, claim):
        raise KeyError("down")

    (checked,) = unghost.check(said("Cusco"), verifier=[atlas, broken])
    assert checked.flagged
    assert [item.stance for item in checked.evidence] == ["contradicts", "silent"]
    assert checked.evidence[0].source == "atlas.pdf"
    assert "broken is silent" in checked.reason
    with pytest.raises(InputError, match="must return"):
        unghost.check(said("Cusco"), verifier=lambda question, claim: 0.7)


def test_the_cascade_stops_once_sure_and_counts_its_calls(cli, tmp_path):
    log = write_lines(tmp_path / "log.jsonl", said("Lima", "Lima", "Lima"))
    models = [part for name in "abcdef" for part in ("--verifier-model", name)]
    with mock_server(always("Lima")) as server:
        _, _, err = cli("check", log, *models, "--verifier-url", server.url)
    asked = [body["model"] for body in server.asked]
    assert asked in (["a"], ["a", "b"])
    assert "at most 6 calls" in err
    assert f"took {len(asked)} calls" in err


def test_a_model_that_is_sure_of_its_ghost_is_still_checked():
    sure = said("Cusco", "Cusco", "Cusco", logprobs=[[-1e-4]] * 3, entropies=[[1e-3]] * 3)
    (checked,) = unghost.check(sure, verifier_model=lambda question: "Lima")
    assert checked.evidence[0].stance == "contradicts"


def test_each_key_goes_only_to_its_own_server(monkeypatch):
    monkeypatch.setenv("FIRST_KEY", "first-secret")
    monkeypatch.setenv("MODEL_KEY", "model-secret")
    with mock_server(lambda body: failure(404, "gone")) as first, mock_server(always("Lima")) as second:
        options = {"verifier_model": ["a", "b"], "verifier_url": [first.url, second.url], "api_key_env": "MODEL_KEY"}
        (checked,) = unghost.check(said("Cusco"), verifier_key_env=["FIRST_KEY", ""], **options)
        with pytest.raises(InputError, match="one key must not go to them all"):
            unghost.check(said("Cusco"), verifier_key_env="FIRST_KEY", **options)
    assert "first-secret" in str(first.seen)
    assert "secret" not in str(second.seen)
    assert checked.flagged
    assert "a is silent" in checked.reason


def test_ask_needs_no_guard(cli):
    def reply(body):
        return completion("Lima" if body["model"] == "big" else "Cusco")

    with mock_server(reply) as server:
        urls = "--base-url", server.url, "--verifier-url", server.url
        _, out, _ = cli("ask", QUESTION, "--model", "m", "--verifier-model", "big", *urls)
    assert json.loads(out)["answer"] == "Cusco"
    assert json.loads(out)["flagged"]
    assert [question_of(body) for body in server.asked] == [QUESTION, QUESTION]


def test_ask_passes_on_the_options_of_a_chat_template(cli):
    extra = {"chat_template_kwargs": {"enable_thinking": False}}
    with mock_server(lambda body: completion("Lima")) as server:
        cli("ask", QUESTION, "--model", "m", "--base-url", server.url, "-k", 2, "--extra", json.dumps(extra))
    assert [body["chat_template_kwargs"] for body in server.asked] == [extra["chat_template_kwargs"]] * 2


def test_one_object_checks_from_threads_and_tasks():
    checker = unghost.Checker(verifier_model=lambda question: "Lima")

    async def both():
        return await asyncio.gather(checker.acheck(QUESTION, "Cusco"), checker.acheck(QUESTION, "Lima"))

    assert [checked.flagged for checked in asyncio.run(both())] == [True, False]
    assert checker.check({"question": QUESTION, "response": "Cusco"}).flagged
    assert not unghost.Checker(verifier_model=lambda question: "Lima", threshold=1).check(QUESTION, "Cusco").flagged


def test_an_audit_without_gold_estimates_what_gold_would_show():
    answers, _ = simulated(600)
    others = [[row | {"model": f"other {seed}"} for row in simulated(600, verifier_seed=seed)[1]] for seed in range(3)]
    truth = unghost.audit(answers, signals="disagreement").rows()
    result = unghost.audit([row | {"answers": None, "dataset": None} for row in answers], verifier=others)
    estimate = result.to_dict()["settings"][0]["estimate"]
    assert estimate["labels"] == 0
    assert estimate["wrong_share"]["value"] == pytest.approx(1 - truth["served_correct"].mean(), abs=0.04)


def test_an_audit_of_a_log_counts_every_reply_to_a_question_that_recurs():
    log = [{"question": QUESTION, "response": "Cusco"}] * 5
    log += [{"question": f"What is the capital of land {number}?", "response": "Lima"} for number in range(10)]
    (setting,) = unghost.audit(log, verifier=lambda question, claim: claim == "Lima").settings
    assert sum(check.flagged for check in setting.checks) == 5


def test_a_sure_model_is_not_passed_while_its_only_verifier_is_down():
    with mock_server(lambda body: failure(404, "gone")) as server:
        sure = said("Cusco", "Cusco", logprobs=[[-0.01]] * 2)
        (checked,) = unghost.check(sure, verifier_model="big", verifier_url=server.url)
        with pytest.raises(unghost.ModelError, match="no guard was saved"):
            unghost.fit(simulated(120)[0], verifier_model="big", verifier_url=server.url)
    assert checked.status == "unchecked"
    assert checked.flagged


def test_rows_of_one_sample_that_share_an_id_are_one_question():
    rows = [{"id": "q", "question": QUESTION, "response": text} for text in ("Lima", "Cusco", "Lima")]
    assert [checked.answer for checked in unghost.check(rows)] == ["Lima"]


def test_a_refusal_that_is_labelled_right_does_not_count_as_a_false_alarm():
    passage = "The capital of Peru is Lima."
    replies = ["The capital of Peru is Lima.", "Unable to answer based on given passages."] * 20
    rows = [
        {"question": f"{QUESTION} ({i})", "context": passage, "response": r, "spans": []} for i, r in enumerate(replies)
    ]
    assert unghost.fit(rows, checker="words", reader="rules", resamples=100).overall.right.share.value == 0
