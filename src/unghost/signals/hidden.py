"""The hidden states that were recorded while sampling."""

import numpy as np

from unghost.corpus.records import Sample
from unghost.errors import Unavailable
from unghost.signals.context import SignalContext
from unghost.stats.estimate import Floats


def states_of(sample: Sample) -> Floats | None:
    """`[layers, 3 * width]`: at the question's end, at the answer's end, and the answer's mean."""
    stored = sample.arrays().get("hidden") if sample.arrays else None
    return None if stored is None else np.concatenate(stored, axis=-1)


def hidden_states(context: SignalContext) -> Floats:
    """`[questions, layers, 3 * width]` of the served sample."""
    rows = [states_of(one.samples[one.served or 0]) for one in context.attempts]
    shape = next((row.shape for row in rows if row is not None), None)
    if shape is None:
        raise Unavailable("needs a run sampled with --hidden")
    return np.array([np.full(shape, np.nan) if row is None else row for row in rows], dtype=np.float32)
