import shutil

import pytest

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PHONE = 380


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def opened(browser):
    """Opens a saved report at a phone's width. Any console message, error or request fails the test."""
    page = browser.new_page(viewport={"width": PHONE, "height": 800})
    trouble = []
    page.on("console", trouble.append)
    page.on("pageerror", trouble.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request))

    def open_report(path):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE
        return page

    yield open_report
    assert trouble == []
    assert page.evaluate("window.hacked") is None
    page.close()
