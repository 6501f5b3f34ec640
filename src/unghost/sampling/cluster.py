"""A sampler that spreads its requests over a Ray cluster. Only the driver writes to the run folder."""

import logging
import os
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from unghost.errors import ModelError, UnghostError, require
from unghost.models.opening import open_sampler
from unghost.models.sampler import Draw, Request, Sampler
from unghost.options import ModelSpec

_LARGEST_SHARE = 128  # questions sent to a worker at once; a killed worker loses no more
_RESTARTS = 5


class _Worker:
    """Holds one copy of the model. Errors that the user can fix are returned, so that Ray does not wrap them."""

    def __init__(self, spec: ModelSpec, k: int) -> None:
        self._arguments = spec, k
        self._sampler: Sampler | None = None

    def sample(self, requests: Sequence[Request]) -> tuple[Mapping[str, Any], list[Draw], UnghostError | None]:
        draws: list[Draw] = []
        try:
            self._sampler = self._sampler or open_sampler(*self._arguments)
            draws.extend(self._sampler.sample(requests))
        except UnghostError as error:
            return {}, draws, error
        return self._sampler.settings, draws, None


class RaySampler:
    """One worker for each GPU, or else for each CPU. Ray restarts one that dies, and repeats its share."""

    def __init__(self, spec: ModelSpec, k: int, address: str) -> None:
        require("ray", "--ray")
        self._ray, self._started = _connect(address)
        resources = self._ray.cluster_resources()
        gpus = 0 if spec.decoding.base_url or spec.runtime.device == "cpu" else int(resources.get("GPU", 0))
        slots = gpus or max(1, int(resources.get("CPU", 1)))
        runtime = replace(
            spec.runtime,
            concurrency=max(1, spec.runtime.concurrency // slots),
            rate=spec.runtime.rate and spec.runtime.rate / slots,
        )
        actor = self._ray.remote(
            num_cpus=int(not gpus), num_gpus=int(bool(gpus)), max_restarts=_RESTARTS, max_task_retries=_RESTARTS
        )
        self._workers = [actor(_Worker).remote(replace(spec, runtime=runtime), k) for _ in range(slots)]
        self.settings, _, error = self._get(self._workers[0].sample.remote([]))
        if error:
            self._close()
            raise error

    def sample(self, requests: Sequence[Request]) -> Generator[Draw]:
        size = max(1, min(_LARGEST_SHARE, len(requests) // (4 * len(self._workers))))
        shares = deque(requests[start : start + size] for start in range(0, len(requests), size))
        idle, busy, fatal = list(self._workers), dict[Any, Any](), None
        try:
            while busy or (shares and not fatal):
                while idle and shares and not fatal:
                    worker = idle.pop()
                    busy[worker.sample.remote(shares.popleft())] = worker
                (ready,), _ = self._ray.wait(list(busy))
                idle.append(busy.pop(ready))
                settings, draws, error = self._get(ready)
                if not error and settings != self.settings:
                    raise ModelError(
                        f"the workers run different settings ({settings} and {self.settings}). "
                        "Set --dtype and --revision."
                    )
                fatal = fatal or error
                yield from draws
            if fatal:
                raise fatal
        finally:
            self._close()

    def _get(self, reference: Any) -> Any:
        try:
            return self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            raise ModelError(f"a Ray worker kept failing; the same command resumes. {str(error)[-400:]}") from None

    def _close(self) -> None:
        for worker in self._workers:
            self._ray.kill(worker)
        if self._started:
            self._ray.shutdown()


def _connect(address: str | None) -> tuple[Any, bool]:
    """Ray, and whether this call connected it. A local cluster listens on loopback alone and reports to no one."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if address == "local":
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Ray's switch for staying on loopback, on any system
    import ray

    if ray.is_initialized():
        return ray, False
    local = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"} if address == "local" else {}
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **local)
    except (ConnectionError, ValueError) as error:
        raise ModelError(f"cannot reach a Ray cluster at {address} ({error})") from None
    return ray, True
