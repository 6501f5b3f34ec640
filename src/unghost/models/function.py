"""A plain Python function as the model."""

import inspect
from collections.abc import Callable, Generator, Sequence

from unghost.corpus.records import Sample
from unghost.errors import InputError
from unghost.models.sampler import Draw, Request, stream_seed
from unghost.options import Decoding

# Takes the question, after its context if it has one. It is also given `seed` and `messages` if it names them.
ModelFunction = Callable[..., str | Sample]


def function_name(function: Callable[..., object]) -> str:
    return getattr(function, "__name__", type(function).__name__)


class FunctionSampler:
    """Calls the function once for each sample. If it raises, the run stops and can be resumed."""

    def __init__(self, function: ModelFunction, decoding: Decoding) -> None:
        self._function, self._decoding = function, decoding
        parameters = list(inspect.signature(function).parameters)
        self._takes_text = parameters[:1] != ["messages"]
        self._wants = {"seed", "messages"}.intersection(parameters)
        self.settings = {"sampler": "function"}

    def sample(self, requests: Sequence[Request]) -> Generator[Draw]:
        for prompt, indices in requests:
            for index in indices:
                offered = {
                    "seed": stream_seed(self._decoding.seeds, prompt, index),
                    "messages": prompt.chat(self._decoding.system),
                }
                reply = self._function(
                    *[prompt.text] * self._takes_text, **{name: offered[name] for name in self._wants}
                )
                if not isinstance(reply, str | Sample):
                    raise InputError(f"{function_name(self._function)} must return text or a Sample, not {reply!r}")
                yield Draw(prompt.id, index, Sample(reply) if isinstance(reply, str) else reply)
