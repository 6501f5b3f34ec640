"""The time to check an answer against 100,000 passages, and against 1,000,000."""

from dataclasses import replace
from itertools import product

import numpy as np
from inputs import SYLLABLES, write
from timing import seconds, timed

from unghost.answers.interpreter import Interpreter
from unghost.corpus.records import Prompt
from unghost.models.encoders.suite import EncoderSuite
from unghost.options import Encoders, Rules, Runtime
from unghost.verifiers.documents import open_documents
from unghost.verifiers.protocol import Stance, Statement

WORDS = np.array(["".join(syllables) for syllables in product(SYLLABLES, repeat=3)])
KINDS = ["museum", "library", "school", "hospital", "theatre"]
QUESTIONS = 40


def fact(number):
    """A made-up institution and its founder. Every passage has one, so the question's other words match them all."""
    first, second = divmod(number, 1000)
    name = f"{WORDS[-1 - 7 * first].title()} {WORDS[200_000 + 7 * second].title()} {KINDS[number % len(KINDS)]}"
    return name, f"{WORDS[100_000 + number % 997].title()} {WORDS[110_000 + number % 50_021].title()}"


def passages(count):
    """Each has its fact and 50 words drawn by Zipf's law."""
    random = np.random.default_rng(0)
    for number in range(count):
        name, founder = fact(number)
        filler = " ".join(WORDS[random.zipf(1.2, 50) % 100_000].tolist())
        yield {"title": name, "text": f"The {name} was founded by {founder}. {filler.capitalize()}."}


def statements(count):
    """Every second answer names another institution's founder."""
    for position, number in enumerate(np.random.default_rng(1).integers(count, size=QUESTIONS).tolist()):
        _, founder = fact(number + position % 2)
        yield Statement(Prompt(str(position), f"Who founded the {fact(number)[0]}?"), founder, founder)


def documents(folder, arguments, sizes=(100_000, 1_000_000)):
    """Nothing is cached between questions, and the models are loaded before the clock starts."""
    suite = EncoderSuite(Encoders(), Runtime(device="cpu"))
    interpreter = Interpreter(Rules(), suite)
    times = {"Indexing": [], "A question, read by the models": [], "A question, by words alone": []}
    indexing, by_models, by_words = times.values()
    for size in sizes:
        table = write(folder / f"passages-{size}.jsonl", passages(size))
        elapsed, verifier = timed(lambda table=table: open_documents(table, interpreter, suite))
        indexing.append(elapsed)
        asked = list(statements(size))
        verifier.verify(asked[:2])
        for with_models, each in ((True, by_models), (False, by_words)):
            verify = replace(verifier, with_models=with_models).verify
            elapsed, evidence = timed(lambda verify=verify, asked=asked: verify(asked))
            assert all(item.stance is Stance.SUPPORTS for item in evidence[::2])
            each.append(elapsed / QUESTIONS)
    for work, (few, many) in times.items():
        yield (
            f"{work}, {sizes[1]:,} passages",
            f"{sizes[0]:,}",
            seconds(few),
            seconds(many),
            f"{many / few:.2g}x the time",
        )
