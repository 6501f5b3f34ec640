import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import openai
import pytest
import uvicorn
from support.corpora import simulated
from support.mock import completion, failure, mock_server, question_of

import unghost
from unghost.server.endpoint import application


@pytest.fixture(scope="module")
def guard():
    own, second = simulated(600)
    return unghost.fit(own, verifier=second, signals="disagreement,verifier", resamples=100).guard


def echo(body):
    """The model answers with the question's last word. The verifier agrees unless that is Cusco."""
    word = question_of(body).split()[-1]
    return completion("Lima" if body["model"] == "second" and word == "Cusco" else word)


@contextmanager
def served(guard, upstream, token=None, queue=256):
    live = unghost.Live(guard, base_url=upstream.url, verifier_url=upstream.url)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(application(live, token, queue), log_level="error"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield openai.OpenAI(
                base_url=f"http://127.0.0.1:{listener.getsockname()[1]}/v1", api_key="secret", max_retries=0
            )
        finally:
            server.should_exit = True
            thread.join()


def chat(client, text, before=(), **fields):
    return client.chat.completions.create(model="any", messages=[*before, {"role": "user", "content": text}], **fields)


def test_the_stock_client_gets_the_answer_and_the_verdict(guard):
    with mock_server(echo) as upstream, served(guard, upstream) as client:
        right, chunks = chat(client, "Say Lima", temperature=0), list(chat(client, "Say Cusco", stream=True))
        assert (right.choices[0].message.content, right.unghost["flagged"], right.unghost["ignored"]) == (
            "Lima",
            False,
            ["temperature"],
        )
        assert ("".join(chunk.choices[0].delta.content or "" for chunk in chunks), chunks[0].unghost["flagged"]) == (
            "Cusco",
            True,
        )
        assert [model.id for model in client.models.list()] == ["author"]
        turns = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
        outside = chat(client, "Say Lima", turns, tools=[{"type": "function", "function": {"name": "f"}}]).unghost
        assert (outside["status"], outside["flagged"], "several turns, tools" in outside["reason"]) == (
            "unchecked",
            True,
            True,
        )


def test_32_clients_each_get_their_own_reply(guard):
    with mock_server(echo, latency=0.02) as upstream, served(guard, upstream) as client, ThreadPoolExecutor(32) as pool:
        replies = list(pool.map(lambda i: chat(client, f"Say word{i}").choices[0].message.content, range(96)))
    assert replies == [f"word{i}" for i in range(96)]


def test_a_verifier_that_is_down_leaves_the_answer_unchecked(guard):
    with mock_server(lambda body: failure(404, "gone") if body["model"] == "second" else echo(body)) as upstream:
        found = unghost.ask(guard, "Say Lima", base_url=upstream.url, verifier_url=upstream.url)
    assert (found.answer, found.status, found.risk, found.flagged) == ("Lima", "unchecked", None, True)


def test_limits_and_the_token(guard):
    def status(client, text="Say Lima", **fields):
        try:
            chat(client, text, **fields)
        except openai.APIStatusError as error:
            return error.status_code
        return 200

    with mock_server(echo) as upstream:
        with served(guard, upstream, token="secret") as client:
            stranger = client.with_options(api_key="wrong")
            assert [status(client), status(stranger), status(client, "x" * 2**20), status(client, " ")] == [
                200,
                401,
                413,
                400,
            ]
            assert stranger.get(str(client.base_url).replace("v1/", "health"), cast_to=object) == {"status": "ok"}
        with served(guard, upstream, queue=1) as client, ThreadPoolExecutor(48) as pool:
            assert status(client, extra_headers={"host": "elsewhere.example"}) == 403
            upstream.reply = lambda body: time.sleep(0.5) or echo(body)
            assert set(pool.map(lambda _: status(client), range(48))) == {200, 429}


def test_another_address_needs_a_token(guard, monkeypatch):
    monkeypatch.delenv("UNGHOST_TOKEN", raising=False)
    with pytest.raises(unghost.InputError, match="needs a token"):
        unghost.serve(guard, host="0.0.0.0")


def test_too_few_or_rate_limited_opinions_leave_the_answer_unchecked(guard):
    assert guard.check("Capital?", ["Lima"] * 3, verifier=["Lima"] * 3).status == "answered"
    assert guard.check("Capital?", ["Lima"] * 3, verifier=["Lima"]).status == "unchecked"
    limited = failure(429, "rate_limit_exceeded", retry_after=300)
    with mock_server(lambda body: limited if body["model"] == "second" else echo(body)) as upstream:
        assert "--patience" in unghost.ask(guard, "Say Lima", base_url=upstream.url, verifier_url=upstream.url).reason


def test_a_guard_from_a_file_takes_its_settings_and_checks_a_new_server(guard):
    with mock_server(echo) as upstream:
        urls = {"base_url": upstream.url, "verifier_url": upstream.url}
        unghost.ask(guard, "Say Lima", system="Be brief.", temperature=1.0, **urls)
        assert (upstream.asked[0]["messages"][0]["content"], upstream.asked[0]["temperature"]) == ("Be brief.", 1.0)
        source = [{"question": "Say Cusco", "responses": ["Cusco"] * 3}]
        (checked,) = unghost.check(guard, source, verifier_url=upstream.url)
        assert (checked.status, checked.flagged) == ("answered", True)
        upstream.passes_trial = False
        with pytest.raises(unghost.ModelError, match="not sampling"):
            unghost.ask(guard, "Say Lima", **urls)
