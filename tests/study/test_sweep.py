import json
import re
import shlex
import textwrap
import types
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings, VoteStrategy, run_backtest, run_sweep
from gansignal.settings import SweepSettings
from gansignal.signals.gan import Gan
from gansignal.study.sweep.axes import make_grid
from gansignal.study.sweep.ranking import by_year
from tests.made_up import QUICK_FLAGS, quick, random_bars
from tests.study.sweeps import JUMPY, ranking_of, watch_casting, whole_sweep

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


def test_each_training_is_done_once_in_full_blocks(monkeypatch):
    batches = watch_casting(monkeypatch)
    vary = {
        "schedule": "fixed,step",
        "step_factor": [0.2, 0.5, 0.9],
        "agreement": "all",
        "spread_bps": [0, 1],
    }
    run_sweep(BARS[:40], quick(), vary, seeds=20, jobs=1)
    assert [len({signal.training for signal in batch}) for batch in batches] == [
        32,
        32,
        16,
    ]  # fixed has no factor


def test_how_the_runs_are_dealt_out_changes_no_figure(monkeypatch):
    options = {"vary": {"signal": "gan,ridge", "open_threshold": [50, 52, 55]}, "seeds": 5, "controls": False}
    together = whole_sweep(BARS, quick(), **options)
    monkeypatch.setattr("gansignal.study.sweep.scorer._JOB_BARS", 2 * len(BARS))
    monkeypatch.setattr("gansignal.study.sweep.scorer._TASK_BARS", 3 * len(BARS))
    apart = whole_sweep(BARS, quick(), **options)
    pd.testing.assert_frame_equal(together.runs, apart.runs, check_exact=True)
    pd.testing.assert_frame_equal(together.ranking, apart.ranking, atol=1e-4)
    chains = (pd.DataFrame(result.verdict.skill.chain) for result in (together, apart))
    pd.testing.assert_frame_equal(*chains, rtol=1e-4)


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
    vary = {"lr": [0.02, 100], "exposure": [20, 0.01], "open_threshold": [50, 100]}
    result = whole_sweep(JUMPY, quick(spread_bps=400), vary=vary, seeds=3)
    statuses = result.runs.groupby(["lr", "exposure", "open_threshold"])["status"].agg(set).tolist()
    assert statuses == [{"ok"}, {"no trades"}, {"ruined"}, {"no trades"}, *[{"diverged"}] * 4]
    assert result.runs.query("status == 'diverged'")[["net_profit", "trades"]].isna().all(axis=None)
    ranking = result.ranking.loc[result.leading.trials]
    assert ranking["status"].tolist() == ["no trades", "ruined", "diverged", "diverged"]
    assert ranking["trades"].isna().tolist() == [False, False, True, True]
    assert ranking["return_pct"].iloc[1] <= -100
    assert (result.verdict.trials, result.verdict.tested) == (4, 2)


def test_trials_rank_by_their_median_run_and_losers_by_profit():
    nan = np.nan
    seeds = {
        "never fell": ([5, 5, 5], [nan, nan, nan]),
        "steady": ([9, 10, 11], [2, 2, 2]),
        "one lucky seed": ([1, 1, 900], [0.1, 0.1, 50]),
        "small loss": ([-1, -1, -1], [-1, -1, -1]),
        "large loss, larger drawdown": ([-50, -50, -50], [-0.2, -0.2, -0.2]),
        "just ruined": ([-101, -101, 70], [-1, -1, 5]),
        "deeply ruined": ([-300, -300, 80], [-0.5, -0.5, 6]),
        "mostly diverged": ([nan, nan, 99], [nan, nan, 9]),
    }
    profit, recovery = np.array(list(seeds.values()), float)[::-1].swapaxes(0, 1)
    assert ranking_of(profit, recovery, "recovery_factor").index.tolist() == [7, 6, 5, 4, 3, 2, 1, 0]
    by_profit = ranking_of(profit, recovery, "net_profit")
    assert by_profit.index.tolist() == [6, 7, 5, 4, 3, 2, 1, 0]
    assert by_profit["net_profit"].tolist() == [10, 5, 1, -1, -50, -101, -300, -np.inf]


