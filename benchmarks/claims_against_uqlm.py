"""Checking long answers against their samples: unghost and uqlm 0.6.7, with the same entailment model and samples.

    python benchmarks/claims_against_uqlm.py DATA UQLM_PYTHON [--replies 10]

UQLM_PYTHON is the interpreter of an environment that has uqlm. Model loading is left out on both sides, and we use no
cache. uqlm is handed the sentences, whereas our time includes splitting the reply and weighing the evidence.
"""

import argparse
import json
import subprocess
from pathlib import Path

from against_generate import FLOATS
from long_answers import Row, evidence_on, wikibio
from timing import faster, timed

from unghost.guard.claims import weigh_claims
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders, Runtime
from unghost.verifiers.claims.local import ENGLISH_CHECKER

UQLM_SIDE = """
import json, sys, time
from uqlm.longform.luq.unit_response import UnitResponseScorer

given = json.load(sys.stdin)
scorer = UnitResponseScorer(nli_model_name=given["model"], device="cpu")
scorer.evaluate([["Load it."]], [["Load the model."]])
start = time.perf_counter()
scorer.evaluate(given["sentences"], given["samples"])
print(time.perf_counter() - start)
"""


def uqlm_seconds(python: Path, rows: list[Row]) -> float:
    given = {
        "model": ENGLISH_CHECKER,
        "sentences": [[row.reply[start:end] for start, end in row.sentences] for row in rows],
        "samples": [row.samples for row in rows],
    }
    done = subprocess.run(
        [python, "-c", UQLM_SIDE], input=json.dumps(given), check=True, capture_output=True, text=True
    )
    return float(done.stdout.split()[-1])


def our_seconds(rows: list[Row], precision: str) -> float:
    encoders = EncoderSuite(Encoders(), Runtime(device="cpu", encoder_dtype=precision), cache=None)
    encoders.entailment_named(ENGLISH_CHECKER)([("Load the model.", "Load it.")])

    def check() -> None:
        for row, evidence in zip(rows, evidence_on(rows, encoders), strict=True):
            weigh_claims(row.attempt, evidence)

    return timed(check)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("uqlm_python", type=Path)
    parser.add_argument("--replies", type=int, default=10)
    options = parser.parse_args()
    rows = wikibio(options.data, samples=3, reference=False)[: options.replies]
    pairs = sum(len(row.sentences) * len(row.samples) for row in rows)
    theirs = uqlm_seconds(options.uqlm_python, rows)
    for precision in FLOATS:
        work = f"{pairs} pairs of a sentence and a sample, {precision}"
        print(" | ".join(faster(work, "uqlm", theirs, our_seconds(rows, precision))))


if __name__ == "__main__":
    main()
