"""A loopback OpenAI-compatible server, for faults that a real one cannot be made to show."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(text, finish="stop", logprobs=None, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return {"choices": [choice | {"logprobs": logprobs}], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}


def failure(status, code, message="", **headers):
    return status, {"error": {"code": code, "message": message}}, headers


def question_of(body):
    return body["messages"][-1]["content"]


def is_trial(body):
    return "new planet" in question_of(body)


def by_seed(body):
    return completion(f"answer {body.get('seed')}")


@dataclass
class Drip:
    """A reply that never ends: these bytes, and then a space now and then."""

    start: bytes = b"HTTP/1.1 200 OK\r\ncontent-length: 1000000\r\n\r\n"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_GET(self):
        self.send(200, {"data": [{"id": self.server.model, "owned_by": self.server.owner, **self.server.listed}]}, {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.seen.append((body, dict(self.headers), time.monotonic()))
        time.sleep(self.server.latency)
        reply = by_seed(body) if is_trial(body) and self.server.passes_trial else self.server.reply(body)
        if isinstance(reply, Drip):
            self.drip(reply.start)
        elif isinstance(reply, tuple):
            self.send(*reply)
        else:
            self.send(200, self.server.every_reply | reply, {})

    def drip(self, start):
        self.close_connection = True
        self.connection.sendall(start)
        while not self.server.closing.wait(0.02):
            self.connection.sendall(b" ")

    def send(self, status, body, headers):
        data = json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content-type": "application/json", "content-length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        with suppress(ConnectionError):  # the client was killed
            super().handle()

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`listed` is added to the model's entry in /models, and `every_reply` to each completion."""

    request_queue_size = 512

    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_port}/v1"

    @property
    def asked(self):
        """The bodies of the requests that were not trials."""
        return [body for body, _, _ in self.seen if not is_trial(body)]


@contextmanager
def mock_server(reply=by_seed, owner="someone", latency=0.0, passes_trial=True):
    with Server(("127.0.0.1", 0), Handler) as server:
        vars(server).update(reply=reply, model="m", owner=owner, latency=latency, passes_trial=passes_trial, seen=[])
        vars(server).update(listed={}, every_reply={}, closing=threading.Event())
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
