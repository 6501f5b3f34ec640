"""Single parts: the statistics, the server sampler and a guard's arithmetic."""

import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from inputs import generations
from sklearn.metrics import roc_auc_score
from timing import faster, seconds, timed

import unghost
from unghost.analysis.detectability import Classes, detectability
from unghost.guard.scorer import Scorer
from unghost.options import Statistics
from unghost.stats.linear import Linear

LATENCY = 0.2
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
