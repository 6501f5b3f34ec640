import csv
import errno
import json
import os
import shutil
from pathlib import Path

import pytest
from support.corpora import rows, write_lines

from unghost import InputError
from unghost.corpus import files, guard_folder
from unghost.corpus.datasets import BUNDLED
from unghost.corpus.export import write_table
from unghost.corpus.labels import with_labels
from unghost.corpus.outputs import check_output, check_output_folder, check_outputs, write_output
from unghost.corpus.sources import read_generations


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def made(name, content="old"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


def full_disk(descriptor):
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.parametrize("spelling", ["data/g.jsonl", "data/../data/g.jsonl", "soft", "hard", "folder/g.jsonl"])
@pytest.mark.parametrize("source", ["data/g.jsonl", "data"])
def test_an_input_is_never_replaced_however_it_is_spelt(spelling, source):
    original = made("data/g.jsonl")
    Path("soft").symlink_to(original)
    Path("hard").hardlink_to(original)
    Path("folder").symlink_to("data")
    with pytest.raises(InputError, match="would replace an input"):
        write_output(spelling, b"new", [Path(source)])
    assert original.read_text() == "old"


@pytest.mark.parametrize(
    "name", ["manifest.json", "questions.jsonl", "samples.jsonl", "replies.jsonl", "arrays/a.safetensors"]
)
def test_a_run_is_protected_even_when_it_is_not_an_input(name):
    shutil.copytree(BUNDLED / "run", "run")
    Path("link").symlink_to(f"run/{name}")
    for spelling in (f"run/{name}", "link"):
        with pytest.raises(InputError, match="a file of a run"):
            write_output(spelling, b"new")


@pytest.mark.parametrize("name", guard_folder.FILES)
def test_a_guard_is_protected(name):
    guard_folder.write_guard(Path("guard"), {"format": 1}, b"weights")
    with pytest.raises(InputError, match="a file of a guard"):
        write_output(f"guard/{name}", b"new")


@pytest.mark.parametrize("name", ["run/report.html", "out/guard.json", "out/manifest.json"])
def test_a_report_can_be_written_again(name):
    shutil.copytree(BUNDLED / "run", "run")
    made(name)
    write_output(name, b"new", [Path("run")])
    assert Path(name).read_text() == "new"


def test_a_corpus_knows_what_it_was_read_from():
    source = write_lines(Path("g.jsonl"), rows(correct=1))
    questions = write_lines(Path("q.jsonl"), rows(correct=1))
    labels = made("l.csv", "id,correct\nq0,true\n")
    corpus = with_labels(read_generations(source, {}, questions), labels)
    assert set(corpus.inputs) == {source.absolute(), questions.absolute(), labels.absolute()}


def test_links_and_modes_are_kept():
    target = made("private.json")
    target.chmod(0o640)
    Path("link").symlink_to(target)
    write_output("link", b"new")
    assert Path("link").is_symlink()
    assert target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o640


def test_a_failure_leaves_the_old_file_and_nothing_else(monkeypatch):
    path = made("report.json")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"No space.*report\.json"):
        write_output(path, b"new")
    assert path.read_text() == "old"
    assert list(Path().iterdir()) == [path]


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_gets_json_that_a_terminal_cannot_obey(capsys, name):
    write_table(name, {"text": ["é\x9b31m\x1b\x7f"]})
    printed = capsys.readouterr().out
    assert printed == '{"text":"é\\u009b31m\\u001b\\u007f"}\n'
    assert json.loads(printed) == {"text": "é\x9b31m\x1b\x7f"}


def test_destinations_are_checked_without_writing():
    made("file")
    Path("folder").mkdir()
    check_output("new/deep/report.json")
    assert not Path("new").exists()
    with pytest.raises(InputError, match="is a folder"):
        check_output("folder")
    with pytest.raises(InputError, match="is a file and not a folder"):
        check_output("file/report.json")
    with pytest.raises(InputError, match="is a file and not a folder"):
        check_output_folder("file")


@pytest.mark.parametrize("paths", [["a.json", "b/../a.json"], ["-", "/dev/stdout"]])
def test_two_outputs_cannot_share_a_file(paths):
    with pytest.raises(InputError, match="another output"):
        check_outputs(paths)


def test_csv_holds_no_formula_and_no_control_character():
    write_table("t.csv", {"text": ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "{=1}", "-40", "\x1b[2J\x9b"]})
    with Path("t.csv").open(newline="", encoding="utf-8") as file:
        cells = [row["text"] for row in csv.DictReader(file)]
    assert cells == ["'=1+1", "'+cmd", "'-2+3", "'@SUM(A1)", "'\t=1", "{=1}", "-40", "\ufffd[2J\ufffd"]


def save_until_killed(monkeypatch, version, renames):
    """Save a guard, and stop dead once it has renamed this many files."""
    replace = Path.replace
    done = []

    def dying(path, target):
        if len(done) == renames:
            raise KeyboardInterrupt
        done.append(target)
        return replace(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", dying)
        with pytest.raises(KeyboardInterrupt):
            guard_folder.write_guard(Path("guard"), {"format": 1, "version": version}, version.encode())


@pytest.mark.parametrize(
    ("first", "second", "survivor"), [(0, 0, "a"), (1, 1, "a"), (2, 0, "b"), (2, 1, "b"), (1, 2, "c"), (2, 2, "c")]
)
def test_a_guard_is_whole_wherever_two_refits_are_killed(monkeypatch, first, second, survivor):
    guard_folder.write_guard(Path("guard"), {"format": 1, "version": "a"}, b"a")
    save_until_killed(monkeypatch, "b", first)
    save_until_killed(monkeypatch, "c", second)
    document, weights = guard_folder.read_guard(Path("guard"), 1)
    assert document["version"] == survivor
    assert weights == survivor.encode()


def test_a_refit_clears_what_a_killed_one_left(monkeypatch):
    save_until_killed(monkeypatch, "a", 2)
    guard_folder.write_guard(Path("guard"), {"format": 1}, b"b")
    assert {path.name for path in Path("guard").iterdir()} == set(guard_folder.FILES)


@pytest.mark.parametrize(
    ("content", "entries"),
    [
        ("", []),
        ("[1]\n", [[1]]),
        ("[1]\n[2]", [[1], [2]]),
        ("[1]\n[2", [[1]]),
        ("[2", []),
        ('[1]\n["' + "x" * 200_000, [[1]]),
    ],
    ids=range(6),
)
def test_a_log_is_mended_before_it_is_added_to(content, entries):
    path = made("log.jsonl", content)
    with files.append_log(path) as append:
        append("new")
    assert [entry for _, entry in files.read_log(path)] == [*entries, "new"]


@pytest.mark.parametrize("writes", [0, 1])
def test_a_full_disk_leaves_the_old_guard_and_nothing_else(monkeypatch, writes):
    guard_folder.write_guard(Path("guard"), {"format": 1}, b"old")
    syncs = iter([*[os.fsync] * writes, full_disk])
    monkeypatch.setattr(os, "fsync", lambda descriptor: next(syncs)(descriptor))
    with pytest.raises(OSError, match=r"No space.*'guard'"):
        guard_folder.write_guard(Path("guard"), {"format": 1}, b"new")
    _, weights = guard_folder.read_guard(Path("guard"), 1)
    assert weights == b"old"
    assert {path.name for path in Path("guard").iterdir()} == set(guard_folder.FILES)
