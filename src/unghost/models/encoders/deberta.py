"""A faster and steadier pass through a DeBERTa-v3 classifier, with the same weights and results.

No work is spent on padding, the positions' keys and queries are computed once, and so are each distinct token's in the
first layer.
Sums and normalisations are in float32: rounding them to bfloat16 moved some probabilities by over 0.1.
"""

from collections.abc import Mapping
from itertools import groupby
from math import sqrt
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput

from unghost.models.encoders.int8 import apply_each
from unghost.models.onednn import PackedLinear


def is_deberta_v3(config: Mapping[str, Any]) -> bool:
    """Whether a checkpoint's config.json describes one."""
    terms = config.get("pos_att_type") or ()
    return bool(
        config.get("model_type") == "deberta-v2"
        and config.get("relative_attention")
        and config.get("share_att_key")
        and set(terms.split("|") if isinstance(terms, str) else terms) == {"c2p", "p2c"}
        and not config.get("position_biased_input", True)
        and not config.get("conv_kernel_size")
        and not config.get("type_vocab_size")
    )


class _Positions(NamedTuple):
    """One layer's keys and queries of the relative positions, each `[heads, distances, width]`.

    Both run from the furthest token before to the furthest after the token that they are multiplied by.
    """

    keys: Tensor
    queries: Tensor


class DebertaClassifier:
    """Called as the transformers model is, on rows of at most `limit` tokens."""

    def __init__(self, model: PreTrainedModel, limit: int) -> None:
        self._model = model
        self._dtype = model.dtype
        self._heads = model.config.num_attention_heads
        encoder = model.base_model.encoder
        self._layers = encoder.layer
        table = encoder.get_rel_embedding()
        buckets = encoder.get_rel_pos(torch.empty(1, limit, 1, device=model.device))[0]
        by_distance = torch.cat([buckets[:, 0].flip(0), buckets[0, 1:]])
        key_rows = (len(table) // 2 + by_distance).clamp(0, len(table) - 1)
        self._positions = []
        for layer in self._layers:
            keys = self._by_head(layer.attention.self.key_proj(table)[key_rows])
            queries = self._by_head(layer.attention.self.query_proj(table)[key_rows.flip(0)])
            self._positions.append(_Positions(keys, queries))
            layer.attention.output.LayerNorm.float()
            layer.output.LayerNorm.float()
        model.base_model.embeddings.LayerNorm.float().register_forward_pre_hook(lambda _, inputs: inputs[0].float())

    def __call__(self, input_ids: Tensor, attention_mask: Tensor, **_: Tensor) -> SequenceClassifierOutput:
        lengths = attention_mask.sum(1)
        distinct, places = input_ids[attention_mask.bool()].unique(return_inverse=True)
        hidden = self._model.base_model.embeddings(input_ids=distinct[:, None])[:, 0]
        for layer, positions in zip(self._layers, self._positions, strict=True):
            attention = layer.attention.self
            projected = apply_each(
                [attention.query_proj, attention.key_proj, attention.value_proj], hidden.to(self._dtype)
            )
            if layer is self._layers[0]:
                hidden = hidden.index_select(0, places)
                projected = [vectors.index_select(0, places) for vectors in projected]
            attended = self._attend(projected, positions, lengths.tolist())
            if layer is self._layers[-1]:  # the classifier reads only each row's first token
                firsts = lengths.cumsum(0) - lengths
                hidden = hidden[firsts]
                attended = attended[firsts]
            hidden = self._add(layer.attention.output, attended, hidden)
            hidden = self._add(layer.output, self._widen(layer.intermediate, hidden.to(self._dtype)), hidden)
        pooled = self._model.pooler(hidden[:, None].to(self._dtype))
        return SequenceClassifierOutput(logits=self._model.classifier(pooled))

    def _attend(self, projected: list[Tensor], positions: _Positions, lengths: list[int]) -> Tensor:
        """What each token attends to, `[tokens, size]`. Neighbouring rows of one length are done together."""
        attended = torch.empty_like(projected[0])
        start = 0
        for length, rows in groupby(lengths):
            tokens = slice(start, start + length * len(list(rows)))
            queries, keys, values = (self._by_head(whole[tokens]) for whole in projected)
            scores = (_by_row(queries, length) @ _by_row(keys, length).mT).float()
            scores += _with_positions(queries, positions.keys, length)
            scores += _with_positions(keys, positions.queries, length).mT
            weights = scores.div_(sqrt(3 * queries.shape[-1])).softmax(-1).to(self._dtype)
            attended[tokens].unflatten(1, (self._heads, -1)).copy_(
                (weights @ _by_row(values, length)).flatten(1, 2).transpose(0, 1)
            )
            start = tokens.stop
        return attended

    def _widen(self, block: nn.Module, hidden: Tensor) -> Tensor:
        dense = block.get_submodule("dense")
        if isinstance(dense, PackedLinear) and self._model.config.hidden_act == "gelu":
            return dense.with_gelu(hidden)
        widened: Tensor = block(hidden)
        return widened

    def _add(self, block: nn.Module, update: Tensor, hidden: Tensor) -> Tensor:
        """One of a layer's two residual steps."""
        total = block.get_submodule("dense")(update).float().add_(hidden)
        normalised: Tensor = block.get_submodule("LayerNorm")(total)
        return normalised

    def _by_head(self, vectors: Tensor) -> Tensor:
        """From `[tokens, size]` to `[heads, tokens, width]`."""
        return vectors.view(len(vectors), self._heads, -1).transpose(0, 1).contiguous()


def _by_row(vectors: Tensor, length: int) -> Tensor:
    return vectors.view(len(vectors), -1, length, vectors.shape[-1])


def _with_positions(vectors: Tensor, table: Tensor, length: int) -> Tensor:
    """`[heads, rows, length, length]`: each token's product with the relative position of each token of its row."""
    middle = table.shape[1] // 2
    width = 2 * length - 1
    products = _by_row(vectors @ table[:, middle - length + 1 : middle + length].mT, length)
    heads, rows, *_ = products.shape
    # Each token needs the window that starts one place earlier than its predecessor's.
    strides = (rows * length * width, length * width, width - 1, 1)
    return products.as_strided((heads, rows, length, length), strides, length - 1)
