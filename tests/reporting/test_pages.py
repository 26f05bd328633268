"""The reports, in a real browser."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gansignal import FitSettings, InputError, run_backtest, run_fit, run_sweep, write_report
from gansignal.reporting.plotting import outline
from tests.made_up import quick, random_bars

MARKUP = "<img src=x onerror=alert(1)>"
BARS = random_bars(600)


@pytest.fixture(scope="module")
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
    page, faults = browser.new_page(viewport={"width": 390, "height": 800}, offline=True), []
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
        page.wait_for_timeout(500)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        return page

    yield open_report
    page.close()
    assert faults == []


def test_a_backtests_page_shows_one_schedules_trades_at_a_time_and_zooms(visit):
    page = visit(write_report(run_backtest(BARS, quick(symbol=MARKUP), schedules=["step", "cosine"])))
    assert MARKUP in page.inner_text("h1")
    chart = "Bokeh.documents[0].roots()[0]"
    for name in ("step", "cosine"):
        page.select_option("#schedule", name)
        assert page.evaluate(
            f"{chart}.renderers.filter(marks => marks.visible).map(marks => marks.name)"
        ) == [None, name, name]
        assert f"networks under {name}" in page.inner_text("section:not([hidden])")

    span = f"{chart}.x_range.end - {chart}.x_range.start"
    before = page.evaluate(span)
    page.locator("#prices").hover()
    page.mouse.wheel(0, -600)
    page.wait_for_timeout(500)
    assert page.evaluate(span) < before


@pytest.mark.parametrize(
    "changes", [{"open_threshold": 100}, {"exposure": 29, "spread_bps": 100}, {"start": "2024-04-18"}]
)
def test_a_page_without_trades_or_with_ruin_or_of_two_bars(visit, changes):
    assert "buy-and-hold" in visit(write_report(run_backtest(BARS, quick(**changes)))).inner_text("main")


def test_a_sweeps_page(visit):
    vary = {"lr": [0.02, 100], "open_threshold": range(40, 101, 2), "on_abstain": "all"}
    verdict = run_sweep(BARS, quick(symbol=MARKUP), vary, seeds=2, out="out").attrs["verdict"]
    page = visit("out")
    assert all(sentence in page.inner_text(".verdict") for sentence in verdict["sentences"])
    assert (page.locator(".maps table").count(), page.locator(".box").count()) == (3 * 2, 124 * 2)
    assert MARKUP in page.inner_text("h1")
    assert len(pd.read_csv("out/years.csv")) == 124 * 3


def test_the_page_of_a_sweep_in_which_every_run_diverged(visit):
    run_sweep(BARS, quick(), {"lr": [100, 200], "hidden": [2, 8]}, seeds=2, out="out")
    assert "Cannot tell" in visit("out").inner_text(".verdict")


def test_a_fits_page(visit):
    result = run_fit(BARS.rename(columns={"Close": MARKUP}), FitSettings(target=MARKUP, epochs=3))
    assert MARKUP in visit(write_report(result)).inner_text("main")


def test_a_thinned_line_keeps_its_ends_and_extremes():
    values = np.random.default_rng(0).normal(size=100_003)
    kept = outline(values, 500)
    assert len(kept) <= 502
    assert {0, values.argmin(), values.argmax(), 100_002} <= set(kept)


def test_a_failed_write_leaves_the_earlier_report_whole(monkeypatch):
    folder = write_report(run_backtest(BARS, quick()), "out")
    before, write = {path: path.read_bytes() for path in folder.iterdir()}, Path.write_text

    def fill_the_disk(path, *arguments, **options):
        if path.name == "report.html":
            raise OSError(28, "No space left on device")
        write(path, *arguments, **options)

    monkeypatch.setattr(Path, "write_text", fill_the_disk)
    with pytest.raises(InputError, match="No space"):
        write_report(run_backtest(BARS, quick(seed=1)), "out")
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
