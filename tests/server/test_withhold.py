"""Under `withhold`, no flagged or unchecked text reaches the client."""

import pytest
from aiohttp import web
from support.serving import CALL, USAGE, asking, chunk, completion, events_of, metric, text_of

CHAT = "/v1/chat/completions"
NOTICE = "Ask a person."


@pytest.fixture
def client(proxy):
    return proxy(on_flag="withhold", withheld_message=NOTICE)


def scores(*tokens):
    rivals = [{"token": "Cusco", "logprob": -2.0}]
    return {"content": [{"token": token, "logprob": -0.5, "top_logprobs": rivals} for token in tokens]}


def test_a_reply_that_passes_is_as_it_came(client, upstream):
    upstream.reply = lambda _: completion(" Lima\n", refusal=None, annotations=[]) | {"provider": "p"}
    body = client.post(CHAT, json=asking("Capital?")).json()
    assert body.pop("unghost")["withheld"] is False
    assert body == upstream.reply(None)


@pytest.mark.parametrize("word", ["Cusco", "Atlantis"])
def test_a_flagged_or_unchecked_text_is_in_no_field(client, upstream, word):
    given = completion(word, reasoning=word, audio={"transcript": word}, annotations=[word]) | {"echo": word}
    given["choices"][0] |= {"logprobs": scores(word), "text": word}
    upstream.reply = lambda _: given
    response = client.post(CHAT, json=asking("Capital?", context="Lima is the capital."))
    assert word not in response.text
    assert response.json()["choices"][0]["message"] == {"role": "assistant", "content": NOTICE}
    assert response.json()["usage"] == USAGE
    assert word not in client.get(f"/v1/verdicts/{response.headers['x-unghost-id']}").text
    assert metric(client, "unghost_withheld_total") == 1


@pytest.mark.parametrize(("word", "shown"), [("Lima", "Lima"), ("Cusco", NOTICE), ("Atlantis", NOTICE)])
def test_a_stream_waits_for_its_verdict(client, word, shown):
    response = client.post(CHAT, json=asking(f"Say {word}", stream=True))
    chunks = events_of(response)
    assert text_of(chunks) == shown
    assert response.headers["x-unghost-flagged"] == str(shown == NOTICE).lower()
    assert chunks[-1]["usage"] == USAGE
    assert response.text.endswith("data: [DONE]\n\n")


@pytest.mark.parametrize(
    "message",
    [
        {"content": "Lima", "reasoning_content": "Or Cusco?"},
        {"content": "Lima", "reasoning_details": [{"text": "Or Cusco?"}]},
        {"content": "<think>Or Cusco?</think>\nLima"},
        {"content": [{"type": "thinking", "thinking": "Or Cusco?"}, {"type": "text", "text": "Lima"}]},
        {"content": "Lima", "refusal": "Or Cusco?"},
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_unchecked_text_beside_a_good_answer_is_removed(client, upstream, message, stream):
    whole = completion("Lima", **message)
    whole["choices"][0]["logprobs"] = scores("Or Cusco?", "Lima")
    upstream.reply = lambda _: [chunk(**message), chunk("stop")] if stream else whole
    response = client.post(CHAT, json=asking("Capital?", stream=stream))
    assert "Cusco" not in response.text
    assert '"content": "Lima"' in response.text


def test_a_passed_text_keeps_its_token_scores_but_not_their_rivals(client, upstream):
    given = completion("Lima")
    given["choices"][0]["logprobs"] = scores("Li", "ma")
    upstream.reply = lambda _: given
    response = client.post(CHAT, json=asking("Capital?"))
    assert [entry["token"] for entry in response.json()["choices"][0]["logprobs"]["content"]] == ["Li", "ma"]
    assert "Cusco" not in response.text


def test_another_models_words_are_not_quoted(client):
    assert "Arequipa" not in client.post(CHAT, json=asking("Say Lima", context="Lima.")).text
    assert "Arequipa" not in client.post("/v1/check", json={"question": "Capital?", "response": "Lima"}).text


def test_only_the_flagged_choice_is_replaced(client, upstream):
    upstream.reply = lambda _: completion("Lima", "Cusco")
    response = client.post(CHAT, json=asking("Capital?", n=2))
    assert [choice["message"]["content"] for choice in response.json()["choices"]] == ["Lima", NOTICE]
    assert "Cusco" not in response.text


def test_a_tool_call_outlives_the_text_beside_it(client, upstream):
    upstream.reply = lambda _: completion("It is Cusco.", finish="tool_calls", tool_calls=[CALL])
    (choice,) = client.post(CHAT, json=asking("Weather?")).json()["choices"]
    assert choice["message"] == {"role": "assistant", "content": NOTICE, "tool_calls": [CALL]}
    assert choice["finish_reason"] == "tool_calls"


def test_a_streamed_tool_call_is_put_together(client, upstream):
    start = CALL | {"index": 0, "function": {"name": "weather", "arguments": ""}}
    pieces = [{"index": 0, "function": {"arguments": part}} for part in ('{"city": ', '"Quito"}')]
    upstream.reply = lambda _: [*(chunk(tool_calls=[piece]) for piece in (start, *pieces)), chunk("tool_calls")]
    first, last = events_of(client.post(CHAT, json=asking("Weather?", stream=True)))
    assert first["choices"][0]["delta"]["tool_calls"] == [CALL | {"index": 0}]
    assert last["choices"][0]["finish_reason"] == "tool_calls"


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (lambda _: [chunk(content="Cusco"), ConnectionError], 502),
        (lambda _: [chunk(content="Cusco")], 502),
        (lambda _: [chunk(content="Cusco") | {"error": {"message": "overloaded"}}], 502),
        (lambda _: {"choices": [{"text": "Cusco"}]}, 502),
        (lambda _: web.Response(text="Cusco"), 502),
        (
            lambda _: web.json_response({"error": {"message": "bad call", "failed_generation": "Cusco"}}, status=400),
            400,
        ),
        (lambda _: web.json_response(completion("Cusco"), status=500), 500),
        (lambda _: completion("<think>Cusco", finish="length"), 200),
        (lambda _: completion(None, audio={"transcript": "Cusco"}), 200),
    ],
)
def test_what_cannot_be_checked_is_not_passed_on(client, upstream, reply, status):
    upstream.reply = reply
    response = client.post(CHAT, json=asking("Capital?"))
    assert response.status_code == status
    assert "Cusco" not in response.text


@pytest.mark.parametrize("route", ["completions", "responses", "messages"])
def test_routes_that_generate_unchecked_text_are_closed(client, upstream, route):
    assert client.post(f"/v1/{route}", json={"prompt": "Capital?"}).status_code == 403
    assert upstream.seen == []
