"""How the commands grow with their input."""

from inputs import generations, write
from timing import command, seconds, timed

import unghost

TEXT = "disagreement,first_sentence,lexical,length"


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


def million(folder, _):
    (before, _), (after, memory) = (audit(folder, count) for count in (100_000, 1_000_000))
    yield (
        "Audit of 1,000,000 questions",
        "100,000",
        seconds(before),
        f"{seconds(after)}, {memory:.1f} GB",
        f"{after / before:.1f}x the time",
    )
