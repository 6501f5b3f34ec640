"""Continuations of prompts, and the step that gives each its next token. The engines share these."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import PreTrainedModel

from unghost.models.nucleus import draw, log_probabilities
from unghost.models.parameters import parameter_names

_DRAW_ROWS = 16  # rows of logits that fit a CPU's cache
_ALL = slice(None)


class HiddenStates(NamedTuple):
    """Each is `[layers, width]`."""

    at_prompt_end: Tensor
    latest: Tensor
    answer_sum: Tensor


@dataclass(eq=False)
class Stream:
    """One continuation: drawn from `random`, or `forced` token by token to measure its likelihood."""

    limit: int
    random: Random = field(default_factory=Random)
    forced: Sequence[int] | None = None
    position: int = 0
    """Its place among its question's samples."""
    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    entropies: list[float] = field(default_factory=list)
    states: HiddenStates | None = None

    def observe(self, state: Tensor) -> None:
        if self.states is None:
            self.states = HiddenStates(state.clone(), state, torch.zeros_like(state))
        else:
            self.states = HiddenStates(self.states.at_prompt_end, state, self.states.answer_sum + state)


@dataclass(eq=False)
class Job:
    """A prompt and the streams that continue it."""

    id: str
    prompt: list[int]
    streams: list[Stream]
    slots: list[int] = field(default_factory=list)
    finished: int = 0

    @property
    def longest(self) -> int:
        """The most tokens that one of its streams can come to, with the prompt."""
        return len(self.prompt) + max(stream.limit for stream in self.streams)

    def room(self, shared: int) -> int:
        """The most slots that the job can come to hold."""
        return len(self.prompt) - shared + sum(stream.limit for stream in self.streams)


@dataclass(eq=False)
class Row:
    """One distinct token prefix. In a pool, the model has read its first `len(slots)` tokens."""

    job: Job
    streams: list[Stream]
    tokens: list[int]
    slots: list[int]


@dataclass(frozen=True)
class Stepper:
    """A causal model with the rules for drawing from it. `layers` are those whose hidden states are recorded."""

    model: PreTrainedModel
    temperature: float
    top_p: float
    ends: Callable[[list[int]], bool]
    layers: Sequence[int] = ()

    @cached_property
    def parameters(self) -> frozenset[str]:
        """The names of the arguments that the model takes."""
        return frozenset(parameter_names(self.model.forward))

    @property
    def takes_standard_cache(self) -> bool:
        return "cache" in self.parameters and self.model._supports_default_dynamic_cache()

    def forward(self, arguments: dict[str, Any]) -> Any:
        """The model's output, with logits for the last token alone where it can leave out the rest."""
        if "logits_to_keep" in self.parameters:
            arguments = arguments | {"logits_to_keep": 1}
        return self.model(**arguments, output_hidden_states=bool(self.layers))

    def extend(self, rows: Sequence[Row], output: Any, places: list[int] | slice = _ALL) -> None:
        """Give every stream of these rows its next token, from the model's output, in which they are at `places`."""
        if not rows:
            return
        logits = output.logits[places, -1]
        size = _DRAW_ROWS if logits.is_cpu else len(rows)
        for start in range(0, len(rows), size):
            self._draw(rows[start : start + size], logits[start : start + size])
        if self.layers:
            states = torch.stack([_at_last_token(output.hidden_states[layer]) for layer in self.layers], dim=1)
            for row, state in zip(rows, states[places], strict=True):
                for stream in row.streams:
                    stream.observe(state)

    def is_finished(self, stream: Stream) -> bool:
        return len(stream.tokens) == stream.limit or (not stream.forced and self.ends(stream.tokens))

    def branch(self, row: Row) -> tuple[list[Row], list[Stream]]:
        """One new row for each distinct token that a row's streams drew, and the streams that have finished."""
        branches = defaultdict(list)
        finished = []
        for stream in row.streams:
            if self.is_finished(stream):
                finished.append(stream)
            else:
                branches[stream.tokens[-1]].append(stream)
        rows = [Row(row.job, streams, [*row.tokens, token], row.slots) for token, streams in branches.items()]
        return rows, finished

    def _draw(self, rows: Sequence[Row], logits: Tensor) -> None:
        row_of = [index for index, row in enumerate(rows) for _ in row.streams]
        streams = [stream for row in rows for stream in row.streams]
        logprobs, entropies = log_probabilities(logits)
        tokens = [stream.forced[len(stream.tokens)] for stream in streams if stream.forced]
        if not tokens:
            randoms = [stream.random for stream in streams]
            tokens = draw(logprobs, row_of, randoms, self.temperature, self.top_p).tolist()
        drawn = zip(streams, tokens, logprobs[row_of, tokens].tolist(), entropies[row_of].tolist(), strict=True)
        for stream, token, logprob, entropy in drawn:
            stream.tokens.append(token)
            stream.logprobs.append(logprob)
            stream.entropies.append(entropy)


def _at_last_token(states: Tensor) -> Tensor:
    """`[rows, width]` on the CPU. Gemma 3n stacks several residual streams, and its layers compute on the first."""
    if states.ndim == 4:
        states = states[0]
    return states[:, -1].float().cpu()
