"""A model that any number of threads may ask, with its usable replies kept on disk."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from time import perf_counter
from typing import Any

from unghost.corpus.files import to_json
from unghost.corpus.reasoning import final_answer
from unghost.corpus.records import Prompt, Sample, Usage
from unghost.errors import Unavailable, UnghostError
from unghost.models.checkpoint import find
from unghost.models.identity import Identity
from unghost.models.opening import model_name, open_sampler
from unghost.models.sampler import Generates, Request, Scores, ShouldStop, Watches
from unghost.options import ModelSpec
from unghost.sampling.loop import timed
from unghost.sampling.progress import progress
from unghost.sampling.replies import ReplyFile, Row, SampleRow, ScoresRow, has_shape

log = logging.getLogger("unghost")

# A caller's test of a reply, such as that a verdict can be read from it.
type Usable = Callable[[Sample], bool]

_SCORED_AT_ONCE = 512


class CachedModel:
    """A judge, verifier, reader or checker, or the answering model when it is asked outside a run.

    A local model runs one batch at a time. Requests to a server, and calls of a function, wait for no other thread.
    With no `cache_file`, nothing is kept, on disk or in memory, and no progress is shown. A function's replies are
    never kept, since it may read something that its code does not show.
    """

    def __init__(self, spec: ModelSpec, cache_file: Path | None = None, label: str = "Asking") -> None:
        self.spec = spec
        self.cache_file = cache_file
        self.label = label
        self.calls = 0
        """The samples and scores that the model was really asked for."""
        self.failures = 0
        """The samples that failed, and the calls of `ask` that raised."""
        self.spent: list[Usage] = []
        """With a cache file: what each reply given so far cost when it was first drawn."""
        self._file = ReplyFile(cache_file) if cache_file and isinstance(spec.model, str) else None
        self._opening: Future[Generates] | None = None
        self._is_offline = False
        self._state_lock = Lock()
        self._turn: AbstractContextManager[object] = Lock() if self.is_local else nullcontext()

    @property
    def name(self) -> str:
        return model_name(self.spec.model)

    @property
    def is_local(self) -> bool:
        return isinstance(self.spec.model, str) and not self.spec.decoding.base_url

    @property
    def sampler(self) -> Generates:
        """Opened once. Threads that arrive meanwhile share the outcome, and after a failure the next one tries anew."""
        with self._state_lock:
            is_mine = self._opening is None
            opening = self._opening = self._opening or Future()
        if is_mine:
            try:
                opening.set_result(open_sampler(self.spec))
            except BaseException as error:
                self._opening = None
                opening.set_exception(error)
        return opening.result()

    @property
    def identity(self) -> Identity:
        """What the model really is. A server is asked, and a checkpoint is looked at without being loaded."""
        if self.is_local:
            return self._checkpoint_identity
        identity: Identity = self.sampler.settings.get("identity", {})
        return identity

    def ask(self, prompts: Sequence[Prompt], k: int = 1, usable: Usable | None = None) -> list[tuple[Sample, ...]]:
        """K samples for each prompt. A repeated prompt is asked once.

        A reply that failed, is empty or is not `usable` is given, but not kept.
        """
        keyed = [prompt._replace(id=self._key(_content(prompt))) for prompt in prompts]
        try:
            known = self._kept_samples(keyed, k, usable)
            if requests := _lacking(keyed, k, known):
                known |= self._draw(requests, usable)
        except UnghostError:
            self._count(failures=1)
            raise
        samples = [tuple(known[_sample_key(prompt.id, index)] for index in range(k)) for prompt in keyed]
        self._charge([sample.usage or Usage() for drawn in samples for sample in drawn])
        return samples

    def likelihoods(self, prompts: Sequence[Prompt], replies: Sequence[Sequence[str]]) -> list[list[list[float]]]:
        """The log-probability of each token of each reply to each prompt."""
        if not self.is_local:
            raise Unavailable("needs a local causal model")
        keys = [self._key([_content(prompt), texts]) for prompt, texts in zip(prompts, replies, strict=True)]
        known = self._kept_rows(keys, ScoresRow)
        cases = zip(keys, prompts, replies, strict=True)
        if missing := {key: (prompt, texts) for key, prompt, texts in cases if key not in known}:
            known |= self._score(missing)
        self._charge([Usage(*known[key]["usage"]) for key in keys])
        return [known[key]["values"] for key in keys]

    def watch(self, prompt: Prompt, k: int, stop: ShouldStop) -> list[Sample] | None:
        """The samples that `ask` would give, or None if `stop` ended them early. They are not kept."""
        sampler = self.sampler
        if not isinstance(sampler, Watches):
            raise Unavailable("needs a local diffusion model")
        self._count(calls=k)
        with self._turn:
            return sampler.watch(_seeded(prompt), k, stop)

    def _draw(self, requests: Sequence[Request], usable: Usable | None) -> dict[str, Sample]:
        sampler = self.sampler
        seeded = [Request(_seeded(prompt), indices) for prompt, indices in requests]
        keyed_ids = {sent.prompt.id: keyed.prompt.id for sent, keyed in zip(seeded, requests, strict=True)}
        drawn = {}
        with self._turn, self._progress(sum(len(request.indices) for request in requests)) as advance:
            for id, position, sample in timed(sampler.sample(seeded)):
                key = _sample_key(keyed_ids[id], position)
                drawn[key] = sample
                self._count(calls=1, failures=int(sample.finish == "failed"))
                if self._file and _is_worth_keeping(sample, usable):
                    self._keep({"key": key, **_as_row(sample)})
                advance(1)
        return drawn

    def _score(self, cases: Mapping[str, tuple[Prompt, Sequence[str]]]) -> dict[str, Row]:
        sampler = self.sampler
        if not isinstance(sampler, Scores):
            raise Unavailable("needs a local causal model")
        keys = list(cases)
        rows: dict[str, Row] = {}
        with self._turn, self._progress(len(keys)) as advance:
            for start in range(0, len(keys), _SCORED_AT_ONCE):
                part = keys[start : start + _SCORED_AT_ONCE]
                prompts, replies = zip(*(cases[key] for key in part), strict=True)
                began = perf_counter()
                results = sampler.likelihoods(prompts, replies)
                seconds = (perf_counter() - began) / len(part)
                for key, result in zip(part, results, strict=True):
                    rows[key] = {"key": key, "values": result.logprobs, "usage": [result.tokens_read, 0, seconds]}
                    self._keep(rows[key])
                self._count(calls=len(part))
                advance(len(part))
        return rows

    def _kept_samples(self, keyed: Sequence[Prompt], k: int, usable: Usable | None) -> dict[str, Sample]:
        rows = self._kept_rows([_sample_key(prompt.id, index) for prompt in keyed for index in range(k)], SampleRow)
        samples = {key: _as_sample(row) for key, row in rows.items()}
        return {key: sample for key, sample in samples.items() if _is_worth_keeping(sample, usable)}

    def _kept_rows(self, keys: Sequence[str], shape: type) -> dict[str, Row]:
        """The rows that this very model gave. If it is out of reach and all are there, they are taken on trust."""
        rows = self._file.get(keys) if self._file else {}
        rows = {key: row for key, row in rows.items() if has_shape(row, shape)}
        is_complete = len(rows) == len(set(keys))
        if not rows or (is_complete and self._is_offline):
            return rows
        try:
            digest = _digest(to_json(self.identity))
        except UnghostError as error:
            if not is_complete:
                raise
            self._is_offline = True
            log.warning("Using the saved replies of %s, since it cannot be opened now: %s", self.name, error)
            return rows
        return {key: row for key, row in rows.items() if row.get("model") == digest}

    def _keep(self, row: Row) -> None:
        if self._file:
            self._file.add(row | {"model": _digest(to_json(self.identity))})

    def _count(self, calls: int = 0, failures: int = 0) -> None:
        with self._state_lock:
            self.calls += calls
            self.failures += failures

    def _charge(self, usages: Sequence[Usage]) -> None:
        if self.cache_file:
            self.spent.extend(usages)

    @contextmanager
    def _progress(self, total: int) -> Iterator[Callable[[int], None]]:
        if self.cache_file:
            with progress(self.label, total) as advance:
                yield advance
        else:
            yield lambda _: None

    def _key(self, content: Any) -> str:
        return _digest(self._how_it_is_asked + to_json(content))

    @cached_property
    def _how_it_is_asked(self) -> bytes:
        url = self.spec.decoding.base_url
        return to_json([self.name, asdict(self.spec.decoding) | {"base_url": url and url.rstrip("/")}])

    @cached_property
    def _checkpoint_identity(self) -> Identity:
        return {"weights": find(self.name, self.spec.decoding.revision).identity}


def _content(prompt: Prompt) -> list[Any]:
    return [prompt.question, prompt.context, prompt.turns or None]


def _seeded(prompt: Prompt) -> Prompt:
    """The prompt with an id, and so seeds, that depend on what it says and not on the model's folder or address."""
    return prompt._replace(id=_digest(to_json(_content(prompt))))


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=12).hexdigest()


def _sample_key(id: str, index: int) -> str:
    return f"{id}:{index}"


def _as_row(sample: Sample) -> Row:
    row = {"text": sample.text, "finish": sample.finish, "logprobs": sample.logprobs, "usage": list(sample.usage or ())}
    return row | {"error": sample.error} if sample.error else row


def _as_sample(row: Row) -> Sample:
    return Sample(row["text"], row["finish"], row["logprobs"], error=row.get("error"), usage=Usage(*row["usage"]))


def _lacking(keyed: Sequence[Prompt], k: int, known: Mapping[str, Sample]) -> list[Request]:
    requests = []
    for prompt in {prompt.id: prompt for prompt in keyed}.values():
        if indices := tuple(index for index in range(k) if _sample_key(prompt.id, index) not in known):
            requests.append(Request(prompt, indices))
    return requests


def _is_worth_keeping(sample: Sample, usable: Usable | None) -> bool:
    if sample.finish not in ("stop", "length") or not final_answer(sample.text):
        return False
    return usable is None or usable(sample)
