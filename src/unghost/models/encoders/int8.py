"""Linear layers in 8-bit integers, for x86 processors without bfloat16."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor, nn

from unghost.errors import ModelError
from unghost.models.onednn import PackedLinear

_BLOCK = 64
_WEIGHT_LIMIT = 63  # 7 bits, since a processor without VNNI adds pairs of products in 16 bits
_INPUT_LIMIT = 127
_INPUT_ZERO = 128


def _hadamard(size: int) -> Tensor:
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]) / 2**0.5, matrix)
    return matrix


@cache
def _rotation() -> PackedLinear:
    return PackedLinear(_hadamard(_BLOCK), None)


class Int8Linear(nn.Module):
    """Weights have a scale for each output, and inputs one for each token.

    Both are rotated first, which leaves their product alone but spreads the few huge inputs that would set the scale.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        rotated = _rotated(weight)
        self.scales = rotated.abs().amax(1).clamp_min(1e-12) / _WEIGHT_LIMIT
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.packed = torch.ops.onednn.qlinear_prepack((rotated / self.scales[:, None]).round().to(torch.int8), None)
        self.bias = torch.zeros(len(weight)) if bias is None else bias
        self.weight = weight.new_empty(0)  # some models read the dtype and device from here

    def forward(self, inputs: Tensor) -> Tensor:
        return self.multiply(*_rounded(inputs))

    def multiply(self, levels: Tensor, scales: Tensor) -> Tensor:
        sums: Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, _INPUT_ZERO, self.packed, self.scales, self.zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self.bias, sums, scales, out=sums)


def quantise(model: nn.Module, name: str) -> None:
    """Swap the packed linear layers of a float32 model for 8-bit ones, but for its small output layer."""
    layers = {path: layer for path, layer in model.named_modules() if isinstance(layer, PackedLinear)}
    if not layers:
        raise ModelError(f"{name} cannot run in int8 here, which needs an x86 processor. Leave out --encoder-dtype.")
    for path, layer in layers.items():
        weight = layer.packed.to_dense()
        if all(size % _BLOCK == 0 for size in weight.shape):
            model.set_submodule(path, Int8Linear(weight, layer.bias))


def apply_each(layers: Sequence[nn.Module], inputs: Tensor) -> list[Tensor]:
    """Several linear layers' outputs for the same inputs, which 8-bit layers round only once."""
    in_int8 = [layer for layer in layers if isinstance(layer, Int8Linear)]
    if len(in_int8) < len(layers):
        return [layer(inputs) for layer in layers]
    levels, scales = _rounded(inputs)
    return [layer.multiply(levels, scales) for layer in in_int8]


def _rounded(inputs: Tensor) -> tuple[Tensor, Tensor]:
    """The rotated inputs as bytes, and each token's scale."""
    rotated = _rotated(inputs)
    largest = torch.maximum(rotated.amax(-1, keepdim=True), -rotated.amin(-1, keepdim=True))
    scales = largest.clamp_min(1e-12) / _INPUT_LIMIT
    return rotated.div_(scales).add_(_INPUT_ZERO + 0.5).to(torch.uint8), scales


def _rotated(rows: Tensor) -> Tensor:
    return _rotation().forward(rows.reshape(-1, _BLOCK)).view(rows.shape)
