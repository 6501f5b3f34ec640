"""What an audit says first, in the terminal, and what it exports."""

import csv
import shlex

import numpy as np
import pytest
from sklearn.metrics import roc_curve
from support.corpora import row, rows, write_lines

import unghost
from unghost.stats.estimate import Undefined

QUICK = {"signals": "disagreement", "resamples": 100, "reader": "rules"}
HOSTILE = "</script><script>{{7*7}}[bold red]\x1b[2J"


def printed(result):
    return " ".join(repr(result).split())


def scored(shift, **counts):
    """Rows with a column `doubt`, which is noise, plus `shift` for an error."""
    random = np.random.default_rng(0)
    return [line | {"doubt": random.normal() + shift * (line["responses"][0] != "Lima")} for line in rows(**counts)]


def test_the_counts_add_up_to_the_total():
    source = [*rows(correct=5, ghost=2, flickering=1, abstained=3), row(99, "ghost") | {"responses": ["A", "A", None]}]
    expected = "Of 12 questions, each asked 3 times, 5 got a right answer, 3 got only wrong ones, 3 were declined and 1"
    assert expected in printed(unghost.audit(source, **QUICK))


def test_the_check_to_use_has_the_recall_of_its_roc_curve():
    source = scored(2, correct=200, ghost=100, flickering=20)
    result = unghost.audit(source, score="doubt", **QUICK)
    false_alarms, recall, _ = roc_curve(
        [0] * 200 + [1] * 100, [line["doubt"] for line in source[:300]], drop_intermediate=False
    )
    catch = result.settings[0].recommended
    assert catch.signal == "doubt"
    assert 0.09 < catch.false_alarm_rate <= 0.1
    assert catch.ghost_recall.value == recall[false_alarms <= catch.false_alarm_rate].max()
    assert f"It catches {catch.ghost_recall.value:.0%}" in printed(result)


@pytest.mark.parametrize(("shift", "ghosts"), [(5, 29), (0, 200)], ids=["too few Ghosts", "noise"])
def test_nothing_is_recommended_without_grounds(shift, ghosts):
    result = unghost.audit(scored(shift, correct=200, ghost=ghosts, flickering=20), score="doubt", **QUICK)
    assert isinstance(result.settings[0].recommended, Undefined)
    assert "The check to use" not in printed(result)


def test_the_next_command_is_quoted_carries_the_options_and_runs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = scored(3, correct=120, ghost=60, flickering=20)
    for line in source:
        line["my truth"] = line.pop("answers")
    name = "-it's $(a) " + "long " * 20 + "log.jsonl"
    write_lines(tmp_path / name, source)
    result = unghost.audit(name, score="doubt", columns={"answers": "my truth"}, **QUICK)
    (command,) = [shlex.split(line) for line in repr(result).splitlines() if line.startswith("  unghost ")]
    assert command[:5] == ["unghost", "fit", f"./{name}", "--columns.answers", "my truth"]
    code, _, _ = cli(*command[1:], "--resamples", 100)
    assert code == 0


@pytest.mark.parametrize("k", [1, 3])
def test_without_gold_the_audit_is_short_and_shows_a_disputed_answer(k):
    source = [{**line, "answers": None} for line in rows(correct=8, ghost=1, flickering=1)]
    verifier = [{"question": line["question"], "responses": ["Lima"] * 3, "model": "atlas"} for line in source]
    result = unghost.audit(source, k=k, verifier=verifier, **QUICK)
    assert "Cusco atlas: Lima" in printed(result)
    assert "An estimated" in printed(result)
    assert "AUC" not in printed(result)
    assert len(repr(result).splitlines()) < 24
    disputed = [line["id"] for line in result.to_dict()["settings"][0]["disputed"]]
    assert disputed == (["q8"] if k == 3 else ["q8", "q9"])


def test_labels_on_served_answers_alone_give_no_ghost_share():
    source = [{**line, "answers": None} for line in rows(correct=2, ghost=2, flickering=2)]
    labels = [{"id": line["id"], "sample": 0, "correct": line["responses"][0] == "Lima"} for line in source]
    (setting,) = unghost.audit(source, labels=labels, **QUICK).settings
    assert setting.ghost_share == Undefined("only some samples are labelled")


def test_the_terminal_and_a_notebook_keep_text_as_text():
    result = unghost.audit([*rows(correct=1, flickering=1), row(9, "ghost") | {"question": HOSTILE}], **QUICK)
    assert "[bold red]" in printed(result)
    assert "\x1b" not in printed(result)
    assert "<script>" not in result._repr_html_()
    assert "{{7*7}}" in result._repr_html_()


def test_tables_and_figures_for_papers(tmp_path):
    source = [line | {HOSTILE: line["doubt"]} for line in scored(1, correct=9, ghost=9, flickering=9)]
    result = unghost.audit(source, score=HOSTILE, **QUICK)
    result.export(tmp_path)
    with (tmp_path / "1-auc.csv").open(encoding="utf-8") as file:
        lowest = float(list(csv.DictReader(file))[1]["ghost_low"])
    assert lowest == result.settings[0].signals[HOSTILE].ghost_auc.low
    assert r"\{\{7{*}7\}\}" in (tmp_path / "1-auc.tex").read_text(encoding="utf-8")
    assert r"\</script>\<script>" in (tmp_path / "1-auc.md").read_text(encoding="utf-8")
    assert (tmp_path / "1-auc.png").read_bytes().startswith(b"\x89PNG")
    assert "<script" not in (tmp_path / "1-auc.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize("save", ["save_json", "save_html", "save_rows"])
def test_no_save_replaces_an_input(tmp_path, save):
    source = write_lines(tmp_path / "g.jsonl", rows(correct=2, flickering=2))
    for result in (unghost.audit(source, **QUICK), unghost.compare(source, rows(correct=3, flickering=1))):
        with pytest.raises(unghost.InputError, match="would replace an input"):
            getattr(result, save)(source)
