"""Time unghost beside a peer or a baseline on the same work, and print a Markdown table.

With no names, every benchmark runs: about an hour on 2 cores. The first run installs uqlm in .venv-uqlm, and
CTranslate2 in .venv-ctranslate2.
"""

import argparse
import os
import tempfile
from pathlib import Path

import against_ctranslate2
import against_generate
import against_uqlm
import at_scale
import in_parts
import many_passages
import on_gpu

BENCHMARKS = {
    "sampling": against_generate.sampling,
    "ctranslate2": against_ctranslate2.sampling,
    "unpooled": against_generate.unpooled,
    "diffusion": against_generate.diffusion,
    "gpu": on_gpu.everything,
    "encoders": against_uqlm.encoders,
    "whole": against_uqlm.whole_job,
    "statistics": in_parts.statistics,
    "server": in_parts.server,
    "guard": in_parts.guard,
    "probe": in_parts.probe,
    "commands": at_scale.commands,
    "growth": at_scale.growth,
    "documents": many_passages.documents,
    "million": at_scale.million,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(BENCHMARKS))
    parser.add_argument("--generations", type=Path, help="recorded generations, for encoders and million")
    parser.add_argument("--uqlm", type=Path, default=Path(".venv-uqlm"), help="the environment that holds uqlm")
    parser.add_argument("--ctranslate2", type=Path, default=Path(".venv-ctranslate2"), help="and that for CTranslate2")
    parser.add_argument("--older", type=Path, help="a checkout of an older unghost, to time the probe against")
    arguments = parser.parse_args()
    print("| Work | Against | Theirs | Ours | Ratio |\n|---|---|--:|--:|--:|")
    for name in arguments.names or BENCHMARKS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["UNGHOST_CACHE"] = f"{folder}/cache"
            for row in BENCHMARKS[name](Path(folder), arguments):
                print("|", " | ".join(row), "|", flush=True)
