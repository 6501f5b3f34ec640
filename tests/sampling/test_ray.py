import subprocess
import sys

from support import tiny
from support.corpora import rows, write_lines

import unghost
from unghost.api.sampling import Run

# Ray runs in a process of its own, as it does for a user.
KILLED_WORKER = """
import os, pathlib, sys, time, unghost
marker = pathlib.Path(sys.argv[3])
def model(question, seed):
    (marker.parent / f"worker-{os.getpid()}").touch()
    time.sleep(0.02)
    if "country 17?" in question and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), 9)
    return f"answer {seed}"
unghost.sample(sys.argv[1], model, sys.argv[2], ray="local")
"""


def frame(folder):
    return Run(folder, None).to_frame()


def test_a_killed_worker_loses_nothing(tmp_path):
    def model(question, seed):
        return f"answer {seed}"

    questions = write_lines(tmp_path / "q.jsonl", rows(correct=40))
    subprocess.run(
        [sys.executable, "-c", KILLED_WORKER, questions, tmp_path / "ray", tmp_path / "killed"], check=True, timeout=240
    )
    assert unghost.sample(questions, model, tmp_path / "alone").to_frame().equals(frame(tmp_path / "ray"))
    assert len((tmp_path / "ray" / "samples.jsonl").read_text().splitlines()) == 120
    assert (tmp_path / "killed").exists()
    assert len(list(tmp_path.glob("worker-*"))) >= 2


def test_a_local_model_gives_the_samples_that_one_process_gives(tmp_path):
    model, questions = tiny.save_causal(tmp_path / "model"), write_lines(tmp_path / "q.jsonl", tiny.questions(16))
    command = [
        sys.executable,
        "-m",
        "unghost",
        "sample",
        questions,
        "--model",
        model,
        "--hidden",
        "-o",
        tmp_path / "ray",
        "--ray",
        "local",
    ]
    subprocess.run(command, check=True, timeout=240)
    assert unghost.sample(questions, model, tmp_path / "alone", hidden=True).to_frame().equals(frame(tmp_path / "ray"))
    assert len(list((tmp_path / "ray" / "arrays").iterdir())) == 48
