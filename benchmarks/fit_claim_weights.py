"""Fit src/unghost/guard/weights/claims.json.

    python benchmarks/fit_claim_weights.py DATA

Each form of evidence has its own logistic regression, and so have passages and samples together.
Model outputs are cached, so only the first run is slow.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random

import numpy as np
from long_answers import Row, cached_encoders, evidence_on, ragtruth, wikibio, with_other_replies
from made_errors import altered, terse
from scipy.optimize import minimize
from scipy.special import expit

from unghost.guard.claims import ClaimWeights
from unghost.models.encoders.suite import EncoderSuite
from unghost.verifiers.claims import WORDS
from unghost.verifiers.claims.checker import REPEATED
from unghost.verifiers.claims.local import ENGLISH_CHECKER

WEIGHTS = Path(__file__).parents[1] / "src/unghost/guard/weights/claims.json"
PENALTY = 1.0
SUMMARY_PROMPTS = 30

# There are no labelled rows for these, so they are set by judgement.
UNFITTED = ClaimWeights(
    features={
        "chat.supported": -3.5,
        "chat.unsupported": 1.5,
        "chat.contradicted": 2.5,
        "tagger.marked": 1.0,
        "yes_no.bias": -1.0,
        "yes_no.entailment": -1.6,
        "yes_no.contradicted": 1.0,
    },
    with_samples={},
    function=4.0,
    second_opinion=1.0,
    other_claims=0.5,
    plain_fault=0.55,
    threshold=0.3,
)
# A weight may not have the wrong sign, whatever the data say. Those not listed here may only raise the risk.
LOWERING = {"closeness", "entailment", "reply_entailed", "beside_question", "read_same", "read_same_surely"}
LOWERING |= {"nearby_entailment", "opens_reply", "introduces", "cites", "sums_up"}
# Features that did not help a form out of fold.
LEFT_OUT = {
    "prose": {"reply_entailed", "lacking_share", "new_and_not_entailed"},
    "reply": {
        "is_item",
        "sums_up",
        "cites",
        "introduces",
        "lacking_here_only",
        "nearby_entailment",
        "absent_numbers",
        "lacking_words",
    }
    | {"lacking_share", "new_and_not_entailed", "reply_entailed", "reply_lacking_numbers", "opening_contradicted"},
    "record": {"is_item", "cites"},
}


@dataclass(frozen=True)
class Example:
    """One claim's features of one form, or of two.

    Rows of a named `stratum` have a base rate of their own, which is not kept.
    """

    group: str
    features: dict[str, float]
    wrong: bool
    weight: float
    stratum: str | None

    @cached_property
    def forms(self) -> tuple[str, ...]:
        return tuple(name.removesuffix(".bias") for name in self.features if name.endswith(".bias"))


def examples_of(
    rows: Sequence[Row], encoders: EncoderSuite, weight: float = 1.0, stratum: str | None = None
) -> list[Example]:
    """A row with both passages and samples gives one example with the features of both."""
    examples = []
    for checker in (ENGLISH_CHECKER, WORDS):
        for row, by_claim in zip(rows, evidence_on(rows, encoders, checker), strict=True):
            for wrong, evidence in zip(row.claim_labels, by_claim, strict=True):
                features = {name: value for item in evidence for name, value in item.features.items()}
                features.pop(REPEATED, None)
                examples.append(Example(row.group, features, wrong, weight, stratum))
    return examples + [_without_reader(example) for example in examples if "answer_reader.bias" in example.features]


def _without_reader(example: Example) -> Example:
    """The same answer as it is judged in other languages, and against other replies."""
    features = {
        name.replace("answer_reader.", "answer_entailment."): value
        for name, value in example.features.items()
        if ".read_" not in name
    }
    return replace(example, features=features)


def training_examples(data: Path, encoders: EncoderSuite) -> list[Example]:
    questions = ragtruth(data, "qa")
    reported = {row.group for row in questions}
    extra = [row for row in ragtruth(data, "extra", "qa") if row.group not in reported]
    summaries = ragtruth(data, "extra", "summary")
    chosen = sorted({row.group for row in summaries})[::3][:SUMMARY_PROMPTS]
    answers = terse(data, Random(0))
    records = ragtruth(data, "data2txt")
    return [
        *examples_of(questions, encoders),
        *examples_of(extra, encoders, 1.0, "chosen for errors"),
        *examples_of([row for row in summaries if row.group in chosen], encoders, 0.2, "summaries"),
        *examples_of(altered(extra + summaries[::2], Random(0)), encoders, 0.1, "made errors"),
        *examples_of(records, encoders),
        *examples_of(altered(records, Random(0)), encoders, 0.5),
        *examples_of(wikibio(data, samples=0, reference=True), encoders, 0.3, "biographies"),
        *examples_of(wikibio(data, samples=3, reference=False), encoders),
        *examples_of(wikibio(data, samples=3, reference=True), encoders),
        *examples_of(with_other_replies(extra), encoders, 0.3),
        *examples_of([row for row in answers if not row.wrong], encoders),
        *examples_of([row for row in answers if row.wrong], encoders, 0.2),  # so that about one in five is wrong
    ]


def fit(examples: Sequence[Example]) -> ClaimWeights:
    by_forms = defaultdict(list)
    for example in examples:
        by_forms[example.forms].append(example)
    features = dict(UNFITTED.features)
    for forms in sorted(by_forms):
        if len(forms) == 1 and forms != ("yes_no",):
            features |= _regression(by_forms[forms])
    with_samples = {}
    for method in ("entailment", "words"):
        with_samples |= _regression(by_forms[f"prose_{method}", f"reply_{method}"])
    return replace(UNFITTED, features=features, with_samples=with_samples)


def _regression(examples: Sequence[Example]) -> dict[str, float]:
    names = sorted({name for example in examples for name in example.features if not _is_left_out(name)})
    strata = sorted({example.stratum for example in examples if example.stratum})
    table = np.array(
        [
            [example.features.get(name, 0.0) for name in names] + [example.stratum == stratum for stratum in strata]
            for example in examples
        ]
    )
    wrong = np.array([example.wrong for example in examples], float)
    weight = np.array([example.weight for example in examples])
    bounds = [_bounds(name.partition(".")[2]) for name in names] + [(None, None)] * len(strata)
    penalty = np.array([0.0 if bound == (None, None) else PENALTY for bound in bounds])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = table @ weights
        value = weight @ (np.logaddexp(0, log_odds) - wrong * log_odds) + penalty @ weights**2 / 2
        return value, table.T @ (weight * (expit(log_odds) - wrong)) + penalty * weights

    fitted = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B").x
    return {name: round(float(value), 3) for name, value in zip(names, fitted, strict=False) if round(value, 3)}


def _is_left_out(feature: str) -> bool:
    form, _, name = feature.partition(".")
    return name in LEFT_OUT.get(form.partition("_")[0], ())


def _bounds(name: str) -> tuple[float | None, float | None]:
    if name == "bias":
        return None, None
    return (None, 0.0) if name in LOWERING else (0.0, None)


if __name__ == "__main__":
    fitted_weights = fit(training_examples(Path(sys.argv[1]), cached_encoders()))
    WEIGHTS.write_text(json.dumps(fitted_weights.to_dict(), indent=2) + "\n")
