"""Loading a checkpoint's weights and tokenizer."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import torch
import transformers

from unghost.errors import ModelError
from unghost.models.checkpoint import Checkpoint, loading
from unghost.models.onednn import pack


def best_device() -> str:
    """CUDA or MPS if there is one, else the CPU."""
    return str(torch.accelerator.current_accelerator(check_available=True) or "cpu")


@contextmanager
def within_gpu_memory(advice: str) -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ModelError(f"the GPU ran out of memory. {advice}") from error


def load_model(kind: Any, checkpoint: Checkpoint, device: str | None, dtype: str | None, **arguments: Any) -> Any:
    """Load weights into the transformers class `kind`, ready for inference. Missing weights are an error.

    The device `auto` spreads the layers over every GPU. A LoRA adapter is merged into its base.
    """
    if device is None or (device == "auto" and best_device() != "cuda"):
        device = best_device()
    base = checkpoint.base or checkpoint
    is_quantised = bool(base.config.get("quantization_config"))
    arguments.setdefault("trust_remote_code", False)
    if device != "cpu" or is_quantised:
        arguments["device_map"] = device
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    advice = f"To load {checkpoint.name}, spread it over several with --device auto, or use --device cpu."
    with loading(checkpoint.name), within_gpu_memory(advice):
        model, report = _from_pretrained(
            kind,
            base,
            dtype=dtype or ("float32" if device == "cpu" and not is_quantised else "auto"),
            use_safetensors=True,
            output_loading_info=True,
            **arguments,
        )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ModelError(f"{base.name} is not a {type(model).__name__}: it lacks {', '.join(missing[:3])}")
        if checkpoint.base:
            model = _with_adapter(model, checkpoint, merge=not is_quantised)
    model.eval().requires_grad_(False)
    if device == "cpu" and not is_quantised:
        pack(model, model.config.model_type)
        _keep_freed_memory()
    return model


def _keep_freed_memory() -> None:
    """Spare each layer from taking its working memory anew from the system, page by page.

    glibc keeps up to twice the largest block that it has freed, if that was under 32 MB. See mallopt(3).
    """
    torch.empty(31 << 20, dtype=torch.uint8)


def _with_adapter(model: Any, adapter: Checkpoint, merge: bool) -> Any:
    """Merging into quantised weights would round the adapter away, so there it stays beside them."""
    from peft import PeftModel

    if not adapter.has_file("adapter_model.safetensors"):
        raise ModelError(f"{adapter.name} has no adapter_model.safetensors, and pickled weights are not loaded")
    with warnings.catch_warnings():
        warnings.filterwarnings("error", message=".*missing adapter keys")  # or it would run as its base, in silence
        adapted = PeftModel.from_pretrained(model, adapter.name, revision=adapter.revision)
    if adapted.active_peft_config.is_prompt_learning:
        raise ModelError(f"{adapter.name} is a learned prompt, and only adapters that change weights are supported")
    return adapted.merge_and_unload() if merge else adapted.get_base_model()


def load_tokenizer(checkpoint: Checkpoint, kind: Any = None, trust_remote_code: bool = False) -> Any:
    """The checkpoint's tokenizer, of the class `kind` if one is given. An adapter without one uses its base's."""
    with loading(checkpoint.name):
        if checkpoint.base and not checkpoint.has_file("tokenizer_config.json"):
            checkpoint = checkpoint.base
        return _from_pretrained(kind or transformers.AutoTokenizer, checkpoint, trust_remote_code=trust_remote_code)


def _from_pretrained(kind: Any, checkpoint: Checkpoint, **arguments: Any) -> Any:
    """Left to itself, transformers asks the hub about several files at each load, even of a commit that it holds."""
    load = partial(kind.from_pretrained, checkpoint.name, revision=checkpoint.revision, **arguments)
    if checkpoint.is_downloaded():
        with suppress(OSError):  # the weights, or the checkpoint's own code, have yet to be downloaded
            return load(local_files_only=True, adapter_kwargs={"local_files_only": True})
    return load()


def dtype_name(model: Any) -> str:
    """The precision that a loaded model really runs in."""
    return str(model.dtype).removeprefix("torch.")
