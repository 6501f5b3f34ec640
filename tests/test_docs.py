"""Every bash and Python block in the docs runs as printed, in the order of its page.

A block after `<!-- needs ... -->` needs something that a test cannot have, so its unghost commands are only parsed.
"""

import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from unghost.analysis.controls import CONTROLS
from unghost.cli.commands import app
from unghost.options import FitOptions, RunOptions, ServeOptions, flag, flattened
from unghost.signals.catalogue import SIGNALS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- needs [^>]*-->\n)?```(bash|python)\n(.*?)```", re.DOTALL)


def text(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if BLOCK.search(text(page))], ids=lambda page: page.name)
def test_blocks_run_as_printed(page, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    where = {
        "cwd": tmp_path,
        "env": os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
    }
    with ExitStack() as servers:
        for needs, language, printed in BLOCK.findall(text(page)):
            code = printed.replace("8000", str(port))
            if needs:
                for line in re.findall(r"\bunghost (.*)", code.replace("\\\n", " ")):
                    app.parse_args(shlex.split(line, comments=True), exit_on_error=False)
            elif code.startswith("unghost serve"):
                server = servers.enter_context(subprocess.Popen(shlex.split(code), **where))
                servers.callback(server.send_signal, signal.SIGTERM)
                while server.poll() is None and not listening(port):
                    time.sleep(0.2)
            else:
                done = subprocess.run(
                    [*(["bash", "-ec"] if language == "bash" else [sys.executable, "-c"]), code],
                    capture_output=True,
                    text=True,
                    **where,
                )
                assert done.returncode == 0, f"{printed}\n{done.stderr}"
                assert "leaked" not in done.stderr  # as libraries report at exit, if their objects outlive Python


def listening(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


def test_the_readme_shows_real_output_and_ci_runs_its_test_command(cli):
    shown = re.search(r"```text\n(.*?)```", text("README.md"), re.DOTALL)[1]
    printed = " ".join(cli("audit", "demo", "--documents", "demo")[1].split())
    assert " ".join(shown.split()) in printed
    steps = re.search(r"python3 .*pytest", text("README.md"))[0].split(" && ")
    assert [step for step in steps if step not in text(".ci/run")] == []


def test_the_references_are_complete_and_links_resolve():
    assert [name for name in SIGNALS if f"`{name}`" not in text("docs/signals.md")] == []
    options = [flag(name) for name in flattened(RunOptions()) | flattened(FitOptions()) | flattened(ServeOptions())]
    assert [name for name in [*options, *CONTROLS] if f"`{name}" not in text("docs/commands.md")] == []
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", text(page))]
    assert [link for page, link in links if not (page.parent / link).exists()] == []
