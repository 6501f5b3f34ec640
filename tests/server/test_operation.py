"""Slow and dead servers, /health, /metrics, /v1/check and the log."""

import json
import socket
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web
from support.serving import asking, chunk, completion, events_of, eventually, last_word, metric, released

import unghost
from unghost.server import monitor

CHAT = "/v1/chat/completions"


def hanging_on(word, gate):
    async def reply(body):
        if word in body["messages"][-1]["content"]:
            await released(gate)
        return last_word(body)

    return reply


def rows_of(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_hung_upstream_calls_and_verifiers_delay_nobody_else(proxy, upstream, pipeline):
    upstream.reply = hanging_on("Never", pipeline.gate)
    client = proxy()
    with ThreadPoolExecutor(96) as pool:
        stuck = [pool.submit(client.post, CHAT, json=asking(f"Say {word}")) for word in ["Never", "Snail"] * 48]
        eventually(lambda: len(upstream.seen) == 96 and len(pipeline.records) == 48)
        status = client.post(CHAT, json=asking("Say Lima")).json()["unghost"]["status"]
        finished = sum(request.done() for request in stuck)
        pipeline.gate.set()
    assert status == "answered"
    assert finished == 0


def test_a_full_queue_turns_requests_away_and_says_so(proxy, upstream, pipeline):
    upstream.reply = hanging_on("Never", pipeline.gate)
    client = proxy(queue=2)
    with ThreadPoolExecutor(2) as pool:
        for _ in range(2):
            pool.submit(client.post, CHAT, json=asking("Say Never"))
        eventually(lambda: len(upstream.seen) == 2)
        turned_away = client.post(CHAT, json=asking("Say Lima"))
        health = client.get("/health")
        pipeline.gate.set()
    assert turned_away.status_code == 429
    assert health.status_code == 503
    assert client.post(CHAT, json=asking("Say Lima")).status_code == 200


def test_a_silent_upstream_meets_a_deadline(proxy, upstream):
    upstream.reply = hanging_on("Never", threading.Event())
    client = proxy(timeout=0.2)
    assert client.post(CHAT, json=asking("Say Never")).status_code == 504
    assert client.get("/health").json()["status"] != "ok"


def test_a_stream_that_falls_silent_meets_a_deadline(proxy, upstream):
    upstream.reply = lambda _: [chunk(content="Li"), threading.Event()]
    assert events_of(proxy(timeout=1.0).post(CHAT, json=asking("Capital?", stream=True)))[-1]["error"]["code"] == 504


def test_a_check_that_hangs_leaves_the_reply_unchecked(proxy):
    body = proxy(timeout=1.0).post(CHAT, json=asking("Say Snail")).json()
    assert body["choices"][0]["message"]["content"] == "Snail"
    assert body["unghost"]["status"] == "unchecked"


def test_a_check_that_crashes_leaves_the_reply_unchecked(proxy, pipeline):
    pipeline.check_records = lambda *_: 1 / 0
    client = proxy()
    assert client.post(CHAT, json=asking("Say Lima")).json()["unghost"]["status"] == "unchecked"
    assert client.get("/health").json()["status"] == "degraded"


def test_a_dead_upstream_fails_health_before_any_request(proxy):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        client = proxy(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        assert client.get("/health").status_code == 503
        assert client.post(CHAT, json=asking("Say Lima")).status_code == 502


def test_health_follows_the_upstreams_failures_and_its_recovery(proxy, upstream):
    client = proxy()
    states = []
    for status in (500, 500, 500, 200):
        upstream.reply = lambda _, status=status: web.json_response(completion("Lima"), status=status)
        client.post(CHAT, json=asking("Capital?"))
        states.append(client.get("/health").json()["status"])
    assert states == ["degraded", "degraded", "failing", "ok"]


def test_health_sees_calls_that_are_never_answered(proxy, upstream, pipeline, monkeypatch):
    monkeypatch.setattr(monitor, "_SECONDS_OF_A_STALL", 0)
    upstream.reply = hanging_on("Never", pipeline.gate)
    client = proxy()
    with ThreadPoolExecutor(4) as pool:
        for _ in range(4):
            pool.submit(client.post, CHAT, json=asking("Say Never"))
        eventually(lambda: len(upstream.seen) == 4)
        health = client.get("/health").json()
        pipeline.gate.set()
    assert health["problems"][0].startswith("4 calls wait")


def test_metrics_count_verdicts_latency_and_each_verifier(proxy):
    client = proxy()
    for word in ("Lima", "Lima", "Cusco", "Atlantis"):
        client.post(CHAT, json=asking(f"Say {word}", context="A passage."))
    assert metric(client, "unghost_verdicts_total", status="answered", flagged="false") == 2
    assert metric(client, "unghost_verdicts_total", status="unchecked", flagged="true") == 1
    assert metric(client, "unghost_verifier_calls_total", verifier="second") == 4
    assert metric(client, "unghost_verifier_failures_total", verifier="second") == 1
    assert metric(client, "unghost_request_seconds_count", route=CHAT) == 4
    assert client.get("/health").json()["status"] == "degraded"


def test_check_takes_a_row_and_gives_its_line(proxy, upstream):
    row = {"id": "q7", "question": "Capital?", "response": "Cusco", "responses": ["Lima", "Lima"], "context": "Lima."}
    line = proxy().post("/v1/check", json=row).json()
    assert line["id"] == "q7"
    assert line["answer"] == "Cusco"
    assert line["claims"][0]["flagged"] is True
    assert upstream.seen == []


@pytest.mark.parametrize("row", [{}, {"question": "Capital?"}, {"response": "Lima"}])
def test_check_refuses_half_a_row(proxy, row):
    assert proxy().post("/v1/check", json=row).status_code == 400


def test_the_log_is_private_and_holds_withheld_text_but_no_key(proxy, tmp_path):
    log = tmp_path / "traffic.jsonl"
    client = proxy(operator_key="sk-ours", on_flag="withhold", log=log)
    response = client.post(CHAT, json=asking("Say Cusco", stream=True), headers={"authorization": "Bearer sk-mine"})
    (row,) = rows_of(log)
    assert row["responses"] == ["Cusco"]
    assert row["id"] == response.headers["x-unghost-id"]
    assert "sk-" not in log.read_text()
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_a_log_is_continued_and_can_be_rotated(proxy, tmp_path):
    log = tmp_path / "traffic.jsonl"
    proxy(log=log).post(CHAT, json=asking("Say Lima"))
    client = proxy(log=log)
    client.post(CHAT, json=asking("Say Quito"))
    older = log.rename(tmp_path / "older.jsonl")
    client.post(CHAT, json=asking("Say Cusco"))
    assert [row["served"] for row in rows_of(older)] == ["Lima", "Quito"]
    assert [row["served"] for row in rows_of(log)] == ["Cusco"]


def test_another_file_is_not_taken_for_the_log(proxy, tmp_path):
    questions = tmp_path / "questions.jsonl"
    questions.write_text('{"question": "Capital?"}\n')
    with pytest.raises(unghost.InputError, match="not a log"):
        proxy(log=questions)


def test_a_log_that_cannot_be_written_loses_no_reply(proxy, tmp_path):
    log = tmp_path / "traffic.jsonl"
    client = proxy(log=log)
    log.unlink()
    log.mkdir()
    assert client.post(CHAT, json=asking("Say Lima")).status_code == 200
    assert client.get("/health").json()["problems"] == ["the log cannot be written"]
