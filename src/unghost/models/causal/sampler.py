"""The sampler for local causal checkpoints."""

from collections.abc import Generator, Iterator, Sequence
from functools import partial
from random import Random
from threading import Event
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM, PreTrainedModel, PreTrainedTokenizerBase

from unghost.corpus.reasoning import marking_tokens, opened_by, without_reasoning
from unghost.corpus.records import Prompt, Sample, Usage
from unghost.models.attention import attend_by_products
from unghost.models.causal.engine import PooledEngine
from unghost.models.causal.lockstep import LockstepEngine
from unghost.models.causal.padded import PaddedEngine
from unghost.models.causal.pool import can_pool
from unghost.models.causal.streams import HiddenStates, Job, Stepper, Stream
from unghost.models.checkpoint import Checkpoint
from unghost.models.prompting import Prompter
from unghost.models.sampler import Draw, Likelihood, Request, is_cancelled, stream_seed
from unghost.models.weights import dtype_name, load_model, load_tokenizer, within_gpu_memory
from unghost.options import LONG_REPLY, SHORT_REPLY, ModelSpec

_HIDDEN_DEPTHS = (1 / 2, 2 / 3, 5 / 6, 1)
_REQUESTS_AT_ONCE = 8192
_SMALL_KEYS = 64 * 1024  # bytes a token, over all layers; with their values, 16,384 tokens then take at most 2 GB
_GPU_BUDGETS = (32768, 16384, 8192, 4096, 2048, 1024)
_PROMPT_ENDING = 6  # tokens, enough for any mark that opens reasoning


class CausalSampler:
    """Draws from the tempered nucleus and nothing else: the checkpoint's own sampling settings are never read."""

    def __init__(
        self,
        model: PreTrainedModel,
        tokenizer: PreTrainedTokenizerBase,
        spec: ModelSpec,
        checkpoint: Checkpoint | None = None,
    ) -> None:
        decoding = spec.decoding
        config = model.config.get_text_config()
        self._seeds = decoding.seeds
        self._tokenizer = tokenizer
        self._prompter = Prompter.of(tokenizer, decoding, decoding.extra)
        self._limit = decoding.max_tokens or (LONG_REPLY if self._prompter.may_reason() else SHORT_REPLY)
        self._positions: int | None = getattr(config, "max_position_embeddings", None)
        self._end_tokens = _end_tokens(model, tokenizer)
        self._unspoken_tokens = _unspoken_tokens(tokenizer)
        self._rope_switch = _rope_switch(config)
        self._budget = spec.runtime.batch_tokens or _default_budget(model)
        self._can_pool = can_pool(model)
        depths = _HIDDEN_DEPTHS if decoding.hidden else ()
        layers = [max(1, round(depth * config.num_hidden_layers)) for depth in depths]
        self._stepper = Stepper(model, decoding.temperature, decoding.top_p, self._ends, layers)
        self.settings = {
            "sampler": "causal",
            "revision": checkpoint.revision if checkpoint else None,
            "dtype": dtype_name(model),
            **self._prompter.settings,
            "max_tokens": self._limit,
            "top_k": None,
            "repetition_penalty": None,
            "end_tokens": sorted(self._end_tokens),
            "hidden_layers": layers,
            "identity": {"weights": checkpoint.identity} if checkpoint else {},
        }

    @classmethod
    def load(cls, checkpoint: Checkpoint, spec: ModelSpec) -> CausalSampler:
        trust = spec.runtime.trust_remote_code
        model = load_model(
            AutoModelForCausalLM, checkpoint, spec.runtime.device, spec.decoding.dtype, trust_remote_code=trust
        )
        attend_by_products(model)
        return cls(model, load_tokenizer(checkpoint, trust_remote_code=trust), spec, checkpoint)

    def sample(self, requests: Sequence[Request], cancel: Event | None = None) -> Generator[Draw]:
        for start in range(0, len(requests), _REQUESTS_AT_ONCE):
            for job, stream in self._run(self._jobs(requests[start : start + _REQUESTS_AT_ONCE])):
                yield Draw(job.id, stream.position, self._finish(stream, job.prompt))
                if is_cancelled(cancel):
                    return

    def likelihoods(self, prompts: Sequence[Prompt], replies: Sequence[Sequence[str]]) -> list[Likelihood]:
        jobs = [
            Job(prompt.id, tokens, [self._forced(text) for text in texts])
            for prompt, tokens, texts in zip(prompts, self._encode(prompts), replies, strict=True)
        ]
        for _ in self._run(jobs):
            pass
        return [Likelihood([stream.logprobs for stream in job.streams], job.room(0)) for job in jobs]

    def _jobs(self, requests: Sequence[Request]) -> list[Job]:
        """A pool sets aside room for whole replies, so a job has only as many streams as fit half of it."""
        jobs = []
        for request, tokens in zip(requests, self._encode([request.prompt for request in requests]), strict=True):
            streams = [
                Stream(self._limit, Random(stream_seed(self._seeds, request.prompt, index)), position=index)
                for index in request.indices
            ]
            size = max(1, self._budget // (2 * self._limit))
            jobs += [Job(request.prompt.id, tokens, streams[i : i + size]) for i in range(0, len(streams), size)]
        return jobs

    def _run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Stream]]:
        """Each job goes to the fastest engine that is right for it."""
        with within_gpu_memory(f"Set --batch-tokens below {self._budget}."):
            if not _has_standard_cache(self._stepper):
                yield from LockstepEngine(self._stepper, self._budget).run(jobs)
                return
            if pooled := [job for job in jobs if self._fits_pool(job)]:
                yield from PooledEngine(self._stepper, self._budget).run(pooled)
            others = [job for job in jobs if not self._fits_pool(job)]
            yield from PaddedEngine(self._stepper, self._budget, self._rope_switch).run(others)

    def _fits_pool(self, job: Job) -> bool:
        return self._can_pool and (self._rope_switch is None or job.longest <= self._rope_switch)

    def _forced(self, text: str) -> Stream:
        if self._prompter.template:
            text = f" {text}"
        tokens = self._tokenizer.encode(text, add_special_tokens=False)[: self._limit] or [min(self._end_tokens)]
        return Stream(len(tokens), forced=tokens)

    def _encode(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        return self._prompter.encode(prompts, self._positions and self._positions - self._limit) if prompts else []

    def _ends(self, tokens: list[int]) -> bool:
        """An answer ends at an end token or, under a plain template, at the end of its first line."""
        if tokens[-1] in self._end_tokens:
            return True
        return bool(self._prompter.template) and "\n" in self._tokenizer.decode(tokens).lstrip()

    def _decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode([token for token in tokens if token not in self._unspoken_tokens]))

    def _finish(self, stream: Stream, prompt: list[int]) -> Sample:
        tokens = stream.tokens[:-1] if stream.tokens[-1] in self._end_tokens else stream.tokens
        text = opened_by(self._tokenizer.decode(prompt[-_PROMPT_ENDING:])) + self._decode(tokens).strip()
        sample = Sample(
            text.partition("\n")[0] if self._prompter.template else text,
            "stop" if self._ends(stream.tokens) else "length",
            [round(value, 5) for value in stream.logprobs],
            [round(value, 5) for value in stream.entropies],
            usage=Usage(len(prompt), len(stream.tokens)),
            arrays=partial(dict, hidden=_as_stored(stream.states)) if stream.states else None,
        )
        stream.states = None
        return without_reasoning(sample, lambda count: self._decode(tokens[:count]))


