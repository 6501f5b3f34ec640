"""What the server knows of its state: the figures of /metrics and the problems of /health."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from unghost.guard.verdict import Checked

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300)
_FAILURES_OF_AN_OUTAGE = 3
_SECONDS_REMEMBERED = 30  # after which a server that gets no traffic since it failed is given another try
_SECONDS_OF_A_STALL = 5


class Problem(NamedTuple):
    """Something that is wrong, and whether requests should go elsewhere because of it."""

    text: str
    is_outage: bool = False


@dataclass
class _Streak:
    """The failures since the last success."""

    length: int = 0
    latest: float = 0.0

    def note(self, failed: bool) -> None:
        self.length = self.length + 1 if failed else 0
        self.latest = time.monotonic()

    @property
    def recent_length(self) -> int:
        return self.length if time.monotonic() - self.latest < _SECONDS_REMEMBERED else 0


class Monitor:
    """Only the event loop's thread calls it. Its problems name no address or file, since /health needs no token."""

    def __init__(self, verifiers: Sequence[str]) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.requests = self._counter("requests", "Requests, by route and HTTP status.", "route", "code")
        self.withheld = self._counter("withheld", "Replies that were replaced with the operator's message.")
        self.waiting = Gauge("unghost_waiting", "Requests that hold a place in the queue.", registry=self.registry)
        self.request_seconds = self._histogram("request", "The time from a request to its reply's end.", "route")
        self.check_seconds = self._histogram("check", "The time from a whole reply to its verdict.")
        self._upstream_seconds = self._histogram("upstream", "The time until the upstream begins to answer.")
        self._verdicts = self._counter("verdicts", "Verdicts, by status and flag.", "status", "flagged")
        self._upstream_failures = self._counter("upstream_failures", "Calls with a 5xx, a broken reply or none.")
        self._verifier_calls = self._counter("verifier_calls", "Replies that a verifier was asked about.", "verifier")
        self._verifier_failures = self._counter("verifier_failures", "Those on which it failed.", "verifier")
        for name in verifiers:  # so that each series starts at 0
            self._verifier_calls.labels(name)
            self._verifier_failures.labels(name)
        self._upstream = _Streak()
        self._verifiers: defaultdict[str, _Streak] = defaultdict(_Streak)
        self._unanswered: dict[object, float] = {}
        self._last_answer = 0.0
        self.checks = _Streak()
        self.log_writes = _Streak()

    @contextmanager
    def waiting_for_upstream(self) -> Iterator[None]:
        call = object()
        self._unanswered[call] = time.monotonic()
        try:
            yield
        finally:
            self._upstream_seconds.observe(time.monotonic() - self._unanswered.pop(call))

    def note_upstream(self, failed: bool) -> None:
        self._upstream.note(failed)
        if failed:
            self._upstream_failures.inc()
        else:
            self._last_answer = time.monotonic()

    def note_verdict(self, verdict: Checked) -> None:
        self._verdicts.labels(verdict.status, str(verdict.flagged).lower()).inc()
        evidence = list(verdict.evidence)
        for claim in verdict.claims or ():
            evidence += claim.evidence
        failed = {item.verifier for item in evidence if item.failed}
        for name in {item.verifier for item in evidence}:
            self._verifier_calls.labels(name).inc()
            self._verifier_failures.labels(name).inc(int(name in failed))
            self._verifiers[name].note(name in failed)

    def problems(self) -> Iterator[Problem]:
        if failures := self._upstream.recent_length:
            yield Problem(
                f"calls to the upstream are failing ({failures} in a row)", failures >= _FAILURES_OF_AN_OUTAGE
            )
        if self._unanswered:
            oldest = next(iter(self._unanswered.values()))
            silence = time.monotonic() - max(oldest, self._last_answer)
            if silence > _SECONDS_OF_A_STALL and len(self._unanswered) >= _FAILURES_OF_AN_OUTAGE:
                yield Problem(f"{len(self._unanswered)} calls wait, and none was answered for {silence:.0f} seconds")
        if failures := self.checks.recent_length:
            yield Problem(f"checks are failing or timing out ({failures} in a row)")
        if failing := sum(streak.recent_length > 0 for streak in self._verifiers.values()):
            yield Problem(f"verifiers are failing ({failing} of them); /metrics names them")
        if self.log_writes.length:
            yield Problem("the log cannot be written")

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"unghost_{name}", meaning, labels, registry=self.registry)

    def _histogram(self, name: str, meaning: str, *labels: str) -> Histogram:
        return Histogram(f"unghost_{name}_seconds", meaning, labels, registry=self.registry, buckets=_BUCKETS)
