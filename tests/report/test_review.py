"""Reviewing answers, in the page and in the file that --review writes."""

import json
import shlex

import polars as pl
import pytest
from support.corpora import row, rows

import unghost

QUICK = {"signals": "disagreement", "resamples": 100, "reader": "rules"}


def opinions(source, answers):
    """A verifier that says Lima, except where `answers` has something else for an id."""
    return [
        {"id": line["id"], "question": line["question"], "responses": [answers.get(line["id"], "Lima")] * 3}
        for line in source
    ]


def download(page, folder):
    with page.expect_download() as waiting:
        page.click("#download")
    waiting.value.save_as(folder / "labels.jsonl")
    return folder / "labels.jsonl"


@pytest.fixture
def without_gold():
    source = [{**line, "answers": None} for line in rows(correct=8, ghost=3, flickering=1)]
    return source, {"verifier": [opinions(source, {}), opinions(source, {})], **QUICK}


def test_marks_change_the_share_survive_a_reload_and_are_read_as_labels(opened, tmp_path):
    source = rows(correct=2, ghost=4, flickering=4)
    unghost.audit(source, **QUICK).save_html(tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    for key in "jrw":
        page.keyboard.press(key)
    page.locator("article").nth(2).get_by_role("button", name="Right").click()
    assert "from 50.0% to 33.3%" in page.inner_text("#progress")
    page.reload()
    assert "marked 3 questions" in page.inner_text("#progress")
    assert page.locator("article .state").first.inner_text() == "Correct (was ghost)"
    (relabelled,) = unghost.audit(source, labels=download(page, tmp_path), **QUICK).settings
    assert relabelled.ghost_share.value == pytest.approx(2 / 6)


def test_a_right_answer_marked_wrong_becomes_a_ghost_and_earlier_labels_are_kept(opened, tmp_path):
    source = rows(correct=2, ghost=2, flickering=1)
    unghost.audit(source, labels=[{"id": "q2", "correct": True}], **QUICK).save_html(tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    page.select_option("#show", "correct")
    page.locator("article").first.get_by_role("button", name="Wrong").click()
    assert "from 50.0% to 66.7%" in page.inner_text("#progress")
    states = unghost.audit(source, labels=download(page, tmp_path), **QUICK).rows()["state"]
    assert states.to_list() == ["ghost", "correct", "correct", "ghost", "flickering"]


def test_served_texts_that_are_no_sample_can_be_marked_and_keep_their_labels(opened, tmp_path):
    source = [row(0, "flickering", greedy="Ciudad de los Reyes"), row(1, "correct", greedy="The capital")]
    earlier = [{"id": "q1", "response": "The capital", "correct": True}]
    unghost.audit(source, served="greedy", labels=earlier, **QUICK).save_html(tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    for key in "jr":
        page.keyboard.press(key)
    relabelled = unghost.audit(source, served="greedy", labels=download(page, tmp_path), **QUICK)
    assert relabelled.rows()["served_correct"].to_list() == [True, True]


def test_likely_faults_in_the_gold_come_first(opened, tmp_path):
    source = rows(correct=3, ghost=4, flickering=1)
    source[5]["answers"] = ["Cuscatlan"]
    result = unghost.audit(source, verifier=opinions(source, {"q6": "Cusco"}), **QUICK)
    assert result.to_dict()["settings"][0]["backed_ghosts"] == 1
    result.save_review(tmp_path / "review.csv")
    assert pl.read_csv(tmp_path / "review.csv")["id"].to_list()[:2] == ["q6", "q5"]
    result.save_html(tmp_path / "report.html")
    first = opened(tmp_path / "report.html").locator("article").first
    assert "country 6" in first.inner_text()
    assert first.locator(".backed").count() == 1


def test_without_gold_only_marks_made_in_random_order_reach_the_estimate(opened, tmp_path, without_gold):
    source, options = without_gold
    unghost.audit(source, **options).save_html(tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    assert page.inner_text("#count") == "Showing 3 of 3 questions."
    page.select_option("#show", "sample")
    for card in (0, 1, 5):
        page.locator("article").nth(card).get_by_role("button", name="Wrong").click()
    labels = download(page, tmp_path)
    assert sum("picked_correct" in json.loads(line) for line in labels.read_text().splitlines()) == 1
    assert unghost.audit(source, labels=labels, **options).settings[0].estimate.labels == 2


def test_without_gold_the_review_is_a_random_draw_that_labels_reads(tmp_path, without_gold):
    source, options = without_gold
    unghost.audit(source, **options).save_review(tmp_path / "review.csv")
    review = pl.read_csv(tmp_path / "review.csv")
    assert sorted(review["id"]) == sorted(line["id"] for line in source)
    assert review["id"].to_list() != [line["id"] for line in source]
    labels = review.with_columns(correct=pl.col("response") == "Lima").head(11)
    (setting,) = unghost.audit(source, labels=labels, **options).settings
    assert setting.estimate.labels == 11


def test_a_review_never_replaces_a_file(tmp_path):
    (tmp_path / "review.csv").write_text("my labels")
    with pytest.raises(unghost.InputError, match="may hold your labels"):
        unghost.audit(rows(correct=1, flickering=1), **QUICK).save_review(tmp_path / "review.csv")
    assert (tmp_path / "review.csv").read_text() == "my labels"


def test_each_printed_command_leads_to_the_next_step_of_a_review(cli, tmp_path, monkeypatch):
    def next_command(arguments):
        code, printed, _ = cli(*arguments)
        assert code == 0
        (command,) = [line for line in printed.splitlines() if line.startswith("  unghost ")]
        return shlex.split(command)[1:]

    monkeypatch.chdir(tmp_path)
    lines = [{"id": f"q{n}", "question": f"Capital {n}?", "responses": ["Lima", "Lima"]} for n in range(150)]
    pl.DataFrame(lines).write_ndjson("log.jsonl")
    writing = next_command(["audit", "log.jsonl", "--reader", "rules"])
    assert writing[-2:] == ["--review", "review.csv"]
    reading = next_command(writing)
    assert reading[-2:] == ["--labels", "review.csv"]
    pl.read_csv("review.csv").head(40).with_columns(correct=True).write_csv("review.csv")
    writing_more = next_command(reading)
    assert writing_more[-2:] == ["--review", "review-2.csv"]
    assert "--review" not in next_command(writing_more)
