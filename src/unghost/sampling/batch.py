"""Sampling through OpenAI batch files: write the requests that a run lacks, and read their results into it."""

import logging
from collections.abc import Generator, Sequence
from hashlib import blake2b
from pathlib import Path

from unghost.corpus.files import to_json, write_whole
from unghost.corpus.logs import batch_samples
from unghost.corpus.records import Corpus
from unghost.corpus.run import RunFolder
from unghost.corpus.tables import read_rows
from unghost.errors import InputError
from unghost.models.sampler import Draw
from unghost.models.server.requests import request_body, request_fields
from unghost.options import Decoding
from unghost.sampling.loop import Tally, store
from unghost.sampling.plan import Plan, plan

log = logging.getLogger("unghost")

_MOST_REQUESTS = 50_000
_MOST_BYTES = 190 * 10**6


def write_requests(folder: RunFolder, questions: Corpus, model: str, decoding: Decoding, k: int, path: Path) -> None:
    """Write one request for each missing sample, over several numbered files if one cannot hold them."""
    fields = request_fields(decoding, None)
    with folder.lock():
        todo = plan(folder, questions, model, decoding, k)
        todo.save({"sampler": "batch", "request": fields})
    ids, files, size = _custom_ids(todo), [list[bytes]()], 0
    for prompt, indices in todo.requests:
        for index in indices:
            body = request_body(model, fields, decoding, prompt, index)
            line = to_json(
                {"custom_id": ids[prompt.id, index], "method": "POST", "url": "/v1/chat/completions", "body": body}
            )
            if len(files[-1]) == _MOST_REQUESTS or size + len(line) > _MOST_BYTES:
                files, size = [*files, []], 0
            files[-1].append(line)
            size += len(line)
    for number, lines in enumerate(files, 1):
        target = path if number == 1 else path.with_stem(f"{path.stem}-{number}")
        write_whole(target, b"".join(lines))
        log.info("Wrote %d requests to %s", len(lines), target)


def read_results(
    folder: RunFolder, questions: Corpus, model: str, decoding: Decoding, k: int, paths: Sequence[Path]
) -> Tally:
    """Store the results. Those of another run are refused before any is stored, and repeats are ignored."""
    with folder.lock():
        todo = plan(folder, questions, model, decoding, k)
        owners = {custom: key for key, custom in _custom_ids(todo).items()}
        wanted = {(prompt.id, index) for prompt, indices in todo.requests for index in indices}
        draws: dict[tuple[str, int], Draw] = {}
        repeats = 0
        for path in paths:
            for number, row in read_rows(path, lambda _: False):
                key = owners.get(str(row.get("custom_id")))
                if key is None or "response" not in row:
                    raise InputError(f"{path}, row {number} is not a result of a request written for {folder.path}")
                if key in wanted and (key not in draws or draws[key].sample.finish == "failed"):
                    draws[key] = Draw(*key, batch_samples(row)[0])
                else:
                    repeats += 1
        todo.save({"sampler": "batch", "request": request_fields(decoding, None)})
        log.info("%d results were repeats, and %d requests have no result yet.", repeats, len(wanted) - len(draws))
        arriving: Generator[Draw] = (draw for draw in draws.values())
        return store(folder, arriving, len(draws))


def _custom_ids(todo: Plan) -> dict[tuple[str, int], str]:
    """Each id holds the question's id, the sample's position, and a fingerprint of the prompt and settings."""
    settings = to_json([todo.manifest["model"], todo.manifest["decoding"]])
    return {
        (record.prompt.id, index): f"{record.prompt.id}#{index}#{mark}"
        for record in todo.questions
        for mark in [blake2b(settings + to_json(list(record.prompt.as_stored().values())), digest_size=4).hexdigest()]
        for index in range(todo.manifest["k"])
    }
