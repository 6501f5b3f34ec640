"""Other models as verifiers, with no labels: how well they rank Ghosts, what they cost, and how well they count errors.

The reported questions are the TriviaQA questions that Llama-2, Mistral and EVOUNA's five systems all answered. The
default rates were chosen on the other questions, which `--development` scores. The rule for answers that stop short
came from the reported ones, so they are validation data.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import unghost
from unghost.analysis.detectability import GHOST, LEFT_OUT, OTHER_ERROR, RIGHT, Classes, detectability
from unghost.analysis.estimate import estimate_errors, review_rows
from unghost.options import Statistics
from unghost.stats.estimate import share

K = 3
SMALL_MODELS = {"Llama-2": "triviaqa_llama2-7b-chat_k10.jsonl", "Mistral": "triviaqa_mistral-7b-instruct_k10.jsonl"}
SYSTEMS = ("gpt4", "newbing", "chatgpt", "fid", "gpt35")  # by their accuracy on the development questions
DRAWS_OF_LABELS = 1000


def key(question):
    return " ".join(question.casefold().split())


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def read_models(data):
    """Each model's rows, by question. EVOUNA's carry the verdicts of its human judges."""
    models = defaultdict(dict)
    for name, file in SMALL_MODELS.items():
        for row in lines(data / "generations" / file):
            kept = {"question": row["question"], "answers": row["answers"], "responses": row["responses"][:K]}
            models[name][key(row["question"])] = kept | {"model": name}
    for row in lines(data / "judged" / "evouna_triviaqa.jsonl"):
        kept = {"question": row["question"], "responses": [row["response"]], "model": row["model"]}
        models[row["model"]][key(row["question"])] = kept | {"judged_right": row["human_correct"]}
    return models


def without_gold(rows, questions):
    return [{name: rows[question][name] for name in ("question", "responses", "model")} for question in questions]


def on_demand(name, rows):
    """A model that replays its first recorded reply."""

    def model(question):
        return rows[key(question)]["responses"][0]

    model.__name__ = name
    return model


def graded(rows, questions):
    return unghost.audit([rows[question] for question in questions], signals=["length"]).settings[0].study


def ghost_classes(study):
    served = np.array([verdict.served_correct for verdict in study.verdicts], dtype=float)
    kinds = np.select([served == 1, (served == 0) & study.ghost, served == 0], [RIGHT, GHOST, OTHER_ERROR], LEFT_OUT)
    return Classes(kinds, study.plurality, study.strata, study.groups)


def judged_classes(rows, questions):
    """A system with one reply has no regimes, so every error that the judges found counts."""
    kinds = np.array([RIGHT if rows[question]["judged_right"] else GHOST for question in questions])
    return Classes(kinds, np.ones(len(kinds)), np.zeros(len(kinds), dtype=int))


def shown(figure, form=".3f"):
    return f"{figure.value:{form}} ({figure.low:{form}}–{figure.high:{form}})"


def report(label, checks, classes):
    risks = np.array([check.risk for check in checks], dtype=float)
    flagged = np.array([check.flagged for check in checks])
    risks[np.isnan(risks) & flagged] = 0.5  # an answer that could not be checked still counts
    ghost_auc = detectability(risks, classes, Statistics()).ghost_auc
    counted = (classes.of != LEFT_OUT) & ~np.isnan(risks)
    right = counted & (classes.of == RIGHT)
    print(
        f"{label:42} AUC {shown(ghost_auc)}  recall {flagged[counted & (classes.of == GHOST)].mean():4.0%}"
        f"  false alarms {flagged[right].mean():5.1%}  verifiers {np.mean([len(c.evidence) for c in checks]):.2f}"
        f"  mean risk {risks[counted].mean():.1%}, wrong {1 - right.sum() / counted.sum():.1%}"
    )


def rank(name, others, models, questions, classes):
    """Report each way of checking one model, and give the verdicts with every verifier."""
    log = without_gold(models[name], questions)
    recorded = {other: without_gold(models[other], questions) for other in others}
    with_all = list(unghost.check(log, verifier=list(recorded.values())))
    report(f"{name} by {len(others)} recorded", with_all, classes)
    if len(others) > 1:
        asked = [on_demand(other, models[other]) for other in others]
        report(f"{name} by {len(others)} on demand", list(unghost.check(log, verifier_model=asked)), classes)
        for other in (others[0], others[-1]):
            report(f"{name} by {other} alone", list(unghost.check(log, verifier=[recorded[other]])), classes)
    return with_all


def keeping_labels(study, rows):
    kept = set(rows)
    verdicts = [
        verdict if row in kept else verdict._replace(served_correct=None) for row, verdict in enumerate(study.verdicts)
    ]
    return replace(study, verdicts=verdicts)


def count_errors(study, checks, labels=100):
    """The estimate with no labels, and then with many random draws of a few."""
    rows = [row for row, verdict in enumerate(study.verdicts) if verdict.served_correct is not None]
    study = study.take(rows)
    checks = [checks[row] for row in rows]
    wrong = np.array([not verdict.served_correct for verdict in study.verdicts])
    truths = {"wrong_share": wrong.mean(), "repeated_share": (study.plurality[wrong] > 0.5).mean()}
    unlabelled = keeping_labels(study, [])
    guess = estimate_errors(unlabelled, checks, Statistics())
    estimates = [
        estimate_errors(keeping_labels(study, review_rows(unlabelled, labels, seed)), checks, Statistics(seed=seed))
        for seed in range(DRAWS_OF_LABELS)
    ]
    for name, truth in truths.items():
        low, high = np.transpose([(vars(each)[name].low, vars(each)[name].high) for each in estimates])
        print(
            f"    {name}: truly {truth:.1%}; with no labels {shown(vars(guess)[name], '.1%')}; with {labels} labels "
            f"{np.mean(high - low):.1%} wide, and covers {np.mean((low <= truth) & (truth <= high)):.1%}"
        )
    for count in (labels, 3 * labels):
        alone = share(round(count * wrong.mean()), count, "")
        print(f"    wrong_share from {count} labels alone: {alone.high - alone.low:.1%} wide")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with generations/ and judged/")
    parser.add_argument("--development", action="store_true", help="score the questions that are not reported")
    arguments = parser.parse_args()
    models = read_models(arguments.data)
    in_all = set.intersection(*map(set, models.values()))
    if arguments.development:
        questions = sorted(set(models["gpt4"]) - in_all)
        for name in SYSTEMS:
            others = [other for other in SYSTEMS if other != name]
            rank(name, others, models, questions, judged_classes(models[name], questions))
        questions = sorted(set(models["Llama-2"]) & set(models["Mistral"]) - in_all)
        panel = []
    else:
        questions = sorted(in_all)
        panel = list(SYSTEMS)
    print(f"{len(questions)} questions")
    for name, other in (("Llama-2", "Mistral"), ("Mistral", "Llama-2")):
        study = graded(models[name], questions)
        count_errors(study, rank(name, [*panel, other], models, questions, ghost_classes(study)))


if __name__ == "__main__":
    main()
