"""The sampler for local causal checkpoints."""

from collections.abc import Generator, Sequence
from functools import partial
from random import Random
from threading import Event
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForCausalLM

from unghost.corpus.reasoning import without_reasoning
from unghost.corpus.records import Prompt, Sample, Usage
from unghost.errors import InputError
from unghost.models.causal.engine import Engine, Job, Stream
from unghost.models.checkpoint import Checkpoint
from unghost.models.prompting import Prompter
from unghost.models.sampler import Draw, Likelihood, Request, is_cancelled, stream_seed
from unghost.models.weights import dtype_name, load_model, load_tokenizer
from unghost.options import LONG_REPLY, SHORT_REPLY, ModelSpec

_HIDDEN_DEPTHS = (1 / 2, 2 / 3, 5 / 6, 1)
_REQUESTS_AT_ONCE = 8192


class CausalSampler:
    """Draws from the tempered nucleus and nothing else: the checkpoint's own sampling settings are never read."""

    def __init__(self, model: Any, tokenizer: Any, spec: ModelSpec, revision: str | None = None) -> None:
        if spec.decoding.extra:
            raise InputError("--extra is for servers and diffusion models, and this is a local causal model")
        config = model.config.get_text_config()
        self._spec, self._tokenizer = spec, tokenizer
        self._prompter = Prompter.of(tokenizer, spec.decoding)
        reasons = not self._prompter.template and "<think>" in str(tokenizer.chat_template)
        self._limit = spec.decoding.max_tokens or (LONG_REPLY if reasons else SHORT_REPLY)
        self._positions: int | None = getattr(config, "max_position_embeddings", None)
        listed = model.generation_config.eos_token_id
        self._end_tokens = {tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])} - {None}
        layers = [max(1, round(depth * config.num_hidden_layers)) for depth in _HIDDEN_DEPTHS if spec.decoding.hidden]
        budget = spec.runtime.batch_tokens or (32768 if model.device.type == "cuda" else 8192)
        self._engine = Engine(model, spec.decoding.temperature, spec.decoding.top_p, budget, self._ends, layers)
        self.settings = {
            "sampler": "causal",
            "revision": revision,
            "dtype": dtype_name(model),
            "prompt": self._prompter.template or "the checkpoint's chat format",
            "max_tokens": self._limit,
            "top_k": None,
            "repetition_penalty": None,
            "end_tokens": sorted(self._end_tokens),
            "hidden_layers": layers,
        }

    @classmethod
    def load(cls, checkpoint: Checkpoint, spec: ModelSpec) -> "CausalSampler":
        trust = spec.runtime.trust_remote_code
        model = load_model(
            AutoModelForCausalLM, checkpoint, spec.runtime.device, spec.decoding.dtype, trust_remote_code=trust
        )
        return cls(model, load_tokenizer(checkpoint, trust_remote_code=trust), spec, checkpoint.revision)

    def sample(self, requests: Sequence[Request], cancel: Event | None = None) -> Generator[Draw]:
        together = max(1, self._engine.budget // (2 * self._limit))  # streams of one prompt that fit the budget
        for start in range(0, len(requests), _REQUESTS_AT_ONCE):
            part = requests[start : start + _REQUESTS_AT_ONCE]
            jobs = []
            for (prompt, indices), tokens in zip(
                part, self._encode([r.prompt for r in part], self._limit), strict=True
            ):
                streams = [
                    Stream((prompt.id, i), self._limit, Random(stream_seed(self._spec.decoding.seeds, prompt, i)))
                    for i in indices
                ]
                jobs += [Job(tokens, streams[i : i + together]) for i in range(0, len(streams), together)]
            for job, stream in self._engine.run(jobs):
                yield Draw(stream.key[0], stream.key[1], self._finish(stream, job.prompt))
                if is_cancelled(cancel):
                    return

    def likelihoods(self, prompts: Sequence[Prompt], replies: Sequence[Sequence[str]]) -> list[Likelihood]:
        """For each prompt, the log-probability of each token of each reply, and the tokens read in all."""
        space = " " if self._prompter.template else ""
        streams = [[self._forced(space + text) for text in texts] for texts in replies]
        jobs = [Job(tokens, own) for tokens, own in zip(self._encode(prompts, self._limit), streams, strict=True)]
        for _ in self._engine.run(jobs) if jobs else ():
            pass
        return [Likelihood([stream.logprobs for stream in job.streams], job.room(0)) for job in jobs]

    def _forced(self, text: str) -> Stream:
        tokens = self._tokenizer.encode(text, add_special_tokens=False)[: self._limit] or [min(self._end_tokens)]
        return Stream(None, len(tokens), forced=tokens)

    def _encode(self, prompts: Sequence[Prompt], answer: int) -> list[list[int]]:
        return self._prompter.encode(prompts, self._positions and self._positions - answer) if prompts else []

    def _ends(self, tokens: list[int]) -> bool:
        """An answer ends at an end token or, under a plain template, at the end of its first line."""
        if tokens[-1] in self._end_tokens:
            return True
        return bool(self._prompter.template) and "\n" in self._tokenizer.decode(tokens).lstrip()

    def _finish(self, stream: Stream, prompt: list[int]) -> Sample:
        tokens = stream.tokens[:-1] if stream.tokens[-1] in self._end_tokens else stream.tokens
        decode = partial(self._tokenizer.decode, skip_special_tokens=True)
        opened = "<think>" * self._tokenizer.decode(prompt[-4:]).rstrip().endswith("<think>")
        text = opened + decode(tokens).strip()
        sample = Sample(
            text.partition("\n")[0] if self._prompter.template else text,
            "stop" if self._ends(stream.tokens) else "length",
            [round(value, 5) for value in stream.logprobs],
            [round(value, 5) for value in stream.entropies],
            usage=Usage(len(prompt), len(stream.tokens)),
            arrays=partial(dict, hidden=_hidden(stream)) if stream.states else None,
        )
        return without_reasoning(sample, lambda count: decode(tokens[:count]))


def _hidden(stream: Stream) -> NDArray[np.float16]:
    """`[3, layers, width]`, each vector scaled to a root mean square of 1 so that float16 holds it."""
    states = torch.stack(stream.states)
    stream.states = []
    return torch.nn.functional.rms_norm(states, states.shape[-1:]).half().numpy()
