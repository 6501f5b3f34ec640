"""Each provider's refusals, on a mock that gives the error which its users report."""

import json

import pytest
from support.corpora import rows, write_lines
from support.mock import Drip, by_seed, completion, failure, mock_server, question_of

import unghost
from unghost import InputError, ModelError
from unghost.corpus.completions import from_completion
from unghost.corpus.records import Prompt, Usage
from unghost.corpus.run import RunFolder
from unghost.options import Decoding, ModelSpec, Runtime
from unghost.sampling.cached import CachedModel

QUESTIONS = rows(correct=2)
NO_ENDPOINTS = "No endpoints found that can handle the requested parameters."
OUT_OF_TOKENS = "Could not finish the message because max_tokens or model output limit was reached."
OVERFLOWS = {
    "vllm": "This model's maximum context length is 2048 tokens. However, you requested 2080 tokens.",
    "tgi": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 2048. Given: 32 `inputs` tokens",
    "no size": "the request exceeds the available context size, try increasing it",
}


@pytest.fixture
def sample(tmp_path):
    def run(server, questions=QUESTIONS, **options):
        unghost.sample(questions, "m", tmp_path / "run", base_url=server.url, **options)
        return list(RunFolder(tmp_path / "run").samples().values())

    return run


def refusing(names, message, status=400):
    def reply(body):
        return failure(status, "invalid_request", message) if set(names) & body.keys() else by_seed(body)

    return reply


def test_openai_running_out_of_trial_tokens_has_accepted_the_request(sample):
    def reply(body):
        if "max_tokens" in body:
            return failure(400, "unsupported_parameter", "Unsupported parameter: 'max_tokens'.")
        return failure(400, None, OUT_OF_TOKENS) if body["max_completion_tokens"] < 100 else by_seed(body)

    with mock_server(reply, passes_trial=False) as server:
        assert [drawn.finish for drawn in sample(server)] == ["stop"] * 6


def test_openai_running_out_of_tokens_on_a_question_is_a_cut_off_reply(sample):
    with mock_server(lambda _: failure(400, None, OUT_OF_TOKENS), passes_trial=False) as server:
        assert [drawn.finish for drawn in sample(server)] == ["length"] * 6


@pytest.mark.parametrize(
    ("lacking", "kept"), [(["logprobs"], {"seed"}), (["seed"], {"logprobs"}), (["logprobs", "seed"], set())]
)
def test_openrouter_loses_only_the_field_that_no_endpoint_has(sample, lacking, kept):
    with mock_server(refusing(lacking, NO_ENDPOINTS, 404), "openrouter", passes_trial=False) as server:
        sample(server, preflight=False)
    assert server.asked[0].keys() & {"logprobs", "seed", "temperature"} == kept | {"temperature"}


def test_openrouter_keeps_fallbacks_off_when_a_provider_is_pinned(sample):
    with mock_server(owner="openrouter") as server:
        sample(server, extra={"provider": {"order": ["Together"]}})
    assert server.asked[0]["provider"] == {"require_parameters": True, "allow_fallbacks": False, "order": ["Together"]}


@pytest.mark.parametrize("role", ["answering", "judge"])
def test_anthropic_keeps_the_temperature_and_loses_top_p(role):
    def reply(body):
        if {"temperature", "top_p"} <= body.keys():
            return failure(400, None, "`temperature` and `top_p` cannot both be specified for this model.")
        return by_seed(body)

    with mock_server(reply, passes_trial=False) as server:
        CachedModel(ModelSpec("m", Decoding(base_url=server.url, temperature=0), role=role)).ask([Prompt("", "Q?")])
    assert server.asked[0]["temperature"] == 0
    assert "top_p" not in server.asked[0]


def test_gemini_is_asked_without_logprobs_and_seed(sample):
    def reply(body):
        if "seed" in body:
            return 400, [{"error": {"code": 400, "message": 'Unknown name "seed": Cannot find field.'}}], {}
        return refusing(["logprobs"], "Logprobs is not enabled for models/gemini-2.5-flash")(body)

    with mock_server(reply, passes_trial=False) as server:
        sample(server, preflight=False)
    assert server.asked[0].keys() == {"model", "messages", "temperature", "top_p", "max_tokens"}


@pytest.mark.parametrize("message", OVERFLOWS.values(), ids=OVERFLOWS)
def test_a_small_context_lowers_our_limit_but_never_the_users(sample, tmp_path, message):
    with mock_server(
        lambda body: failure(400, None, message) if body["max_tokens"] > 2016 else by_seed(body)
    ) as server:
        with pytest.raises(ModelError) as caught:
            sample(server, max_tokens=2048)
        assert message in str(caught.value)
        assert [drawn.finish for drawn in sample(server)] == ["stop"] * 6
    assert server.asked[-1]["max_tokens"] == 1024


