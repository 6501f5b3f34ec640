import csv
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support.corpora import row, simulated, write_lines

import unghost
from unghost.report import page as report_page

HOSTILE = '</script><script>window.hacked=1</script><img src=x onerror="window.hacked=1">{{7*7}}[bold red]\x1b[2J'
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
OWN, SECOND = simulated(300, k=6)
TABLE = [own | {"dataset": None, "model": HOSTILE, HOSTILE: len(own["responses"][0])} for own in OWN]
TABLE += [row("x", "ghost", model=HOSTILE) | {"question": "ما هي عاصمة مصر؟ 北京", "responses": [HOSTILE] * 6}]


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's report at a phone's width. Any console message, error or request fails the test."""
    page, trouble = browser.new_page(viewport={"width": 380, "height": 800}), []
    page.on("console", trouble.append)
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))

    def open_report(result):
        result.save_html(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
        assert all(chart.locator("path").count() > 3 for chart in page.locator("figure > svg").all())
        return page

    yield open_report
    assert (trouble, page.evaluate("window.hacked")) == ([], None)


@pytest.fixture(scope="module")
def audited():
    return unghost.audit(
        TABLE, signals="disagreement,lexical", score=HOSTILE, controls="tau,behaviour,examples", resamples=100
    )


def test_the_audit_draws_filters_and_keeps_text_as_text(opened, audited):
    page = opened(audited)
    assert page.locator("figure > svg").count() == 7
    page.select_option("#state", "ghost")
    assert f"of {audited.settings[0].counts['ghost']} questions" in page.inner_text("#count")
    assert set(page.locator("article .state").all_text_contents()) == {"ghost"}
    page.select_option("#sort", label="lexical")
    top = audited.rows().filter(state="ghost")["lexical"].max()
    assert f"lexical {round(top, 2)}" in page.locator("article").first.inner_text()
    page.fill("#search", "北京")
    assert (page.locator("article").count(), HOSTILE in page.locator("article").text_content()) == (1, True)
    assert page.locator("article bdi").first.evaluate("element => getComputedStyle(element).direction") == "rtl"


def test_comparisons_and_guards_draw_and_a_sample_says_so(opened, monkeypatch):
    monkeypatch.setattr(report_page, "BROWSED", 50)
    compared = opened(unghost.compare(OWN, [own | {"answers": ["Lima"]} for own in SECOND]))
    assert (
        compared.locator("figure > svg").count(),
        "random sample of 50 of the 600" in compared.inner_text("#browser"),
    ) == (2, True)
    titles = opened(unghost.fit(OWN, verifier=SECOND, resamples=100)).locator("figure h4").all_text_contents()
    assert {"Recall against false alarms", "Calibration", "What each choice of signals costs and catches"} <= set(
        titles
    )


def test_the_terminal_and_a_notebook_keep_text_as_text(cli, audited, tmp_path):
    _, out, _ = cli("audit", write_lines(tmp_path / "g.jsonl", TABLE), "--signals", "lexical")
    assert ("[bold red]" in " ".join(out.split()), "\x1b" in out) == (True, False)
    assert ("<script>" in audited._repr_html_(), "{{7*7}}" in audited._repr_html_()) == (False, True)


def test_tables_and_figures_for_papers(audited, tmp_path):
    audited.export(tmp_path)
    with (tmp_path / "1-auc.csv").open(encoding="utf-8") as file:
        assert (
            float(next(csv.DictReader(file))["ghost_low"]) == audited.settings[0].signals["disagreement"].ghost_auc.low
        )
    assert r"\{\{7{*}7\}\}" in (tmp_path / "1-auc.tex").read_text(encoding="utf-8")
    assert r"\</script>\<script>" in (tmp_path / "1-auc.md").read_text(encoding="utf-8")
    assert (tmp_path / "1-auc.png").read_bytes().startswith(b"\x89PNG")
    assert "<script" not in (tmp_path / "1-auc.svg").read_text(encoding="utf-8")
