"""Denoising canvases in step, with shortcuts that change nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel

from unghost.corpus.trajectory import Trajectory
from unghost.models.diffusion.families import Recipe
from unghost.models.diffusion.network import logits_at
from unghost.models.diffusion.orders import Prediction, Specials
from unghost.models.weights import within_gpu_memory


@dataclass(frozen=True)
class Shortcuts:
    """Each is exact. They can be switched off to measure what they save."""

    batch: bool = True
    masked_head: bool = True
    share_canvases: bool = True
    reuse_logits: bool = True
    stop_early: bool = True


class Canvas:
    """One sample in the making: masks between a prompt and any closing special tokens."""

    def __init__(self, prompt: Sequence[int], closing: Sequence[int], length: int, mask: int, random: Random) -> None:
        self.tokens = [*prompt, *[mask] * length, *closing]
        self.start = len(prompt)
        self.random = random
        self.masked = list(range(length))
        self.commit_step = np.full(length, -1, np.int32)
        self.history: list[tuple[Any, Any, Any]] = [
            (np.zeros(length, np.int32), np.zeros(length, np.float32), np.zeros(length, np.float32))
        ]
        self.draft_length: list[int] = []
        self.prediction: Prediction | None = None

    @property
    def fixed(self) -> bool:
        """Whether the answer and the end token after it are all committed."""
        return not self.masked or (bool(self.draft_length) and self.masked[0] > self.draft_length[-1])

    def trajectory(self, steps: int, decode: Callable[[list[int]], str]) -> Trajectory:
        candidate, probability, entropy = map(np.stack, zip(*self.history[1:], strict=True))
        drafts = tuple(decode(row[:size].tolist()) for row, size in zip(candidate, self.draft_length, strict=True))
        lengths = np.array(self.draft_length, np.int32)
        return Trajectory(steps, self.commit_step.copy(), candidate, probability, entropy, lengths, drafts)


@dataclass(frozen=True)
class Denoiser:
    model: PreTrainedModel
    recipe: Recipe
    specials: Specials
    shifted: bool
    shortcuts: Shortcuts = Shortcuts()

    @torch.inference_mode()
    def steps(self, canvases: Sequence[Canvas]) -> Iterator[int]:
        """Denoise canvases of one length, which need no padding. Yields the number of steps done after each."""
        for step in range(self.recipe.steps):
            live = [canvas for canvas in canvases if canvas.masked and not (self.shortcuts.stop_early and canvas.fixed)]
            if not live:
                return
            with within_gpu_memory("Lower --batch-tokens."):
                self._predict([canvas for canvas in live if canvas.prediction is None])
                for canvas in live:
                    self._advance(canvas, step)
            yield step + 1

    def _predict(self, canvases: list[Canvas]) -> None:
        twins: dict[Any, list[Canvas]] = {}
        for canvas in canvases:
            twins.setdefault(tuple(canvas.tokens) if self.shortcuts.share_canvases else id(canvas), []).append(canvas)
        groups = list(twins.values())
        batches = [groups] if self.shortcuts.batch and groups else [[group] for group in groups]
        for batch in batches:
            firsts = [group[0] for group in batch]
            plain = guided = self._logits(firsts, [canvas.tokens for canvas in firsts])
            if self.recipe.cfg_scale:
                unprompted = [[self.specials.mask] * first.start + first.tokens[first.start :] for first in firsts]
                blind = self._logits(firsts, unprompted)
                guided = [
                    base + (1 + self.recipe.cfg_scale) * (seeing - base)
                    for seeing, base in zip(plain, blind, strict=True)
                ]
            for group, logits, steered in zip(batch, plain, guided, strict=True):
                prediction = Prediction(logits, steered, self.recipe, self.specials)
                for canvas in group:
                    canvas.prediction = prediction

    def _logits(self, canvases: list[Canvas], rows: list[list[int]]) -> list[Tensor]:
        """For each canvas, the logits that predict its masked positions."""
        tokens = torch.tensor(rows, device=self.model.device)
        wanted = np.zeros(tokens.shape, bool)
        offset = -1 if self.shifted else 0
        for line, canvas in zip(wanted, canvases, strict=True):
            line[np.array(canvas.masked) + canvas.start + offset] = True
        places = torch.from_numpy(wanted).to(self.model.device)
        logits = (
            logits_at(self.model, tokens, places)
            if self.shortcuts.masked_head
            else self.model(input_ids=tokens).logits[places]
        )
        return list(logits.split([len(canvas.masked) for canvas in canvases]))

    def _advance(self, canvas: Canvas, step: int) -> None:
        prediction = canvas.prediction
        masked = canvas.masked
        assert prediction is not None
        logprobs, entropies = prediction.observed
        drawn = prediction.candidates(canvas.random)
        candidate, probability, entropy = (values.copy() for values in canvas.history[-1])
        candidate[masked] = drawn.tolist()
        probability[masked] = logprobs.gather(1, drawn[:, None])[:, 0].exp().tolist()
        entropy[masked] = entropies.tolist()
        canvas.history.append((candidate, probability, entropy))
        ended = (i for i, token in enumerate(candidate.tolist()) if token in self.specials.ends)
        canvas.draft_length.append(next(ended, len(candidate)))
        committed = [masked[i] for i in prediction.commits(masked, drawn, step, canvas.random)]
        for position in committed:
            canvas.tokens[canvas.start + position] = int(candidate[position])
            canvas.commit_step[position] = step
        canvas.masked = [position for position in masked if position not in committed]
        if committed or not self.shortcuts.reuse_logits:
            canvas.prediction = None
