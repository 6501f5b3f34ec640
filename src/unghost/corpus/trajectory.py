"""How one diffusion sample was denoised, and its compact stored form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from unghost.errors import InputError


@dataclass(frozen=True)
class Trajectory:
    """The steps that were run, of `steps` planned. Sampling stops once the answer is fixed.

    `candidate`, `probability` and `entropy` are `[steps run, positions]`, and a committed position keeps the values
    that it was committed with. `commit_step` is -1 where a position was never committed. `drafts[s]` is the answer as
    it read after step s, and `draft_length[s]` its tokens before the first end token.
    """

    steps: int
    commit_step: NDArray[np.int32]
    candidate: NDArray[np.int32]
    probability: NDArray[np.float32]
    entropy: NDArray[np.float32]
    draft_length: NDArray[np.int32]
    drafts: tuple[str, ...]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Values are kept only while their position is masked, step after step."""
        masked = _masked(self.commit_step, len(self.drafts))
        return {
            "steps": np.array([self.steps], np.int32),
            "commit_step": self.commit_step,
            "candidate": self.candidate[masked],
            "probability": self.probability[masked],
            "entropy": self.entropy[masked],
            "draft_length": self.draft_length,
            "drafts": np.frombuffer("\0".join(draft.replace("\0", "") for draft in self.drafts).encode(), np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Trajectory:
        try:
            drafts = tuple(arrays["drafts"].tobytes().decode().split("\0"))
            masked = _masked(arrays["commit_step"], len(drafts))
            latest = np.zeros(masked.shape, int)  # for each step and position, its last stored value
            latest[masked] = np.arange(masked.sum())
            latest = np.maximum.accumulate(latest)
            return cls(
                steps=int(arrays["steps"].item()),
                commit_step=arrays["commit_step"],
                candidate=arrays["candidate"].reshape(masked.sum())[latest],
                probability=arrays["probability"].reshape(masked.sum())[latest],
                entropy=arrays["entropy"].reshape(masked.sum())[latest],
                draft_length=arrays["draft_length"].reshape(len(drafts)),
                drafts=drafts,
            )
        except (KeyError, ValueError) as error:
            raise InputError(f"a stored trajectory is not in the documented format ({error!r})") from None


def _masked(commit_step: NDArray[np.int32], steps_run: int) -> NDArray[np.bool_]:
    return np.asarray((commit_step < 0) | (np.arange(steps_run)[:, None] <= commit_step))
