"""What a run folder already holds, what it lacks, and whether a command may add to it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from importlib.metadata import PackageNotFoundError, version
from typing import Any
from urllib.parse import urlsplit

import orjson

from unghost.corpus.records import MISSING, Corpus, Record
from unghost.corpus.run import RunFolder
from unghost.errors import InputError
from unghost.models.sampler import Request
from unghost.options import Decoding


@dataclass(frozen=True)
class Plan:
    """The folder as it will be, the samples still to draw, and those of them that have failed before."""

    folder: RunFolder
    manifest: dict[str, Any]
    questions: list[Record]
    requests: list[Request]
    retries: frozenset[tuple[str, int]]

    @property
    def wanted(self) -> int:
        return sum(len(request.indices) for request in self.requests)

    def save(self, used: Mapping[str, Any] | None = None) -> None:
        """Write the manifest and the questions, unless the sampler's real settings differ from the run's."""
        if used is not None and self.manifest["used"]:
            _refuse_changes(self.folder, self.manifest["used"], used)
        self.folder.save(self.manifest | {"used": self.manifest["used"] or used or {}}, self.questions)


def plan(folder: RunFolder, questions: Corpus, model: str, decoding: Decoding, k: int) -> Plan:
    """A larger K or new questions extend the run, and only what is asked for is drawn.

    Other settings or a reworded question are refused.
    """
    manifest: dict[str, Any] = {"model": model, "k": k, "decoding": asdict(decoding), "used": {}}
    merged: dict[str, Record] = {}
    if folder.started:
        old = folder.manifest()
        _refuse_changes(folder, _comparable(old), _comparable(manifest))
        manifest |= {"k": max(k, old["k"]), "used": old.get("used", {})}
        merged = {record.prompt.id: record for record in folder.questions()}
    for record in questions.records:
        before = merged.get(record.prompt.id, record).prompt
        if before.as_stored() != record.prompt.as_stored():
            change = f"was {before.question!r} and is now {record.prompt.question!r}"
            change = (
                change if before.question != record.prompt.question else "has another context or other messages now"
            )
            raise InputError(f"in {folder.path}, question {before.id} {change}. Give it a new id, or use a new folder.")
        merged[before.id] = record._replace(answers=record.answers or merged.get(before.id, record).answers)
    manifest |= {"has_ids": questions.has_ids, "questions": dict(questions.settings), "versions": versions()}
    drawn = folder.samples()
    requests = [
        Request(record.prompt, indices)
        for record in questions.records
        if (
            indices := tuple(
                i for i in range(k) if drawn.get((record.prompt.id, i), MISSING).finish in ("missing", "failed")
            )
        )
    ]
    retries = frozenset(key for key, sample in drawn.items() if sample.finish == "failed")
    return Plan(folder, manifest, list(merged.values()), requests, retries)


def pinned(settings: Mapping[str, Any]) -> dict[str, Any] | None:
    """A run's decoding settings, with the revision that was really loaded. None if they are not recorded."""
    if not settings.get("decoding"):
        return None
    return {**settings["decoding"], "revision": (settings.get("used") or {}).get("revision")}


def differences(first: Mapping[str, Any], second: Mapping[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    """The name and both values of each setting that differs, looking inside nested ones."""
    for name in {**first, **second}:
        one, other = (orjson.loads(orjson.dumps(side.get(name))) for side in (first, second))
        if isinstance(one, dict) and isinstance(other, dict):
            yield from differences(one, other)
        elif one != other:
            yield name, one, other


def versions() -> dict[str, str]:
    """The versions of the packages that can move a number."""
    found = {}
    for package in ("unghost", "numpy", "scikit-learn", "torch", "transformers", "openai"):
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return found


def _comparable(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """A restarted server may be on another port, and the revision is compared once it is resolved."""
    decoding = manifest.get("decoding", {})
    host = urlsplit(decoding.get("base_url") or "").hostname
    return {"model": manifest["model"], **decoding, "base_url": host, "revision": None}


def _refuse_changes(folder: RunFolder, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    changes = [f"{name} was {one!r} and is now {other!r}" for name, one, other in differences(old, new)]
    if changes:
        raise InputError(
            f"{folder.path} was sampled with other settings: {'; '.join(changes)}. Restore them, or use a new folder."
        )