def _has_standard_cache(stepper: Stepper) -> bool:
    """Whether all that the model remembers is in transformers' cache. RecurrentGemma keeps some in its layers."""
    return stepper.takes_standard_cache and stepper.model.config.model_type != "recurrent_gemma"


def _default_budget(model: PreTrainedModel) -> int:
    """Each pass has a fixed cost, so a model whose keys and values are small is given more tokens."""
    config = model.config.get_text_config()
    key_bytes = config.num_hidden_layers * config.hidden_size * model.dtype.itemsize  # a token's, at most
    if model.device.type == "cuda":
        free_bytes, _ = torch.cuda.mem_get_info(model.device)
        return _budget_within(free_bytes, key_bytes)
    return 16384 if can_pool(model) and key_bytes <= _SMALL_KEYS else 8192


def _budget_within(free_bytes: int, key_bytes: int) -> int:
    """Keys and values may take half of a GPU's free memory. The steps are coarse, so that runs seldom differ."""
    return next((tokens for tokens in _GPU_BUDGETS if 2 * tokens * key_bytes <= free_bytes / 2), _GPU_BUDGETS[-1])


def _end_tokens(model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase) -> set[int]:
    listed = model.generation_config.eos_token_id
    ends = listed if isinstance(listed, list) else [listed]
    return {token for token in (tokenizer.eos_token_id, *ends) if token is not None}


def _unspoken_tokens(tokenizer: PreTrainedTokenizerBase) -> set[int]:
    """The special tokens that are left out of a reply's text. Those that mark reasoning stay, to show where it ends."""
    special = {id: str(token) for id, token in tokenizer.added_tokens_decoder.items() if token.special}
    special |= dict(zip(tokenizer.all_special_ids, tokenizer.all_special_tokens, strict=True))
    marks = marking_tokens(special.values())
    return {id for id, token in special.items() if token not in marks}


def _rope_switch(config: Any) -> int | None:
    """The length past which Phi's longrope uses other frequencies."""
    rope = config.to_dict().get("rope_parameters") or {}
    return int(rope["original_max_position_embeddings"]) if rope.get("rope_type") == "longrope" else None


def _as_stored(states: HiddenStates) -> NDArray[np.float16]:
    """`[3, layers, width]`, each vector scaled to a root mean square of 1 so that float16 holds it."""
    stacked = torch.stack(states)
    return torch.nn.functional.rms_norm(stacked, stacked.shape[-1:]).half().numpy()
