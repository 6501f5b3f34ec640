"""A pool of attention keys and values in which rows share the tokens they have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel
from transformers.cache_utils import Cache, DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from unghost.models.parameters import parameter_names


def can_pool(model: PreTrainedModel) -> bool:
    """Whether all that the model remembers is keys and values. Recurrent and hybrid models remember more."""
    if not {"cache", "position_ids"} <= set(parameter_names(model.forward)):
        return False
    return all(
        type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in DynamicCache(config=model.config).layers
    )


class Pool(Cache):  # type: ignore[misc]
    """Holds each token once, in a numbered slot. A row is a list of slots, gathered for the model's own attention."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        super().__init__(layers=[])
        self._capacity = capacity + 1  # slot 0 is padding
        self._device = device
        self._free = list(range(capacity, 0, -1))
        self._stores: dict[int, tuple[Tensor, Tensor]] = {}
        self._table = torch.empty(0, 0)
        self._fresh = 0
        self._lines: dict[tuple[int, torch.device], tuple[Tensor, Tensor]] = {}

    def take(self, count: int) -> list[int]:
        return [self._free.pop() for _ in range(count)]

    def release(self, slots: Sequence[int]) -> None:
        self._free.extend(slots)

    def arrange(self, rows: Sequence[Sequence[int]], fresh: int) -> dict[str, Any]:
        """The model arguments for a pass that fills the last `fresh` slots of each row."""
        table = np.zeros((len(rows), max(map(len, rows))), dtype=np.int64)
        for line, slots in zip(table, rows, strict=True):
            line[-len(slots) :] = slots
        self._table = torch.from_numpy(table).to(self._device)
        self._fresh = fresh
        self._lines.clear()
        present = self._table > 0
        positions = present.cumsum(-1)[:, -fresh:] - 1
        return {"cache": self, "use_cache": True, "attention_mask": present.long(), "position_ids": positions}

    def update(self, keys: Tensor, values: Tensor, layer_idx: int, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        if layer_idx not in self._stores:
            self._stores[layer_idx] = self._allocate(keys), self._allocate(values)
        key_store, value_store = self._stores[layer_idx]
        return self._exchange(key_store, keys), self._exchange(value_store, values)

    def get_seq_length(self, layer_idx: int = 0) -> int:
        return self._table.shape[1] - self._fresh

    def get_mask_sizes(self, query_length: int, layer_idx: int) -> tuple[int, int]:
        return self._table.shape[1], 0

    def _allocate(self, states: Tensor) -> Tensor:
        """A line for each slot and head."""
        _, heads, _, width = states.shape
        store = states.new_empty(self._capacity * heads, width)
        store[:heads] = 0
        return store

    def _exchange(self, store: Tensor, states: Tensor) -> Tensor:
        """Store `states [rows, heads, fresh, width]` and return each row's whole history in the same layout."""
        rows, heads, _, width = states.shape
        fresh, whole = self._lines_of(heads, store.device)
        store.index_copy_(0, fresh, states.reshape(-1, width))
        return store.index_select(0, whole).view(rows, heads, -1, width)

    def _lines_of(self, heads: int, device: torch.device) -> tuple[Tensor, Tensor]:
        """Where a store holds this pass's fresh tokens, and all its tokens. Layers may be spread over several GPUs."""
        if (heads, device) not in self._lines:
            lines = (self._table[:, None] * heads).to(device) + torch.arange(heads, device=device)[:, None]
            self._lines[heads, device] = lines[..., -self._fresh :].flatten(), lines.flatten()
        return self._lines[heads, device]
