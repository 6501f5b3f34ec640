"""The precision that encoders run in. It is part of their cache keys, so it is found without importing torch."""

from functools import cache
from pathlib import Path

from unghost.options import Runtime
from unghost.options.values import EncoderPrecision


def encoder_precision(runtime: Runtime) -> EncoderPrecision:
    """The one asked for, or else bfloat16 on a processor that computes in it and float32 on any other."""
    if runtime.encoder_dtype:
        return runtime.encoder_dtype
    return "bfloat16" if _processor_has_bfloat16() else "float32"


@cache
def _processor_has_bfloat16() -> bool:
    description = Path("/proc/cpuinfo")
    return description.exists() and "avx512_bf16" in description.read_text()
