"""Running a peer in an environment of its own, which is made the first time that it is needed."""

import json
import subprocess
import venv
from pathlib import Path

from timing import timed


def run_peer(environment, packages, script, job, given, folder):
    """Seconds for the whole process, and what it wrote."""
    python = environment / "bin" / "python"
    if not python.exists():
        venv.create(environment, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *packages], check=True)
    (folder / "in.json").write_text(json.dumps(given))
    arguments = [python, Path(__file__).with_name(script), job, folder / "in.json", folder / "out.json"]
    elapsed, done = timed(lambda: subprocess.run(arguments, capture_output=True, text=True))
    if done.returncode:
        raise SystemExit(f"{script} failed:\n{done.stderr}")
    return elapsed, json.loads((folder / "out.json").read_text())