def test_a_refusal_that_has_no_remedy_is_given_in_the_servers_words(sample):
    words = "Your organization must be verified to use this model."
    with (
        mock_server(lambda _: failure(404, "model_not_found", words), passes_trial=False) as server,
        pytest.raises(ModelError, match=words),
    ):
        sample(server)


@pytest.mark.parametrize(
    ("reason", "finish"),
    [
        *[(reason, "stop") for reason in (None, "STOP", "eos", "end_turn", "stop_sequence", "tool_calls")],
        ("sensitive", "filtered"),
        ("network_error", "failed"),
        ("insufficient_system_resource", "failed"),
        ("model_context_window_exceeded", "length"),
        ("something_new", "failed"),
    ],
)
def test_finish_reasons(reason, finish):
    assert from_completion(completion("The capital is", reason))[0].finish == finish


def test_token_counts_may_be_strings():
    body = completion("Lima") | {"usage": {"prompt_tokens": "12", "completion_tokens": "many"}}
    assert from_completion(body)[0].usage == Usage(12, 0)


def test_a_refusals_text_is_kept():
    assert from_completion(completion(None, refusal="I can't help with that."))[0].text == "I can't help with that."


@pytest.mark.parametrize(
    ("role", "option"),
    [("answering", "--api-key-env"), ("judge", "--judge-key-env"), ("reader", "--reader-key-env")],
)
def test_errors_about_a_key_name_the_option_for_the_role(role, option):
    with mock_server(lambda _: failure(401, "no_key"), passes_trial=False) as server:
        decoding = Decoding(base_url=server.url)
        with pytest.raises(ModelError, match=option):
            CachedModel(ModelSpec("m", decoding, role=role)).ask([Prompt("", "Q?")])
        with pytest.raises(InputError, match=option):
            CachedModel(ModelSpec("m", decoding, Runtime(api_key_env="NOT_SET"), role)).ask([Prompt("", "Q?")])


@pytest.mark.parametrize("hang", [Drip(), Drip(b"HTTP/1.1 200 OK\r\nx-slow:")], ids=["body", "headers"])
def test_a_server_that_drips_bytes_meets_the_deadline_once(sample, hang):
    with (
        mock_server(lambda _: hang, passes_trial=False) as server,
        pytest.raises(ModelError, match=r"within 0\.5 s.*hung.*--timeout"),
    ):
        sample(server, timeout=0.5)
    assert len(server.seen) == 1


def test_a_server_that_hangs_in_a_run_ends_it_and_the_same_command_resumes(sample):
    with mock_server(lambda _: Drip()) as server:
        with pytest.raises(ModelError, match="seems hung"):
            sample(server, rows(correct=100), timeout=1, preflight=False)
        assert len(server.asked) <= 32
        server.reply = by_seed
        assert {drawn.finish for drawn in sample(server, rows(correct=100))} == {"stop"}


def test_one_slow_question_fails_alone(sample):
    with mock_server(lambda body: Drip() if question_of(body).endswith(" 0?") else by_seed(body)) as server:
        finishes = [drawn.finish for drawn in sample(server, rows(correct=3), timeout=1.5)]
    assert sorted(finishes) == ["failed"] * 3 + ["stop"] * 6


def batch_bodies(tmp_path, model, **options):
    unghost.sample(QUESTIONS, model, tmp_path / "run", batch_requests=tmp_path / "in.jsonl", **options)
    return [json.loads(line)["body"] for line in (tmp_path / "in.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("model", ["o3-mini", "gpt-5", "gpt-5-mini-2025-08-07"])
def test_a_batch_for_a_reasoning_model_holds_nothing_that_it_refuses(tmp_path, model):
    assert batch_bodies(tmp_path, model)[0].keys() == {"model", "messages", "seed", "max_completion_tokens"}


def test_a_folder_with_no_samples_takes_corrected_settings(tmp_path):
    assert "temperature" in batch_bodies(tmp_path, "gpt-4o")[0]
    assert "temperature" not in batch_bodies(tmp_path, "gpt-4o", extra={"temperature": None})[0]


def test_batch_requests_never_replace_the_questions(tmp_path):
    questions = write_lines(tmp_path / "q.jsonl", QUESTIONS)
    before = questions.read_bytes()
    with pytest.raises(InputError, match=r"q\.jsonl"):
        unghost.sample(questions, "m", tmp_path / "run", batch_requests=questions)
    assert questions.read_bytes() == before
