"""Sampling through OpenAI batch files: write the requests that a run lacks, and read their results into it."""

import logging
from collections.abc import Generator, Iterator, Mapping, Sequence
from hashlib import blake2b
from pathlib import Path
from typing import Any

from unghost.corpus.completions import model_named_in
from unghost.corpus.files import to_json
from unghost.corpus.logs import batch_samples
from unghost.corpus.outputs import check_outputs, is_standard_output, write_output
from unghost.corpus.records import Corpus
from unghost.corpus.run import RunFolder
from unghost.corpus.tables import read_rows
from unghost.errors import InputError
from unghost.models.identity import Identity, identity_change
from unghost.models.sampler import Draw
from unghost.models.server.providers import Fields, for_batch
from unghost.models.server.requests import request_body, request_fields
from unghost.options import Decoding
from unghost.sampling.loop import Tally, store
from unghost.sampling.plan import Plan, plan

log = logging.getLogger("unghost")

_MOST_REQUESTS = 50_000
_MOST_BYTES = 190 * 10**6


def write_requests(
    folder: RunFolder, questions: Corpus, model: str, decoding: Decoding, k: int, path: Path, inputs: Sequence[Path]
) -> None:
    """Write one request for each missing sample, over several numbered files if one cannot hold them."""
    with folder.lock():
        todo = plan(folder, questions, model, decoding, k)
        fields = _fields(todo, decoding)
        todo.save({"sampler": "batch", "request": fields})
    if "temperature" not in fields and "temperature" not in decoding.extra:
        log.warning("%s refuses temperature, top_p and logprobs, so they are left out.", model)
    ids = _custom_ids(todo)
    lines = []
    for prompt, indices in todo.requests:
        for index in indices:
            request = {"custom_id": ids[prompt.id, index], "method": "POST", "url": "/v1/chat/completions"}
            lines.append(to_json(request | {"body": request_body(model, fields, decoding, prompt, index)}))
    files = [lines] if is_standard_output(path) else list(_split(lines))
    paths = [path, *(path.with_stem(f"{path.stem}-{number}") for number in range(2, len(files) + 1))]
    check_outputs(paths, inputs)
    for target, part in zip(paths, files, strict=True):
        write_output(target, b"".join(part), inputs)
        log.info("Wrote %d %s to %s", len(part), "request" if len(part) == 1 else "requests", target)


def read_results(
    folder: RunFolder, questions: Corpus, model: str, decoding: Decoding, k: int, paths: Sequence[Path]
) -> Tally:
    """Store the results. Those of another run or model are refused before any is stored, and repeats are ignored."""
    with folder.lock():
        todo = plan(folder, questions, model, decoding, k)
        samples_by_id = {custom_id: key for key, custom_id in _custom_ids(todo).items()}
        wanted = {(prompt.id, index) for prompt, indices in todo.requests for index in indices}
        draws: dict[tuple[str, int], Draw] = {}
        identity: Identity = {}
        repeats = 0
        for path in paths:
            for number, row in read_rows(path, lambda _: False):
                key = samples_by_id.get(str(row.get("custom_id")))
                if key is None or "response" not in row:
                    raise InputError(f"{path}, row {number} is not a result of a request written for {folder.path}")
                if change := identity_change(identity, _identity_in(row)):
                    raise InputError(f"{path}, row {number} is from another model than the rows before: {change}")
                identity = identity or _identity_in(row)
                if key in wanted and (key not in draws or draws[key].sample.finish == "failed"):
                    draws[key] = Draw(*key, batch_samples(row)[0])
                else:
                    repeats += 1
        todo.save({"sampler": "batch", "request": _fields(todo, decoding), "identity": identity})
        log.info("%d results were repeats, and %d requests have no result yet.", repeats, len(wanted) - len(draws))
        arriving: Generator[Draw] = (draw for draw in draws.values())
        return store(folder, arriving, len(draws))


def _fields(todo: Plan, decoding: Decoding) -> Fields:
    """A run that already has samples keeps the fields that its provider accepted."""
    fields = for_batch(todo.manifest["model"], request_fields(decoding, None), decoding.extra)
    recorded: Fields = todo.manifest["used"].get("request", fields)
    return recorded


def _identity_in(row: Mapping[str, Any]) -> Identity:
    response = row["response"]
    name = model_named_in(response.get("body", response)) if isinstance(response, dict) else None
    return {"replied": name} if name else {}


def _split(lines: Sequence[bytes]) -> Iterator[list[bytes]]:
    """Parts within the limits of one batch file. There is always at least one."""
    part: list[bytes] = []
    size = 0
    for line in lines:
        if len(part) == _MOST_REQUESTS or size + len(line) > _MOST_BYTES:
            yield part
            part = []
            size = 0
        part.append(line)
        size += len(line)
    yield part


def _custom_ids(todo: Plan) -> dict[tuple[str, int], str]:
    """Each id holds the question's id, the sample's position, and a fingerprint of the prompt and settings."""
    settings = to_json([todo.manifest["model"], todo.manifest["decoding"]])
    ids = {}
    for record in todo.questions:
        prompt = record.prompt
        mark = blake2b(settings + to_json(list(prompt.as_stored().values())), digest_size=4).hexdigest()
        for index in range(todo.manifest["k"]):
            ids[prompt.id, index] = f"{prompt.id}#{index}#{mark}"
    return ids
