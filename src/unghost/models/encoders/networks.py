"""The networks that give one vector for each text or pair: embeddings, entailment and relevance."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoModelForSequenceClassification
from transformers.utils import ModelOutput

from unghost.errors import ModelError
from unghost.models.checkpoint import Checkpoint, loading
from unghost.models.encoders.batches import BatchedModel, tokenisable
from unghost.models.encoders.deberta import DebertaClassifier, is_deberta_v3
from unghost.models.encoders.encoder import Texts
from unghost.models.encoders.memory import Vectors
from unghost.options import Runtime

_CHARACTERS_A_TOKEN = 32  # text beyond this many times the token limit is cut before it is tokenised


@dataclass(frozen=True)
class VectorNetwork:
    """`read` turns a batch's output and attention mask into one vector a row."""

    batched: BatchedModel
    read: Callable[[ModelOutput, Tensor], Tensor]
    limit: int

    def __call__(self, inputs: Sequence[Texts]) -> list[Vectors]:
        longest = _CHARACTERS_A_TOKEN * self.limit
        sides = [[tokenisable(text[:longest]) for text in side] for side in zip(*inputs, strict=True)]
        encoded = self.batched.tokenizer(*sides, truncation=True, max_length=self.limit)
        vectors: dict[int, Vectors] = {}
        for rows, output, mask in self.batched.run(encoded):
            truncated = mask.sum(1, keepdim=True) >= self.limit
            table = torch.hstack([self.read(output, mask), truncated]).cpu().numpy()
            vectors.update(zip(rows, map(np.copy, table), strict=True))
        return [vectors[row] for row in range(len(inputs))]


def embedding_network(checkpoint: Checkpoint, runtime: Runtime) -> VectorNetwork:
    """A sentence-transformers checkpoint that pools by the mean or the first token, giving unit vectors."""
    pooling = _side_config(checkpoint, "1_Pooling/config.json") or {"pooling_mode": "mean"}
    by_first = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    by_mean = pooling.get("pooling_mode_mean_tokens") or pooling.get("pooling_mode") == "mean"
    projects = any("Dense" in module["type"] for module in _side_config(checkpoint, "modules.json"))
    if projects or not (by_first or by_mean):
        raise ModelError(
            f"{checkpoint.name} is not a plain embedder. Use one that pools by the mean or the first token."
        )

    def read(output: ModelOutput, mask: Tensor) -> Tensor:
        states = output.last_hidden_state.float()
        return nn.functional.normalize(states[:, 0] if by_first else (states * mask[..., None]).sum(1))

    batched = BatchedModel(AutoModel, checkpoint, runtime)
    limit = _side_config(checkpoint, "sentence_bert_config.json").get("max_seq_length")
    return VectorNetwork(batched, read, limit or batched.limit)


def entailment_network(checkpoint: Checkpoint, labels: list[int], runtime: Runtime) -> VectorNetwork:
    """A classifier of pairs, giving the probabilities of the classes at `labels`."""
    batched = _classifier(checkpoint, runtime)
    return VectorNetwork(batched, lambda output, _: output.logits.float().softmax(-1)[:, labels], batched.limit)


def ranking_network(checkpoint: Checkpoint, runtime: Runtime) -> VectorNetwork:
    """A cross-encoder that gives one score for a query and a passage."""
    batched = _classifier(checkpoint, runtime)
    if batched.model.config.num_labels != 1:
        raise ModelError(f"{checkpoint.name} is not a reranker: it gives several scores for a passage, not one")
    return VectorNetwork(batched, lambda output, _: output.logits.float(), batched.limit)


def _classifier(checkpoint: Checkpoint, runtime: Runtime) -> BatchedModel:
    batched = BatchedModel(AutoModelForSequenceClassification, checkpoint, runtime)
    if is_deberta_v3(checkpoint.config):
        batched.forward = DebertaClassifier(batched.model, batched.limit)
        batched.least_full = 0.0
    elif batched.model.config.model_type in ("bert", "deberta-v2", "roberta", "xlm-roberta"):
        # The classifier reads only the first token, so the rest of the last layer is not computed for the others.
        last_layer = batched.model.base_model.encoder.layer[-1]
        last_layer.attention.output.register_forward_pre_hook(lambda _, inputs: tuple(part[:, :1] for part in inputs))
    return batched


def _side_config(checkpoint: Checkpoint, name: str) -> Any:
    with loading(checkpoint.name):
        path = checkpoint.file(name)
        return orjson.loads(path.read_bytes()) if path else {}
