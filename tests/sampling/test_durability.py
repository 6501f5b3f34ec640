import json
import os
import random
import resource
import signal
import subprocess
import sys
import time

import pytest
from support.corpora import FIXTURES, rows, write_lines
from support.mock import mock_server

import unghost
from unghost import InputError
from unghost.corpus.run import RunFolder

QUESTIONS = rows(correct=20)
SLOW_RUN = """
import sys, time, numpy, unghost
def model(question, seed):
    time.sleep(0.001)
    return unghost.Sample(f"answer {seed}", arrays=lambda: {"hidden": numpy.full(2000, seed)})
unghost.sample
print(flush=True)
unghost.sample(sys.argv[1], model, sys.argv[2])
"""


def model(question, seed):
    return f"answer {seed}"


def stored(folder):
    return [json.loads(line) for line in (folder / "samples.jsonl").read_text().splitlines()]


def test_kills_lose_and_double_nothing(tmp_path):
    questions = write_lines(tmp_path / "q.jsonl", rows(correct=500))
    folder = tmp_path / "run"
    log = folder / "samples.jsonl"
    command = [sys.executable, "-c", SLOW_RUN, questions, folder]
    chance = random.Random(0)
    sizes = []
    for attempt in range(15):
        before = log.read_bytes().rpartition(b"\n")[0] if log.exists() else b""
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            while (
                attempt % 3 and process.poll() is None and (not log.exists() or log.stat().st_size < len(before) + 400)
            ):
                time.sleep(0.002)  # two kills in three wait for sampling; the third may land anywhere in the start
            time.sleep(chance.uniform(0, 0.03 if attempt % 3 else 0.15))
            process.kill()
        assert process.returncode == -signal.SIGKILL
        assert not before or log.read_bytes().startswith(before)
        sizes.append(len(before))
    assert len(set(sizes)) > 7
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    expected = stored(unghost.sample(questions, model, tmp_path / "clean").path)
    assert sorted((s["id"], s["sample"], s["text"]) for s in stored(folder)) == sorted(
        (s["id"], s["sample"], s["text"]) for s in expected
    )
    assert all(
        f"answer {sample.arrays()['hidden'][-1]}" == sample.text for sample in RunFolder(folder).samples().values()
    )


@pytest.mark.parametrize(("cut", "redrawn"), [(1, 0), (9, 1)])
def test_a_torn_last_line_is_mended(tmp_path, cut, redrawn):
    log = unghost.sample(QUESTIONS[:19], model, tmp_path / "run").path / "samples.jsonl"
    log.write_bytes(log.read_bytes()[:-cut])
    assert unghost.sample(QUESTIONS, model, log.parent).drawn.samples == 3 + redrawn
    assert len(stored(log.parent)) == 60


def test_a_full_disk_is_a_message_and_the_same_command_finishes(tmp_path):
    with mock_server() as server:
        command = [
            sys.executable,
            "-m",
            "unghost",
            "sample",
            write_lines(tmp_path / "q.jsonl", QUESTIONS),
            "--model",
            "m",
        ]
        command += ["--base-url", server.url, "-o", tmp_path / "run"]
        full = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        )  # fmt: skip
        assert full.returncode == 2
        assert "File too large" in full.stderr
        assert "Traceback" not in full.stderr
        subprocess.run(command, check=True)
    assert (
        len({(line["id"], line["sample"]) for line in stored(tmp_path / "run")}) == len(stored(tmp_path / "run")) == 60
    )


def test_ctrl_c_leaves_a_run_that_can_be_audited(tmp_path):
    def impatient(question, seed):
        if "country 7" in question:
            raise KeyboardInterrupt
        return model(question, seed)

    with pytest.raises(KeyboardInterrupt):
        unghost.sample(QUESTIONS, impatient, tmp_path / "run")
    assert unghost.audit(tmp_path / "run", signals="lexical").settings[0].excluded == {"a sample is missing": 13}


def test_changes_are_refused_by_name_and_growth_draws_only_what_is_missing(tmp_path):
    folder = unghost.sample(QUESTIONS[:10], model, tmp_path / "run", temperature=0.2).path
    with pytest.raises(InputError, match=r"temperature was 0.2 and is now 0.8"):
        unghost.sample(QUESTIONS, model, folder)
    with pytest.raises(InputError, match=r"question q0 was .* and is now 'Reworded\?'"):
        unghost.sample([QUESTIONS[0] | {"question": "Reworded?"}], model, folder, temperature=0.2)
    drawn = [
        unghost.sample(QUESTIONS[:n], model, folder, temperature=0.2, k=k).drawn.samples
        for n, k in ((10, 5), (12, 5), (3, 2))
    ]
    assert drawn == [20, 10, 0]
    assert len({line["text"] for line in stored(folder)}) == 60


def test_one_writer_at_a_time_and_never_in_a_folder_of_other_things(tmp_path):
    questions = write_lines(tmp_path / "q.jsonl", QUESTIONS)
    with RunFolder(tmp_path / "run").lock():
        second = subprocess.run(
            [sys.executable, "-c", SLOW_RUN, questions, tmp_path / "run"], capture_output=True, text=True
        )
    assert "another process is writing" in second.stderr
    with pytest.raises(InputError, match="not a run folder"):
        unghost.sample(QUESTIONS, model, tmp_path)


def test_format_1_still_opens_and_a_later_one_is_refused(tmp_path):
    run, guard = FIXTURES / "format1" / "run", FIXTURES / "format1" / "guard"
    expected = [json.loads(line) for line in (FIXTURES / "format1" / "checked.jsonl").read_text().splitlines()]
    checked = unghost.check(guard, run)
    assert [(row.id, row.answer, row.flagged) for row in checked] == [
        (row["id"], row["answer"], row["flagged"]) for row in expected
    ]
    assert [row.risk for row in checked] == pytest.approx([row["risk"] for row in expected], abs=1e-5)
    for name, opens in (("manifest.json", unghost.audit), ("guard.json", unghost.Guard.load)):
        (tmp_path / name).write_text('{"format": 99}')
        with pytest.raises(InputError, match="of format 99"):
            opens(tmp_path)


def test_a_limit_bounds_what_is_drawn_and_audited_and_gold_is_kept(tmp_path):
    folder = unghost.sample(QUESTIONS, model, tmp_path / "run").path
    bare = [{"id": row["id"], "question": row["question"]} for row in QUESTIONS]
    assert unghost.sample(bare, model, folder, limit=5, k=4).drawn.samples == 5
    assert {record.answers for record in RunFolder(folder).questions()} == {("Lima",)}
    assert len(unghost.run(QUESTIONS, model, folder, limit=6, signals="lexical").rows()) == 6


def test_a_function_never_inherits_a_default_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = [
        unghost.run(QUESTIONS, function, signals="lexical") for function in (lambda _: "Lima", lambda _: "Cusco")
    ]
    assert [result.settings[0].counts["correct"] for result in results] == [20, 0]


def test_a_run_without_gold_needs_a_verifier(tmp_path):
    with pytest.raises(InputError, match="--verifier-model"):
        unghost.run(["Which city?"], model, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_run_without_gold_is_audited_against_a_verifier(tmp_path):
    questions = [row["question"] for row in QUESTIONS]
    agreed, disputed = (
        unghost.run(questions, lambda _: "Cusco", tmp_path / city, verifier_model=lambda _, city=city: city)
        for city in ("Cusco", "Lima")
    )
    assert agreed.settings[0].estimate.wrong_share.value < disputed.settings[0].estimate.wrong_share.value
