"""The log of traffic, as a source that `audit`, `check` and `fit` read."""

import os
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from unghost.corpus.files import append_log, to_json
from unghost.corpus.records import Record
from unghost.errors import InputError
from unghost.guard.verdict import Checked
from unghost.server.choices import Json

_ROW_START = b'{"time":'


class TrafficLog:
    """Opens its file for each row, so that the file can be rotated. It holds no header, and so no key."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_file():
                self._require_a_log()
                with append_log(path):  # which mends a row that a crash cut off
                    pass
            self._opened().close()
        except OSError as error:
            raise InputError(f"cannot write the log {path} ({error.strerror}). Choose another --log.") from None

    def append(self, record: Record, verdict: Checked) -> None:
        """Add a whole row, or on a full disk nothing."""
        row = to_json(_row(record, verdict))
        with self._opened() as file:
            written = file.write(row)
            if written < len(row):
                file.truncate(file.tell() - written)
                raise OSError("there is no room for a whole row")

    def _opened(self) -> BinaryIO:
        return open(self._path, "ab", buffering=0, opener=lambda path, flags: os.open(path, flags, 0o600))

    def _require_a_log(self) -> None:
        with self._path.open("rb") as file:
            start = file.read(len(_ROW_START))
        if start and start != _ROW_START:
            raise InputError(f"{self._path} is not a log of serve, and rows would spoil it. Choose another --log.")


def _row(record: Record, verdict: Checked) -> Json:
    prompt = record.prompt
    row: Json = {
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "id": verdict.id,
        "model": record.model,
        "question": prompt.question,
    }
    if prompt.turns:
        row["messages"] = prompt.turns
    if prompt.passages:
        row["context"] = prompt.passages
    row["responses"] = [sample.text for sample in record.samples]
    row["finish"] = [sample.finish for sample in record.samples]
    if any(sample.logprobs for sample in record.samples):
        row["logprobs"] = [sample.logprobs for sample in record.samples]
    row["served"] = record.columns.get("served", verdict.answer)
    return row | {
        "status": verdict.status,
        "risk": verdict.risk,
        "flagged": verdict.flagged,
        "unghost": verdict.to_dict(),
    }
