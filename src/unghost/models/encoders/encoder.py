"""What every encoder shares: lazy loading, the cache, progress, and batches that threads share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from threading import Lock
from typing import ClassVar

from unghost.errors import require
from unghost.models.checkpoint import Checkpoint, find
from unghost.models.encoders.memory import VectorCache, Vectors
from unghost.models.encoders.merging import Merger
from unghost.options import Runtime

type Texts = tuple[str, ...]  # one input of a model: a text, or a pair of them
type Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]
type Network = Callable[[Sequence[Texts]], list[Vectors]]

_CHARACTERS_A_ROUND = 40_000  # a large call is run in rounds, between which it is saved and other threads have a turn
_MOST_TRUNCATED = 100_000
_COUNTING = ContextVar("counting", default=False)
_LOADING = Lock()  # transformers changes global state while it builds a model


class Encoder:
    """A model that neither loads its weights nor imports torch for what the cache holds. It is thread-safe.

    With no `cache`, nothing is kept between calls. With one, `truncated` holds a hash of each input that was too long.
    """

    purpose: ClassVar[str]

    def __init__(self, name: str, runtime: Runtime, cache: Path | None, progress: Progress | None = None) -> None:
        self.name = name
        self.truncated: set[bytes] = set()
        self._runtime = runtime
        self._cache = VectorCache(cache) if cache else None
        self._progress = progress
        self._merger = Merger[Texts, Vectors](lambda inputs: self._network(inputs))

    def _load(self) -> Network:
        """The function that gives each input's vector, followed by a 1 if the input was cut and a 0 if not."""
        raise NotImplementedError

    @cached_property
    def _checkpoint(self) -> Checkpoint:
        require("local", self.purpose)
        return find(self.name)

    @cached_property
    def _identity(self) -> str:
        return f"{self.purpose}: {self._checkpoint.identity} in {self._runtime.encoder_precision}"

    @cached_property
    def _network(self) -> Network:
        with _LOADING:
            return self._load()

    def _vectors(self, inputs: Sequence[Texts]) -> list[Vectors]:
        """Each input's vector. Each distinct input that the cache lacks is computed once."""
        keys = {texts: self._key(texts) for texts in dict.fromkeys(inputs)}
        found = self._cache.get(keys.values()) if self._cache else {}
        missing = [texts for texts, key in keys.items() if key not in found]
        for part, vectors in self._compute(missing):
            computed = {keys[texts]: vector for texts, vector in zip(part, vectors, strict=True)}
            found.update(computed)
            if self._cache:
                self._cache.put(computed)
        if self._cache and len(self.truncated) < _MOST_TRUNCATED:
            self.truncated.update([key for key, vector in found.items() if vector[-1]])
        return [found[keys[texts]][:-1] for texts in inputs]

    def _key(self, texts: Texts) -> bytes:
        return blake2b(ascii((self._identity, texts)).encode(), digest_size=16).digest()

    def _compute(self, inputs: list[Texts]) -> Iterator[tuple[list[Texts], list[Vectors]]]:
        rounds = _rounds(inputs)
        with counting(self._progress if len(rounds) > 1 else None, self.purpose, len(inputs)) as advance:
            for part in rounds:
                yield part, self._merger(part)
                advance(len(part))


@contextmanager
def counting(progress: Progress | None, label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A function that counts work done. Work inside other counted work gets no bar of its own."""
    if progress is None or _COUNTING.get():
        yield lambda _: None
        return
    token = _COUNTING.set(True)
    try:
        with progress(label, total) as advance:
            yield advance
    finally:
        _COUNTING.reset(token)


def _rounds(inputs: list[Texts]) -> list[list[Texts]]:
    """The inputs in groups of bounded size and similar length."""
    rounds: list[list[Texts]] = []
    room = 0
    for texts in sorted(inputs, key=_characters):
        if room <= 0:
            rounds.append([])
            room = _CHARACTERS_A_ROUND
        rounds[-1].append(texts)
        room -= _characters(texts) + 1
    return rounds


def _characters(texts: Texts) -> int:
    return sum(map(len, texts))
