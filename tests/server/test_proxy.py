"""What crosses the proxy, in each direction."""

import gzip
import json
import threading

import pytest
from aiohttp import web
from support.serving import CALL, asking, chunk, chunks_of, completion, event, events_of, eventually, released, text_of

CHAT = "/v1/chat/completions"
JSON = {"content-type": "application/json"}
CONVERSATION = [
    {"role": "system", "content": "Refunds take 30 days."},
    {"role": "user", "content": "Is it raining in Quito?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call_1", "content": "Quito: rain"},
    {"role": "assistant", "content": "It is."},
    {"role": "user", "content": "Say Lima"},
]


def test_a_request_arrives_byte_for_byte_and_once(proxy, upstream):
    picture = [{"type": "text", "text": "What is this?"}, {"type": "image_url", "image_url": {"url": "data:,x"}}]
    messages = [*CONVERSATION, {"role": "user", "content": picture}]
    sent = json.dumps({"model": "é", "messages": messages, "tools": [], "top_k": 3}, indent=3).encode()
    upstream.reply = lambda _: completion("Lima")
    proxy().post(CHAT + "?api-version=1", content=sent, headers=JSON)
    (seen,) = upstream.seen
    assert seen.body == sent
    assert seen.path == "/v1/chat/completions?api-version=1"


def test_a_reply_returns_as_it_came_with_its_verdict(proxy, upstream):
    given = completion("Cusco", reasoning_content="Hmm.") | {"provider": "p", "usage": {"prompt_tokens": "7"}}
    upstream.reply = lambda _: given
    response = proxy().post(CHAT, json=asking("Capital?"))
    body = response.json()
    verdict = body.pop("unghost")
    assert body == given
    assert verdict["risk"] == 0.9
    assert verdict["evidence"][0]["quote"] == "Arequipa, not Cusco"
    assert response.headers["x-unghost-status"] == "answered"
    assert response.headers["x-unghost-flagged"] == "true"
    assert response.headers["x-unghost-risk"] == "0.9"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("status", [400, 401, 429, 500])
def test_an_error_returns_as_it_came_and_is_not_retried(proxy, upstream, status, stream):
    error = b'{"error":  {"message": "no", "detail": 1}}'
    upstream.reply = lambda _: web.Response(body=error, status=status, headers={"retry-after": "7"})
    response = proxy().post(CHAT, json=asking("Say Lima", stream=stream))
    assert response.status_code == status
    assert response.content == error
    assert response.headers["retry-after"] == "7"
    assert len(upstream.seen) == 1


def test_a_tool_call_passes_unflagged(proxy, upstream):
    upstream.reply = lambda _: completion(None, finish="tool_calls", tool_calls=[CALL])
    body = proxy().post(CHAT, json=asking("Weather?")).json()
    assert body["choices"][0]["message"]["tool_calls"] == [CALL]
    assert body["unghost"]["flagged"] is False
    assert body["unghost"]["status"] == "declined"
    assert body["unghost"]["risk"] is None
    assert "tool calls are not checked" in body["unghost"]["reason"]


@pytest.mark.parametrize("on_flag", ["annotate", "withhold"])
def test_a_verdict_on_text_beside_a_tool_call_says_that_the_call_is_not_checked(proxy, upstream, on_flag):
    client = proxy(on_flag=on_flag)
    upstream.reply = lambda _: completion("Lima", finish="tool_calls", tool_calls=[CALL])
    whole = client.post(CHAT, json=asking("Capital?")).json()
    upstream.reply = lambda _: [chunk(content="Lima"), chunk(tool_calls=[CALL | {"index": 0}]), chunk("tool_calls")]
    last_chunk = events_of(client.post(CHAT, json=asking("Capital?", stream=True)))[-1]
    for reply in (whole, last_chunk):
        assert reply["unghost"]["status"] == "answered"
        assert reply["unghost"]["reason"] == "its tool calls are not checked"


def test_a_refusal_is_kept_and_judged(proxy, upstream):
    upstream.reply = lambda _: completion(None, refusal="I will not say that it is Cusco.")
    body = proxy().post(CHAT, json=asking("Capital?")).json()
    assert body["choices"][0]["message"]["refusal"] == "I will not say that it is Cusco."
    assert body["unghost"]["risk"] == 0.9


def test_each_choice_has_a_verdict_and_the_worst_speaks_for_the_reply(proxy, upstream):
    upstream.reply = lambda _: completion("Lima", "Cusco", "Lima")
    verdict = proxy().post(CHAT, json=asking("Capital?", n=3)).json()["unghost"]
    assert [choice["flagged"] for choice in verdict["choices"]] == [False, True, False]
    assert verdict["risk"] == 0.9


