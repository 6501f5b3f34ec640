"""The last resort, for a model whose memory transformers cannot batch: each step reads every row from its start."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch

from unghost.models.causal.streams import Job, Row, Stepper, Stream


@dataclass(frozen=True)
class RereadingEngine:
    """Runs one job at a time, whose rows all have one length."""

    stepper: Stepper

    @torch.inference_mode()
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Stream]]:
        """Yield each stream as it finishes."""
        for job in jobs:
            rows = [Row(job, job.streams, job.prompt, [])]
            while rows:
                tokens = torch.tensor([row.tokens for row in rows], device=self.stepper.model.device)
                self.stepper.extend(rows, self.stepper.forward({"input_ids": tokens, "use_cache": False}))
                parents = rows
                rows = []
                for parent in parents:
                    branches, finished = self.stepper.branch(parent)
                    rows += branches
                    yield from ((job, stream) for stream in finished)
