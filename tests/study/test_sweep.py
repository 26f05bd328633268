import shlex

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings, VoteStrategy, run_backtest, run_sweep
from gansignal.markets.opening import open_market
from gansignal.settings import SweepSettings
from gansignal.study.sweep import sweep
from gansignal.study.sweeping.grid import make_grid
from gansignal.study.sweeping.plan import Lineup, pack
from gansignal.study.sweeping.ranking import ranked, summarize
from gansignal.study.sweeping.years import by_year
from tests.made_up import QUICK_FLAGS, quick, random_bars

BARS = random_bars(200)
FIGURES = [
    "net_profit",
    "return_pct",
    "max_drawdown",
    "recovery_factor",
    "sharpe",
    "trades",
    "units",
]


def whole_sweep(bars, settings, **options):
    options = SweepSettings(**options)
    return sweep(open_market(bars, settings), make_grid(settings, options), options)


def test_any_row_run_alone_gives_the_same_figures_with_one_job_or_two():
    vary = {
        "schedule": "cosine,step",
        "hidden": [3, 8],
        "ensemble": [1, 5],
        "agreement": "all",
        "stop_pips": [0, 0.5],
    }
    one, two = (run_sweep(BARS, quick(pip_size=1), vary, seeds=7, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert len(one) == 48 * 7
    for row in one.sample(12, random_state=0).to_dict("records"):
        alone = (
            run_backtest(BARS, quick(pip_size=1, **{name: row[name] for name in [*vary, "seed"]}))
            .runs[0]
            .figures
        )
        assert [row[name] for name in FIGURES] == pytest.approx([alone[name] for name in FIGURES], rel=1e-12)
        assert row["status"] == alone["status"]


def test_a_users_strategy_is_swept_through_backtesting_py():
    class LongOnly(VoteStrategy):
        def enter(self, side):
            if side > 0:
                super().enter(side)

    table = run_sweep(BARS, quick(), {"spread_bps": [1, 9]}, seeds=2, strategy=LongOnly, out="out")
    alone = run_backtest(BARS, quick(seed=1, spread_bps=9), strategy=LongOnly).runs[0].figures
    assert (table["net_profit"].iloc[-1], alone["short_trades"]) == (alone["net_profit"], 0)
    LongOnly.enter = lambda self, side: None
    with pytest.raises(InputError, match="the strategy"):
        run_sweep(BARS, quick(), {"spread_bps": [1, 9]}, seeds=2, strategy=LongOnly, out="out")


def test_each_training_is_done_once_in_full_blocks():
    vary = {
        "schedule": "fixed,step",
        "step_factor": [0.2, 0.5, 0.9],
        "agreement": "all",
        "spread_bps": [0, 1],
    }
    grid = make_grid(Settings(), SweepSettings(vary=vary, seeds=20))
    blocks = pack(Lineup.of(grid, open_market(BARS, Settings())), grid.seeds)
    assert [len({signal.training for job in block for signal in job.signals}) for block in blocks] == [
        32,
        32,
        16,
    ]  # fixed ignores the factor


def test_a_sample_is_drawn_from_a_grid_too_large_to_list():
    vary = {
        name: np.linspace(0.1, 1, 1000)
        for name in ["lr", "power", "decay_rate", "step_factor", "exposure", "cash", "lots"]
    }
    with pytest.raises(InputError, match="limit is 1,000,000"):
        make_grid(Settings(), SweepSettings(vary=vary))
    one, again = (make_grid(Settings(), SweepSettings(vary=vary, sample=500)).points for _ in range(2))
    assert (one == again).all()
    assert len(np.unique(one, axis=0)) == 500
    assert np.abs(one.mean(axis=0) - 500).max() < 50


def test_ruined_diverged_and_idle_runs_have_rows_and_rank_as_they_should():
    bars = BARS.mul(1.6 ** np.isin(np.arange(200), range(100, 200, 7)), axis=0)
    result = whole_sweep(
        bars,
        quick(spread_bps=900),
        vary={"lr": [0.02, 100], "exposure": [0.01, 20], "open_threshold": [50, 100]},
        seeds=3,
    )
    statuses = result.runs.groupby(["lr", "exposure", "open_threshold"])["status"].agg(set).tolist()
    assert statuses == [{"ok"}, {"no trades"}, {"ruined"}, {"no trades"}, *[{"diverged"}] * 4]
    assert result.runs.query("status == 'diverged'")[["net_profit", "trades"]].isna().all(axis=None)
    assert result.ranking.index[:4].tolist() == [1, 3, 0, 2]
    assert (result.verdict.settings_tried, result.verdict.settings_tested) == (8, 4)


def test_settings_rank_by_their_median_and_losers_by_profit():
    nan = np.nan
    seeds = {
        "never fell": ([5, 5, 5], [nan, nan, nan]),
        "steady": ([9, 10, 11], [2, 2, 2]),
        "one lucky seed": ([1, 1, 900], [0.1, 0.1, 50]),
        "small loss": ([-1, -1, -1], [-1, -1, -1]),
        "large loss, larger drawdown": ([-50, -50, -50], [-0.2, -0.2, -0.2]),
        "mostly diverged": ([nan, nan, 99], [nan, nan, 9]),
    }
    profit, recovery = np.array(list(seeds.values()), float)[::-1].swapaxes(0, 1)
    runs = dict.fromkeys(["net_profit", "return_pct", "sharpe"], profit) | dict.fromkeys(
        ["trades", "dropped_orders"], np.ones((6, 3))
    )
    runs |= {"recovery_factor": recovery, "status": np.where(np.isnan(profit), "diverged", "ok")}
    assert ranked(summarize(runs), "recovery_factor").index.tolist() == [5, 4, 3, 2, 1, 0]
    assert ranked(summarize(runs), "net_profit").index.tolist() == [4, 5, 3, 2, 1, 0]


def test_the_controls_are_what_their_names_say():
    result = whole_sweep(BARS, quick(), vary={"schedule": "cosine"}, seeds=1)
    found, plain = result.controls.set_index("control"), run_backtest(BARS, quick(schedule="cosine"))

    def profit(strategy=None, **changes):
        return (
            run_backtest(BARS, quick(**{"schedule": "cosine"} | changes), strategy=strategy)
            .runs[0]
            .figures["net_profit"]
        )

    class Late(VoteStrategy):
        vote = property(lambda self: float(self.data.vote[-2]))

    expected = {
        "buy-and-hold": plain.buy_and_hold.figures["net_profit"],
        "untrained networks": profit(lr=1e-30),
        "no veto": profit(agreement="none"),
        "filled one bar later": profit(Late),
        "fixed at cosine's mean rate": profit(schedule="fixed", lr=np.mean(plain.runs[0].rates)),
    } | {name: profit(signal=name) for name in ("momentum", "average", "ridge")}
    assert found["net_profit"].to_dict() == pytest.approx(expected)
    np.testing.assert_allclose(found["difference"], (found["net_profit"] - profit()) / 10_000, atol=1e-4)


def test_the_years_are_cut_from_the_whole_run():
    bars = random_bars(700)
    years = whole_sweep(bars, quick(), vary={"schedule": "fixed,cosine"}, seeds=1).years
    equity = run_backtest(bars, quick(schedule="cosine")).equity["cosine"]
    assert years.net_profit.loc[1].tolist() == pytest.approx(np.diff([1e6, *equity.resample("YE").last()]))
    second = equity["2022-12-30":"2023-12-31"]
    assert years.recovery_factor.loc[1, 2023] == pytest.approx(
        years.net_profit.loc[1, 2023] / (second.cummax() - second).max()
    )


def test_walking_forward_chooses_on_earlier_years_alone():
    profits = np.array([[[5, -9, 100, 0]], [[1, 2, 3, -np.inf]]], float)
    runs = {"yearly_net_profit": profits, "yearly_recovery_factor": profits}
    walk = by_year(runs, [2001, 2002, 2003, 2004], runs).walk_forward
    assert (walk["setting"].tolist(), walk["net_profit"].tolist()) == ([0, 1, 0], [-9, 3, 0])


def test_a_rows_command_repeats_it(commands):
    summary = commands.json(
        "sweep", "--vary", "lr=0.01,0.03", "--vary", "mirrored-fakes=all", "--seeds", 3, *QUICK_FLAGS
    )
    for row in summary["ranking"]:
        assert (
            commands.json("backtest", *shlex.split(row["command"])[3:])["runs"][0]["net_profit"]
            == row["net_profit"]
        )
