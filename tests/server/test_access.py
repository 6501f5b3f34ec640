"""Who is let in, and where keys go."""

import gzip
import json

import pytest
from aiohttp import web
from support.serving import Upstream, asking, completion, running

import unghost

CHAT = "/v1/chat/completions"
JSON = {"content-type": "application/json"}


def key(text):
    return {"authorization": f"Bearer {text}", "api-key": text}


@pytest.mark.parametrize(
    ("token", "operator_key", "given", "received"),
    [
        (None, None, "mine", key("mine")),
        (None, "ours", "mine", {"authorization": "Bearer ours"}),
        ("token", None, "token", {}),
        ("token", "ours", "token", {"authorization": "Bearer ours"}),
    ],
)
def test_the_upstream_gets_only_the_key_that_is_meant_for_it(proxy, upstream, token, operator_key, given, received):
    proxy(token, operator_key).post(CHAT, json=asking("Say Lima"), headers=key(given))
    headers = upstream.seen[0].headers
    assert {name: headers[name] for name in key("") if name in headers} == received


def test_an_error_does_not_show_the_operators_key(proxy, upstream):
    upstream.reply = lambda _: web.json_response({"error": {"message": "sk-ours is wrong"}}, status=401)
    response = proxy(operator_key="sk-ours").post(CHAT, json=asking("Say Lima"))
    assert response.json()["error"]["message"] == "[key] is wrong"


def test_a_redirect_is_neither_followed_nor_passed_on(proxy, upstream):
    elsewhere = Upstream()
    with running(elsewhere.app) as address:
        upstream.reply = lambda _: web.Response(status=307, headers={"location": address + CHAT})
        response = proxy().post(CHAT, json=asking("Say Lima"), headers=key("mine"), follow_redirects=True)
    assert response.status_code == 502
    assert elsewhere.seen == []


def test_one_clients_cookie_is_not_kept_for_the_next(proxy, upstream):
    upstream.reply = lambda _: web.json_response(completion("Lima"), headers={"set-cookie": "session=first"})
    client = proxy(base_url=upstream.url.replace("127.0.0.1", "localhost"))
    for _ in range(2):
        client.post(CHAT, json=asking("Capital?"))
    assert "cookie" not in upstream.seen[1].headers


def test_a_loopback_upstream_is_not_reached_through_the_environments_proxy(proxy, monkeypatch):
    gateway = Upstream()
    with running(gateway.app) as address:
        monkeypatch.setenv("http_proxy", address)
        monkeypatch.setenv("no_proxy", "")
        assert proxy().post(CHAT, json=asking("Say Lima")).status_code == 200
    assert gateway.seen == []


@pytest.mark.parametrize("path", ["/v1/models", "/metrics", "/v1/verdicts/1", "/v1/check", CHAT])
def test_every_route_but_health_needs_the_token(proxy, path):
    client = proxy("token")
    assert client.get(path, headers=key("wrong")).status_code == 401
    assert client.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize("host", ["elsewhere.example", "[oops"])
def test_without_a_token_only_a_loopback_name_is_answered(proxy, host):
    assert proxy().get("/v1/models", headers={"host": host}).status_code == 403


def test_another_address_needs_a_token(upstream, monkeypatch):
    monkeypatch.delenv("UNGHOST_TOKEN", raising=False)
    with pytest.raises(unghost.InputError, match="needs a token"):
        unghost.serve(base_url=upstream.url, host="0.0.0.0")


@pytest.mark.parametrize("path", [CHAT, "/v1/check"])
@pytest.mark.parametrize(
    ("content", "headers", "status"),
    [
        (b"{}", {"content-type": "text/plain"}, 415),
        (b"{", JSON, 400),
        (b'"questions.jsonl"', JSON, 400),
        (b'{"model": "\xff"}', JSON, 400),
        (b'{"messages": [], "messages": []}', JSON, 400),
        (b"[" * 100_000, JSON, 400),
        (b" " * (2**20 + 1), JSON, 413),
        (gzip.compress(b" " * 2**22), JSON | {"content-encoding": "gzip"}, 413),
    ],
    ids=["type", "cut", "string", "encoding", "twice", "deep", "long", "packed"],
)
def test_a_bad_body_gets_an_error_that_clients_read(proxy, upstream, path, content, headers, status):
    response = proxy().post(path, content=content, headers=headers)
    assert response.status_code == status
    assert response.json()["error"]["message"]
    assert upstream.seen == []


def test_the_body_limit_can_be_raised(proxy):
    content = json.dumps(asking("Say Lima")) + " " * 2**20
    assert proxy(max_body=2**21).post(CHAT, content=content, headers=JSON).status_code == 200