@pytest.mark.parametrize("messages", ["hello", [3], [], [{"role": "user", "content": " "}]])
def test_a_request_with_no_question_is_left_to_the_upstream_and_unchecked(proxy, upstream, messages):
    upstream.reply = lambda _: completion("Lima")
    assert proxy().post(CHAT, json={"messages": messages}).json()["unghost"]["status"] == "unchecked"


def test_compressed_bodies_cross_with_true_headers(proxy, upstream):
    packed = gzip.compress(json.dumps(completion("Lima")).encode())
    upstream.reply = lambda _: web.Response(body=packed, headers=JSON | {"content-encoding": "gzip"})
    sent = gzip.compress(json.dumps(asking("Capital?")).encode())
    response = proxy().post(CHAT, content=sent, headers=JSON | {"content-encoding": "gzip"})
    assert upstream.bodies == [asking("Capital?")]
    assert response.json()["choices"][0]["message"]["content"] == "Lima"


def test_only_end_to_end_headers_cross(proxy, upstream):
    theirs = {"x-request-id": "r1", "access-control-allow-origin": "*", "x-unghost-flagged": "false"}
    upstream.reply = lambda _: web.json_response(completion("Cusco"), headers=theirs)
    ours = {"x-team": "a", "connection": "x-hop", "x-hop": "1", "cookie": "s=1", "proxy-authorization": "p"}
    response = proxy().post(CHAT, json=asking("Capital?"), headers=ours)
    assert [name for name in ours if name in upstream.seen[0].headers] == ["x-team"]
    assert response.headers["x-request-id"] == "r1"
    assert "access-control-allow-origin" not in response.headers
    assert response.headers.get_list("x-unghost-flagged") == ["true"]


def test_the_context_field_gives_passages_and_stays_here(proxy, upstream, pipeline):
    verdict = proxy().post(CHAT, json=asking("Say Lima", context=["One.", "Two."])).json()["unghost"]
    assert pipeline.records[0].prompt.passages == ("One.", "Two.")
    assert upstream.bodies == [asking("Say Lima")]
    assert verdict["answer"] == verdict["claims"][0]["text"]


def test_a_context_that_is_not_text_is_refused_before_anything_is_paid_for(proxy, upstream):
    assert proxy().post(CHAT, json=asking("Say Lima", context={"file": "notes.txt"})).status_code == 400
    assert upstream.seen == []


@pytest.mark.parametrize(
    ("grounded", "passages"),
    [(False, ()), (True, ("Refunds take 30 days.", "Quito: rain", "It is."))],
)
def test_grounded_takes_passages_from_the_conversation(proxy, pipeline, grounded, passages):
    proxy(grounded=grounded).post(CHAT, json={"messages": CONVERSATION})
    prompt = pipeline.records[0].prompt
    assert prompt.passages == passages
    assert prompt.question == "Say Lima"
    assert {turn["role"] for turn in prompt.turns} == {"system", "user", "assistant"}


def test_grounded_finds_a_document_in_the_last_turn(proxy, pipeline):
    turn = "Refunds take 30 days. " * 20 + "Say Lima"
    proxy(grounded=True).post(CHAT, json=asking(turn))
    assert pipeline.records[0].prompt.passages == (turn,)


def test_verifiers_start_before_the_reply_exists(proxy, upstream, pipeline):
    upstream.reply = lambda _: completion(f"{len(pipeline.started)} started")
    assert proxy().post(CHAT, json=asking("Capital?")).json()["choices"][0]["message"]["content"] == "1 started"


def test_extra_samples_are_drawn_at_the_same_time_and_the_verdict_is_on_the_reply(proxy, upstream, pipeline):
    all_arrived = threading.Event()

    async def reply(body):
        if len(upstream.seen) == 3:
            all_arrived.set()
        await released(all_arrived)
        return [*chunks_of("Cusco"), "[DONE]"] if body.get("stream") else completion("Lima")

    upstream.reply = reply
    chunks = events_of(proxy(k=3).post(CHAT, json=asking("Capital?", stream=True, temperature=0, seed=5)))
    assert [sample.text for sample in pipeline.records[0].samples] == ["Cusco", "Lima", "Lima"]
    assert chunks[-1]["unghost"]["flagged"] is True
    assert sorted(body["temperature"] for body in upstream.bodies) == [0, 0.8, 0.8]
    assert len({body["seed"] for body in upstream.bodies}) == 3


def test_a_failed_extra_sample_does_not_lose_the_reply(proxy, upstream):
    upstream.reply = lambda body: web.Response(status=429) if body["temperature"] else completion("Lima")
    assert proxy(k=2).post(CHAT, json=asking("Capital?", temperature=0)).json()["unghost"]["status"] == "answered"


