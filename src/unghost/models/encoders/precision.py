"""The precision that encoders run in. It is part of their cache keys, so it is found without importing torch."""

import os
import shutil
from functools import cache
from pathlib import Path

from unghost.options import Runtime
from unghost.options.values import EncoderPrecision

# Under these values of ONEDNN_MAX_CPU_ISA, bfloat16 is emulated, and is slower than float32.
_LIMITS_WITHOUT_BFLOAT16 = {"SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX2_VNNI_2", "AVX512_CORE", "AVX512_CORE_VNNI"}


def encoder_precision(runtime: Runtime) -> EncoderPrecision:
    """The one asked for, or else bfloat16 on a CPU that computes in it, and float32 on any other or on a GPU.

    int8 is never chosen unasked, since it moves some AUCs by more than 0.002.
    """
    if runtime.encoder_dtype:
        return runtime.encoder_dtype
    if _may_run_on_a_gpu(runtime.device):
        return "float32"
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA") or os.environ.get("DNNL_MAX_CPU_ISA", "")
    return "bfloat16" if _processor_has_bfloat16() and limit.upper() not in _LIMITS_WITHOUT_BFLOAT16 else "float32"


def _may_run_on_a_gpu(device: str | None) -> bool:
    if device in (None, "auto"):
        return any(map(shutil.which, ("nvidia-smi", "rocm-smi")))
    return device != "cpu"


@cache
def _processor_has_bfloat16() -> bool:
    description = Path("/proc/cpuinfo")
    return description.exists() and "avx512_bf16" in description.read_text()
