"""What unghost knows about one question. Every reader produces these, and everything else consumes them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from msgspec import Struct, structs
from numpy.typing import NDArray

type Finish = Literal["stop", "length", "filtered", "failed", "missing"]
type Message = dict[str, str]
type Row = Mapping[str, Any]
type Rows = Iterator[tuple[int, Row]]  # each with its number in the file


class Compact(Struct, frozen=True, gc=False):
    """The base of the values that a large audit holds by the million.

    They form no cycles, so Python's collector does not track them. Walking them would take longer than reading them.
    """

    def _replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, as a named tuple would give."""
        return structs.replace(self, **changes)


class Prompt(Compact, frozen=True):
    """What a model is asked. It holds no gold answer."""

    id: str
    question: str
    passages: tuple[str, ...] = ()
    turns: tuple[Message, ...] = ()
    """The whole conversation, where the question was not asked alone."""

    @property
    def context(self) -> str | None:
        """The passages as one text, as they are put before the question."""
        return "\n\n".join(self.passages) or None

    def as_stored(self) -> dict[str, Any]:
        """The fields that run folders, seeds and batch ids are made from."""
        return {"id": self.id, "question": self.question, "context": self.context, "messages": self.turns or None}

    @property
    def text(self) -> str:
        """The question after its context passage, if it has one."""
        return f"{self.context}\n\n{self.question}" if self.context else self.question

    def chat(self, system: str) -> list[Message]:
        """The conversation to send. A system message among its turns replaces `system`."""
        turns = list(self.turns or [{"role": "user", "content": self.text}])
        if self.turns and self.context:
            turns[-1] = turns[-1] | {"content": f"{self.context}\n\n{turns[-1]['content']}"}
        if system and turns[0]["role"] not in ("system", "developer"):
            turns.insert(0, {"role": "system", "content": system})
        return turns


class Usage(NamedTuple):
    """What one sample cost."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0


class Sample(Compact, frozen=True):
    """One generation, as the model gave it.

    `logprobs` and `entropies` have one value per generated token, in nats and before temperature. They include the
    end token where one was drawn. `arrays()` gives hidden states or a denoising trajectory, by name.
    """

    text: str
    finish: Finish = "stop"
    logprobs: Sequence[float] | None = None
    entropies: Sequence[float] | None = None
    reasoning: str | None = None
    error: str | None = None
    usage: Usage | None = None
    arrays: Callable[[], Mapping[str, NDArray[Any]]] | None = None


MISSING = Sample("", "missing")
NO_COLUMNS: Mapping[str, Any] = {}


class Record(Compact, frozen=True):
    """A question with its gold aliases (the main answer first) and its samples.

    `labels` say whether each sample is right, and `served_label` whether the --served text is. `columns` holds every
    other column of the row. `sample_ids` are the ids of the rows that were gathered, where each had a different one.
    """

    prompt: Prompt
    answers: tuple[str, ...] = ()
    samples: tuple[Sample, ...] = ()
    model: str | None = None
    dataset: str | None = None
    labels: tuple[bool | None, ...] | None = None
    columns: Mapping[str, Any] = NO_COLUMNS
    served_label: bool | None = None
    sample_ids: tuple[str, ...] = ()


@dataclass(frozen=True)
class Corpus:
    """The records of one source.

    Ids are unique within a model and data set. `has_ids` is false when the source had none and they are row numbers.
    `settings` says how the samples were drawn, where that is known, and `notes` are for the user. `inputs` are the
    files and folders that it was read from, which no output may replace.
    """

    name: str
    records: Sequence[Record]
    has_ids: bool = True
    settings: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    inputs: tuple[Path, ...] = ()
