"""Agreement of the grader with human judges.

Questions are split in two by a checksum of their text. The rules were developed on one half; the other is reported.
"""

import argparse
import json
import zlib
from pathlib import Path

from unghost.answers.grade import grade
from unghost.options import Rules


def half(path, held_out):
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [row for row in rows if zlib.crc32(row["question"].encode()) % 2 == held_out]


def passes(row, protocol="default"):
    return bool(grade(row["question"], row["answers"], row["response"].strip(), Rules(protocol=protocol)).correct)


def agreement(rows, protocol):
    """The share of verdicts that match the judges', and the share of passed answers that they judged wrong."""
    verdicts = [(passes(row, protocol), row["human_correct"]) for row in rows]
    passed = [human for ours, human in verdicts if ours]
    return sum(ours == human for ours, human in verdicts) / len(rows), passed.count(False) / len(passed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="JSON Lines: question, answers, response, human_correct")
    parser.add_argument("--development", action="store_true", help="score the development half")
    arguments = parser.parse_args()
    for path in arguments.files:
        rows = half(path, held_out=not arguments.development)
        for protocol in ("paper", "default"):
            agrees, wrong = agreement(rows, protocol)
            print(f"{path.stem}, {len(rows)} answers, {protocol}: agrees {agrees:.1%}; of passed, wrong {wrong:.1%}")
