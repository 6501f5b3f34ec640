"""CTranslate2's side of the benchmark. It runs in its own environment: ctranslate2_side.py PRECISION INPUT OUTPUT."""

import json
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import ctranslate2
from ctranslate2.converters import TransformersConverter

SETTINGS = {"sampling_temperature": 0.8, "sampling_topp": 0.95, "sampling_topk": 0, "max_length": 32}


def sample(precision, given):
    """The seconds at each batch size. The tokens that all prompts share are given as a static prompt."""
    with tempfile.TemporaryDirectory() as folder:
        TransformersConverter(given["model"]).convert(folder, quantization=precision, force=True)
        generator = ctranslate2.Generator(folder, compute_type=precision, intra_threads=given["threads"])
    settings = SETTINGS | {"static_prompt": given["shared"], "include_prompt_in_result": False}
    ctranslate2.set_random_seed(0)
    generator.generate_batch(given["prompts"][:1], **settings)
    seconds = {}
    for size in given["sizes"]:
        start = perf_counter()
        generator.generate_batch(given["prompts"], num_hypotheses=given["k"], max_batch_size=size, **settings)
        seconds[size] = perf_counter() - start
    return seconds


if __name__ == "__main__":
    precision, source, target = sys.argv[1:]
    Path(target).write_text(json.dumps(sample(precision, json.loads(Path(source).read_text()))))
