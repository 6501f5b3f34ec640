"""Fit the default guard's weights for answers, and measure them on data sets that they were not fitted on.

The first run reads the documents for about 1,800 answers, which takes about 10 minutes on one core.
"""

import argparse
import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from labelled_answers import MISTRAL, UNCOVERED, Sources, in_development
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import unghost
from unghost.corpus.sources import read_generations
from unghost.guard.default import AnswerWeights
from unghost.guard.weighing import AnswerWeigher
from unghost.options import Runtime
from unghost.signals.default_features import sample_features, token_features
from unghost.verifiers.models import RecordedModel
from unghost.verifiers.protocol import Cost, Stance

WEIGHTS = Path(unghost.__file__).with_name("guard") / "weights" / "answers.json"

WRONG_SHARE = 0.3  # every group is weighted to this share, so that no feature learns which model or data set it is
THRESHOLD = 0.5
PENALTY = 2.0
DISCOUNTS = {"samples": 0.85, "tokens": 0.5}  # how much of the model's own signals is lost once documents are heard

RAISES, LOWERS, EITHER = (0, None), (None, 0), (None, None)
BOUNDS = {
    ("samples", "sampled"): EITHER,
    ("samples", "dissent"): RAISES,
    ("tokens", "has_entropy"): EITHER,
    ("tokens", "entropy"): RAISES,
    ("tokens", "has_surprise"): EITHER,
    ("tokens", "surprise"): RAISES,
    ("documents", "covered"): RAISES,
    ("documents", "read"): LOWERS,
    ("documents", "rival"): RAISES,
    ("documents", "mentioned"): LOWERS,
    ("documents", "matched"): LOWERS,
    ("documents", "entailed"): LOWERS,
    ("documents", "words_covered"): RAISES,
    ("documents", "words_mentioned"): LOWERS,
    ("documents", "words_distinctive"): LOWERS,
    # A plain contradiction must flag an answer however sure the model is. The public data cannot teach that: its
    # passages often concern a namesake, and only one of its sets has yes-or-no questions.
    ("documents", "contradicted"): (1.5, None),
    ("documents", "chosen"): (None, -3.0),
    ("documents", "words_contradicted"): (4.0, None),
}


def features(answer, samples=True, tokens="all", documents="models"):
    """An answer's row of features, with only some of its evidence."""
    attempt = answer.attempt
    if tokens == "logprobs":
        attempt = attempt._replace(samples=tuple(sample._replace(entropies=None) for sample in attempt.samples))
    evidence = {"models": answer.by_models, "words": answer.by_words, None: None}[documents]
    kinds = {
        "samples": sample_features(attempt) if samples else {},
        "tokens": token_features(attempt) if tokens else {},
        "documents": evidence.features if evidence else {},
    }
    heard = kinds["documents"].get("heard", 0.0)
    return [kinds[kind].get(name, 0.0) * (1 - DISCOUNTS.get(kind, 0.0) * heard) for kind, name in BOUNDS]


def balanced(answers):
    """Each answer's weight, such that the same share of every group is wrong."""
    groups = np.array([answer.group for answer in answers])
    wrong = np.array([answer.wrong for answer in answers])
    weights = np.ones(len(answers))
    for group in set(groups):
        rows = groups == group
        for side, share in ((rows & wrong, WRONG_SHARE), (rows & ~wrong, 1 - WRONG_SHARE)):
            weights[side] *= share * rows.sum() / weights[side].sum()
    return weights


def fit(answers, copies=6):
    """Logistic regression with fixed signs. Each answer is seen several times, with evidence dropped at random."""
    random = np.random.default_rng(0)
    rows = []
    for answer in answers:
        for _ in range(copies):
            samples = random.random() < 0.6
            tokens = random.choice(["all", "logprobs", None])
            rows.append(features(answer, samples, tokens, random.choice(["models", "models", "words"])))
    table = np.array(rows)
    wrong = np.repeat([answer.wrong for answer in answers], copies)
    importance = np.repeat(balanced(answers), copies) / copies

    def loss(weights):
        log_odds = logit(WRONG_SHARE) + table @ weights
        value = importance @ (np.logaddexp(0, log_odds) - wrong * log_odds) + PENALTY * weights @ weights / 2
        return value, table.T @ (importance * (expit(log_odds) - wrong)) + PENALTY * weights

    return minimize(loss, np.zeros(len(BOUNDS)), jac=True, bounds=list(BOUNDS.values())).x


