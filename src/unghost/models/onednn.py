"""Linear layers on oneDNN with weights packed once, which on x86 CPUs is up to twice as fast as torch's default."""

import torch
from torch import Tensor, nn

_TYPICAL_ROWS = 128


class PackedLinear(nn.Module):
    """An `nn.Linear` for inference whose weight is kept in oneDNN's own layout."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), _TYPICAL_ROWS)
        self.bias = None if bias is None else bias.detach()
        self.weight = weight.new_empty(0)  # some models read the dtype and device from here

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")
        return outputs

    def with_gelu(self, inputs: Tensor) -> Tensor:
        """The exact GELU of the outputs, in the same pass over them."""
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "gelu", [], "none")
        return outputs


# Architectures known to call their linear layers rather than read their weights.
_PACKABLE = {
    "bart", "bert", "deberta-v2", "gemma", "gemma2", "gemma3_text", "llama", "mistral", "modernbert", "mpnet",
    "olmo2", "phi3", "qwen2", "qwen3", "roberta", "smollm3", "t5", "xlm-roberta",
}  # fmt: skip


def pack(model: nn.Module, model_type: str) -> None:
    """Swap a CPU model's linear layers for packed ones, where this machine and architecture allow it."""
    weight = next(model.parameters())
    if weight.device.type != "cpu" or model_type not in _PACKABLE or not _supported(weight.dtype):
        return
    for parent in list(model.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.Linear:
                setattr(parent, name, PackedLinear(child.weight, child.bias))


def _supported(dtype: torch.dtype) -> bool:
    if not torch.backends.mkldnn.is_available() or not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    return dtype == torch.float32 or (dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())
