"""Single parts: the statistics, the server sampler, a guard's arithmetic and fitting a probe."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from inputs import generations
from sklearn.metrics import roc_auc_score
from timing import command, faster, seconds, timed

import unghost
from unghost.analysis.detectability import Classes, detectability
from unghost.corpus.records import Sample
from unghost.guard.scorer import Scorer
from unghost.options import Statistics
from unghost.stats.linear import Linear

LATENCY = 0.2
# How far apart right and wrong answers lie in each recorded layer. A probe on every layer is the most work.
SEPARATIONS = {"one layer is best": (1.0, 3.0, 1.0, 1.0), "every layer adds": (2.2, 2.2, 2.2, 2.2)}
STATES = (3, 4, 2048)  # positions, layers and width, as recorded from SmolLM2-1.7B
MOCK = f"""
import time
from support.mock import mock_server
with mock_server(latency={LATENCY}) as server:
    print(server.url, flush=True)
    time.sleep(300)
"""


def statistics(*_):
    """The loop finds the two regimes' AUCs in each resample and shuffle. Ours finds every other figure as well."""
    random = np.random.default_rng(0)
    states = random.choice(3, 1000, p=[0.6, 0.25, 0.15])
    scores = random.normal(states)

    def gap(rows, classes):
        ghost, flickering = (np.flatnonzero((classes == 0) | (classes == regime)) for regime in (1, 2))
        return [roc_auc_score(classes[part] > 0, scores[rows][part]) for part in (ghost, flickering)]

    def loop():
        for _ in range(2000):
            rows = random.integers(1000, size=1000)
            gap(rows, states[rows])
            shuffled = states.copy()
            shuffled[states > 0] = random.permutation(states[states > 0])
            gap(np.arange(1000), shuffled)

    classes = Classes(states, random.random(1000), random.integers(4, size=1000))
    ours = np.median([timed(lambda: detectability(scores, classes, Statistics()))[0] for _ in range(5)])
    yield faster(
        "Bootstrap and permutation, 1,000 questions, B = 2,000", "a `roc_auc_score` loop", timed(loop)[0], ours
    )


def server(folder, _):
    with subprocess.Popen(
        [sys.executable, "-c", MOCK], cwd=Path(__file__).parents[1] / "tests", stdout=subprocess.PIPE
    ) as mock:
        try:
            url = mock.stdout.readline().decode().strip()
            unghost.sample(generations(1), "m", folder / "imports", base_url=url)
            for concurrency in (16, 64):
                questions = list(generations(25 * concurrency))
                run = folder / str(concurrency)
                ours, _ = timed(partial(unghost.sample, questions, "m", run, base_url=url, concurrency=concurrency))
                ideal = 75 * LATENCY
                work = f"Server at {LATENCY} s a reply, {concurrency} in flight"
                yield work, "the ideal", seconds(ideal), seconds(ours), f"{ideal / ours:.0%}"
        finally:
            mock.kill()


def guard(*_):
    """The largest guard's arithmetic, with a probe over four layers of width 4,096; and a text guard's whole check."""
    widths = {"disagreement": 4, "length": 6, "sequence_logprob": 5, "entropy": 4, "verifier": 7, "probe": 4 * 3 * 4096}
    features = {name: np.ones((1, width), np.float32) for name, width in widths.items()}
    scorer = Scorer({name: Linear(values[0], values[0], np.zeros(())) for name, values in features.items()}, 0.0)
    arithmetic, _ = timed(lambda: [scorer.risk(features) for _ in range(1000)])
    yield "A guard's arithmetic, one question", "", "", f"{arithmetic:.2f} ms", ""
    fitted = unghost.fit(generations(1000), resamples=100).guard
    new = list(generations(1000, seed=1))
    whole, _ = timed(lambda: [fitted.check(row["question"], row["responses"]) for row in new])
    yield "`Guard.check` on one question's text", "", "", f"{whole:.2f} ms", ""


def probe(folder, arguments):
    """The whole `fit` command on stand-in hidden states, with as many distinct answers as a small model gives."""
    if arguments.older and not (arguments.older / "src" / "unghost").is_dir():
        raise SystemExit(f"{arguments.older} is not a checkout of unghost")
    for number, (case, separations) in enumerate(SEPARATIONS.items()):
        run = _run_with_states(folder / f"run{number}", separations)
        ours, gigabytes = command("fit", run, "-o", folder / f"guard{number}")
        work = f"`fit` with a probe, 2,112 questions, where {case} ({gigabytes:.1f} GB)"
        if arguments.older:
            theirs, _ = command("fit", run, "-o", folder / f"older{number}", checkout=arguments.older)
            yield faster(work, "the older checkout", theirs, ours)
        else:
            yield work, "", "", seconds(ours), ""


def _run_with_states(path, separations):
    """Three data sets at K = 3. The states are noise, which a wrong answer shifts along one direction in each layer."""
    random = np.random.default_rng(0)
    shift = random.normal(size=STATES)
    shift *= np.array(separations)[:, None] / np.linalg.norm(shift, axis=(0, 2), keepdims=True)
    rows = {row["question"]: row for row in generations(2112)}

    def model(question):
        row = rows[question]
        text = row["responses"].pop()
        is_wrong = row["answers"][0] not in text
        states = (random.normal(size=STATES) + is_wrong * shift).astype(np.float16)
        return Sample(text, logprobs=[-random.random()], entropies=[random.random()], arrays=lambda: {"hidden": states})

    questions = [
        {"question": question, "answers": row["answers"], "dataset": f"set{number % 3}"}
        for number, (question, row) in enumerate(rows.items())
    ]
    unghost.sample(questions, model, path, k=3)
    return path
