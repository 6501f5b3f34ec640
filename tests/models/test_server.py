import itertools
import json
import time

import pytest
from support.corpora import rows, write_lines
from support.mock import by_seed, completion, failure, is_trial, mock_server, question_of

import unghost
from unghost import ModelError
from unghost.corpus.run import RunFolder

QUESTIONS = rows(correct=10)


@pytest.fixture
def sample(tmp_path):
    def run(server, questions=QUESTIONS, **options):
        unghost.sample(questions, "m", tmp_path / "run", base_url=server.url, **options)
        return RunFolder(tmp_path / "run").read()

    return run


def sample_command(tmp_path, server):
    questions = write_lines(tmp_path / "q.jsonl", QUESTIONS)
    return "sample", questions, "--model", "m", "--base-url", server.url, "-o", tmp_path / "run"


def test_each_sample_is_its_own_request_with_its_own_seed(cli, tmp_path):
    with mock_server() as server:
        command = sample_command(tmp_path, server)
        code, out, err = cli(*command, "--extra", '{"user": "me", "top_p": null}', "--seeds", "1,2,3")
    assert code == 0
    assert out == ""
    assert "300 prompt and 60 completion tokens" in err
    assert len({body["seed"] for body in server.asked}) == len(server.asked) == 30
    sent = {name: value for name, value in server.asked[0].items() if name not in ("model", "messages", "seed")}
    assert sent == {"temperature": 0.8, "max_tokens": 2048, "logprobs": True, "top_logprobs": 1, "user": "me"}
    assert RunFolder(tmp_path / "run").manifest()["used"]["request"].items() > sent.items()


@pytest.mark.parametrize(("owner", "top_k"), [("vllm", -1), ("sglang", -1), ("llamacpp", 0), ("openai", None)])
def test_hidden_defaults_are_switched_off_on_known_servers(sample, owner, top_k):
    with mock_server(owner=owner) as server:
        sample(server, QUESTIONS[:1])
    assert server.asked[0].get("top_k") == top_k


def test_a_cache_is_caught_before_any_question_is_paid_for(sample):
    with (
        mock_server(lambda _: completion("Zorb"), passes_trial=False) as server,
        pytest.raises(ModelError, match="not sampling"),
    ):
        sample(server)
    assert server.asked == []


def test_a_rerun_keeps_three_different_answers_and_asks_nothing(sample):
    cities = itertools.cycle(["Oslo", "Bergen", "Tromsø"])
    with mock_server(lambda _: completion(next(cities))) as server:
        sample(server, QUESTIONS[:1])
        server.seen.clear()
        (record,) = sample(server, QUESTIONS[:1]).records
    assert {drawn.text for drawn in record.samples} == {"Oslo", "Bergen", "Tromsø"}
    assert server.seen == []


def test_a_refused_field_is_adapted_aloud_or_stops_the_run(cli, tmp_path):
    def picky(body):
        refused = next((name for name in ("max_tokens", "logprobs", "temperature") if name in body), None)
        return (
            failure(400, "unsupported_parameter", f"Unsupported parameter: '{refused}'") if refused else by_seed(body)
        )

    with mock_server(picky, passes_trial=False) as server:
        command = sample_command(tmp_path, server)
        code, _, err = cli(*command)
        assert code == 2
        assert """--extra '{"temperature": null}'""" in err
        assert server.asked == []
        code, _, err = cli(*command, "--extra", '{"temperature": null}')
    assert code == 0
    assert "refuses logprobs" in err
    assert set(RunFolder(tmp_path / "run").manifest()["used"]["request"]) == {"top_p", "seed", "max_completion_tokens"}


