"""What is done with a verdict: it is counted, logged and shown, and under `withhold` it decides what a client reads."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache

from unghost.corpus.records import Record
from unghost.errors import InputError
from unghost.guard.verdict import Checked
from unghost.options.serving import Serving
from unghost.server.choices import ENVELOPE, Json, checked_part, replaced, sample_of
from unghost.server.monitor import Monitor
from unghost.server.traffic import TrafficLog
from unghost.verifiers.protocol import Evidence

log = logging.getLogger("unghost")

FIELD = "unghost"

_BYTES_REMEMBERED = 4 << 20
_BYTES_AROUND_AN_ENTRY = 500  # its key, and its place in the cache
_WRITTEN_BY_PEOPLE = ("passages", "documents")


class Judged(NamedTuple):
    """One choice of a reply, as it was checked, and its verdict."""

    record: Record
    verdict: Checked


def unchecked(record: Record, reason: str) -> Checked:
    answer = record.samples[0].text if record.samples else None
    return Checked(record.prompt.id, answer, "unchecked", None, True, reason=reason)


def headers_of(shown: Json) -> dict[str, str]:
    """The headers of a verdict. The flag and the risk are written as in JSON."""
    headers = {
        "x-unghost-status": shown["status"],
        "x-unghost-flagged": json.dumps(shown["flagged"]),
        "x-unghost-risk": json.dumps(shown["risk"]),
    }
    if "id" in shown:
        headers["x-unghost-id"] = shown["id"]
    return headers


class Verdicts:
    def __init__(self, serving: Serving, monitor: Monitor) -> None:
        self.withholds = serving.on_flag == "withhold"
        self._notice = serving.withheld_message
        self._log = TrafficLog(serving.log) if serving.log else None
        self._monitor = monitor
        self._recent: LRUCache[str, bytes] = LRUCache(_BYTES_REMEMBERED, getsizeof=_size_in_memory)

    def recall(self, reply_id: str) -> bytes | None:
        """The `unghost` field of a recent reply, as JSON."""
        return self._recent.get(reply_id)

    def note(self, record: Record, verdict: Checked) -> None:
        """Count a verdict, and log it if it is on an answer to a question."""
        self._monitor.note_verdict(verdict)
        if self._log and record.prompt.question and any(sample.text for sample in record.samples):
            self._write(self._log, record, verdict)

    def settle(self, choices: Sequence[Judged]) -> Json:
        """Note the verdicts on a reply's choices, and give its `unghost` field, which speaks for the worst of them."""
        reply_id = choices[0].record.prompt.id
        shown = []
        for position, (record, verdict) in enumerate(choices):
            named = replace(verdict, id=f"{reply_id}-{position}" if len(choices) > 1 else reply_id)
            self.note(record, named)
            shown.append(self._shown(named))
        field = shown[0] if len(shown) == 1 else max(shown, key=_severity) | {"id": reply_id, "choices": shown}
        remembered = json.dumps(field).encode()
        if _size_in_memory(remembered) <= self._recent.maxsize:
            self._recent[reply_id] = remembered
        return field

    def applied(self, completion: Json, field: Json) -> Json:
        """The completion that the client gets, with the `unghost` field that `settle` gave for it."""
        if not self.withholds:
            return completion | {FIELD: field}
        choices = []
        for position, shown in enumerate(field.get("choices", [field])):
            choice = completion["choices"][position]
            if shown["withheld"]:
                self._monitor.withheld.inc()
                choices.append(replaced(choice, position, self._notice))
            else:
                choices.append(checked_part(choice, sample_of(choice).text))
        if field["withheld"]:  # a provider's other fields may repeat the text
            completion = {name: completion[name] for name in ENVELOPE if name in completion}
        return completion | {"choices": choices, FIELD: field}

    def line(self, verdict: Checked) -> Json:
        """A `check` line. Under `withhold` it quotes no model, since nobody checked what that model wrote."""
        if not self.withholds:
            return verdict.to_dict()
        claims = verdict.claims
        if claims:
            claims = [replace(claim, evidence=_without_generated_text(claim.evidence)) for claim in claims]
        return replace(verdict, evidence=_without_generated_text(verdict.evidence), claims=claims).to_dict()

    def _shown(self, verdict: Checked) -> Json:
        withheld = self.withholds and verdict.flagged
        shown = self.line(_without_text(verdict) if withheld else verdict)
        if "claims" not in shown:  # whose offsets count from the start of the answer
            del shown["answer"]
        return shown | {"withheld": withheld}

    def _write(self, traffic: TrafficLog, record: Record, verdict: Checked) -> None:
        try:
            traffic.append(record, verdict)
        except (OSError, InputError) as error:
            if not self._monitor.log_writes.length:
                log.error("The log cannot be written, so its rows are being lost: %s", error)
            self._monitor.log_writes.note(failed=True)
        else:
            self._monitor.log_writes.note(failed=False)


def _size_in_memory(verdict: bytes) -> int:
    return len(verdict) + _BYTES_AROUND_AN_ENTRY


def _severity(shown: Json) -> tuple[bool, float]:
    return shown["flagged"], shown["risk"] or 0.0


def _without_generated_text(evidence: Sequence[Evidence]) -> list[Evidence]:
    return [
        replace(item, quote=item.quote if item.kind in _WRITTEN_BY_PEOPLE else None, reason=None) for item in evidence
    ]


def _without_text(verdict: Checked) -> Checked:
    """A verdict with no words that could repeat the reply. Even a verifier's error message may quote it."""
    evidence = [replace(item, quote=None) for item in verdict.evidence]
    failed = sorted({item.verifier for item in evidence if item.failed})
    if verdict.status != "unchecked":
        reason = None
    elif failed:
        reason = f"a verifier failed: {', '.join(failed)}"
    else:
        reason = "the reply could not be checked. With --log, its row says why"
    return replace(verdict, answer=None, reason=reason, evidence=evidence, claims=None)
