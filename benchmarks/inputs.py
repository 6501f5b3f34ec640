"""Inputs of any size. No two questions are the same, so no cache can carry one over to the next."""

import json
from itertools import cycle
from random import Random

SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
FORMS = ["Who wrote the novel {} {}?", "In which city was {} {} born?", "What is the capital of the province of {} {}?"]


def generations(count, k=3, words=0, seed=0):
    """Questions with three aliases: 60% known, 25% believed wrongly and 15% guessed. `words` pads each response."""
    random = Random(seed)

    def word():
        return "".join(random.choices(SYLLABLES, k=random.randint(2, 4))).title()

    def padding():
        return ". " + " ".join(word().lower() for _ in range(words)) if words else ""

    for i in range(count):
        gold, kind = f"{word()} {word()}", random.random()
        favourite = gold if kind < 0.6 else f"{word()} {word()}"
        steady = 0.1 if kind > 0.85 else 0.85
        answers = [favourite if random.random() < steady else f"{word()} {word()}" for _ in range(k)]
        yield {
            "id": f"q{i}",
            "question": random.choice(FORMS).format(word(), word()),
            "answers": [gold, f"{gold} {word()}", word()],
            "responses": [random.choice(["{}", "{}", "{}.", "It is {}."]).format(text) + padding() for text in answers],
        }


def repeated(path, count, k=3, aliases=5):
    """A file's recorded questions over and over, each time with a number after it and another K of its answers."""
    random = Random(0)
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    for i, row in zip(range(count), cycle(rows)):
        question, responses = f"{row['question']} ({i})", random.sample(row["responses"], k)
        yield {"id": f"q{i}", "question": question, "answers": row["answers"][:aliases], "responses": responses}


def write(path, rows):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path
