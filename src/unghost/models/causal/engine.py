"""Continuous batching over a tree of token prefixes.

The tokens that all prompts share run once, each prompt runs once for all its streams, and streams share a row until
they draw different tokens. A finished prompt makes room for the next, so the batch stays full.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import torch

from unghost.models.causal.pool import Pool
from unghost.models.causal.streams import Job, Row, Stepper, Stream

_PASS_TOKENS = 1024  # new tokens in one forward pass
_SORT_WINDOW = 1024  # jobs sorted by length together; more would bias a run that is stopped early


@dataclass(frozen=True)
class PooledEngine:
    """Runs jobs while holding at most `budget` tokens, or one job if that needs more."""

    stepper: Stepper
    budget: int

    @torch.inference_mode()
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Stream]]:
        """Yield each stream as it finishes."""
        shared = _common_length([job.prompt[:-1] for job in jobs]) if len(jobs) > 1 else 0
        rooms = [job.room(shared) for job in jobs]
        free = capacity = max(min(self.budget, sum(rooms)), *rooms)
        pool = Pool(shared + capacity, self.stepper.model.device)
        trunk = Row(Job("", [], []), [], jobs[0].prompt[:shared], [])
        if shared:
            self._read([trunk], pool)
        waiting = deque(by_length(jobs))
        rows: list[Row] = []
        while waiting or rows:
            refill = not rows or free >= capacity // 4  # in groups, because a pass over few tokens wastes the machine
            while refill and waiting and waiting[0].room(shared) <= free:
                job = waiting.popleft()
                free -= job.room(shared)
                rows.append(Row(job, job.streams, job.prompt, trunk.slots))
            for batch in self._passes(rows):
                self.stepper.extend(batch, self._read(batch, pool))
            parents = rows
            rows = []
            for parent in parents:
                branches, finished = self.stepper.branch(parent)
                rows += branches
                job = parent.job
                for stream in finished:
                    job.finished += 1
                    if job.finished == len(job.streams):
                        free += job.room(shared)
                        pool.release(job.slots)
                    yield job, stream

    def _passes(self, rows: list[Row]) -> Iterator[list[Row]]:
        """Split rows into passes of equally many unread tokens, so that no input is padded."""
        groups = defaultdict(list)
        for row in rows:
            groups[len(row.tokens) - len(row.slots)].append(row)
        for unread, group in groups.items():
            longest = max(len(row.tokens) for row in group)
            size = max(1, min(_PASS_TOKENS // unread, 4 * self.budget // longest))
            yield from (group[start : start + size] for start in range(0, len(group), size))

    def _read(self, rows: list[Row], pool: Pool) -> Any:
        """Feed each row its unread tokens, and give the model's output."""
        tokens = torch.tensor([row.tokens[len(row.slots) :] for row in rows], device=self.stepper.model.device)
        for row in rows:
            slots = pool.take(tokens.shape[1])
            row.job.slots += slots
            row.slots = row.slots + slots
        return self.stepper.forward({"input_ids": tokens, **pool.arrange([row.slots for row in rows], tokens.shape[1])})


def by_length(jobs: Sequence[Job]) -> Iterator[Job]:
    """The jobs, with those that are near each other sorted by the length of their prompts."""
    for start in range(0, len(jobs), _SORT_WINDOW):
        yield from sorted(jobs[start : start + _SORT_WINDOW], key=lambda job: len(job.prompt))


def _common_length(prompts: list[list[int]]) -> int:
    """The first and last in sorted order part no later than any other two."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(min(prompts), max(prompts), strict=False))))
