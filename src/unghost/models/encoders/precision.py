"""The precision that encoders run in. It is part of their cache keys, so it is found without loading a model."""

import os
from functools import cache
from pathlib import Path

from unghost.options import Runtime
from unghost.options.values import EncoderPrecision

_STEADY_IN_INT8 = {"cross-encoder/nli-deberta-v3-base"}  # measured to move no AUC by more than 0.002
_GPU_DRIVERS = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg", "/dev/dri")

# The values of ONEDNN_MAX_CPU_ISA that keep oneDNN from one of the processor's features.
_BEFORE_AVX2 = {"SSE41", "AVX"}
_BEFORE_BFLOAT16 = _BEFORE_AVX2 | {"AVX2", "AVX2_VNNI", "AVX2_VNNI_2", "AVX512_CORE", "AVX512_CORE_VNNI"}


def encoder_precision(runtime: Runtime, checkpoint: str | None = None) -> EncoderPrecision:
    """The one asked for, or else the fastest on this machine that leaves the checkpoint's figures as they are."""
    if runtime.encoder_dtype:
        return runtime.encoder_dtype
    if _may_use("avx512_bf16", _BEFORE_BFLOAT16):
        return "bfloat16"
    if checkpoint in _STEADY_IN_INT8 and _may_use("avx2", _BEFORE_AVX2) and _is_on_cpu(runtime):
        return "int8"
    return "float32"


def _may_use(feature: str, lesser_limits: set[str]) -> bool:
    if os.environ.get("ATEN_CPU_CAPABILITY") == "default":
        return False
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA", "")
    return feature in _processor_features() and limit.upper() not in lesser_limits


@cache
def _processor_features() -> frozenset[str]:
    """Only Linux tells them."""
    description = Path("/proc/cpuinfo")
    return frozenset(description.read_text().split() if description.exists() else ())


def _is_on_cpu(runtime: Runtime) -> bool:
    """Importing torch takes a second, so it is asked only where there may be a GPU."""
    if runtime.device not in (None, "auto"):
        return runtime.device == "cpu"
    if not any(Path(driver).exists() for driver in _GPU_DRIVERS):
        return True
    from unghost.models.weights import best_device

    return best_device() == "cpu"