def guard_weights(fitted):
    by_kind = {}
    for (kind, name), weight in zip(BOUNDS, fitted, strict=True):
        by_kind.setdefault(kind, {})[name] = round(float(weight), 2)
    return AnswerWeights(round(float(logit(WRONG_SHARE)), 2), THRESHOLD, by_kind, DISCOUNTS)


@dataclass(frozen=True)
class Replayed:
    """A documents verifier that gives the evidence which was gathered before."""

    evidence: list
    name = "documents"
    kind = "documents"
    cost = Cost.FREE

    def verify(self, statements):
        return self.evidence


def risks_of(answers, weights, *verifiers):
    """The guard's own risks. An answer that it leaves unchecked gets the risk that the bias alone gives."""
    weighings, _ = AnswerWeigher(weights, verifiers, None, None).weigh([answer.attempt for answer in answers])
    return np.array([WRONG_SHARE if weighing.risk is None else weighing.risk for weighing in weighings])


def figures(answers, risks):
    """Ghost AUC against right answers, false alarms and Ghost recall."""
    ghost = np.array([answer.ghost for answer in answers])
    right = np.array([not answer.wrong for answer in answers])
    flagged = risks > THRESHOLD
    auc = roc_auc_score(ghost[ghost | right], risks[ghost | right])
    return [
        f"{ghost.sum()} / {right.sum()}",
        f"{auc:.3f}",
        f"{flagged[right].mean():.0%}",
        f"{flagged[ghost].mean():.0%}",
    ]


def measure(read, sampled, sources):
    left_out = {
        dataset: guard_weights(fit([answer for answer in read + sampled if answer.dataset != dataset]))
        for dataset in {answer.dataset for answer in read}
    }
    print("| Answers | Evidence | Ghosts / right | Ghost AUC | False alarms | Ghost recall |")
    print("|---|---|--:|--:|--:|--:|")
    for group in dict.fromkeys(answer.group for answer in read):
        answers = [answer for answer in read if answer.group == group]
        weights = left_out[answers[0].dataset]
        without_own = replace(weights, weights=weights.weights | {"samples": {}, "tokens": {}})
        by_models = Replayed([answer.by_models for answer in answers])
        risks = {
            "The model's own signals": risks_of(answers, weights),
            "Those, and documents by words": risks_of(answers, weights, Replayed([a.by_words for a in answers])),
            "Those, and documents": risks_of(answers, weights, by_models),
            "Documents alone": risks_of(answers, without_own, by_models),
        }
        if group == "Llama-2, TriviaQA":
            mistral = RecordedModel("Mistral", read_generations(sources.data / MISTRAL, {}), 3, sources.interpreter)
            risks["Own signals, documents and Mistral"] = risks_of(answers, weights, by_models, mistral)
        for evidence, of_answers in risks.items():
            print("|", " | ".join([group, evidence, *figures(answers, of_answers)]), "|")


def stances(read):
    print("\n| Answers | | Supports | Contradicts | Silent |\n|---|---|--:|--:|--:|")
    for name, uncovered in (("Covered questions", False), ("Other questions", True)):
        for kind, wrong in (("Right", False), ("Ghosts", True)):
            answers = [answer for answer in read if (answer.group == UNCOVERED) == uncovered and answer.wrong == wrong]
            shares = [np.mean([answer.by_models.stance is stance for answer in answers]) for stance in Stance]
            print("|", " | ".join([name, kind, *(f"{share:.0%}" for share in shares)]), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public data, with generations/, runs/ and documents/")
    parser.add_argument("--development", action="store_true", help="use only half of the questions")
    parser.add_argument("--encoder-dtype", help="the encoders' precision")
    parser.add_argument("--save", action="store_true", help="replace the weights that ship with unghost")
    arguments = parser.parse_args()
    sources = Sources(
        arguments.data,
        lambda question: in_development(question) or not arguments.development,
        Runtime(encoder_dtype=arguments.encoder_dtype),
    )
    read, sampled = list(sources.with_documents()), list(sources.without_documents())
    measure(read, sampled, sources)
    stances(read)
    if arguments.save:
        WEIGHTS.write_text(json.dumps(asdict(guard_weights(fit(read + sampled))), indent=2) + "\n")
