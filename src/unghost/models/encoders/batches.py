"""Loading an encoder, and running it in batches of bounded size and similar length."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerFast
from transformers.utils import ModelOutput

from unghost.models.checkpoint import Checkpoint
from unghost.models.encoders.deberta import is_deberta_v3
from unghost.models.encoders.int8 import quantise
from unghost.models.weights import load_model, load_tokenizer, within_gpu_memory
from unghost.options import Runtime

_EFFICIENT_TOKENS = 256  # a batch this large wastes no time on its overheads
_LEAST_FULL = 0.93  # beyond that size, a row joins a batch only if it needs little padding


class BatchedModel:
    """A model of the transformers class `kind`, with its tokenizer. `limit` is the most tokens that it reads.

    `forward` may be replaced by a faster equivalent, and `least_full` lowered if that spends little on padding.
    """

    def __init__(self, kind: Any, checkpoint: Checkpoint, runtime: Runtime) -> None:
        device = None if runtime.device == "auto" else runtime.device  # an encoder is too small to spread
        precision = runtime.encoder_precision
        self.model: PreTrainedModel = load_model(kind, checkpoint, device, precision.replace("int8", "float32"))
        if precision == "int8":
            quantise(self.model, checkpoint.name)
        self.forward: Callable[..., ModelOutput] = self.model
        self.least_full = _LEAST_FULL
        self.tokenizer = load_tokenizer(checkpoint, _tokenizer_class(checkpoint))
        self.limit: int = min(self.tokenizer.model_max_length, checkpoint.config.get("max_position_embeddings", 512))
        self._budget = runtime.encoder_batch

    def run(self, encoded: Mapping[str, list[list[int]]]) -> Iterator[tuple[list[int], ModelOutput, Tensor]]:
        """For each batch of tokenised rows: their positions, the model's output, and the attention mask."""
        for rows, batch in self._padded_batches(encoded):
            with torch.inference_mode(), within_gpu_memory("Lower --encoder-batch, or use --device cpu."):
                output = self.forward(**batch)
            yield rows, output, batch["attention_mask"]

    def _padded_batches(self, encoded: Mapping[str, list[list[int]]]) -> Iterator[tuple[list[int], dict[str, Tensor]]]:
        """For each batch of tokenised rows: their positions, and the model's padded inputs."""
        for rows in _batches([len(tokens) for tokens in encoded["input_ids"]], self._budget, self.least_full):
            batch = {}
            for name in self.tokenizer.model_input_names:
                filler = self.tokenizer.pad_token_id if name == "input_ids" else 0
                batch[name] = _padded([encoded[name][row] for row in rows], filler).to(self.model.device)
            yield rows, batch


def tokenisable(text: str) -> str:
    """The text with a question mark for each lone surrogate, which tokenizers refuse."""
    return text.encode(errors="replace").decode()


def _tokenizer_class(checkpoint: Checkpoint) -> Any:
    """DeBERTa-v3's own class builds its large vocabulary twice, to give the same tokens as its saved tokenizer."""
    is_saved_whole = is_deberta_v3(checkpoint.config) and checkpoint.has_file("tokenizer.json")
    return PreTrainedTokenizerFast if is_saved_whole else None


def _batches(lengths: Sequence[int], budget: int, least_full: float = _LEAST_FULL) -> list[list[int]]:
    batches: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        if batches:
            longest = lengths[batches[-1][0]]
            tokens = longest * len(batches[-1])
            worthwhile = lengths[row] >= least_full * longest or tokens + longest <= _EFFICIENT_TOKENS
            if worthwhile and tokens + longest <= budget:
                batches[-1].append(row)
                continue
        batches.append([row])
    return batches


def _padded(rows: list[list[int]], filler: int) -> Tensor:
    table = np.full((len(rows), max(map(len, rows))), filler)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return torch.from_numpy(table)
