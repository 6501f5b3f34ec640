"""A plain Python function as the model."""

from collections.abc import Callable, Generator, Sequence
from threading import Event, Lock

from cachetools import LRUCache

from unghost.corpus.records import Prompt, Sample
from unghost.errors import InputError
from unghost.models.fingerprint import fingerprint
from unghost.models.identity import VERSIONED, Identity
from unghost.models.parameters import parameter_names
from unghost.models.sampler import Draw, Request, is_cancelled, stream_seed
from unghost.options import ModelSpec

# Takes the question, after its context if it has one. It is also given `seed` and `messages` if it names them.
type ModelFunction = Callable[..., str | Sample]

# A function that counts or logs its calls changes its own fingerprint, and is still the same model. This maps the
# fingerprint that sampling left it with to the one that it started with.
_started_as: LRUCache[str, str] = LRUCache(maxsize=1024)
_started_as_lock = Lock()


def function_name(function: Callable[..., object]) -> str:
    return getattr(function, "__name__", type(function).__name__)


def function_identity(function: ModelFunction) -> Identity:
    """The function's `unghost_version` attribute if its author gave it one, or else its fingerprint."""
    if version := _version_of(function):
        return {"code": f"{VERSIONED}{version}"}
    now = fingerprint(function)
    with _started_as_lock:
        return {"code": _started_as.get(now, now)}


def _version_of(function: ModelFunction) -> object:
    return getattr(function, "unghost_version", None)


class FunctionSampler:
    """Calls the function once for each sample. If it raises, the run stops and can be resumed.

    A verifier that raises fails that one sample, as a request to a server would.
    """

    def __init__(self, function: ModelFunction, spec: ModelSpec) -> None:
        self._function = function
        self._decoding = spec.decoding
        self._role = spec.role
        self._parameters = parameter_names(function)
        self._identity = function_identity(function)
        self.settings = {"sampler": "function", "identity": self._identity}

    def sample(self, requests: Sequence[Request], cancel: Event | None = None) -> Generator[Draw]:
        try:
            for prompt, indices in requests:
                for index in indices:
                    if is_cancelled(cancel):
                        return
                    yield Draw(prompt.id, index, self._call(prompt, index))
        finally:
            if self._role == "answering" and not _version_of(self._function):
                now = fingerprint(self._function)
                with _started_as_lock:
                    _started_as[now] = self._identity["code"]

    def _call(self, prompt: Prompt, index: int) -> Sample:
        keywords: dict[str, object] = {}
        if "seed" in self._parameters:
            keywords["seed"] = stream_seed(self._decoding.seeds, prompt, index)
        if "messages" in self._parameters:
            keywords["messages"] = prompt.chat(self._decoding.system)
        arguments = [] if self._parameters[:1] == ["messages"] else [prompt.text]
        try:
            reply = self._function(*arguments, **keywords)
        except Exception as error:
            if self._role != "verifier":
                raise
            return Sample("", "failed", error=f"it raised {error!r:.200}")
        if not isinstance(reply, str | Sample):
            raise InputError(f"{function_name(self._function)} must return text or a Sample, not {reply!r}")
        return Sample(reply) if isinstance(reply, str) else reply