@pytest.mark.parametrize("seeds", [1, 2, 3, 4, 7, 8])
def test_the_spread_over_seeds_is_of_real_runs_and_holds_the_row(seeds):
    profit = np.random.default_rng(seeds).normal(size=(20, seeds))
    ranking = ranking_of(profit, profit, "net_profit").sort_index()
    marks = ranking[[f"return_pct{end}" for end in ("_min", "_q1", "", "_q3", "_max")]].to_numpy()
    assert (np.diff(marks) >= 0).all()
    assert all(np.isin(row, runs).all() for row, runs in zip(marks, profit, strict=True))
    assert ((profit < marks[:, [2]]).sum(axis=1) == (seeds - 1) // 2).all()


def test_the_controls_are_what_their_names_say():
    result = whole_sweep(BARS, quick(), vary={"schedule": "cosine"}, seeds=1)
    controls, plain = result.controls.set_index("control"), run_backtest(BARS, quick(schedule="cosine"))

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
        "fixed at cosine's mean rate": profit(schedule="fixed", lr=np.mean(quick(schedule="cosine").rates)),
    } | {name: profit(signal=name) for name in ("momentum", "average", "ridge")}
    assert controls["net_profit"].to_dict() == pytest.approx(expected)
    summed = 100 * plain.equity.pct_change().sum()
    assert controls["difference"].iloc[0] == pytest.approx(
        summed["buy-and-hold"] - summed["cosine"], abs=1e-4
    )


def test_a_strategys_controls_are_the_ledgers_in_the_same_order():
    class Plain(VoteStrategy):
        pass

    options = {"vary": {"schedule": "cosine"}, "seeds": 2, "jobs": 1}
    ledger, broker = (whole_sweep(BARS[:90], quick(), kind, **options).controls for kind in (None, Plain))
    assert ledger["control"].tolist()[-2:] == ["ridge", "fixed at cosine's mean rate"]
    shown = ["control", "against", "net_profit", "trades", "difference"]
    pd.testing.assert_frame_equal(broker[shown], ledger[shown], atol=1e-4)


def test_a_control_that_cannot_run_is_left_out_with_a_note():
    class ByGenerator(VoteStrategy):
        vote = property(lambda self: float(np.nan_to_num(2 * self.data.generator[-1] - 100)))

    result = whole_sweep(
        BARS[:45], quick(open_threshold=0), ByGenerator, vary={"lr": [0.02]}, seeds=1, jobs=1
    )
    assert result.controls["control"].tolist() == [
        "buy-and-hold",
        "filled one bar later",
        "untrained networks",
        "no veto",
    ]
    assert [note.split()[2] for note in result.notes] == ["average", "momentum", "ridge"]
    assert "history is too short" in result.notes[0]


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
    walk = by_year(runs, [2001, 2002, 2003, 2004], runs, np.arange(2)).walk_forward
    assert (walk["setting"].tolist(), walk["net_profit"].tolist()) == ([0, 1, 0], [-9, 3, 0])


@pytest.mark.parametrize(("first_year", "walked"), [(5, [-np.inf]), (-np.inf, [])])
def test_the_walk_forward_ends_where_its_choice_fails(first_year, walked):
    profits = np.array([[[first_year, -np.inf, -np.inf]], [[first_year - 1, 2, 3]]])
    runs = {"yearly_net_profit": profits, "yearly_recovery_factor": profits}
    assert by_year(runs, [2001, 2002, 2003], runs, np.arange(2)).walk_forward["net_profit"].tolist() == walked


