"""The 21 features of one seed's denoising trajectory (the paper's appendix I)."""

import numpy as np

from unghost.corpus.records import Sample
from unghost.corpus.trajectory import Trajectory
from unghost.signals.context import Need, SignalContext
from unghost.stats.estimate import Floats

LOW_CONFIDENCE = 0.5
RAMP = 3


def trajectory_of(sample: Sample) -> Trajectory | None:
    arrays = sample.arrays() if sample.arrays else {}
    return Trajectory.from_arrays(arrays) if "commit_step" in arrays else None


def need_trajectories(context: SignalContext) -> None:
    context.require(Need.TRAJECTORIES)


def token_quantities(trajectory: Trajectory, position: int) -> list[float]:
    """Commit time; the low share, maximum and mean of confidence before it; confidence at it; its jump and its ramp."""
    step = int(trajectory.commit_step[position])
    confidence = trajectory.probability[: step + 1, position].astype(float)
    before, at = confidence[: max(step, 1)], confidence[step]
    timing, ramp = (step + 1) / trajectory.steps, (at - confidence[max(step - RAMP, 0)]) / RAMP
    return [timing, (before < LOW_CONFIDENCE).mean(), before.max(), before.mean(), at, at - before[-1], ramp]


def trajectory_features(context: SignalContext) -> Floats:
    """`[questions, 21]`: the mean, minimum and maximum over the first sample's answer tokens. NaN if it has none."""
    need_trajectories(context)
    features = np.full((len(context.attempts), 21), np.nan)
    for row, attempt in zip(features, context.attempts, strict=True):
        trajectory = trajectory_of(attempt.samples[0])
        if trajectory and (answer := np.flatnonzero(trajectory.commit_step[: trajectory.draft_length[-1]] >= 0)).size:
            quantities = np.array([token_quantities(trajectory, position) for position in answer.tolist()])
            row[:] = np.concatenate([quantities.mean(0), quantities.min(0), quantities.max(0)])
    return features
