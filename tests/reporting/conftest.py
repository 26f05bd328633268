import os
import shutil
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium and not os.environ.get("REQUIRE_CHROMIUM"):
        pytest.skip("no Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a report on a phone's screen. It must make no request, log no error and not overflow."""
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}, has_touch=True, offline=True), []
    page.on(
        "request",
        lambda request: (
            (request.is_navigation_request() and request.frame == page.main_frame)
            or faults.append(request.url)
        ),
    )
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))

    def open_report(folder):
        page.goto(Path(folder, "report.html").resolve().as_uri())
        page.wait_for_function("() => !window.Bokeh || Bokeh.documents[0]?.is_idle")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        return page

    yield open_report
    page.close()
    assert faults == []
