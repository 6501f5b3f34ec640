"""A sampler that spreads its requests over a running Ray cluster. Only the driver writes to the run folder."""

import logging
import os
import re
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from threading import Event
from typing import Any, NamedTuple

from unghost.errors import InputError, ModelError, UnghostError, require
from unghost.models.function import function_identity
from unghost.models.opening import open_sampler
from unghost.models.sampler import Draw, Generates, Request, is_cancelled
from unghost.options import ModelSpec

_LARGEST_SHARE = 128  # questions sent to a worker at once; a killed worker loses no more
_RESTARTS = 5
_HOST_AND_PORT = re.compile(r"(?:ray://)?(?:\[[\w:]+\]|[\w.-]+):\d{1,5}")


def cluster_address(address: str) -> str:
    """An address from which Ray can only join a cluster. It starts one for some others, RAY_ADDRESS=local included."""
    given = f"--ray {address!r}"
    if address == "auto" and os.environ.get("RAY_ADDRESS"):
        address = os.environ["RAY_ADDRESS"]
        given = f"RAY_ADDRESS={address!r}"
    if address != "auto" and not _HOST_AND_PORT.fullmatch(address):
        raise InputError(
            f"{given} is not the address of a running cluster, such as auto, HOST:PORT or ray://HOST:PORT. unghost "
            "does not start Ray, whose head process requests cloud metadata addresses unasked. On one machine, leave "
            "out --ray; or start a cluster yourself with `ray start --head`, and give --ray auto."
        )
    return address


class _Result(NamedTuple):
    """An error that the user can fix is returned, so that Ray does not wrap it."""

    settings: Mapping[str, Any]
    draws: list[Draw]
    error: UnghostError | None = None


class _Worker:
    """Holds one copy of the model."""

    def __init__(self, spec: ModelSpec, k: int) -> None:
        self._spec = spec
        self._k = k
        self._sampler: Generates | None = None

    def sample(self, requests: Sequence[Request]) -> _Result:
        draws: list[Draw] = []
        try:
            self._sampler = self._sampler or open_sampler(self._spec, self._k)
            draws.extend(self._sampler.sample(requests))
        except UnghostError as error:
            return _Result({}, draws, error)
        return _Result(self._sampler.settings, draws)


class RaySampler:
    """One worker for each GPU, or else for each CPU. Ray restarts one that dies, and repeats its share."""

    def __init__(self, spec: ModelSpec, k: int, address: str) -> None:
        address = cluster_address(address)
        require("ray", "--ray")
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        import ray

        self._ray = ray
        self._is_our_connection = not ray.is_initialized()
        if self._is_our_connection:
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, ValueError) as error:
                raise ModelError(f"cannot reach a Ray cluster at {address} ({error})") from None
        # Every worker gets the driver's function, whose fingerprint need not survive being pickled.
        self._known_here = {} if isinstance(spec.model, str) else {"identity": function_identity(spec.model)}
        self._workers = self._start_workers(spec, k)
        try:
            first = self._get(self._workers[0].sample.remote([]))
            if first.error:
                raise first.error
        except UnghostError:
            self.close()
            raise
        self.settings = first.settings

    def sample(self, requests: Sequence[Request], cancel: Event | None = None) -> Generator[Draw]:
        size = max(1, min(_LARGEST_SHARE, len(requests) // (4 * len(self._workers))))
        shares = deque(requests[start : start + size] for start in range(0, len(requests), size))
        idle = list(self._workers)
        busy: dict[Any, Any] = {}
        fatal = None
        while True:
            while idle and shares and not fatal and not is_cancelled(cancel):
                worker = idle.pop()
                busy[worker.sample.remote(shares.popleft())] = worker
            if not busy:
                break
            (ready,), _ = self._ray.wait(list(busy))
            idle.append(busy.pop(ready))
            result = self._get(ready)
            if not result.error and result.settings != self.settings:
                raise ModelError(
                    f"the workers run different settings ({result.settings} and {self.settings}). "
                    "Set --dtype and --revision."
                )
            fatal = fatal or result.error
            yield from result.draws
        if fatal:
            raise fatal

    def close(self) -> None:
        """End the workers, and leave the cluster running."""
        for worker in self._workers:
            self._ray.kill(worker)
        if self._is_our_connection:
            self._ray.shutdown()

    def _start_workers(self, spec: ModelSpec, k: int) -> list[Any]:
        resources = self._ray.cluster_resources()
        wants_gpu = not spec.decoding.base_url and spec.runtime.device != "cpu"
        gpus = int(resources.get("GPU", 0)) if wants_gpu else 0
        count = gpus or max(1, int(resources.get("CPU", 1)))
        runtime = replace(
            spec.runtime,
            concurrency=max(1, spec.runtime.concurrency // count),
            rate=spec.runtime.rate and spec.runtime.rate / count,
        )
        needs = {"num_cpus": 0, "num_gpus": 1} if gpus else {"num_cpus": 1, "num_gpus": 0}
        actor = self._ray.remote(**needs, max_restarts=_RESTARTS, max_task_retries=_RESTARTS)(_Worker)
        return [actor.remote(replace(spec, runtime=runtime), k) for _ in range(count)]

    def _get(self, reference: Any) -> _Result:
        try:
            result: _Result = self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            raise ModelError(f"a Ray worker kept failing; the same command resumes. {str(error)[-400:]}") from None
        return result._replace(settings={**result.settings, **self._known_here})
