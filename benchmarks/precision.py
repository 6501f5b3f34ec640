"""How far the encoders' faster precisions move the AUCs of the entailment signals."""

import argparse
from pathlib import Path

import orjson

import unghost

SIGNALS = "semantic_entropy,semantic_sets,contradiction,selfcheck_nli,degree,eigenvalues,eccentricity,kernel_entropy"
AUCS = ["auc", "ghost_auc", "flickering_auc", "matched_ghost_auc"]
SOURCES = [  # the file, how many of its last questions, and K
    ("triviaqa_llama2-7b-chat_k10", 900, 3),
    ("triviaqa_mistral-7b-instruct_k10", 900, 3),
    ("triviaqa_llama2-7b-chat_k10", 500, 10),
    ("three_sets_smollm2-1.7b_k3_logprobs", 900, 3),
    ("three_sets_smollm2-1.7b_k3_logprobs", 2112, 3),
]


def aucs(rows, k, precision):
    return unghost.audit(rows, signals=SIGNALS, k=k, reader="rules", encoder_dtype=precision).to_frame()[AUCS]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data, with generations/")
    folder = parser.parse_args().data / "generations"
    print("| Questions | Precision | All errors | Ghost | Flickering | Matched Ghost |\n|---|---|--:|--:|--:|--:|")
    for name, count, k in SOURCES:
        rows = [orjson.loads(line) for line in (folder / f"{name}.jsonl").read_bytes().splitlines()[-count:]]
        exact = aucs(rows, k, "float32")
        for precision in ("bfloat16", "int8"):
            changes = aucs(rows, k, precision) - exact
            largest = [f"{changes[column].abs().max():.4f}" for column in AUCS]
            print("|", " | ".join([f"{count} of {name}, K = {k}", precision, *largest]), "|", flush=True)
