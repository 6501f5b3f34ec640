"""The sampler for LLaDA, Dream and masked language models."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from random import Random
from threading import Event
from typing import Any, NamedTuple

import numpy as np
from transformers import AutoTokenizer, PreTrainedTokenizerFast, Qwen2Tokenizer

from unghost.corpus.records import Prompt, Sample, Usage
from unghost.corpus.trajectory import Trajectory
from unghost.errors import ModelError
from unghost.models.checkpoint import Checkpoint
from unghost.models.diffusion.denoiser import Canvas, Denoiser
from unghost.models.diffusion.families import DREAM, LLADA, Family
from unghost.models.diffusion.network import load_network
from unghost.models.diffusion.orders import Specials
from unghost.models.prompting import Prompter
from unghost.models.sampler import Draw, Request, ShouldStop, is_cancelled, stream_seed
from unghost.models.weights import dtype_name, load_tokenizer
from unghost.options import ModelSpec

_TURN_ENDS = ("<|eot_id|>", "<|im_end|>", "[/Answer]")
_SORT_WINDOW = 1024


class _Work(NamedTuple):
    id: str
    position: int
    canvas: Canvas


class DiffusionSampler:
    """Each sample carries its trajectory, and the probability and entropy of each token when it was committed."""

    def __init__(self, model: Any, tokenizer: Any, checkpoint: Checkpoint, family: Family, spec: ModelSpec) -> None:
        self._spec = spec
        self._tokenizer = tokenizer
        self._prompter = Prompter.of(tokenizer, spec.decoding, extra={})
        specials = _specials(tokenizer, checkpoint, lines=bool(self._prompter.template))
        self.denoiser = Denoiser(model, family.recipe(spec.decoding), specials, family.shifted)
        self.settings = {
            "sampler": family.name,
            "revision": checkpoint.revision,
            "dtype": dtype_name(model),
            "prompt": self._prompter.template or "the checkpoint's chat format",
            **asdict(self.denoiser.recipe),
            "identity": {"weights": checkpoint.identity},
        }

    @classmethod
    def load(cls, checkpoint: Checkpoint, family: Family, spec: ModelSpec) -> DiffusionSampler:
        kind = {LLADA: PreTrainedTokenizerFast, DREAM: Qwen2Tokenizer}.get(family, AutoTokenizer)
        tokenizer = load_tokenizer(checkpoint, kind, spec.runtime.trust_remote_code)
        return cls(load_network(checkpoint, family, spec), tokenizer, checkpoint, family, spec)

    def sample(self, requests: Sequence[Request], cancel: Event | None = None) -> Generator[Draw]:
        for batch in self._batches(requests):
            if is_cancelled(cancel):
                return
            for _ in self.denoiser.steps([work.canvas for work in batch]):
                pass
            yield from (Draw(work.id, work.position, self._finish(work.canvas)) for work in batch)

    def watch(self, prompt: Prompt, k: int, stop: ShouldStop) -> list[Sample] | None:
        """Denoise one question's K samples in step. None if `stop(steps done, trajectories so far)` ends it."""
        canvases = [work.canvas for work in self._canvases([Request(prompt, tuple(range(k)))])]
        for done in self.denoiser.steps(canvases):
            if stop(done, lambda: [self._trajectory(canvas) for canvas in canvases]):
                return None
        return [self._finish(canvas) for canvas in canvases]

    def _batches(self, requests: Sequence[Request]) -> Iterator[list[_Work]]:
        """Canvases of one length, as many as the budget of tokens holds."""
        budget = self._spec.runtime.batch_tokens or (1024 if self.denoiser.model.device.type == "cpu" else 4096)
        for start in range(0, len(requests), _SORT_WINDOW):
            by_length = defaultdict(list)
            for work in self._canvases(requests[start : start + _SORT_WINDOW]):
                by_length[len(work.canvas.tokens)].append(work)
            for length, alike in sorted(by_length.items()):
                size = max(1, budget // length)
                yield from (alike[first : first + size] for first in range(0, len(alike), size))

    def _canvases(self, requests: Sequence[Request]) -> Iterator[_Work]:
        length = self.denoiser.recipe.length
        mask = self.denoiser.specials.mask
        positions = getattr(self.denoiser.model.config, "max_position_embeddings", None)
        encoded = self._prompter.encode([request.prompt for request in requests], positions and positions - length)
        for (prompt, indices), tokens in zip(requests, encoded, strict=True):
            closed = bool(self._prompter.template) and tokens[-1] in self._tokenizer.all_special_ids
            split = len(tokens) - 1 if closed else len(tokens)
            for index in indices:
                random = Random(stream_seed(self._spec.decoding.seeds, prompt, index))
                yield _Work(prompt.id, index, Canvas(tokens[:split], tokens[split:], length, mask, random))

    def _trajectory(self, canvas: Canvas) -> Trajectory:
        decode = partial(self._tokenizer.decode, skip_special_tokens=True)
        return canvas.trajectory(self.denoiser.recipe.steps, lambda tokens: decode(tokens).strip())

    def _finish(self, canvas: Canvas) -> Sample:
        canvas.prediction = None
        trajectory = self._trajectory(canvas)
        size = int(trajectory.draft_length[-1])
        logprobs = np.log(np.maximum(trajectory.probability[-1, : size + 1], 1e-38))
        return Sample(
            trajectory.drafts[-1],
            "stop" if size < self.denoiser.recipe.length else "length",
            [round(value, 5) for value in logprobs.tolist()],
            [round(value, 5) for value in trajectory.entropy[-1, : size + 1].tolist()],
            usage=Usage(canvas.start, len(logprobs)),
            arrays=trajectory.to_arrays,
        )


def _specials(tokenizer: Any, checkpoint: Checkpoint, lines: bool) -> Specials:
    """Under a plain template, a line break ends the answer too."""
    mask = next(
        (id for id in (checkpoint.config.get("mask_token_id"), tokenizer.mask_token_id) if id is not None), None
    )
    if mask is None:
        raise ModelError(f"{checkpoint.name} names no mask token in its config or its tokenizer")
    vocabulary = tokenizer.get_vocab()
    eos = checkpoint.config.get("eos_token_id", tokenizer.eos_token_id)
    eot = next((vocabulary[name] for name in _TURN_ENDS if name in vocabulary), None)
    ends = {eos, eot, tokenizer.eos_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id}
    if lines:
        ends |= {id for piece, id in vocabulary.items() if "\n" in tokenizer.convert_tokens_to_string([piece])}
    return Specials(mask, eos, eot, frozenset(end for end in ends if end is not None))