def test_retry_after_is_honoured_and_the_rate_is_kept(sample):
    calls = itertools.count(1)
    with mock_server(
        lambda body: by_seed(body) if next(calls) % 5 else failure(429, "rate_limit_exceeded", retry_after="0.3")
    ) as server:
        records = sample(server, QUESTIONS[:2], concurrency=1, rate=1200).records
    times = [at for body, _, at in server.seen if not is_trial(body)]
    assert {drawn.finish for record in records for drawn in record.samples} == {"stop"}
    assert times[5] - times[4] >= 0.3
    assert times[4] - times[0] >= 0.15


def test_a_spent_quota_stops_cleanly_and_the_same_command_resumes(sample):
    calls = itertools.count()
    with mock_server(lambda body: by_seed(body) if next(calls) < 12 else failure(429, "insufficient_quota")) as server:
        with pytest.raises(ModelError, match="quota"):
            sample(server, concurrency=4)
        assert len(server.asked) <= 16
        server.reply, server.seen = by_seed, []
        sample(server)
    assert len(server.asked) == 18


def test_filtered_and_failed_questions_are_counted_and_only_failures_retried(sample, tmp_path):
    seventh = itertools.count()

    def reply(body):
        number = question_of(body)[-2]
        if number == "7" and next(seventh) == 0:
            return completion("", "content_filter")
        return {"4": failure(400, "content_filter"), "5": failure(400, "odd")}.get(number) or by_seed(body)

    with mock_server(reply) as server:
        sample(server)
        assert unghost.audit(tmp_path / "run", signals="lexical").settings[0].excluded == {
            "a sample was filtered": 2,
            "a request failed": 1,
        }
        server.reply, server.seen = by_seed, []
        sample(server)
    assert [question_of(body)[-2] for body in server.asked] == ["5"] * 3


def test_reasoning_that_uses_up_the_budget_stops_the_run_early(sample, tmp_path):
    with (
        mock_server(lambda _: completion(None, "length", reasoning="Let me think"), latency=0.01) as server,
        pytest.raises(ModelError, match="--max-tokens"),
    ):
        sample(server, rows(correct=100), concurrency=2)
    assert len(server.asked) < 40
    assert {row.state for row in unghost.grade(tmp_path / "run")} == {"excluded"}
    assert "Let me think" in (tmp_path / "run" / "samples.jsonl").read_text()


def test_keys_go_only_where_they_are_sent_and_are_never_written(sample, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-ambient")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: ambient")
    monkeypatch.setenv("MINE", "sk-secret")
    with mock_server(lambda _: failure(400, "odd", "your key is sk-secret")) as server:
        with pytest.raises(ModelError, match="every request failed"):
            sample(server, QUESTIONS[:1])
        assert "ambient" not in json.dumps([headers for _, headers, _ in server.seen])
        (tmp_path / "run" / "samples.jsonl").unlink()
        with pytest.raises(ModelError, match=r"your key is \[key\]"):
            sample(server, QUESTIONS[:1], api_key_env="MINE")
        assert "Bearer sk-secret" in server.seen[-1][1].values()
        server.reply = lambda _: failure(401, "invalid_api_key", "sk-secret is wrong")
        with pytest.raises(ModelError, match=r"\[key\] is wrong"):
            sample(server, QUESTIONS[:1], api_key_env="MINE")
    assert not any("sk-secret" in file.read_text() for file in (tmp_path / "run").iterdir())
    with pytest.raises(unghost.InputError, match="no key or query"):
        unghost.sample(QUESTIONS, "m", tmp_path / "other", base_url="http://me:sk-secret@127.0.0.1/v1")


def test_a_judge_is_asked_once_for_each_distinct_answer(tmp_path):
    verdicts = {
        "Cusco": "WRONG",
        "The City of Kings": "**Right.**",
        "Pass": "DECLINED",
        "Hm": "Correct answer is Lima, so WRONG.",
    }
    replies = iter(["Cusco", "Cusco", "The City of Kings", "Pass", "Pass", "Cusco", "Hm", "Cusco", "Cusco"])
    run = unghost.sample(QUESTIONS[:3], lambda _: next(replies), tmp_path / "run")
    with mock_server(
        lambda body: completion(verdicts[question_of(body).split("Answer: ")[1].splitlines()[0]])
    ) as server:
        for _ in range(2):
            graded = unghost.grade(run, judge="judge", judge_url=server.url)
    assert [row.state for row in graded] == ["correct", "abstained", "excluded"]
    assert len(server.asked) == 6 + 1  # the unreadable verdict is asked for again
    assert (run.path / "replies.jsonl").exists()