@pytest.mark.parametrize(
    "words",
    [
        "--vary lr=0.005,0.02 --vary mirrored-fakes=all --seeds 4",
        "--vary signal=gan,average --vary signal_bars=9 --vary swap=all --seeds 2 --forward 0.3",
        "--schedule step --symbol EURJPY,GBPUSD --seeds 2",
    ],
)
def test_a_rows_command_repeats_every_figure_of_it(commands, words):
    for row in commands.json("sweep", *words.split(), "--no-controls", *QUICK_FLAGS)["ranking"]:
        (run,) = commands.json("backtest", *shlex.split(row["command"])[3:])["runs"]
        shared = [*FIGURES[:-1], "spread_paid"]
        assert [run[name] for name in shared] == pytest.approx([row[name] for name in shared], rel=1e-12)
        assert run["swap"] == pytest.approx(row.get("swap_earned", row["swap"]))


def test_the_answer_comes_first_on_one_screen_and_ends_with_the_vote_of_the_best_row(commands):
    lines = commands.run("sweep", "--seeds", 4, "--out", "out", *QUICK_FLAGS).splitlines()
    assert lines[2].startswith("Do the settings differ?")
    assert sum(len(textwrap.wrap(line, 100, break_on_hyphens=False)) or 1 for line in lines) <= 24
    ranking = pd.read_csv("out/ranking.csv")
    shown = [line.split()[:2] for line in lines if re.match(r"\d+\. ", line)]
    assert shown == [[f"{rank}.", ranking["schedule"][rank - 1]] for rank in (1, 2, 3, 10)]
    best = ranking.iloc[0]
    words = shlex.split(lines[-2].partition(": ")[2])
    assert words[:3] == ["python", "-m", "gansignal.vote"]
    settings = commands.json("vote", *words[3:])["settings"]
    assert (settings["schedule"], settings["seed"]) == (best["schedule"], best["median_seed"])


@pytest.mark.parametrize(
    ("words", "news"),
    [
        ("--vary lr=0.02,1000", "Training diverged under 1 of the 2 settings"),
        ("--open-threshold 100", "Nothing traded"),
        ("--vary lr=0.02,0.03 --leverage 500 --exposure 400", "The account was ruined on 2023-"),
        ("--vary exposure=1,400 --leverage 500", "An account was ruined with exposure=400"),
    ],
)
def test_bad_news_comes_before_the_answers(commands, words, news):
    lines = commands.run("sweep", *words.split(), "--seeds", 2, "--no-controls", "--out", "out", *QUICK_FLAGS)
    assert lines.splitlines()[2].startswith(news)
    assert json.loads(Path("out/summary.json").read_text())["finding"].startswith(news)
    page = Path("out/report.html").read_text()
    assert page.index(news) < page.index("Is there an edge?")


def test_a_sweep_in_which_everything_diverged_says_so_and_fails(commands, capsys):
    with pytest.raises(SystemExit) as stopped:
        commands.run(
            "sweep",
            "--vary",
            "lr=500,1000",
            "--seeds",
            2,
            "--end",
            "2024-06-01",
            "--out",
            "out",
            *QUICK_FLAGS,
        )
    assert stopped.value.code == 2
    assert "there is no result" in capsys.readouterr().out
    assert "There is no walk forward" in Path("out/report.html").read_text()


def test_long_work_is_announced_and_work_too_large_is_refused_before_any_training(monkeypatch, caplog):
    def stop(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(Gan, "cast_all", stop)
    with pytest.raises(KeyboardInterrupt):
        run_sweep(random_bars(5000), Settings(epochs=100), jobs=1)
    assert "This will take about" in caplog.text
    monkeypatch.setattr("psutil.virtual_memory", lambda: types.SimpleNamespace(available=4e8))
    with pytest.raises(InputError, match="GB of memory"):
        run_sweep(BARS, quick(), seeds=100_000)


def test_an_axis_that_could_change_nothing_is_refused():
    class Fixed(VoteStrategy):
        open_threshold = 60

    with pytest.raises(InputError, match="Fixed sets open_threshold itself"):
        run_sweep(BARS, quick(), {"open_threshold": [50, 55]}, strategy=Fixed)
