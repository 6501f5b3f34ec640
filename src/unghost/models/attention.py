"""Attention for one new token in bfloat16, where oneDNN's products are several times as fast as torch's CPU kernel."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel

from unghost.models.onednn import PackedLinear

_NAME = "unghost"
_FUSED = "sdpa"
_FEWEST_KEYS = 1 << 16  # numbers; with fewer, setting up the products costs more than they save


def attend_by_products(model: PreTrainedModel) -> None:
    """Change a causal model's attention, if it would use torch's kernel and oneDNN already runs its other layers."""
    is_packed = isinstance(model.get_output_embeddings(), PackedLinear)
    if is_packed and model.dtype == torch.bfloat16 and model.config._attn_implementation == _FUSED:
        AttentionInterface.register(_NAME, _attend)
        AttentionMaskInterface.register(_NAME, AttentionMaskInterface()[_FUSED])
        model.set_attn_implementation(_NAME)


def _attend(
    layer: nn.Module, queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """From `[rows, heads, tokens, width]` to `[rows, tokens, heads, width]`. Several heads may share their keys."""
    rows, heads, tokens, width = queries.shape
    if tokens > 1 or keys.numel() < _FEWEST_KEYS:
        attended, _ = AttentionInterface()[_FUSED](layer, queries, keys, values, mask, **options)
        return attended, None
    scores = (queries.reshape(rows, keys.shape[1], -1, width) @ keys.mT).float().mul_(options["scaling"])
    if mask is not None:
        scores += torch.where(mask, 0.0, -torch.inf)
    return (scores.softmax(-1).to(values.dtype) @ values).view(rows, 1, heads, -1), None
