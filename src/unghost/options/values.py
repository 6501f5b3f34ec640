"""The kinds of value that options take, with their bounds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import Annotated, Any, Literal, Protocol, runtime_checkable

from annotated_types import Ge, Gt, Interval

MAX_K = 1000

Count = Annotated[int, Ge(1)]
SampleCount = Annotated[int, Interval(ge=1, le=MAX_K)]
Rate = Annotated[float, Interval(ge=0.001, le=0.999)]
Probability = Annotated[float, Interval(ge=0, le=1)]
Temperature = Annotated[float, Interval(ge=0, le=100)]
TopP = Annotated[float, Interval(ge=0.001, le=1)]
Seconds = Annotated[float, Gt(0)]
Precision = Literal["float32", "bfloat16", "float16"]
EncoderPrecision = Literal["float32", "bfloat16", "int8"]


@runtime_checkable
class Frame(Protocol):
    """A Polars or pandas frame."""

    @property
    def columns(self) -> Any: ...


FilePath = str | PathLike[str]
# A run folder, a file, a frame, a list of dicts or of questions, or a dict of columns.
Source = FilePath | Frame | Mapping[str, Any] | Iterable[Mapping[str, Any] | str]

# A checkpoint, a server's name for a model, or a function from a question to its answer.
Model = str | Callable[..., Any]
# Takes a query, and gives texts or `Passage`s, the best first.
Retriever = Callable[[str], Sequence[Any]]
# Takes a question and a claim. True supports the claim, False contradicts it, and None is silent; or an `Evidence`.
VerifierFunction = Callable[[str, str], Any]
# Takes the question, its gold answers and a response. None means that it cannot tell.
GradeFunction = Callable[[str, Sequence[str], str], bool | None]
