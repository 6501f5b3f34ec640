"""What a signal is: what it needs, what it costs, and what it gives."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto

import numpy as np

from unghost.signals.context import Need, SignalContext
from unghost.stats.estimate import Floats, Mask
from unghost.verifiers.protocol import Cost

type Compute = Callable[[SignalContext], Floats]

_HALF_INFINITY = 0x7C00
_HALF_MINUS_INFINITY = 0xFC00


class Shape(Enum):
    """How a signal's features are laid out, which decides the detector that learns from them."""

    COLUMNS = auto()  # [questions, features]
    LAYERS = auto()  # [questions, layers, width]
    STAGES = auto()  # [questions, checkpoints, features]


@dataclass(frozen=True)
class Signal:
    """`score` is one number a question, higher for more suspect. Without one, the score is learned from `features`.

    Either raises `Unavailable` if the source cannot support it, and gives NaN for a question that lacks what it needs.
    """

    name: str
    about: str
    score: Compute | None
    features: Compute | None = None
    _: KW_ONLY
    feature_names: tuple[str, ...] = ("score",)
    shape: Shape = Shape.COLUMNS
    needs: tuple[Need, ...] = ()
    cost: Cost = Cost.FREE

    def vectors(self, context: SignalContext) -> Floats:
        """What a guard learns from: `[questions, ...]`."""
        for need in self.needs:
            context.require(need)
        compute = self.features or self.score
        assert compute is not None
        values = compute(context)
        return values[:, None] if values.ndim == 1 else values


def complete(values: Floats) -> Mask:
    """Which questions have every one of their values."""
    within = tuple(range(1, values.ndim))
    if values.dtype == np.float16:  # isfinite is slow on these. As integers, infinity and NaN follow all of their sign.
        positive, negative = values.view(np.int16).max(within), values.view(np.uint16).max(within)
        return np.asarray((positive < _HALF_INFINITY) & (negative < _HALF_MINUS_INFINITY))
    return np.asarray(np.isfinite(values).all(within))
