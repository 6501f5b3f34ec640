"""Left-padded batches on transformers' own cache, for the models and prompts that cannot be pooled.

It works as `generate` does, but each prompt runs once for all its streams, and a finished row leaves the batch.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import Cache, DynamicCache

from unghost.models.causal.engine import by_length
from unghost.models.causal.streams import Job, Row, Stepper, Stream

MOST_STREAMS = 128  # a recurrent layer's state is large, however short the text is
_EXPECTED_TOKENS = 32  # of a reply, when a batch is filled


@dataclass(frozen=True)
class PaddedEngine:
    """Runs jobs while holding about `budget` tokens. A row that no longer fits waits, and is then read afresh.

    Phi's longrope turns a whole batch to other frequencies once any row is longer than `rope_switch`. So a batch
    stays on one side of that length, and a row that crosses it is read afresh too.
    """

    stepper: Stepper
    budget: int
    rope_switch: int | None = None

    @torch.inference_mode()
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Stream]]:
        """Yield each stream as it finishes."""
        waiting = deque(Row(job, job.streams, job.prompt, []) for job in by_length(jobs))
        while waiting:
            yield from self._run_batch(self._take_batch(waiting), waiting)

    def _take_batch(self, waiting: deque[Row]) -> list[Row]:
        rows = [waiting.popleft()]
        streams = len(rows[0].streams)
        width = len(rows[0].tokens)
        while waiting and self._is_long(waiting[0]) == self._is_long(rows[0]):
            streams += len(waiting[0].streams)
            width = max(width, len(waiting[0].tokens))
            if streams > MOST_STREAMS or streams * (width + _EXPECTED_TOKENS) > self.budget:
                break
            rows.append(waiting.popleft())
        return rows

    def _run_batch(self, rows: list[Row], waiting: deque[Row]) -> Iterator[tuple[Job, Stream]]:
        model = self.stepper.model
        is_long = self._is_long(rows[0])
        tokens, mask = _left_padded([row.tokens for row in rows], model.device)
        cache = DynamicCache(config=model.config)
        is_first = True
        while True:
            output = self.stepper.forward(self._arguments(tokens, mask, cache, is_first))
            cache = output.get("cache", cache)  # some models replace it
            self.stepper.extend(rows, output)
            room = max(1, self.budget // (mask.shape[1] + 1))
            staying: list[Row] = []
            parents: list[int] = []
            for index, row in enumerate(rows):
                branches, finished = self.stepper.branch(row)
                yield from ((row.job, stream) for stream in finished)
                for branch in branches:
                    if len(staying) < room and self._is_long(branch) == is_long:
                        staying.append(branch)
                        parents.append(index)
                    else:
                        waiting.appendleft(branch)
            if not staying:
                return
            if parents != list(range(len(rows))):
                order = torch.tensor(parents, device=model.device)
                cache.reorder_cache(order)
                mask = mask[order]
            rows = staying
            tokens = torch.tensor([row.tokens[-1:] for row in rows], device=model.device)
            mask = torch.cat([mask, torch.ones_like(tokens)], dim=1)
            is_first = False

    def _arguments(self, tokens: Tensor, mask: Tensor, cache: Cache, is_first: bool) -> dict[str, Any]:
        given = {"attention_mask": mask, "cache": cache, "use_cache": True, "is_first_iteration": is_first}
        if "position_ids" in self.stepper.parameters:
            given["position_ids"] = (mask.cumsum(-1) - 1).clamp(min=0)
        return dict(self.stepper.model.prepare_inputs_for_generation(tokens, **given))

    def _is_long(self, row: Row) -> bool:
        return self.rope_switch is not None and len(row.tokens) > self.rope_switch


def _left_padded(rows: Sequence[list[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """Tokens and their attention mask, each `[rows, longest]`."""
    width = max(map(len, rows))
    tokens = [[0] * (width - len(row)) + row for row in rows]
    mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
    return torch.tensor(tokens, device=device), torch.tensor(mask, device=device)
