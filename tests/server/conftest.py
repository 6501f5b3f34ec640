from contextlib import ExitStack

import httpx2
import pytest
from support.serving import RulePipeline, Upstream, running

from unghost.options import ServeOptions, configured
from unghost.server.app import proxy_application
from unghost.server.upstream import Keys


@pytest.fixture
def upstream():
    server = Upstream()
    with running(server.app) as address:
        server.url = f"{address}/v1"
        yield server


@pytest.fixture
def pipeline():
    rules = RulePipeline()
    yield rules
    rules.gate.set()


@pytest.fixture
def client_of():
    """Runs an application until the test ends, and gives an HTTP client for it."""
    with ExitStack() as stack:

        def start(app):
            address = stack.enter_context(running(app))
            return stack.enter_context(httpx2.Client(base_url=address, trust_env=False, timeout=60, verify=False))

        yield start


@pytest.fixture
def proxy(upstream, pipeline, client_of):
    """Starts a proxy with these options, in front of the scripted upstream."""

    def start(token=None, operator_key=None, base_url=None, k=1, **options):
        keys = Keys(token, operator_key)
        return client_of(
            proxy_application(pipeline, base_url or upstream.url, keys, configured(ServeOptions, options), k=k)
        )

    return start
