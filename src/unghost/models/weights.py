"""Loading a checkpoint's weights and tokenizer."""

from typing import Any

import torch
import transformers

from unghost.errors import ModelError
from unghost.models.checkpoint import Checkpoint, loading
from unghost.models.onednn import pack


def best_device() -> str:
    """CUDA or MPS if there is one, else the CPU."""
    return str(torch.accelerator.current_accelerator(check_available=True) or "cpu")


def load_model(kind: Any, checkpoint: Checkpoint, device: str | None, dtype: str | None, **arguments: Any) -> Any:
    """Load weights into the transformers class `kind`, ready for inference. Missing weights are an error."""
    device = device or best_device()
    arguments.setdefault("trust_remote_code", False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    with loading(checkpoint.name):
        model, report = kind.from_pretrained(
            checkpoint.name,
            revision=checkpoint.revision,
            dtype=dtype or ("float32" if device == "cpu" else "auto"),
            use_safetensors=True,
            output_loading_info=True,
            **arguments,
        )
        model = model.to(device).eval().requires_grad_(False)
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ModelError(f"{checkpoint.name} is not a {type(model).__name__}: it lacks {', '.join(missing[:3])}")
    pack(model, model.config.model_type)
    return model


def load_tokenizer(checkpoint: Checkpoint, kind: Any = None, trust_remote_code: bool = False) -> Any:
    """The checkpoint's tokenizer, of the class `kind` if one is given."""
    with loading(checkpoint.name):
        return (kind or transformers.AutoTokenizer).from_pretrained(
            checkpoint.name, revision=checkpoint.revision, trust_remote_code=trust_remote_code
        )


def dtype_name(model: Any) -> str:
    """The precision that a loaded model really runs in."""
    return str(model.dtype).removeprefix("torch.")
