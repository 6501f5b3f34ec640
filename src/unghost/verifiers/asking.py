"""When another model is asked: once for a batch of replies, and ahead of a reply that is on its way."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from threading import Thread
from typing import Any

from unghost.corpus.records import Prompt
from unghost.verifiers.models import AskedModel, OtherModel, Replies
from unghost.verifiers.protocol import Cost


class AskedOnce(OtherModel):
    """A model whose replies are kept while one batch is judged, so that evidence and signals share one call."""

    cost = Cost.CALL

    def __init__(self, model: AskedModel) -> None:
        super().__init__(model.name, model.k, model._interpreter)
        self._model = model
        self._given: dict[tuple[str, bool], Replies] = {}

    def replies(self, prompts: Sequence[Prompt], *, at_length: bool = False) -> list[Replies]:
        keys = [(repr(prompt), at_length) for prompt in prompts]
        new = {key: prompt for key, prompt in zip(keys, prompts, strict=True) if key not in self._given}
        if new:
            self._given.update(zip(new, self._model.replies(list(new.values()), at_length=at_length), strict=True))
        return [self._given[key] for key in keys]


class InBackground(Executor):
    """Runs each call on a thread of its own, which neither waits for another nor keeps the program from ending."""

    def submit[Result](self, function: Callable[..., Result], /, *arguments: Any, **keywords: Any) -> Future[Result]:
        future: Future[Result] = Future()

        def run() -> None:
            try:
                future.set_result(function(*arguments, **keywords))
            except Exception as error:
                future.set_exception(error)

        Thread(target=run, daemon=True).start()
        return future
