"""A fitted guard in front of its model."""

import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from support.corpora import simulated
from support.mock import completion, failure, mock_server, question_of
from support.serving import asking, eventually, metric

import unghost
from unghost.api.serving import application
from unghost.options import ServeOptions, configured

CHAT = "/v1/chat/completions"
EARLIER = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]


def fitted(answers, second):
    return unghost.fit(answers, verifier=second, signals="disagreement,verifier", resamples=100).guard


@pytest.fixture(scope="module")
def guard():
    return fitted(*simulated(600))


def echo(body):
    """The model answers with the question's last word. The verifier agrees unless that is Cusco."""
    word = question_of(body).split()[-1]
    return completion("Lima" if body["model"] == "second" and word == "Cusco" else word)


@pytest.fixture
def models():
    with mock_server(echo) as server:
        yield server


@pytest.fixture
def endpoint(guard, models, client_of):
    def start(guard=guard, model=None, **options):
        urls = {"verifier_url": models.url} if model else {"verifier_url": models.url, "base_url": models.url}
        return client_of(application(guard, model, None, configured(ServeOptions, urls | options)))

    return start


def test_the_stock_client_gets_the_answer_and_the_verdict(endpoint):
    with openai.OpenAI(base_url=str(endpoint().base_url.join("/v1")), api_key="unused") as client:
        right = client.chat.completions.create(**asking("Say Lima", temperature=0))
        chunks = list(client.chat.completions.create(**asking("Say Cusco", stream=True)))
        names = [model.id for model in client.models.list()]
    assert right.choices[0].message.content == "Lima"
    assert right.unghost["flagged"] is False
    assert right.unghost["ignored"] == ["temperature"]
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == "Cusco"
    assert all(chunk.unghost["flagged"] for chunk in chunks)
    assert names == ["author"]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"messages": [*EARLIER, {"role": "user", "content": "Say Lima"}]}, "several turns"),
        ({"messages": [{"role": "system", "content": "Rhyme."}, *EARLIER[:1]]}, "another system prompt"),
        ({"messages": [{"role": "user", "content": [{"type": "text", "text": "Lima"}, {"type": "file"}]}]}, "not text"),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "tools"),
    ],
)
def test_an_unlike_request_is_unchecked(endpoint, fields, reason):
    verdict = endpoint().post(CHAT, json=asking("Say Lima") | fields).json()["unghost"]
    assert verdict["status"] == "unchecked"
    assert reason in verdict["reason"]


def test_one_conversation_in_the_data_does_not_make_every_request_familiar(endpoint):
    answers, second = simulated(600)
    answers[0]["messages"] = [*EARLIER, {"role": "user", "content": answers[0]["question"]}]
    turns = [{"role": "system", "content": "You are a poet."}, *EARLIER, {"role": "user", "content": "Write a sonnet"}]
    response = endpoint(fitted(answers, second)).post(CHAT, json={"messages": turns})
    assert response.headers["x-unghost-status"] == "unchecked"


@pytest.mark.parametrize("messages", [None, [], EARLIER, [{"role": "user", "content": " "}]])
def test_a_request_with_nothing_to_answer_is_refused(endpoint, messages):
    assert endpoint().post(CHAT, json={"messages": messages}).status_code == 400


@pytest.mark.parametrize("stream", [False, True])
def test_a_flagged_answer_can_be_withheld(endpoint, stream):
    response = endpoint(on_flag="withhold").post(CHAT, json=asking("Say Cusco", stream=stream))
    assert response.headers["x-unghost-flagged"] == "true"
    assert "Cusco" not in response.text


def test_check_refuses_a_row_of_another_model(endpoint):
    client = endpoint()
    row = {"question": "Say Lima", "responses": ["Lima"] * 3}
    assert client.post("/v1/check", json=row | {"model": "author"}).json()["status"] == "answered"
    assert client.post("/v1/check", json=row | {"model": "other"}).status_code == 400


def test_32_clients_each_get_their_reply(endpoint):
    client = endpoint()
    with ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(lambda i: client.post(CHAT, json=asking(f"Say word{i}")).json(), range(64)))
    assert [reply["choices"][0]["message"]["content"] for reply in replies] == [f"word{i}" for i in range(64)]