def test_batch_files_go_out_and_come_back(cli, tmp_path):
    command = "sample", write_lines(tmp_path / "q.jsonl", QUESTIONS[:2]), "--model", "m", "-o", tmp_path / "run"
    assert cli(*command, "--batch-requests", tmp_path / "in.jsonl")[0] == 0
    requests = [json.loads(line) for line in (tmp_path / "in.jsonl").read_text().splitlines()]
    results = [
        {
            "custom_id": request["custom_id"],
            "error": None,
            "response": {"status_code": 200, "body": by_seed(request["body"])},
        }
        for request in requests
    ]
    results[0]["response"] = {"status_code": 500, "body": {"error": "busy"}}
    write_lines(tmp_path / "out.jsonl", [*results[::-1], results[1]])
    assert (
        cli(*command, "--batch-results", tmp_path / "out.jsonl", "--batch-requests", tmp_path / "again.jsonl")[0] == 0
    )
    texts = [drawn.text for record in RunFolder(tmp_path / "run").read().records for drawn in record.samples]
    assert texts == ["", *(f"answer {request['body']['seed']}" for request in requests[1:])]
    assert json.loads((tmp_path / "again.jsonl").read_text()) == requests[0]
    code, _, err = cli(
        *command[:-1], tmp_path / "hotter", "--temperature", 1, "--batch-results", tmp_path / "out.jsonl"
    )
    assert code == 2
    assert "not a result of a request" in err


def test_questions_that_always_fail_do_not_block_the_rest(sample):
    def reply(body):
        return failure(400, "context_length_exceeded") if question_of(body).endswith("0?") else by_seed(body)

    with mock_server(reply) as server:
        sample(server, rows(correct=200))
        records = sample(server, rows(correct=205), concurrency=1).records
    assert [drawn.finish for record in records[201:] for drawn in record.samples] == ["stop"] * 12


def test_replies_on_their_way_are_stored_when_failures_stop_the_run(sample, tmp_path):
    def reply(body):
        return time.sleep(1) or by_seed(body) if question_of(body).endswith(" 0?") else failure(400, "odd")

    with mock_server(reply) as server, pytest.raises(ModelError, match="in a row failed"):
        sample(server, rows(correct=40))
    assert [drawn.finish for drawn in RunFolder(tmp_path / "run").read().records[0].samples] == ["stop"] * 3


def test_llama_cpp_cannot_change_its_model_under_one_name(tmp_path):
    with mock_server(owner="llamacpp") as server:
        unghost.sample(QUESTIONS[:1], "local", tmp_path / "run", base_url=server.url)
        server.model = "/models/other.gguf"
        with pytest.raises(unghost.InputError, match=r"served_model was 'm' and is now 'other\.gguf'"):
            unghost.sample(QUESTIONS, "local", tmp_path / "run", base_url=server.url)


def test_a_judge_may_run_at_its_own_temperature():
    def reply(body):
        return failure(400, "unsupported_value", "'temperature'") if "temperature" in body else completion("RIGHT")

    with mock_server(reply, passes_trial=False) as server:
        assert unghost.grade(rows(ghost=1), judge="o3", judge_url=server.url)[0].state == "correct"


def test_a_run_in_which_every_request_fails_is_an_error_each_time(sample):
    with mock_server(lambda _: failure(400, "odd")) as server:
        for _ in range(2):
            with pytest.raises(ModelError, match=r"every request failed .*odd"):
                sample(server, QUESTIONS[:2])
