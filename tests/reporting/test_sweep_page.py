"""A sweep's page, in a browser and on paper."""

import pandas as pd
import pytest

from gansignal import Settings, run_sweep
from tests.made_up import quick, random_bars
from tests.reporting.paper import printed
from tests.study.sweeps import JUMPY

BARS = random_bars(300)
MARKUP = "<img src=x onerror=alert(1)>"


def plots(page):
    """For each row of the box plots: its name, and how many boxes it has."""
    rows = page.locator(".plots tbody tr").all()
    return {row.locator("td").first.inner_text(): row.locator(".box").count() for row in rows}


def test_the_page_opens_with_the_verdict_and_keeps_users_text_as_text(visit):
    vary = {"schedule": "fixed,cosine", "lr": [0.005, 0.02], "spread_bps": [1, 5]}
    runs = run_sweep(BARS, quick(symbol=MARKUP), vary, seeds=2, forward=0.1, out="out")
    page = visit("out")
    assert MARKUP in page.inner_text("h1")
    assert " ".join(page.locator(".answer").first.inner_text().split()) in runs.attrs["finding"]
    assert page.locator(".maps table").count() == 2
    assert list(plots(page).values()) == [2] * 4
    assert {"The forward test", "Costs, cash and size"} <= set(page.locator("h2").all_inner_texts())


def test_a_failed_run_is_drawn_at_no_figure_that_it_did_not_earn(visit):
    run_sweep(JUMPY, quick(exposure=20, spread_bps=400), {"lr": [0.02, 1000]}, seeds=2, out="out")
    page = visit("out")
    assert plots(page) == {"1. lr=0.02 (ruined)": 2, "2. lr=1000 (diverged)": 0}
    ruined, diverged = (row.locator("td").all_inner_texts() for row in page.locator("tbody tr").all()[:2])
    assert float(ruined[2].removesuffix("%")) <= -100
    assert set(diverged[1:7]) <= {"n/a", ""}
    zero, median = (page.locator(f".box .{mark}").first.bounding_box()["x"] for mark in ("zero", "median"))
    assert median < zero - 20


def test_the_page_of_a_sweep_in_which_every_run_diverged(visit):
    run_sweep(BARS, quick(), {"lr": [100, 200], "hidden": [2, 8]}, seeds=2, out="out")
    page = visit("out")
    assert "there is no result" in page.locator(".answer").first.inner_text()
    assert page.locator(".box").count() == 0
    assert "failed, against" not in page.inner_text("main")


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_paper_has_every_row_of_the_ranking_and_every_market(visit, paper):
    symbols = "EURUSD,GBPUSD,USDJPY,USDCHF,AUDUSD,USDCAD,NZDUSD,EURJPY,EURGBP,EURCHF,GBPJPY,CHFJPY,AUDJPY"
    run_sweep(
        settings=Settings(signal="average", symbol=symbols), vary={"signal_bars": range(2, 32)}, out="out"
    )
    text = printed(visit("out"), paper)
    for row in pd.read_csv("out/ranking.csv").itertuples():
        figures = (
            f"{row.net_profit:+,.0f} {row.return_pct:+z.1f}% {row.recovery_factor:z.2f} {row.sharpe:z.2f}"
        )
        assert f"{row.rank}. {row.setting} {figures} {row.trades:,} {row.markets_gaining}" in text
        assert row.rank == 1 or f"({row.difference_low:+z.1f} to {row.difference_high:+z.1f})" in text
    for bars, returns in pd.read_csv("out/markets.csv").groupby("signal_bars")["return_pct"]:
        for part in (returns[:7], returns[7:]):
            assert f"signal_bars={bars} " + " ".join(f"{value:+z.1f}%" for value in part) in text


@pytest.mark.parametrize("media", [{"media": "print"}, {"color_scheme": "dark"}])
def test_box_plots_are_drawn_in_ink_on_paper_and_in_the_dark(visit, media):
    run_sweep(BARS, quick(), {"lr": [0.005, 0.02]}, seeds=4, controls=False, out="out")
    page = visit("out")
    page.emulate_media(**media)
    paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
    for mark, side in [("middle", "Top"), ("range", "Top"), ("median", "Left")]:
        style = page.locator(f".box .{mark}").first.evaluate("mark => ({...getComputedStyle(mark)})")
        assert style[f"border{side}Width"] != "0px"
        assert style[f"border{side}Color"] != paper
    assert page.locator(".plots").bounding_box()["width"] <= 390