def test_tokens_stream_before_the_reply_ends_and_the_verdict_follows(proxy, upstream):
    rest = threading.Event()
    upstream.reply = lambda _: [chunk(content="Cus"), rest, chunk(content="co"), chunk("stop"), "[DONE]"]
    with proxy().stream("POST", CHAT, json=asking("Capital?", stream=True)) as response:
        lines = filter(None, response.iter_lines())
        first = next(lines)
        rest.set()
        *_, closing, done = lines
    assert first.encode() == event(chunk(content="Cus")).strip()
    assert response.headers["x-unghost-status"] == "pending"
    assert json.loads(closing.removeprefix("data: "))["unghost"]["flagged"] is True
    assert done == "data: [DONE]"


def test_a_stream_keeps_its_chunks_and_its_verdict_can_be_fetched(proxy):
    client = proxy()
    response = client.post(CHAT, json=asking("Say Cusco", stream=True))
    chunks = events_of(response)
    verdicts = [one.pop("unghost", None) for one in chunks]
    assert chunks == chunks_of("Cusco")
    assert client.get(f"/v1/verdicts/{response.headers['x-unghost-id']}").json() == verdicts[-1]


def test_a_stream_is_read_wherever_it_is_cut(proxy, upstream, pipeline):
    data = [json.dumps(one, ensure_ascii=False) for one in (chunk(content="Cus"), chunk("stop", content="có"))]
    whole = f": waiting\r\n\r\ndata: {data[0]}\r\n\r\ndata:{data[1]}".encode()
    upstream.reply = lambda _: [whole[i : i + 1] for i in range(len(whole))]
    chunks = events_of(proxy().post(CHAT, json=asking("Capital?", stream=True)))
    assert pipeline.records[0].samples[0].text == "Cuscó"
    assert chunks[-1]["unghost"]["status"] == "answered"


def test_interleaved_choices_are_told_apart(proxy, upstream):
    script = [chunk(content="Lima"), chunk("stop"), chunk(index=1, content="Cusco"), chunk("stop", index=1)]
    upstream.reply = lambda _: script
    chunks = events_of(proxy().post(CHAT, json=asking("Capital?", stream=True, n=2)))
    verdict = chunks[-1].pop("unghost")
    assert chunks == script
    assert [choice["flagged"] for choice in verdict["choices"]] == [False, True]


@pytest.mark.parametrize("ending", [[ConnectionError], [], [{"error": {"message": "overloaded"}}], ["{oops"]])
def test_a_stream_that_breaks_ends_unchecked_and_with_an_error(proxy, upstream, ending):
    upstream.reply = lambda _: [chunk(content="Lim"), *ending]
    response = proxy().post(CHAT, json=asking("Capital?", stream=True))
    chunks = events_of(response)
    assert text_of(chunks) == "Lim"
    assert chunks[-2]["unghost"]["status"] == "unchecked"
    assert "error" in chunks[-1]
    assert "[DONE]" not in response.text


def test_a_client_that_leaves_ends_the_upstream_call(proxy, upstream):
    upstream.reply = lambda _: [chunk(content="Li"), threading.Event()]
    with proxy().stream("POST", CHAT, json=asking("Capital?", stream=True)) as response:
        next(response.iter_lines())
    eventually(lambda: upstream.dropped == 1)


def test_other_routes_pass_through(proxy, upstream):
    client = proxy()
    upstream.reply = lambda _: {"data": [0.5]}
    assert client.get("/v1/models").json()["data"][0]["id"] == "m"
    assert client.post("/v1/embeddings", json={"input": "a"}).json() == {"data": [0.5]}
    assert client.post("/v1/completions", json={"prompt": "a"}).headers["x-unghost-status"] == "unchecked"
    assert client.get("/v1/models/team/model:7b").status_code == 200
    assert upstream.seen[-1].path == "/v1/models/team/model:7b"


def test_another_route_can_stream(proxy, upstream):
    upstream.reply = lambda _: ["one", "two"]
    assert proxy().post("/v1/responses", json={"input": "a"}).content == event("one") + event("two")


@pytest.mark.parametrize(
    "path", ["/v1/files", "/admin", "/v1/models/%2e%2e/%2e%2e/admin", "/v1/models/a%2F..%2F..%2Fb"]
)
def test_a_request_cannot_choose_another_route(proxy, upstream, path):
    assert proxy().get(path).status_code == 404
    assert upstream.seen == []


def test_grounded_takes_no_fact_from_a_users_earlier_question(proxy, pipeline):
    earlier = {"role": "user", "content": "I paid $9.50 on Monday. Returns take 2.5 months, right?"}
    messages = [earlier, {"role": "assistant", "content": "No."}, {"role": "user", "content": "How do returns work?"}]
    proxy(grounded=True).post(CHAT, json={"messages": messages})
    assert pipeline.records[0].prompt.passages == ("I paid $9.50 on Monday.", "No.")
