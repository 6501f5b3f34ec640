"""How the commands grow with their input."""

import json
import re

from inputs import generations, repeated, write
from timing import command, seconds, timed

import unghost

TEXT = "disagreement,first_sentence,lexical,length"
WORD = re.compile(r"\w+")


def audit(folder, count, **shape):
    return command("audit", write(folder / "g.jsonl", generations(count, **shape)), "--signals", TEXT)


def commands(folder, _):
    """Each command, and its Python function with imports already done."""
    yield "`unghost --help`", "", "", seconds(min(command("--help")[0] for _ in range(3))), ""
    for count in (1000, 30_000):
        source, guard = write(folder / "g.jsonl", generations(count)), folder / "guard"
        for name, sources, flags, options in (
            ("audit", [source], ["--signals", TEXT], {"signals": TEXT}),
            ("grade", [source], [], {}),
            ("compare", [source, source], [], {}),
            ("fit", [source], ["-o", guard], {}),
            ("check", [guard, source], [], {}),
        ):
            function = getattr(unghost, name)
            outside, inside = (
                command(name, *sources, *flags)[0],
                timed(lambda f=function, s=sources, o=options: f(*s, **o))[0],
            )
            yield f"`{name}`, {count:,} questions", "", "", f"{seconds(outside)} ({seconds(inside)} in Python)", ""
        with_page = command("audit", source, "--signals", TEXT, "--html", folder / "report.html")[0]
        yield f"`audit --html`, {count:,} questions", "", "", seconds(with_page), ""


def growth(folder, _):
    for work, against, count, large, small in (
        ("Audit of 2,000 questions at K = 100", "K = 10", 2000, {"k": 100}, {"k": 10}),
        ("Audit of 1,000 questions with 2,000-word responses", "200 words", 1000, {"words": 2000}, {"words": 200}),
    ):
        (before, _), (after, _) = (audit(folder, count, **shape) for shape in (small, large))
        yield work, against, seconds(before), seconds(after), f"{after / before:.1f}x the time"


def parse_and_split(path):
    """The least that any audit must do, in plain Python."""
    with path.open(encoding="utf-8") as file:
        for line in file:
            row = json.loads(line)
            for text in (row["question"], *row["answers"], *row["responses"]):
                WORD.findall(text.lower())


def million(folder, arguments):
    sources = {"made-up names": generations(1_000_000)}
    if arguments.generations:
        sources["recorded answers"] = repeated(arguments.generations, 1_000_000)
    for kind, rows in sources.items():
        path = write(folder / "g.jsonl", rows)
        seconds_taken, memory = command("audit", path, "--signals", TEXT)
        floor, _ = timed(lambda path=path: parse_and_split(path))
        yield (
            f"Audit of 1,000,000 questions, with {kind}",
            "parsing and splitting its words",
            seconds(floor),
            f"{seconds(seconds_taken)}, {memory:.2f} GB",
            f"{seconds_taken / floor:.1f}x the time",
        )
