"""Exact nucleus sampling without a sort."""

from collections.abc import Sequence
from random import Random

import torch
from torch import Tensor

from unghost.errors import ModelError


def log_probabilities(logits: Tensor) -> tuple[Tensor, Tensor]:
    """Plain float32 log-probabilities `[rows, vocabulary]` and entropies `[rows]`, in nats."""
    logprobs = logits.float().log_softmax(-1).clamp_(min=-1e30)
    entropies = -torch.linalg.vecdot(logprobs.exp(), logprobs)
    if not entropies.isfinite().all():
        raise ModelError("the model gave logits that are not finite. Try --dtype float32.")
    return logprobs, entropies


def draw(logits: Tensor, rows: Sequence[int], streams: Sequence[Random], temperature: float, top_p: float) -> Tensor:
    """One token for each stream, from the nucleus of its row of `logits [rows, vocabulary]`.

    A token drawn from the whole distribution is kept if the tokens likelier than it hold less than `top_p`, and is
    drawn again otherwise. That is the renormalised nucleus exactly, however wide it is, at 1/top_p tries on average.
    """
    row_of = torch.tensor(rows, device=logits.device)
    if temperature == 0:
        return logits.argmax(-1)[row_of]
    probabilities = (logits.float() / temperature).softmax(-1)
    cumulative = probabilities.cumsum(-1)
    tokens = torch.empty_like(row_of)
    waiting = torch.arange(len(rows), device=logits.device)
    while len(waiting):
        row = row_of[waiting]
        uniform = torch.tensor([streams[i].random() for i in waiting.tolist()], device=logits.device)
        sums = cumulative.index_select(0, row)
        tried = torch.searchsorted(sums, uniform[:, None] * sums[:, -1:], right=True)[:, 0]
        tokens[waiting] = tried.clamp_(max=logits.shape[-1] - 1)
        chances = probabilities[row, tried]
        refused = chances == 0
        if top_p < 1:
            doubtful = (chances <= 1 - top_p).nonzero()[:, 0]  # any likelier token is inside the nucleus
            rivals = probabilities.index_select(0, row[doubtful])
            refused[doubtful] |= rivals.mul_(rivals > chances[doubtful, None]).sum(-1) >= top_p
        waiting = waiting[refused]
    return tokens
