"""The audit's page in Chromium."""

import pytest
from support.corpora import row, rows, simulated

import unghost
from unghost.report import browser as browser_data

HOSTILE = '</script><script>window.hacked=1</script><img src=x onerror="window.hacked=1">{{7*7}}[bold red]\x1b[2J'
ARABIC = "ما هي عاصمة مصر؟ 北京"
ALIASES = [f"Alias {letter}" for letter in "ABCDEFGHI"]
LONG_REPLY = "Let me think about the Andes. " * 30 + "The answer is Ancón."
QUICK = {"resamples": 100, "reader": "rules"}


@pytest.fixture(scope="module")
def audited():
    simulation, _ = simulated(300, k=6)
    source = [line | {"dataset": None, "model": HOSTILE, HOSTILE: len(line["responses"][0])} for line in simulation]
    source += [
        row("-arabic", "ghost", model=HOSTILE) | {"question": ARABIC, "responses": [HOSTILE] * 6},
        row("-long", "ghost", model=HOSTILE)
        | {"question": "Which Peruvian district?", "answers": ALIASES, "responses": [LONG_REPLY] * 6},
    ]
    return unghost.audit(source, signals="disagreement,lexical", score=HOSTILE, controls="tau,examples", **QUICK)


@pytest.fixture(scope="module")
def report(audited, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    audited.save_html(path)
    return path


def test_filters_and_sorting_follow_the_rows(opened, report, audited):
    page = opened(report)
    page.select_option("#show", "ghost")
    assert f"of {audited.settings[0].counts['ghost']} questions" in page.inner_text("#count")
    assert set(page.locator("article .state").all_text_contents()) == {"ghost"}
    page.select_option("#sort", "lexical")
    highest = audited.rows().filter(state="ghost")["lexical"].max()
    assert f"lexical {round(highest, 2)}" in page.locator("article").first.inner_text()


def test_the_view_is_in_the_address_and_back_restores_it(opened, report):
    page = opened(report)
    page.select_option("#show", "flickering")
    page.select_option("#show", "correct")
    page.click("nav a >> text=Glossary")
    assert page.url.endswith("#show=correct")
    page.go_back()
    assert page.input_value("#show") == "flickering"
    assert set(page.locator("article .state").all_text_contents()) == {"flickering"}
    page.reload()
    assert set(page.locator("article .state").all_text_contents()) == {"flickering"}


def test_text_stays_text_and_is_aligned_by_its_script(opened, report):
    page = opened(report)
    page.fill("#search", "北京")
    assert page.locator("article").count() == 1
    assert HOSTILE in page.locator("article").text_content()
    assert page.locator("article .question").evaluate("element => getComputedStyle(element).direction") == "rtl"


def test_search_ignores_accents_and_order_and_a_card_holds_everything(opened, report):
    page = opened(report)
    page.fill("#search", "ANCON peruvian")
    card = page.locator("article")
    assert card.locator("mark.final").first.inner_text().rstrip(".") == "Ancón"
    assert LONG_REPLY not in card.inner_text()
    for summary in card.locator("summary").all():
        summary.click()
    assert LONG_REPLY in card.inner_text()
    assert card.locator(".gold bdi").all_inner_texts() == ALIASES


def test_show_more_keeps_the_focus_in_the_list(opened, tmp_path):
    unghost.audit(rows(correct=2, flickering=12), signals="lexical", **QUICK).save_html(tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    page.click("#more")
    assert page.is_hidden("#more")
    assert page.locator("article").nth(10).evaluate("card => card === document.activeElement")


def test_tables_and_charts_fit_a_phone_in_a_wide_font(opened, report):
    page = opened(report)
    page.add_style_tag(content="* { font-family: 'DejaVu Sans', Verdana, sans-serif !important }")
    assert page.locator("figure > svg").count() == 5
    boxes = page.locator("figure text, td").evaluate_all("all => all.map(each => each.getBoundingClientRect())")
    assert min(box["left"] for box in boxes) >= 0
    assert max(box["right"] for box in boxes) <= page.viewport_size["width"]
    scales = page.locator("figure > svg").evaluate_all("all => all.map(svg => svg.getScreenCTM().a)")
    assert min(scales) > 0.9


def test_tables_fit_a_printed_page(opened, report):
    page = opened(report)
    page.set_viewport_size({"width": 700, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_the_page_holds_every_error_and_samples_only_the_correct(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(browser_data, "MOST_OTHERS", 5)
    result = unghost.audit(rows(correct=40, ghost=12, flickering=11, abstained=2), signals="lexical", **QUICK)
    result.save_html(tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    assert "holds 30 of the 65" in page.inner_text("#browser")
    assert page.inner_text("#count") == "Showing 10 of 23 questions."
    page.select_option("#show", "correct")
    assert page.inner_text("#count") == "Showing 5 of 5 questions that this page holds, out of 40."


def test_past_the_limit_ghosts_are_kept_first(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(browser_data, "MOST_ERRORS", 4)
    unghost.audit(rows(flickering=6, ghost=4), signals="lexical", **QUICK).save_html(tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    assert page.locator("article .state").all_text_contents() == ["ghost"] * 4
    assert "out of 10" in page.inner_text("#count")


def test_several_settings_open_with_an_overview_that_names_them(opened, tmp_path):
    source = [line | {"topic": ["maps", "art"][i % 2]} for i, line in enumerate(rows(correct=4, flickering=4))]
    unghost.audit(source, signals="lexical", by="topic", **QUICK).save_html(tmp_path / "report.html")
    page = opened(tmp_path / "report.html")
    assert page.locator("#answer .overview h3").all_inner_texts() == ["topic = art", "topic = maps"]
    assert page.locator("#answer .overview").last.bounding_box()["y"] < 800
