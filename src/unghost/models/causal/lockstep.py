"""Unpadded batches on a model's own state, for models whose memory cannot be reordered and may ignore a mask.

Each stream has a row for the whole batch, and all rows are at the same position. The first pass reads as much as the
shortest prompt has. After it, a longer prompt is fed its own next token while the other rows draw theirs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from transformers import DynamicCache

from unghost.models.causal.engine import by_length
from unghost.models.causal.padded import MOST_STREAMS
from unghost.models.causal.streams import Job, Row, Stepper, Stream

_MOST_SPREAD = 16  # tokens between a batch's shortest and longest prompts


@dataclass(frozen=True)
class LockstepEngine:
    """Runs jobs while holding at most `budget` tokens, or one stream if that needs more."""

    stepper: Stepper
    budget: int

    @torch.inference_mode()
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Stream]]:
        """Yield each stream as it finishes."""
        rows: list[Row] = []
        for job in by_length(jobs):
            for stream in job.streams:
                if rows and not self._has_room(rows, job):
                    yield from self._run_batch(rows)
                    rows = []
                rows.append(Row(job, [stream], list(job.prompt), []))
        if rows:
            yield from self._run_batch(rows)

    def _has_room(self, rows: list[Row], job: Job) -> bool:
        if self.stepper.model.config.model_type == "rwkv":  # in transformers, a step from its state mixes the rows
            return False
        is_near = 0 <= len(job.prompt) - len(rows[0].tokens) <= _MOST_SPREAD
        return is_near and len(rows) < min(MOST_STREAMS, self.budget // job.longest)

    def _run_batch(self, rows: list[Row]) -> Iterator[tuple[Job, Stream]]:
        model = self.stepper.model
        memory = self._blank_memory()
        unfinished = dict(enumerate(rows))
        start = 0
        end = len(rows[0].tokens)
        while unfinished:
            for row in rows:
                row.tokens += [0] * (end - len(row.tokens))  # a finished row idles
            tokens = [row.tokens[start:end] for row in rows]
            arguments: dict[str, Any] = {"input_ids": torch.tensor(tokens, device=model.device), "use_cache": False}
            # A first pass over one token is not remembered, since a model takes it for a step of its previous batch.
            if self._memory_name and end > 1:
                arguments |= {self._memory_name: memory, "use_cache": True}
                if "position_ids" in self.stepper.parameters:
                    arguments["position_ids"] = torch.arange(start, end, device=model.device).expand(len(rows), -1)
                start = end
            output = self.stepper.forward(arguments)
            if arguments["use_cache"]:
                memory = output.get(self._memory_name, memory)
            drawing = {place: row for place, row in unfinished.items() if len(row.tokens) == end}
            self.stepper.extend(list(drawing.values()), output, list(drawing))
            for place, row in drawing.items():
                (stream,) = row.streams
                row.tokens.append(stream.tokens[-1])
                if self.stepper.is_finished(stream):
                    del unfinished[place]
                    yield row.job, stream
            end += 1

    @cached_property
    def _memory_name(self) -> str | None:
        """The argument that takes the model's state. With none, each step reads every row from its start."""
        return next((name for name in ("cache", "state") if name in self.stepper.parameters), None)

    def _blank_memory(self) -> DynamicCache | None:
        """None where the model makes its own."""
        return DynamicCache(config=self.stepper.model.config) if self.stepper.takes_standard_cache else None
