"""One denoising step of one canvas: a candidate for each masked position, and which of them to commit."""

from dataclasses import dataclass
from functools import cached_property
from math import log
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from unghost.models.diffusion.families import LLADA_ORDERS, Recipe
from unghost.models.nucleus import draw, log_probabilities


class Specials(NamedTuple):
    """Token ids. An answer stops at the first of `ends`."""

    mask: int
    eos: int | None
    eot: int | None
    ends: frozenset[int]


@dataclass
class Prediction:
    """The model's logits `[masked positions, vocabulary]` for one canvas, plain and after guidance."""

    plain: Tensor
    guided: Tensor
    recipe: Recipe
    specials: Specials

    @cached_property
    def observed(self) -> tuple[Tensor, Tensor]:
        """The log-probabilities and entropies that are recorded, untouched by any setting."""
        return log_probabilities(self.plain)

    def candidates(self, random: Random) -> Tensor:
        recipe = self.recipe
        rows = range(len(self.plain))
        top_p = recipe.top_p if recipe.order in LLADA_ORDERS else 1.0
        return draw(self._drawable, rows, [random] * len(rows), recipe.temperature, top_p)

    def commits(self, masked: list[int], candidates: Tensor, step: int, random: Random) -> list[int]:
        """Which of the masked positions, by their place in `masked`, are committed at this step."""
        recipe = self.recipe
        if recipe.order in LLADA_ORDERS:
            steps_a_block = recipe.steps * recipe.block_length // recipe.length
            block, turn = divmod(step, steps_a_block)
            count = recipe.block_length // steps_a_block + (turn < recipe.block_length % steps_a_block)
            eligible = [i for i, position in enumerate(masked) if position < (block + 1) * recipe.block_length]
        else:
            times = torch.linspace(1, 0.001, recipe.steps + 1)
            share = 1 - times[step + 1] / times[step] if step + 1 < recipe.steps else torch.ones(())
            if recipe.order == "origin":
                return [i for i in range(len(masked)) if random.random() < share]
            count = int(len(masked) * share)
            eligible = list(range(len(masked)))
        if not count:
            return []
        scores = [random.random() for _ in masked] if recipe.order == "random" else self._scores(candidates).tolist()
        if recipe.alg_temp:  # Gumbel noise draws positions without replacement from softmax(score / alg_temp)
            scores = [score / recipe.alg_temp - log(random.expovariate(1) + 1e-300) for score in scores]
        return sorted(eligible, key=lambda i: -scores[i])[:count]

    def _scores(self, candidates: Tensor) -> Tensor:
        recipe = self.recipe
        chosen = candidates[:, None]
        if recipe.order == "low_confidence":
            held_back = [self.specials.eos] if recipe.logits_eos_inf else []
            if recipe.confidence_eos_eot_inf:
                held_back.append(self.specials.eot)
                if recipe.temperature == 0:  # upstream's write to EOS misses when there is noise
                    held_back.append(self.specials.eos)
            if not held_back and self.guided is self.plain:
                return self.observed[0].gather(1, chosen)[:, 0]
            return _without(self.guided, held_back).log_softmax(-1).gather(1, chosen)[:, 0]
        tempered = (self._filtered / (recipe.temperature or 1)).softmax(-1)
        if recipe.order == "maskgit_plus":
            return tempered.gather(1, chosen)[:, 0]
        if recipe.order == "topk_margin":
            return -tempered.topk(2).values.diff()[:, 0]
        return (tempered * (tempered + 1e-10).log()).sum(-1)

    @cached_property
    def _drawable(self) -> Tensor:
        logits = self.guided if self.recipe.order in LLADA_ORDERS else self._filtered
        banned: list[int | None] = [self.specials.mask]
        if self.recipe.logits_eos_inf:
            banned.append(self.specials.eos)
        return _without(logits, banned)

    @cached_property
    def _filtered(self) -> Tensor:
        """Dream's logits after top-p and then top-k. Unlike LLaDA, it ranks positions by these."""
        recipe = self.recipe
        logits = self.guided.float()
        if recipe.top_p < 1:
            ordered = logits.sort(descending=True).values
            probabilities = (ordered / (recipe.temperature or 1)).softmax(-1)
            kept = (probabilities.cumsum(-1) - probabilities <= recipe.top_p).sum(-1, keepdim=True)
            logits = logits.masked_fill(logits < ordered.gather(1, kept - 1), -1e30)
        if recipe.top_k:
            logits = logits.masked_fill(logits < logits.topk(min(recipe.top_k, logits.shape[1])).values[:, -1:], -1e30)
        return logits


def _without(logits: Tensor, tokens: list[int | None]) -> Tensor:
    logits = logits.to(torch.float32, copy=True)
    logits[:, [token for token in tokens if token is not None]] = -torch.inf
    return logits
