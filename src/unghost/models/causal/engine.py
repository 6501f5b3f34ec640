"""Continuous batching over a tree of token prefixes.

The tokens that all prompts share run once, each prompt runs once for all its streams, and streams share a row until
they draw different tokens. A finished prompt makes room for the next, so the batch stays full.
"""

import inspect
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from random import Random
from typing import Any

import torch
from torch import Tensor

from unghost.models.causal.pool import Pool, can_pool
from unghost.models.nucleus import draw, log_probabilities

_PASS_TOKENS = 1024  # new tokens in one forward pass
_DRAW_ROWS = 16  # rows of logits that fit a CPU's cache
_SORT_WINDOW = 1024  # jobs sorted by length together; more would bias a run that is stopped early


@dataclass(eq=False)
class Stream:
    """One continuation: drawn from `random`, or `forced` token by token to measure its likelihood."""

    key: Any
    limit: int
    random: Random = field(default_factory=Random)
    forced: Sequence[int] | None = None
    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    entropies: list[float] = field(default_factory=list)
    states: list[Tensor] = field(default_factory=list)
    """Hidden states `[layers, width]`: at the prompt's last token, at the latest token, and summed over the answer."""


@dataclass(eq=False)
class Job:
    """A prompt and the streams that continue it."""

    prompt: list[int]
    streams: list[Stream]
    slots: list[int] = field(default_factory=list)
    finished: int = 0

    def room(self, shared: int) -> int:
        """The most slots that the job can come to hold."""
        return len(self.prompt) - shared + sum(stream.limit for stream in self.streams)


@dataclass(eq=False)
class Row:
    """One distinct token prefix. The model has read its first `len(slots)` tokens."""

    job: Job
    streams: list[Stream]
    tokens: list[int]
    slots: list[int]


@dataclass(frozen=True)
class Engine:
    """Runs jobs on a causal model while holding at most `budget` tokens, or one job if that needs more."""

    model: Any
    temperature: float
    top_p: float
    budget: int
    ends: Callable[[list[int]], bool]
    layers: Sequence[int] = ()

    @torch.inference_mode()
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Stream]]:
        """Yield each stream as it finishes."""
        pooled = can_pool(self.model)
        shared = _common_length([job.prompt[:-1] for job in jobs]) if pooled and len(jobs) > 1 else 0
        rooms = [job.room(shared) for job in jobs]
        free = capacity = max(min(self.budget, sum(rooms)), *rooms)
        pool = Pool(shared + capacity, self.model.device) if pooled else None
        trunk = Row(Job([], []), [], jobs[0].prompt[:shared], [])
        if shared:
            self._read([trunk], pool)
        order = sorted(range(len(jobs)), key=lambda i: (i // _SORT_WINDOW, len(jobs[i].prompt)))
        waiting = deque(jobs[i] for i in order)
        rows: list[Row] = []
        while waiting or rows:
            refill = not rows or free >= capacity // 4  # in groups, because a pass over few tokens wastes the machine
            while refill and waiting and waiting[0].room(shared) <= free:
                job = waiting.popleft()
                free -= job.room(shared)
                rows.append(Row(job, job.streams, job.prompt, trunk.slots))
            for batch in self._passes(rows):
                self._extend(batch, *self._read(batch, pool))
            rows, done = self._branch(rows)
            for job, stream in done:
                job.finished += 1
                if job.finished == len(job.streams):
                    free += job.room(shared)
                    if pool is not None:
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

    def _read(self, rows: list[Row], pool: Pool | None) -> tuple[Tensor, Tensor | None]:
        """Feed each row its unread tokens. Returns logits `[rows, vocabulary]` and states `[rows, layers, width]`."""
        tokens = torch.tensor([row.tokens[len(row.slots) :] for row in rows], device=self.model.device)
        arguments: dict[str, Any] = {"use_cache": False}
        if pool is not None:
            for row in rows:
                slots = pool.take(tokens.shape[1])
                row.job.slots += slots
                row.slots = row.slots + slots
            arguments = pool.arrange([row.slots for row in rows], tokens.shape[1])
        if "logits_to_keep" in inspect.signature(self.model.forward).parameters:
            arguments["logits_to_keep"] = 1
        output = self.model(input_ids=tokens, output_hidden_states=bool(self.layers), **arguments)
        if not self.layers:
            return output.logits[:, -1], None
        states = torch.stack([output.hidden_states[layer][:, -1] for layer in self.layers], dim=1)
        return output.logits[:, -1], states.float().cpu()

    def _extend(self, rows: list[Row], logits: Tensor, states: Tensor | None) -> None:
        """Give every stream of these rows its next token."""
        step = _DRAW_ROWS if logits.is_cpu else len(rows)
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            owners = [i for i, row in enumerate(part) for _ in row.streams]
            streams = [stream for row in part for stream in row.streams]
            logprobs, entropies = log_probabilities(logits[start : start + step])
            tokens = [stream.forced[len(stream.tokens)] for stream in streams if stream.forced]
            if not tokens:
                randoms = [stream.random for stream in streams]
                tokens = draw(logprobs, owners, randoms, self.temperature, self.top_p).tolist()
            drawn = zip(streams, tokens, logprobs[owners, tokens].tolist(), entropies[owners].tolist(), strict=True)
            for stream, token, logprob, entropy in drawn:
                stream.tokens.append(token)
                stream.logprobs.append(logprob)
                stream.entropies.append(entropy)
        if states is not None:
            for row, state in zip(rows, states, strict=True):
                for stream in row.streams:
                    seen = stream.states
                    stream.states = [seen[0], state, seen[2] + state] if seen else [state.clone(), state, 0 * state]

    def _branch(self, rows: list[Row]) -> tuple[list[Row], list[tuple[Job, Stream]]]:
        """One new row for each distinct token drawn, and the streams that have finished."""
        live, done = [], []
        for row in rows:
            branches = defaultdict(list)
            for stream in row.streams:
                if len(stream.tokens) == stream.limit or (not stream.forced and self.ends(stream.tokens)):
                    done.append((row.job, stream))
                else:
                    branches[stream.tokens[-1]].append(stream)
            live += [Row(row.job, streams, [*row.tokens, token], row.slots) for token, streams in branches.items()]
        return live, done


def _common_length(prompts: list[list[int]]) -> int:
    """The first and last in sorted order part no later than any other two."""
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(min(prompts), max(prompts), strict=False))))
