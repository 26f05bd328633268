"""Scenarios, the forward test, and many markets."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings, run_backtest, run_sweep
from gansignal.verdict.judgement import judge
from tests.made_up import quick, random_bars
from tests.study.sweeps import whole_sweep

BARS = random_bars(300)
RULES = {"signal": "momentum,reversal,average", "signal_bars": [2, 3, 5]}
MARKETS = {
    "EURUSD": random_bars(300, seed=1) / 100,
    "USDJPY": random_bars(260, seed=2, start="2022-03-01").iloc[::2],
    "BTC-USD": random_bars(400, seed=3, freq="D") * 300,
}


def test_each_scenario_is_ranked_and_judged_as_a_sweep_of_its_own_and_the_dearest_leads():
    runs = run_sweep(BARS, Settings(), RULES | {"spread_bps": [5, 20, 0]}, out="out")
    scenarios = runs.attrs["scenarios"]
    assert [case["scenario"] for case in scenarios] == ["spread_bps=0", "spread_bps=5", "spread_bps=20"]
    assert runs.attrs["verdict"] == scenarios[-1]["verdict"]
    assert (np.diff([case["chosen_net_profit"] for case in scenarios]) < 0).all()
    ranking = pd.read_csv("out/ranking.csv")
    for case, spread in zip(scenarios, (0, 5, 20), strict=True):
        alone = run_sweep(BARS, Settings(spread_bps=spread), RULES, out=f"alone{spread}")
        assert json.dumps(case["verdict"]) == json.dumps(alone.attrs["verdict"])
        shown = ["signal", "signal_bars", "rank", "net_profit", "difference", "difference_low"]
        within = ranking[ranking["spread_bps"] == spread].reset_index()
        pd.testing.assert_frame_equal(within[shown], pd.read_csv(f"alone{spread}/ranking.csv")[shown])


def test_costs_alone_never_make_settings_differ():
    verdict = run_sweep(BARS, Settings(signal="momentum"), {"spread_bps": [0, 50], "cash": [1e5, 1e6]}).attrs[
        "verdict"
    ]
    assert (verdict["settings_differ"], verdict["settings_tried"]) == (False, 1)


def test_a_sample_runs_the_same_settings_in_every_scenario():
    runs = run_sweep(BARS, Settings(), {"spread_bps": [1, 2, 3]} | RULES, sample=12)
    drawn = runs.groupby(["signal", "signal_bars"])["spread_bps"].agg(list)
    assert drawn.tolist() == [[1, 2, 3]] * 4
    assert len(run_sweep(BARS, Settings(), {"spread_bps": [1, 2, 3]} | RULES, sample=2)) == 2


def test_of_many_scenarios_ten_are_judged():
    scenarios = run_sweep(BARS, Settings(signal="momentum"), {"spread_bps": range(30)}).attrs["scenarios"]
    judged = [case["scenario"] for case in scenarios if case["verdict"]]
    assert (len(scenarios), judged[0], judged[-1]) == (30, "spread_bps=0", "spread_bps=29")
    assert len(judged) <= 10


def test_settings_tried_before_count_against_the_best():
    now, after_many = (run_sweep(BARS, Settings(), RULES, tried=tried).attrs["verdict"] for tried in (0, 500))
    assert after_many["settings_tried"] == now["settings_tried"] + 500
    assert after_many["edge_p_value"] > now["edge_p_value"]


@pytest.mark.parametrize("forward", [0.25, "2022-11-14"])
def test_later_prices_never_change_the_choice(forward):
    options = {"vary": {"signal": "gan,momentum,ridge", "lags": [2, 5]}, "seeds": 2, "controls": False}
    assert str(BARS.index[225].date()) == "2022-11-14"
    other = pd.concat([BARS[:225], random_bars(300, seed=9, volatility=0.02)[225:]])
    one, two = (whole_sweep(bars, quick(), forward=forward, **options) for bars in (BARS, other))
    earlier = whole_sweep(BARS[:225], quick(), **options)
    for result in (one, two):
        pd.testing.assert_frame_equal(result.ranking, earlier.ranking, check_exact=True)
        assert repr(result.verdict) == repr(earlier.verdict)
    assert one.forward.ranking["net_profit"].tolist() != two.forward.ranking["net_profit"].tolist()


def test_the_forward_period_is_a_fresh_backtest_with_a_verdict_of_its_own():
    forward = run_sweep(BARS, Settings(), RULES, forward=0.25, out="out").attrs["forward"]
    rest = run_sweep(BARS, Settings(start="2022-11-14"), RULES, out="rest")
    ranking, alone = (pd.read_csv(f"{out}/ranking.csv", index_col="setting") for out in ("out", "rest"))
    assert ranking["forward_net_profit"].to_dict() == pytest.approx(alone["net_profit"].to_dict())
    assert forward["setting"] == ranking.index[0]
    assert forward["rank"] == alone.loc[ranking.index[0], "rank"]
    assert (forward["verdict"]["settings_tried"], rest.attrs["verdict"]["settings_tried"]) == (1, 9)


@pytest.mark.parametrize("forward", [1, 0.001, "2021-01-01", "2030-01-01"])
def test_a_forward_period_must_leave_bars_on_both_sides(forward):
    with pytest.raises(InputError, match="too few bars"):
        run_sweep(BARS, Settings(signal="momentum"), forward=forward)


def test_markets_with_their_own_calendars_add_up_as_equal_sub_accounts():
    runs = run_sweep(MARKETS, quick(cash=300_000), {"signal": "gan,momentum"}, seeds=1, out="out")
    by_market = pd.read_csv("out/markets.csv").set_index(["signal", "symbol"])["net_profit"]
    ranking = pd.read_csv("out/ranking.csv", index_col="signal")
    for row in runs.itertuples():
        curves = {}
        for symbol, bars in MARKETS.items():
            alone = run_backtest(bars, quick(signal=row.signal, symbol=symbol, cash=100_000, account="USD"))
            curves[symbol] = alone.equity.iloc[:, 0]
        equity = pd.concat(curves, axis=1, sort=True).ffill().fillna(100_000)
        profits, total = equity.iloc[-1] - 100_000, equity.sum(axis=1)
        assert by_market[row.signal].to_dict() == pytest.approx(profits.to_dict())
        assert (row.net_profit, row.max_drawdown) == pytest.approx(
            (profits.sum(), (total.cummax() - total).max())
        )
        assert ranking.loc[row.signal, "markets_gaining"] == (profits > 0).sum()
    summary = json.loads(Path("out/summary.json").read_text())
    assert [market["symbol"] for market in summary["markets"]] == list(MARKETS)


def test_delayed_votes_are_replayed_as_the_late_fill_is_traded(monkeypatch):
    replayed = []

    def watched(evidence, replay, *options):
        best = evidence.first_ranked
        replayed.append((evidence.returns, replay(best, np.array([0, 1])), best))
        return judge(evidence, replay, *options)

    monkeypatch.setattr("gansignal.study.sweep.evidence.judge", watched)
    result = whole_sweep(MARKETS, quick(), vary={"lr": [0.01, 0.03]}, seeds=3)
    ((returns, delayed, best),) = replayed
    np.testing.assert_array_equal(delayed[:, 0], returns[:, best])
    late = result.controls.set_index("control").loc["filled one bar later", "difference"]
    assert 100 * (delayed[:, 1] - delayed[:, 0]).mean(axis=0).sum() == pytest.approx(late, abs=1e-3)
