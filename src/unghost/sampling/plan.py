"""What a run folder already holds, what it lacks, and whether a command may add to it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from importlib.metadata import PackageNotFoundError, version
from typing import Any
from urllib.parse import urlsplit

import orjson

from unghost.corpus.records import MISSING, Corpus, Record
from unghost.corpus.run import RunFolder
from unghost.errors import InputError
from unghost.models.identity import Identity, identity_change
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

    def continued(self, decoding: Decoding) -> Decoding:
        """The decoding with what the run began with filled in: revision, precision, token limit and date."""
        used = self.manifest["used"]
        extra = {"today": used["today"]} | decoding.extra if "today" in used else decoding.extra
        return replace(
            decoding,
            revision=decoding.revision or used.get("revision"),
            dtype=decoding.dtype or used.get("dtype"),
            max_tokens=decoding.max_tokens or used.get("max_tokens"),
            extra=extra,
        )

    def refuse_another_model(self, identity: Identity | None) -> None:
        if change := identity_change(self.manifest["used"].get("identity"), identity):
            raise InputError(
                f"{self.folder.path} was sampled from another model: {change}. Restore it, or use a new folder."
            )

    def save(self, used: Mapping[str, Any] | None = None) -> None:
        """Write the manifest and the questions, unless the sampler's model or real settings differ from the run's.

        What an older run did not record, it records from now on.
        """
        recorded = self.manifest["used"]
        used = used or {}
        if used:
            before = {name: value for name, value in recorded.items() if name != "identity"}
            _refuse_changes(self.folder, before, {name: used.get(name) for name in before})
        self.refuse_another_model(used.get("identity"))
        merged = {**used, **recorded}
        if "identity" in used:
            merged["identity"] = {**used["identity"], **recorded.get("identity", {})}
        self.folder.save(self.manifest | {"used": merged}, self.questions)


def plan(folder: RunFolder, questions: Corpus, model: str, decoding: Decoding, k: int) -> Plan:
    """A larger K or new questions extend the run, and only what is asked for is drawn.

    A reworded question is refused, and so are other settings once the run has a sample that did not fail.
    """
    manifest: dict[str, Any] = {"model": model, "k": k, "decoding": asdict(decoding), "used": {}}
    drawn = folder.samples()
    failed = frozenset(key for key, sample in drawn.items() if sample.finish == "failed")
    if folder.started:
        old = folder.manifest()
        manifest["k"] = max(k, old["k"])
        if len(drawn) > len(failed):
            _refuse_changes(folder, _comparable(old), _comparable(manifest))
            manifest["used"] = old.get("used", {})
    manifest |= {"has_ids": questions.has_ids, "questions": dict(questions.settings), "versions": versions()}
    requests = []
    for record in questions.records:
        finishes = [drawn.get((record.prompt.id, index), MISSING).finish for index in range(k)]
        if indices := tuple(index for index, finish in enumerate(finishes) if finish in ("missing", "failed")):
            requests.append(Request(record.prompt, indices))
    # Questions that failed before go last, so that they cannot keep the others from being asked.
    requests.sort(key=lambda request: (request.prompt.id, request.indices[0]) in failed)
    return Plan(folder, manifest, _merged_questions(folder, questions), requests, failed)


def _merged_questions(folder: RunFolder, questions: Corpus) -> list[Record]:
    """The run's questions and the new ones. Gold answers that the new source lacks are kept."""
    merged = {record.prompt.id: record for record in folder.questions()}
    for record in questions.records:
        id = record.prompt.id
        before = merged.get(id, record)
        if before.prompt.as_stored() != record.prompt.as_stored():
            change = "has another context or other messages now"
            if before.prompt.question != record.prompt.question:
                change = f"was {before.prompt.question!r} and is now {record.prompt.question!r}"
            raise InputError(f"in {folder.path}, question {id} {change}. Give it a new id, or use a new folder.")
        merged[id] = record._replace(answers=record.answers or before.answers)
    return list(merged.values())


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
    for package in ("unghost", "numpy", "scipy", "torch", "transformers"):
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return found


def _comparable(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """A restarted server may be on another port, and the revision and precision are compared once they are known."""
    decoding = manifest.get("decoding", {})
    host = urlsplit(decoding.get("base_url") or "").hostname
    return {"model": manifest["model"], **decoding, "base_url": host, "revision": None, "dtype": None}


def _refuse_changes(folder: RunFolder, old: Mapping[str, Any], new: Mapping[str, Any]) -> None:
    changes = [f"{name} was {one!r} and is now {other!r}" for name, one, other in differences(old, new)]
    if changes:
        raise InputError(
            f"{folder.path} was sampled with other settings: {'; '.join(changes)}. Restore them, or use a new folder."
        )
