"""The application: its routes, and the parts that the proxy and a fitted guard's endpoint share."""

import time
from dataclasses import replace

from aiohttp import web
from aiohttp.typedefs import Handler
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from unghost.corpus.sources import record_of
from unghost.errors import InputError
from unghost.guard.live import Live
from unghost.guard.pipeline import Pipeline
from unghost.guard.spec import KnownModel
from unghost.options import ServeOptions
from unghost.server.admission import Admission, Rejected, errors_as_json, read_object
from unghost.server.checking import SERVED, Checks
from unghost.server.conversation import new_id
from unghost.server.endpoint import Dispatcher, Endpoint
from unghost.server.monitor import Monitor, Problem
from unghost.server.proxy import CHAT, ROUTES_WITH_TEXT, ROUTES_WITHOUT_TEXT, Proxy
from unghost.server.upstream import Keys, Upstream
from unghost.server.verdicts import Verdicts, headers_of


def proxy_application(
    pipeline: Pipeline, base_url: str, keys: Keys, options: ServeOptions, *, k: int = 1, model: str | None = None
) -> web.Application:
    """A transparent proxy for the server at `base_url`, which draws `k` samples in all for each request."""
    server = _Server(pipeline, keys, options)
    answering = options.live.answering
    sampling = {"temperature": answering.temperature, "top_p": answering.top_p, **answering.extra}
    proxy = Proxy(
        pipeline=pipeline,
        upstream=server.connect(base_url),
        checks=server.checks,
        verdicts=server.verdicts,
        grounded=options.serving.grounded,
        k=k,
        model=model,
        sampling={name: value for name, value in sampling.items() if value is not None},
    )
    server.add_queued("POST", f"/v1/{CHAT}", proxy.chat)
    server.add_queued("GET", "/v1/models", proxy.relay)
    server.add_queued("GET", "/v1/models/{name:.+}", proxy.relay)
    for route in (*ROUTES_WITHOUT_TEXT, *ROUTES_WITH_TEXT):
        server.add_queued("POST", f"/v1/{route}", proxy.relay)
    return server.app


def endpoint_application(live: Live, token: str | None, options: ServeOptions) -> web.Application:
    """The endpoint of a fitted guard."""
    server = _Server(live.pipeline, Keys(token), options)
    if live.base_url:
        server.connect(live.base_url)
    dispatcher = Dispatcher(live, options.live.runtime.timeout)
    endpoint = Endpoint(live, dispatcher, server.verdicts, server.monitor)
    server.app.cleanup_ctx.append(dispatcher.lifetime)
    server.app.router.add_get("/v1/models", endpoint.models)
    server.add_queued("POST", f"/v1/{CHAT}", endpoint.chat)
    return server.app


class _Server:
    def __init__(self, pipeline: Pipeline, keys: Keys, options: ServeOptions) -> None:
        serving = options.serving
        self._pipeline = pipeline
        self._keys = keys
        self._timeout = options.live.runtime.timeout
        self._admission = Admission(keys.token, serving.host, serving.queue)
        self._upstream: Upstream | None = None
        self.monitor = Monitor([verifier.name for verifier in pipeline.verifiers])
        self.monitor.waiting.set_function(lambda: self._admission.waiting)
        self.checks = Checks(self._timeout, self.monitor)
        self.verdicts = Verdicts(serving, self.monitor)
        middlewares = (self._measure, errors_as_json, self._admission.check_access)
        self.app = web.Application(middlewares=middlewares, client_max_size=serving.max_body)
        self.app.router.add_get("/health", self._health)
        self.app.router.add_get("/metrics", self._metrics)
        self.app.router.add_get("/v1/verdicts/{id}", self._recent_verdict)
        self.add_queued("POST", "/v1/check", self._check)

    def add_queued(self, method: str, path: str, handler: Handler) -> None:
        self.app.router.add_route(method, path, self._admission.limited(handler))

    def connect(self, base_url: str) -> Upstream:
        """Open the upstream with the application, and have /health watch it."""
        self._upstream = Upstream(base_url, self._keys, self._timeout, self.monitor)
        self.app.cleanup_ctx.append(self._upstream.lifetime)
        return self._upstream

    @web.middleware
    async def _measure(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        resource = request.match_info.route.resource
        route = resource.canonical if resource else "other"
        started = time.monotonic()
        response = await handler(request)
        self.monitor.requests.labels(route, response.status).inc()
        self.monitor.request_seconds.labels(route).observe(time.monotonic() - started)
        return response

    async def _health(self, _: web.Request) -> web.Response:
        problems = list(self.monitor.problems())
        if self._admission.is_full:
            problems.append(Problem("the queue is full", is_outage=True))
        if self._upstream and not await self._upstream.is_reachable():
            problems.append(Problem("the upstream does not answer", is_outage=True))
        if not problems:
            return web.json_response({"status": "ok"})
        texts = [problem.text for problem in problems]
        if any(problem.is_outage for problem in problems):
            return web.json_response({"status": "failing", "problems": texts}, status=503)
        return web.json_response({"status": "degraded", "problems": texts})

    async def _metrics(self, _: web.Request) -> web.Response:
        return web.Response(body=generate_latest(self.monitor.registry), headers={"content-type": CONTENT_TYPE_LATEST})

    async def _recent_verdict(self, request: web.Request) -> web.Response:
        verdict = self.verdicts.recall(request.match_info["id"])
        if verdict is None:
            raise Rejected(404, "no recent verdict has this id. A stream has its verdict once it has ended.")
        return web.Response(body=verdict, content_type="application/json")

    async def _check(self, request: web.Request) -> web.Response:
        record = record_of(await read_object(request))
        if not record.samples:
            raise InputError("the row has no answer to check. Give it as response.")
        guard = self._pipeline.guard
        if not guard.is_default:
            guard.spec.model.refuse_other(KnownModel(record.model), "the row")
        served = record.columns.get(guard.spec.served or SERVED, record.columns.get("response"))
        if served is not None and not isinstance(served, str):
            raise InputError("the served answer must be a text")
        row_id = record.prompt.id
        logged_id = new_id()  # clients may repeat an id, and the rows of a source may not
        record = record._replace(columns={} if served is None else {SERVED: served})
        (verdict,) = await self.checks.of_records(self._pipeline, [record], None if served is None else SERVED)
        self.verdicts.note(record, replace(verdict, id=logged_id))
        line = self.verdicts.line(replace(verdict, id=row_id))
        return web.json_response(line, headers=headers_of(line | {"id": logged_id}))
