"""Running a peer in an environment of its own, which is made the first time that it is needed."""

import json
import subprocess
import venv
from importlib.metadata import version
from pathlib import Path

from timing import timed


def run_peer(environment, packages, script, job, given, folder):
    """Seconds for the whole process, and what it wrote. The peer has the same torch as we do."""
    python = environment / "bin" / "python"
    if not python.exists():
        venv.create(environment, with_pip=True)
        torch = f"torch=={version('torch').partition('+')[0]}"
        subprocess.run([python, "-m", "pip", "install", "-q", torch, *packages], check=True)
    (folder / "in.json").write_text(json.dumps(given))
    arguments = [python, Path(__file__).with_name(script), job, folder / "in.json", folder / "out.json"]
    elapsed, _ = timed(lambda: subprocess.run(arguments, check=True, capture_output=True))
    return elapsed, json.loads((folder / "out.json").read_text())
