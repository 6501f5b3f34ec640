"""Running an encoder over texts or pairs, in batches of bounded size and similar length."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import torch
from torch import Tensor
from transformers import AutoModel, AutoModelForSequenceClassification
from transformers.utils import cached_file

from unghost.errors import ModelError
from unghost.models.checkpoint import Checkpoint, loading
from unghost.models.encoders.memory import Vectors
from unghost.models.weights import load_model, load_tokenizer
from unghost.options import Runtime

_CHARACTERS_A_TOKEN = 32  # text beyond this many times the token limit is cut before it is tokenised


class Network:
    """`read` turns a batch's output and attention mask into one vector a row."""

    def __init__(
        self, model: Any, tokenizer: Any, read: Callable[[Any, Tensor], Tensor], limit: int | None, budget: int
    ) -> None:
        self._model, self._tokenizer, self._read, self._budget = model, tokenizer, read, budget
        self._limit = limit or min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512))

    @torch.inference_mode()
    def __call__(self, items: list[Any]) -> Iterator[tuple[list[Any], Vectors]]:
        """Batches of texts or pairs with their vectors. A vector's last entry is 1 if its input was truncated."""
        sides = zip(*[item if isinstance(item, tuple) else (item,) for item in items], strict=True)
        texts = [[text[: _CHARACTERS_A_TOKEN * self._limit] for text in side] for side in sides]
        encoded = self._tokenizer(*texts, truncation=True, max_length=self._limit)
        lengths = [len(tokens) for tokens in encoded["input_ids"]]
        order = sorted(range(len(items)), key=lambda i: -lengths[i])
        start = 0
        while start < len(order):
            longest = lengths[order[start]]
            rows = order[start : start + max(1, self._budget // longest)]
            # Stop short of rows that would be mostly padding, once the batch is large enough to be efficient.
            rows = [i for n, i in enumerate(rows) if lengths[i] >= 0.95 * longest or n * longest < 256]
            batch = self._tokenizer.pad(
                {name: [values[i] for i in rows] for name, values in encoded.items()}, return_tensors="pt"
            )
            batch = batch.to(self._model.device)
            vectors = self._read(self._model(**batch), batch["attention_mask"]).float().cpu().numpy()
            truncated = np.array([[lengths[i] >= self._limit] for i in rows], np.float32)
            yield [items[i] for i in rows], np.hstack([vectors, truncated])
            start += len(rows)


def embedding_network(checkpoint: Checkpoint, runtime: Runtime) -> Network:
    """A sentence-transformers checkpoint that pools by the mean or the first token, giving unit vectors."""
    pooling = _side_config(checkpoint, "1_Pooling/config.json") or {"pooling_mode": "mean"}
    first = pooling.get("pooling_mode_cls_token") or pooling.get("pooling_mode") == "cls"
    mean = pooling.get("pooling_mode_mean_tokens") or pooling.get("pooling_mode") == "mean"
    if not (first or mean) or any("Dense" in module["type"] for module in _side_config(checkpoint, "modules.json")):
        raise ModelError(
            f"{checkpoint.name} is not a plain embedder. Use one that pools by the mean or the first token."
        )

    def read(output: Any, mask: Tensor) -> Tensor:
        states = output.last_hidden_state
        return torch.nn.functional.normalize(states[:, 0] if first else (states * mask[..., None]).sum(1))

    limit = _side_config(checkpoint, "sentence_bert_config.json").get("max_seq_length")
    model = load_model(AutoModel, checkpoint, runtime.device, "float32")
    return Network(model, load_tokenizer(checkpoint), read, limit, runtime.encoder_batch)


def entailment_network(checkpoint: Checkpoint, labels: list[int], runtime: Runtime) -> Network:
    """A classifier of pairs, giving the probabilities of the classes at `labels`."""
    model = load_model(AutoModelForSequenceClassification, checkpoint, runtime.device, "float32")
    if model.config.model_type == "deberta-v2":
        _trim_deberta(model.base_model.encoder)
    return Network(
        model,
        load_tokenizer(checkpoint),
        lambda output, _: output.logits.softmax(-1)[:, labels],
        None,
        runtime.encoder_batch,
    )


def _trim_deberta(encoder: Any) -> None:
    """Skip what is never read: relative positions longer than the batch, and the last layer's other tokens."""

    def shorten(attention: Any, inputs: tuple[Any, ...], named: dict[str, Any]) -> Any:
        table = named["rel_embeddings"]
        middle = len(table) // 2
        attention.pos_ebd_size = span = min(middle, inputs[0].shape[1])
        return inputs, named | {"rel_embeddings": table[middle - span : middle + span]}

    for layer in encoder.layer if encoder.relative_attention else ():
        layer.attention.self.register_forward_pre_hook(shorten, with_kwargs=True)
    encoder.layer[-1].attention.output.register_forward_pre_hook(
        lambda _, inputs: tuple(part[:, :1] for part in inputs)
    )


def _side_config(checkpoint: Checkpoint, name: str) -> Any:
    with loading(checkpoint.name):
        path = cached_file(
            checkpoint.name, name, revision=checkpoint.revision, _raise_exceptions_for_missing_entries=False
        )
        return orjson.loads(Path(path).read_bytes()) if path else {}
