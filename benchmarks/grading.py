"""Agreement of the grader with a data set's own verdicts.

Questions are split in eight by a checksum of their text. The grader was developed on seven eighths. No row of the
last was read, but its totals were seen, so it is validation data.
"""

import argparse
import json
import zlib
from pathlib import Path

import unghost

WAYS = {"containment": {"protocol": "paper"}, "rules alone": {"reader": "rules"}, "default": {}}


def rows_of(path, part):
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    if part == "all":
        return list(rows)
    return [row for row in rows if (zlib.crc32(row["question"].encode()) % 8 == 7) == (part == "validation")]


def agreement(rows, options):
    """The shares of grades that match the verdicts, of passes that were judged wrong, and of replies left ungraded."""
    source = [
        {"question": row["question"], "answers": row["answers"], "responses": row.get("responses") or [row["response"]]}
        for row in rows
    ]
    ours = [correct for graded in unghost.grade(source, **options) for correct in graded.correct]
    theirs = [verdict for row in rows for verdict in row.get("expected") or [row["human_correct"]]]
    pairs = list(zip(ours, theirs, strict=True))
    passed = [verdict for correct, verdict in pairs if correct]
    agrees = sum(bool(correct) == verdict for correct, verdict in pairs) / len(pairs)
    return len(pairs), agrees, passed.count(False) / max(len(passed), 1), ours.count(None) / len(pairs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        help="JSON Lines: question, answers, and either response and human_correct or responses and expected",
    )
    parser.add_argument("--part", choices=["validation", "development", "all"], default="validation")
    arguments = parser.parse_args()
    for path in arguments.files:
        rows = rows_of(path, arguments.part)
        for name, options in WAYS.items():
            count, agrees, wrong, ungraded = agreement(rows, options)
            print(
                f"{path.stem}, {count} replies, {name}: agrees {agrees:.2%}; of passed, wrong {wrong:.2%}; "
                f"ungraded {ungraded:.2%}"
            )