def test_hung_calls_block_nobody_else(endpoint, models):
    gate = threading.Event()

    def reply(body):
        if "Never" in question_of(body):
            gate.wait()
        return echo(body)

    client = endpoint()
    models.reply = reply
    with ThreadPoolExecutor(40) as pool:
        stuck = [pool.submit(client.post, CHAT, json=asking(f"Say Never{i}")) for i in range(40)]
        eventually(lambda: metric(client, "unghost_waiting") == 40)
        status = client.post(CHAT, json=asking("Say Lima")).headers["x-unghost-status"]
        finished = sum(request.done() for request in stuck)
        gate.set()
    assert status == "answered"
    assert finished == 0


def test_token_counts_that_come_as_strings_are_added_up(endpoint, models):
    models.reply = lambda body: echo(body) | {"usage": {"prompt_tokens": "10", "completion_tokens": "2"}}
    assert endpoint().post(CHAT, json=asking("Say Lima")).json()["usage"]["total_tokens"] == 3 * 12


def test_a_models_refusal_is_kept(endpoint, models):
    models.reply = lambda _: completion(None, refusal="I can't help with that.")
    reply = endpoint().post(CHAT, json=asking("Say Lima")).json()
    assert reply["choices"][0]["message"]["content"] == "I can't help with that."


def test_a_model_that_fails_is_a_502_and_shows_in_health(endpoint, models):
    client = endpoint()
    models.reply = lambda _: failure(404, "gone")
    assert client.post(CHAT, json=asking("Say Lima")).status_code == 502
    assert client.get("/health").json()["status"] == "degraded"


def test_in_a_local_models_batch_a_failure_is_only_its_requests(client_of):
    def model(question):
        if "Atlantis" in question:
            raise unghost.ModelError("no such place")
        return question.split()[-1]

    answers = [row | {"model": None} for row in simulated(600)[0]]
    guard = unghost.fit(answers, signals="disagreement", resamples=100).guard
    client = client_of(application(guard, model, None, ServeOptions()))
    words = ["Lima", "Atlantis", "Quito"] * 8
    with ThreadPoolExecutor(len(words)) as pool:
        replies = list(pool.map(lambda word: client.post(CHAT, json=asking(f"Say {word}")), words))
    assert [reply.status_code for reply in replies] == [200, 502, 200] * 8
    assert [reply.json()["choices"][0]["message"]["content"] for reply in replies[2::3]] == ["Quito"] * 8


def test_a_verifier_that_is_down_leaves_the_answer_unchecked(guard, models):
    models.reply = lambda body: failure(404, "gone") if body["model"] == "second" else echo(body)
    found = unghost.ask(guard, "Say Lima", base_url=models.url, verifier_url=models.url)
    assert found.answer == "Lima"
    assert found.status == "unchecked"
    assert found.flagged


def test_too_few_or_rate_limited_opinions_leave_the_answer_unchecked(guard, models):
    assert guard.check("Capital?", ["Lima"] * 3, verifier=["Lima"] * 3).status == "answered"
    assert guard.check("Capital?", ["Lima"] * 3, verifier=["Lima"]).status == "unchecked"
    limited = failure(429, "rate_limit_exceeded", retry_after=300)
    models.reply = lambda body: limited if body["model"] == "second" else echo(body)
    assert "--patience" in unghost.ask(guard, "Say Lima", base_url=models.url, verifier_url=models.url).reason


def test_a_guard_from_a_file_takes_its_settings_and_checks_a_new_server(guard, models):
    urls = {"base_url": models.url, "verifier_url": models.url}
    unghost.ask(guard, "Say Lima", system="Be brief.", temperature=1.0, **urls)
    assert models.asked[0]["messages"][0]["content"] == "Be brief."
    assert models.asked[0]["temperature"] == 1.0
    source = [{"question": "Say Cusco", "responses": ["Cusco"] * 3}]
    (checked,) = unghost.check(guard, source, verifier_url=models.url)
    assert checked.status == "answered"
    assert checked.flagged
    models.passes_trial = False
    with pytest.raises(unghost.ModelError, match="not sampling"):
        unghost.ask(guard, "Say Lima", **urls)
