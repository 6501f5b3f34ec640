"""Small corpora whose states are known by construction."""

import json
from pathlib import Path

import numpy as np

FIXTURES = Path(__file__).parents[1] / "fixtures"
RESPONSES = {
    "correct": ["Lima", "Lima", "Lima"],
    "lucky": ["Cusco", "Cusco", "Lima"],
    "ghost": ["Cusco", "Cusco", "Cusco"],
    "flickering": ["Cusco", "Quito", "Bogota"],
    "abstained": ["I don't know.", "I don't know.", "Cusco"],
}
CITIES = ["Cusco", "Quito", "Bogota", "Oslo", "Accra", "Hanoi", "Perth", "Turin", "Nantes", "Leeds"]


def row(number, kind, **columns):
    question = f"What is the capital of country {number}?"
    return {"id": f"q{number}", "question": question, "answers": ["Lima"], "responses": RESPONSES[kind], **columns}


def rows(**counts):
    return [row(i, kind) for i, kind in enumerate(kind for kind, count in counts.items() for _ in range(count))]


def write_lines(path, items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items), encoding="utf-8")
    return path


def simulated(n, seed=0, k=3, model="author", verifier_seed=None):
    """A model that knows some answers, believes wrong ones or guesses, and a verifier that knows the easy ones."""
    random, own, second = np.random.default_rng(seed), [], []
    other = np.random.default_rng([1, verifier_seed or 0])
    for i in range(n):
        kind = random.choice(["knows", "believes", "guesses"], p=[0.5, 0.25, 0.25])
        favourite = "Lima" if kind == "knows" else random.choice(CITIES)
        steady = 0.1 if kind == "guesses" else 0.88
        responses = [str(favourite if random.random() < steady else random.choice(CITIES)) for _ in range(k)]
        opinions = ["Lima" if random.random() < 0.75 else str(random.choice(CITIES)) for _ in range(k)]
        if verifier_seed is not None:  # another verifier of the same answers
            opinions = ["Lima" if other.random() < 0.75 else str(other.choice(CITIES)) for _ in range(k)]
        logprobs = [[-float(random.gamma(2, 0.2 if kind == "knows" else 0.35))] for _ in range(k)]
        shared = {"id": f"q{i}", "question": f"What is the capital of country {seed}x{i}?", "dataset": "ab"[i % 2]}
        own.append(shared | {"answers": ["Lima"], "responses": responses, "logprobs": logprobs, "model": model})
        second.append(shared | {"responses": opinions, "model": "second"})
    return own, second
