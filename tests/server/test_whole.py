"""The proxy with the real pipeline, from the options to the log."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from support.mock import completion as verifier_reply
from support.mock import failure, mock_server
from support.serving import asking, completion, eventually, last_word, metric, released

import unghost
from unghost.api.serving import application
from unghost.options import ServeOptions, configured

CHAT = "/v1/chat/completions"


@pytest.fixture
def second():
    with mock_server(lambda _: verifier_reply("Lima")) as server:
        yield server


@pytest.fixture
def serve(upstream, client_of):
    def start(guard=None, **options):
        return client_of(application(guard, None, None, configured(ServeOptions, {"base_url": upstream.url} | options)))

    return start


def knows_lima(question, claim):
    return claim == "Lima"


def test_another_model_tells_a_wrong_answer_from_a_right_one_in_a_conversation(serve, upstream, second):
    client = serve(verifier_model="second", verifier_url=second.url)
    earlier = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hello"}]
    verdicts = {}
    for word in ("Lima", "Cusco"):
        turns = [*earlier, {"role": "assistant", "content": "Hi"}, {"role": "user", "content": "Capital of Peru?"}]
        upstream.reply = lambda _, word=word: completion(word)
        verdicts[word] = client.post(CHAT, json={"model": "m", "messages": turns}).json()["unghost"]
    assert verdicts["Lima"]["flagged"] is False
    assert verdicts["Cusco"]["flagged"] is True
    assert verdicts["Cusco"]["evidence"][0]["quote"] == "Lima"
    assert len(upstream.seen) == 2


def test_a_verifier_is_asked_while_the_upstream_works(serve, upstream, second):
    asked = threading.Event()

    async def after_the_verifier(_):
        await released(asked)
        return completion("Lima")

    second.reply = lambda _: asked.set() or verifier_reply("Lima")
    upstream.reply = after_the_verifier
    response = serve(verifier_model="second", verifier_url=second.url).post(CHAT, json=asking("Capital of Peru?"))
    assert response.headers["x-unghost-status"] == "answered"
    assert len(second.asked) == 1


def test_each_key_goes_to_its_server_alone(serve, upstream, second, monkeypatch):
    monkeypatch.setenv("SECOND_KEY", "sk-second")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-openai")
    client = serve(verifier_model="second", verifier_url=second.url, verifier_key_env="SECOND_KEY")
    client.post(CHAT, json=asking("Say Lima"), headers={"authorization": "Bearer sk-client"})
    sent_to_second = {value for _, headers, _ in second.seen for value in headers.values() if "sk-" in value}
    assert sent_to_second == {"Bearer sk-second"}
    assert upstream.seen[0].headers["authorization"] == "Bearer sk-client"


def test_a_dead_verifier_lets_nothing_through_under_withhold(serve, second):
    second.reply = lambda _: failure(404, "gone")
    client = serve(verifier_model="second", verifier_url=second.url, on_flag="withhold")
    response = client.post(CHAT, json=asking("Say Cusco"))
    assert response.json()["unghost"]["reason"] == "a verifier failed: second"
    assert "Cusco" not in response.text
    assert metric(client, "unghost_verifier_failures_total", verifier="second") == 1


def test_a_verifier_that_hangs_is_counted_and_the_next_is_asked(serve, second):
    gate = threading.Event()

    def reply(body):
        if body["model"] == "first":
            gate.wait()
        return verifier_reply("Lima")

    second.reply = reply
    client = serve(verifier_model=["first", "second"], verifier_url=second.url, timeout=2.0)
    verdict = client.post(CHAT, json=asking("Capital of Peru? Cusco")).json()["unghost"]
    gate.set()
    assert {item["verifier"]: item["stance"] for item in verdict["evidence"]}["second"] == "contradicts"
    assert metric(client, "unghost_verifier_failures_total", verifier="first") == 1


def test_a_hedged_assertion_is_judged(serve, upstream):
    upstream.reply = lambda _: completion("I'm not certain: Cusco")
    assert serve(verifier=knows_lima).post(CHAT, json=asking("Capital of Peru?")).json()["unghost"]["flagged"] is True


@pytest.mark.parametrize("others", ["Lima", "I don't know."])
def test_the_verdict_is_on_the_reply_and_not_on_the_extra_samples(serve, upstream, others):
    upstream.reply = lambda body: completion(others if body["temperature"] else "Cusco")
    response = serve(k=3, verifier=knows_lima).post(CHAT, json=asking("Capital of Peru?", temperature=0))
    assert response.headers["x-unghost-flagged"] == "true"


@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize(
    ("text", "finish"),
    [("Let me work it out step by step. First we", "length"), ("Lima", "content_filter"), ("Lim", "network_error")],
)
def test_a_fragment_is_not_taken_for_an_answer(serve, upstream, text, finish, k):
    upstream.reply = lambda _: completion(text, finish=finish)
    response = serve(k=k, verifier=knows_lima, reader="rules").post(CHAT, json=asking("Capital of Peru?"))
    assert response.headers["x-unghost-status"] == "unchecked"


def test_a_reply_with_nothing_to_check_it_against_is_unchecked(serve):
    assert serve().post(CHAT, json=asking("Say Lima")).headers["x-unghost-status"] == "unchecked"


def test_the_model_option_serves_requests_that_name_none(upstream, client_of):
    client = client_of(application(None, "usual", None, configured(ServeOptions, {"base_url": upstream.url})))
    client.post(CHAT, json=asking("Say Lima"))
    client.post(CHAT, json={"messages": asking("Say Lima")["messages"]})
    assert [body["model"] for body in upstream.bodies] == ["m", "usual"]


def test_the_threshold_can_be_overridden(serve):
    client = serve(verifier=knows_lima, threshold=0.0001)
    assert client.post(CHAT, json=asking("Say Lima")).headers["x-unghost-flagged"] == "true"


def test_check_gives_the_line_that_the_command_gives(serve):
    row = {"id": "q1", "question": "Capital of Peru?", "responses": ["Cusco", "Cusco", "Lima"]}
    (expected,) = unghost.check([row], verifier=knows_lima)
    assert serve(verifier=knows_lima).post("/v1/check", json=row).json() == expected.to_dict()


@pytest.mark.parametrize("k", [1, 2])
def test_the_log_is_checked_audited_and_fitted(serve, upstream, tmp_path, k):
    upstream.reply = lambda body: (
        completion("Quito") if body.get("temperature") and body["seed"] % 3 else last_word(body)
    )
    log = tmp_path / "traffic.jsonl"
    client = serve(verifier=knows_lima, log=log, k=k)
    words = ["Lima", "Lima", "Lima", "Cusco"] * 12
    requests = [asking(f"{i}. Say {word}", temperature=0, seed=i) for i, word in enumerate(words)]
    verdicts = [client.post(CHAT, json=request).json()["unghost"] for request in requests]
    labels = [{"id": verdict["id"], "correct": word == "Lima"} for verdict, word in zip(verdicts, words, strict=True)]
    again = unghost.check(log, verifier=knows_lima, served="served")
    assert [line.risk for line in again] == pytest.approx([verdict["risk"] for verdict in verdicts])
    assert len(unghost.audit(log, verifier=knows_lima, resamples=100).settings) == 1
    guard = unghost.fit(log, verifier=knows_lima, labels=labels, served="served", resamples=100).guard
    with_guard = serve(guard, verifier=knows_lima)
    assert with_guard.post(CHAT, json=asking("Say Cusco", tools=[{}])).headers["x-unghost-status"] == "answered"
    assert "no rate" in with_guard.post(CHAT, json=asking("Say Lima", model="other")).json()["unghost"]["reason"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [({}, "--base-url"), ({"base_url": "http://127.0.0.1:1/v1", "system": "Be brief."}, "--system")],
)
def test_options_that_cannot_work_are_refused(options, advice):
    with pytest.raises(unghost.InputError, match=advice):
        unghost.serve(**options)


def test_sigterm_ends_the_server_while_its_upstream_and_verifier_hang(upstream):
    upstream.reply = lambda _: released(threading.Event())
    verifier = ["--verifier-model", "second", "--verifier-url", upstream.url]
    command = [sys.executable, "-m", "unghost", "serve", "--base-url", upstream.url, "--port", "0", *verifier]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, ThreadPoolExecutor(1) as pool:
        try:
            address = next(line for line in server.stderr if "Serving at" in line).split()[-1]
            pool.submit(
                httpx2.post, f"{address}/chat/completions", json=asking("Capital?"), timeout=60, trust_env=False
            )
            eventually(lambda: len(upstream.bodies) >= 2)
            server.terminate()
            assert server.wait(timeout=40) == -signal.SIGTERM
        finally:
            server.kill()
