"""Claim checking on RAGTruth and WikiBio, beside the length of the reply.

    python benchmarks/claims.py DATA [--checker words]

The weights are fitted afresh without the rows that they are measured on, and the threshold is the shipped one.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import numpy as np
from fit_claim_weights import Example, fit, training_examples
from long_answers import Row, cached_encoders, evidence_on, overlap, ragtruth, wikibio, with_other_replies
from made_errors import terse
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from unghost.answers.splitting import claims_of
from unghost.guard.claims import ClaimWeights, weigh_claims
from unghost.verifiers.claims import ClaimEvidence

FOLDS = 5
RESAMPLES = 500
Metric = Callable[[np.ndarray, np.ndarray], float]


def out_of_fold(examples: Sequence[Example], rows: Sequence[Row]) -> dict[str, ClaimWeights]:
    """For each prompt, weights that were fitted without it."""
    groups = sorted({row.group for row in rows})
    weights = {}
    for fold in range(FOLDS):
        left_out = set(groups[fold::FOLDS])
        weights |= dict.fromkeys(left_out, fit([example for example in examples if example.group not in left_out]))
    return weights


def scored(row: Row, evidence: ClaimEvidence, weights: ClaimWeights) -> list[tuple[bool, float]]:
    """The label and the risk of the reply, or of each sentence where the data set is scored by sentence."""
    weighed = weigh_claims(row.attempt, evidence, weights)
    if not row.sentences:
        return [(bool(row.wrong), weighed.risk if weighed else 0.0)]
    claims = list(zip(claims_of(row.reply), weighed.claims, strict=True)) if weighed else []
    return [
        (
            row.is_wrong(sentence),
            max((risk for claim, risk in claims if overlap(sentence, (claim.start, claim.end))), default=0.0),
        )
        for sentence in row.sentences
    ]


def with_interval(metric: Metric, wrong: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> str:
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    random = np.random.default_rng(0)
    drawn = [
        np.concatenate([members[i] for i in random.integers(len(members), size=len(members))]) for _ in range(RESAMPLES)
    ]
    low, high = np.quantile([metric(wrong[rows], scores[rows]) for rows in drawn], [0.025, 0.975])
    return f"{metric(wrong, scores):.3f} ({low:.2f}-{high:.2f})"


def report(
    title: str, rows: Sequence[Row], evidence: dict[Row, ClaimEvidence], weights: dict[str, ClaimWeights]
) -> None:
    items = [(row, *item) for row in rows for item in scored(row, evidence[row], weights[row.group])]
    groups = np.array([row.group for row, _, _ in items])
    lengths = np.array([len(row.reply) for row, _, _ in items])
    wrong = np.array([label for _, label, _ in items])
    risks = np.array([risk for _, _, risk in items])
    flagged = risks > weights[rows[0].group].threshold
    print(f"{title}: {len(items)} scored, {wrong.mean():.0%} wrong, mean risk {risks.mean():.0%}")
    if rows[0].sentences:
        precision = with_interval(average_precision_score, wrong, risks, groups)
        print(f"  average precision {precision}, length {average_precision_score(wrong, lengths):.3f}")
        return
    print(f"  AUC {with_interval(roc_auc_score, wrong, risks, groups)}, length {roc_auc_score(wrong, lengths):.3f}")
    length_f1 = max(f1_score(wrong, lengths >= cut) for cut in np.quantile(lengths, np.linspace(0, 1, 50)))
    print(f"  F1 {with_interval(f1_score, wrong, flagged, groups)}, length at its best threshold {length_f1:.3f}")
    print(f"  catches {flagged[wrong].mean():.0%}, false alarms {flagged[~wrong].mean():.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--checker", help="words, or another entailment model")
    options = parser.parse_args()
    encoders = cached_encoders()
    sets = {
        "RAGTruth QA": ragtruth(options.data, "qa"),
        "RAGTruth QA, with two other replies as samples": with_other_replies(ragtruth(options.data, "qa")),
        "RAGTruth data-to-text": ragtruth(options.data, "data2txt"),
        "WikiBio, 3 samples": wikibio(options.data, samples=3, reference=False),
        "WikiBio, 3 samples and the reference": wikibio(options.data, samples=3, reference=True),
        "Terse answers with passages": terse(options.data, Random(0)),
    }
    examples = training_examples(options.data, encoders)
    by_prompt = out_of_fold(examples, [row for rows in sets.values() for row in rows])
    for name, rows in sets.items():
        evidence = dict(zip(rows, evidence_on(rows, encoders, options.checker), strict=True))
        report(f"{name}, out of fold", rows, evidence, by_prompt)


if __name__ == "__main__":
    main()
