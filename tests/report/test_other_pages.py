"""The pages of a comparison, a guard and a check, in Chromium."""

import numpy as np
import pytest
from support.corpora import row, simulated

import unghost
from unghost.api.results import Checks
from unghost.corpus.records import Prompt
from unghost.guard.verdict import Checked, CheckedClaim
from unghost.verifiers.protocol import Evidence, Stance

QUICK = {"resamples": 100, "reader": "rules"}
REPLY = "😀 Welcome. The deposit is <b>€50</b>. We open at nine."
QUOTE = "The deposit is [red]€150[/red].\x1b[2J"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """A fit, its page, and which served answers are wrong and flagged among those that it never learned from."""
    answers, second = simulated(500)
    answers = [line | {"dataset": None} for line in answers]
    fit = unghost.fit(answers, verifier=second, **QUICK)
    path = tmp_path_factory.mktemp("guard") / "guard.html"
    fit.save_html(path)
    (held_out,) = fit.held_out
    checks = np.array(list(unghost.check(fit.guard, answers, verifier=second)))[held_out]
    return path, checks


@pytest.fixture
def checks():
    against = Evidence("documents", Stance.CONTRADICTS, QUOTE, "refunds.md", 0.9)
    start = REPLY.index("The deposit")
    end = REPLY.index(" We open")
    claims = [
        CheckedClaim(start, end, REPLY[start:end], 0.9, True, [against]),
        CheckedClaim(end + 1, len(REPLY), REPLY[end + 1 :], 0.1, False),
    ]
    verdicts = [
        Checked("a", "Lima", "answered", 0.1, False),
        Checked("b", REPLY, "answered", 0.91, True, evidence=[against], claims=claims),
        Checked("c", None, "declined", None, False),
    ]
    prompts = [Prompt("a", "Capital?"), Prompt("b", "What is the deposit?", ("A passage.",)), Prompt("c", "Why?")]
    return Checks(verdicts, prompts, 0.5)


def test_a_cell_of_the_matrix_lists_its_questions_with_both_answers(opened, tmp_path):
    moves = [("ghost", "correct")] * 3 + [("correct", "flickering"), ("flickering", "flickering")]
    first = [row(i, before, model="old") for i, (before, _) in enumerate(moves)]
    second = [row(i, after, model="new") for i, (_, after) in enumerate(moves)]
    unghost.compare(first, second, **QUICK).save_html(tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    assert page.locator("article").count() == 4
    page.get_by_label("3 from ghost to correct").click()
    assert page.locator("article").count() == 3
    assert page.locator("article").first.locator(".reply .text").all_inner_texts() == ["Cusco", "Lima"]
    assert page.locator("article").first.locator(".side > p bdi").all_inner_texts() == ["old", "new"]
    page.go_back()
    assert page.locator("article").count() == 4


def test_a_guards_misses_and_false_alarms_are_those_of_check(opened, guarded):
    path, checks = guarded
    page = opened(path)
    missed = sum(check.answer != "Lima" and not check.flagged for check in checks)
    assert f"of {missed} question" in page.inner_text("#count")
    page.select_option("#show", "false-alarm")
    false_alarms = [check for check in checks if check.answer == "Lima" and check.flagged]
    assert f"of {len(false_alarms)} question" in page.inner_text("#count")
    highest = max(check.risk for check in false_alarms)
    assert page.locator("article .verdict").first.inner_text().startswith(f"Flaggedrisk {highest:.2f}")


def test_moving_the_threshold_changes_recall_and_false_alarms(opened, guarded):
    path, checks = guarded
    page = opened(path)
    right = [check for check in checks if check.answer == "Lima"]
    wrong = [check for check in checks if check.answer != "Lima"]
    saved = page.inner_text("#false-alarms")
    assert f"({sum(check.flagged for check in right)} of {len(right)})" in saved
    page.locator("#threshold").fill("0.02")
    assert f"({sum(check.risk > 0.02 for check in right)} of {len(right)})" in page.inner_text("#false-alarms")
    assert f"({sum(check.risk > 0.02 for check in wrong)} of {len(wrong)})" in page.inner_text("#recall")
    assert page.inner_text("#false-alarms") != saved
    page.click("#saved")
    assert page.inner_text("#false-alarms") == saved


def test_a_checks_page_marks_the_doubtful_claim_beside_its_evidence(opened, checks, tmp_path):
    checks.save_html(tmp_path / "report.html")
    card = opened(tmp_path / "report.html").locator("article")
    assert card.locator(".checked").text_content() == REPLY
    assert card.locator("mark").all_text_contents() == ["The deposit is <b>€50</b>."]
    assert card.locator(".contradicts .quote").text_content() == QUOTE
    assert card.locator(".passage").text_content() == "A passage."


def test_checks_print_each_flagged_claim_beside_its_quote(checks, capsys):
    checks.show()
    printed = " ".join(capsys.readouterr().out.split())
    assert "Claim: The deposit is <b>€50</b>. refunds.md: The deposit is [red]€150[/red]." in printed
    assert "3 answers: 1 passed, 1 flagged and 1 declined." in printed
    assert "\x1b" not in printed
    assert "Capital?" not in printed


def test_checks_make_a_frame_when_only_some_rows_have_claims(checks):
    assert checks.to_frame()["claims"].list.len().to_list() == [None, 2, None]
