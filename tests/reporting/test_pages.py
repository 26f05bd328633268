"""The reports, in a real browser."""

import io
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

from gansignal import FitSettings, run_backtest, run_fit, write_report
from gansignal.reporting.plotting import outline
from tests.made_up import quick, random_bars
from tests.reporting.paper import printed

MARKUP = "<img src=x onerror=alert(1)>"
BARS = random_bars(600)


CHART = "Bokeh.documents[0].roots()[0]"


@pytest.fixture(scope="module")
def two_schedules(tmp_path_factory):
    result = run_backtest(BARS, quick(symbol=MARKUP), schedules=["step", "cosine"])
    return write_report(result, tmp_path_factory.mktemp("report"))


def shown(page):
    """Every name that the page gives to what it shows."""
    return {
        page.input_value("#schedule"),
        *page.evaluate(
            f"{CHART}.renderers.filter(marks => marks.visible && marks.name).map(marks => marks.name)"
        ),
        *page.evaluate("[...document.querySelectorAll('.equity .chosen')].map(line => line.dataset.line)"),
        *(
            title.split()[-1]
            for title in page.locator("h2:visible", has_text=re.compile("rades under")).all_inner_texts()
        ),
    }


def test_the_chart_the_trades_and_the_equity_follow_the_selector_also_after_back(visit, two_schedules):
    page = visit(two_schedules)
    assert MARKUP in page.inner_text("h1")
    assert page.locator(".equity path.chosen").count() == 2
    for name in sorted(["step", "cosine"], key=page.input_value("#schedule").__ne__):
        page.select_option("#schedule", name)
        assert shown(page) == {name}
    page.goto("about:blank")
    page.go_back()
    page.wait_for_function("() => !!priceChart")
    page.wait_for_timeout(200)
    assert len(shown(page)) == 1


def test_the_price_axis_follows_the_zoom(visit, two_schedules):
    page = visit(two_schedules)
    page.locator("#prices").hover()
    page.mouse.wheel(0, -480)
    page.wait_for_timeout(500)
    start, end, low, high = page.evaluate(
        f"[{CHART}.x_range, {CHART}.y_range].flatMap(axis => [axis.start, axis.end])"
    )
    closes = BARS["Close"][pd.Timestamp(start, unit="ms") : pd.Timestamp(end, unit="ms")]
    assert len(closes) < len(BARS) / 3
    assert low <= closes.min() < closes.max() <= high < low + 2 * np.ptp(closes)


def test_on_a_phone_names_and_legends_stay_in_view_and_a_swipe_scrolls(visit, two_schedules):
    page = visit(two_schedules)
    page.evaluate("document.querySelectorAll('.scroll').forEach(table => { table.scrollLeft = 999; })")
    edges = page.locator("td:first-child:visible, .chart span:visible").evaluate_all(
        "parts => parts.map(part => part.getBoundingClientRect()).flatMap(box => [box.left, box.right])"
    )
    assert 0 <= min(edges) < max(edges) <= 390
    for chart in ("#prices", ".equity"):
        page.locator(chart).evaluate("chart => chart.scrollIntoView({block: 'center'})")
        before, touch = page.evaluate("scrollY"), page.context.new_cdp_session(page)
        for kind, y in [
            ("touchStart", 450),
            *(("touchMove", y) for y in range(430, 300, -20)),
            ("touchEnd", None),
        ]:
            touch.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 200, "y": y}] if y else []}
            )
        page.wait_for_function(f"() => scrollY > {before} + 50", timeout=5000)


def test_the_price_charts_tip_shows_a_fraction_of_a_coin(visit):
    page = visit(write_report(run_backtest(BARS, quick(symbol="BTCUSD", lots=0.25, signal="momentum"))))
    pattern = page.evaluate(
        f"Object.fromEntries({CHART}.toolbar.tools.find(tool => tool.tooltips).tooltips).units"
    ).removeprefix("@size")[1:-1]
    written = page.evaluate(
        "pattern => [0.25, -7162].map(units => "
        "Bokeh.require('core/util/templating').DEFAULT_FORMATTERS.numeral(units, pattern))",
        pattern,
    )
    assert written == ["0.25", "-7,162"]


def test_the_dark_theme_is_dark_all_over(visit, two_schedules):
    page = visit(two_schedules)
    page.emulate_media(color_scheme="dark")
    for part in ("#prices", ".equity", "table"):
        picture = imread(io.BytesIO(page.locator(part).first.screenshot()))[..., :3]
        assert np.median(picture) < 0.2 < 0.5 < picture.max()


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_paper_has_every_trade_and_figure(visit, two_schedules, paper):
    text = printed(visit(two_schedules), paper)
    trades = pd.read_csv(two_schedules / "trades.csv")
    assert len(trades) > 200
    for trade in trades.itertuples():
        assert re.search(
            f"{trade.entry_time} .* {trade.exit_time} .* {re.escape(f'{trade.pnl:+z,.0f}')}( |$)", text, re.M
        )
    for run in json.loads((two_schedules / "summary.json").read_text())["runs"]:
        assert re.search(rf"{run['schedule']} \{run['net_profit']:+,.0f} .* {run['win_rate_pct']:.1f}%", text)


def test_a_page_of_several_markets(visit):
    page = visit(write_report(run_backtest({MARKUP: BARS, "B": BARS[::2]}, quick(), schedules="step,cosine")))
    assert page.locator("td[style]").count() == 2 * 3
    assert MARKUP in page.inner_text("section:not([hidden])")


def test_firefox_draws_the_page_too(two_schedules, tmp_path):
    firefox = shutil.which("firefox") or shutil.which("firefox-esr") or pytest.skip("no Firefox on the PATH")
    address = (two_schedules / "report.html").as_uri()
    words = [
        "--headless",
        "--offline",
        "--profile",
        tmp_path,
        "--window-size=390",
        "--screenshot",
        tmp_path / "page.png",
    ]
    subprocess.run(
        [firefox, *words, address], check=True, timeout=120, env=os.environ | {"HOME": str(tmp_path)}
    )
    picture = imread(tmp_path / "page.png")[..., :3]
    assert picture.shape[1] == 390
    for colour in ("#3580d0", "#e08a1e"):  # the two schedules' lines
        assert (np.abs(picture - to_rgb(colour)).max(axis=-1) < 0.05).sum() > 100


@pytest.mark.parametrize(
    "changes", [{"open_threshold": 100}, {"exposure": 29, "spread_bps": 100}, {"start": "2024-04-18"}]
)
def test_a_page_without_trades_or_with_ruin_or_of_two_bars(visit, changes):
    assert "buy-and-hold" in visit(write_report(run_backtest(BARS, quick(**changes)))).inner_text("main")


def test_a_fits_page(visit):
    result = run_fit(BARS.rename(columns={"Close": MARKUP}), FitSettings(target=MARKUP, epochs=3))
    assert MARKUP in visit(write_report(result)).inner_text("main")


def test_a_thinned_line_keeps_its_ends_and_extremes():
    values = np.random.default_rng(0).normal(size=100_003)
    kept = outline(values, 500)
    assert len(kept) <= 502
    assert {0, values.argmin(), values.argmax(), 100_002} <= set(kept)
