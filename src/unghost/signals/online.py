"""The online detector's 36 features. The paper names only their four blocks; the features are ours.

Each uses only the steps done so far. A sample that is already fixed keeps its last state.
"""

from collections.abc import Sequence
from itertools import combinations
from math import log1p
from typing import NamedTuple

import numpy as np

from unghost.answers.consensus import attempt
from unghost.answers.words import content_words, jaccard
from unghost.corpus.records import Prompt, Sample
from unghost.corpus.trajectory import Trajectory
from unghost.options import Rules
from unghost.signals.context import SignalContext
from unghost.signals.dispersion import dispersions
from unghost.signals.priors import question_priors
from unghost.signals.trajectory import LOW_CONFIDENCE, need_trajectories, token_quantities, trajectory_of
from unghost.stats.estimate import Floats

BLOCKS = {
    "prefix": range(5),
    "consistency": range(5, 17),
    "commit dynamics": range(17, 26),
    "question priors": range(26, 36),
}
AGREEMENT = 5
OVERLAP = 6


class _State(NamedTuple):
    """One sample after some steps, over the positions of its draft answer."""

    text: str
    tokens: list[int]
    confidence: Floats
    entropy: Floats
    committed: list[int]


def checkpoints(steps: int) -> list[int]:
    """After how many steps the detector looks: 31 times in 128 steps, and fewer in a shorter run."""
    return sorted({round(steps * i / 32) for i in range(1, 32)} - {0, steps}) or [steps]


def online_features(context: SignalContext) -> Floats:
    """`[questions, checkpoints, 36]`, NaN for a question that lacks a trajectory."""
    need_trajectories(context)
    context.need_pairs()
    rows: list[Floats | None] = []
    for one in context.attempts:
        paths = [trajectory for sample in one.samples if (trajectory := trajectory_of(sample))]
        if len(paths) == context.k:
            steps = checkpoints(paths[0].steps)
            rows.append(np.array([features_at(one.prompt, paths, done, context.rules) for done in steps]))
        else:
            rows.append(None)
    shape = next((row.shape for row in rows if row is not None), (1, 36))
    return np.array([np.full(shape, np.nan) if row is None else row for row in rows])


def features_at(prompt: Prompt, trajectories: Sequence[Trajectory], done: int, rules: Rules) -> Floats:
    """The 36 features of one question after `done` steps."""
    now = [_state(trajectory, done) for trajectory in trajectories]
    earlier = [_state(trajectory, (done + 1) // 2) for trajectory in trajectories]
    prefix = np.mean([_prefix(state, prompt) for state in now], axis=0)
    dynamics = np.mean([_dynamics(path, state, done) for path, state in zip(trajectories, now, strict=True)], axis=0)
    return np.concatenate(
        [prefix, _consistency(prompt, now, earlier, rules), dynamics, question_priors(prompt.question)]
    )


def _state(trajectory: Trajectory, done: int) -> _State:
    step = min(done, len(trajectory.drafts)) - 1
    answer = slice(max(1, int(trajectory.draft_length[step])))
    commits = trajectory.commit_step[answer]
    return _State(
        trajectory.drafts[step],
        trajectory.candidate[step, answer].tolist(),
        trajectory.probability[step, answer].astype(float),
        trajectory.entropy[step, answer].astype(float),
        np.flatnonzero((commits >= 0) & (commits <= step)).tolist(),
    )


def _prefix(state: _State, prompt: Prompt) -> list[float]:
    echo = jaccard(content_words(state.text), content_words(prompt.question))
    return [log1p(len(state.tokens)), state.confidence.mean(), state.confidence.min(), state.entropy.mean(), echo]


def _consistency(prompt: Prompt, now: list[_State], earlier: list[_State], rules: Rules) -> list[float]:
    texts = [state.text for state in now]
    current, before = (
        attempt(prompt, tuple(Sample(state.text) for state in states), rules) for states in (now, earlier)
    )
    dispersion_now, dispersion_before = dispersions([texts, [state.text for state in earlier]])[:, 0]
    pairs = list(combinations(now, 2))
    return [
        current.disagreement,
        dispersion_now,
        current.plurality,
        len(set(current.clusters)) / len(now),
        len(set(texts)) / len(now),
        np.mean([a.tokens[0] == b.tokens[0] for a, b in pairs], dtype=float),
        np.mean([np.mean([x == y for x, y in zip(a.tokens, b.tokens, strict=False)]) for a, b in pairs], dtype=float),
        float(np.std([len(state.tokens) for state in now])),
        float(np.std([state.confidence.mean() for state in now])),
        before.disagreement,
        dispersion_before,
        np.mean(
            [jaccard(content_words(a.text), content_words(b.text)) for a, b in zip(now, earlier, strict=True)],
            dtype=float,
        ),
    ]


def _dynamics(trajectory: Trajectory, state: _State, done: int) -> list[float]:
    """The share committed, four means over committed tokens, and how unsettled the whole draft has been."""
    quantities = np.array([token_quantities(trajectory, position) for position in state.committed] or [[0.0] * 7])
    timing, _, _, before, at_commit, jump, _ = quantities.T
    past = slice(min(done, len(trajectory.drafts))), slice(len(state.tokens))
    changes = np.diff(trajectory.candidate[past], axis=0) != 0
    return [
        len(state.committed) / len(state.tokens),
        timing.mean(),
        before.mean(),
        at_commit.mean(),
        jump.mean(),
        at_commit.min(),
        changes.mean() if changes.size else 0.0,
        (trajectory.probability[past] < LOW_CONFIDENCE).mean(),
        float(trajectory.entropy[0, 0]),
    ]
