"""The hidden states that were recorded while sampling."""

import numpy as np

from unghost.answers.consensus import Attempt
from unghost.corpus.records import MISSING, Sample
from unghost.errors import Unavailable
from unghost.signals.context import SignalContext
from unghost.stats.estimate import Floats


def served_position(attempt: Attempt) -> int | None:
    """The sample that is served, or the first where the attempt abstains. None for a text that no sample gave."""
    return 0 if attempt.answer is None else attempt.served


def states_of(sample: Sample) -> Floats | None:
    """`[layers, 3 * width]`: at the question's end, at the answer's end, and the answer's mean."""
    stored = sample.arrays().get("hidden") if sample.arrays else None
    return None if stored is None else np.concatenate(stored, axis=-1)


def hidden_states(context: SignalContext) -> Floats:
    """`[questions, layers, 3 * width]` of the served sample, in the precision in which they were stored."""
    states = None
    for row, attempt in enumerate(context.attempts):
        position = served_position(attempt)
        found = states_of(MISSING if position is None else attempt.samples[position])
        if found is not None:
            if states is None:
                states = np.full((len(context.attempts), *found.shape), np.nan, np.result_type(found, np.float16))
            states[row] = found
    if states is None:
        raise Unavailable("no served answer is one of the samples whose hidden states were recorded")
    return states
