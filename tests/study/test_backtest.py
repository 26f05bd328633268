import json
import re

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings, compute_votes, next_vote, run_backtest, write_report
from gansignal.reporting.backtest_report import terminal
from gansignal.reporting.terminal import show
from tests.made_up import ROOT, quick, random_bars

BARS = random_bars(400)


@pytest.fixture(scope="module")
def study():
    return run_backtest(schedules="all")


def test_on_the_bundled_rates_every_schedule_trades_both_ways_and_they_differ(study):
    table = study.table.drop("buy-and-hold")
    assert len(table) == 10
    assert table[["long_trades", "short_trades"]].min(axis=None) > 0
    assert table["net_profit"].nunique() > 5
    assert study.trades.groupby("schedule")["pnl"].sum()[table.index].tolist() == pytest.approx(
        table["net_profit"].tolist()
    )


def test_buy_and_hold_is_the_same_units_at_the_first_fill_less_the_spread(study):
    assert len(study.equity) == 255
    holding = study.buy_and_hold.figures
    assert holding["net_profit"] - holding["swap"] == pytest.approx(7162 * (156.33 - 139.62 * 1.0001))


def test_a_schedule_alone_votes_as_it_does_among_the_others(study):
    among = study.votes.query("schedule == 'one-cycle'").drop(columns="schedule").set_index("time")
    pd.testing.assert_frame_equal(
        compute_votes(settings=Settings(schedule="one-cycle")), among, check_exact=True
    )


def test_the_other_seeds_are_what_those_seeds_give(study):
    alone = run_backtest(settings=Settings(schedule="step", seed=3))
    assert study.runs[1].other_seeds[2] == alone.table.loc["step", "net_profit"]


@pytest.mark.parametrize(
    "changes", [{}, {"ensemble": 3, "optimizer": "adam", "batch_size": 16, "retrain_every": 3}]
)
def test_later_bars_change_no_earlier_vote(changes):
    settings = Settings(epochs=2, start="2022-09-01", allow_jumps=True, **changes)
    whole = compute_votes(BARS, settings)
    for cut in np.random.default_rng(0).integers(180, 399, 4):
        altered = BARS.mul(np.where(np.arange(400) < cut, 1, np.linspace(2, 9, 400)), axis=0)
        for other in (BARS.iloc[:cut], altered):
            earlier = compute_votes(other, settings).loc[: BARS.index[cut - 1]]
            pd.testing.assert_frame_equal(
                earlier, whole.iloc[: len(earlier)], check_exact=True, check_freq=False
            )


def test_an_ensemble_is_the_mean_of_its_seeds_and_steadier_than_one():
    def logits(**changes):
        output = compute_votes(BARS, quick(start="2022-09-01", **changes))["generator"]
        return np.log(output / (100 - output))

    singles = [logits(seed=seed) for seed in range(40, 80)]
    team = logits(seed=1, ensemble=40)
    np.testing.assert_allclose(team, np.mean(singles, axis=0), atol=1e-9)
    assert (team - logits(ensemble=40)).std() < (singles[0] - singles[1]).std() / 2


def test_a_diverged_schedule_has_a_status_and_no_figures():
    result = run_backtest(BARS, Settings(lr=100, decay_rate=10, epochs=2), schedules=["fixed", "exponential"])
    assert result.table["status"].tolist() == ["diverged", "ok", "ok"]
    assert np.isnan(result.table.loc["fixed", "net_profit"])
    for call in (run_backtest, compute_votes, next_vote):
        with pytest.raises(InputError, match="diverged"):
            call(BARS, quick(lr=100))


@pytest.mark.parametrize(
    ("bars", "changes", "words"),
    [
        (BARS, {"discriminator_decay": 1}, "stopped responding"),
        (BARS * 0 + 100, {}, "never moved"),
    ],
)
def test_a_silent_run_says_why(bars, changes, words):
    assert words in " ".join(run_backtest(bars, quick(**changes)).runs[0].notes)


def test_the_articles_settings_undo_every_departure_that_can_be(commands):
    settings = commands.json("backtest", "--config", ROOT / "strategies/article.toml", "--schedule", "step")[
        "settings"
    ]
    wanted = {"weight_jitter": 0, "mirrored_fakes": False, "agreement": "side", "window": 20, "lr": 0.05}
    assert (
        settings.items()
        >= (wanted | dict.fromkeys(["generator_decay", "discriminator_decay", "drift_sigmas"], 0)).items()
    )


def test_intraday_ratios_are_annualized_by_the_bar():
    daily, hourly = (
        run_backtest(random_bars(200, freq=freq), quick()).table["sharpe"] for freq in ("D", "h")
    )
    np.testing.assert_allclose(hourly, daily * np.sqrt(24))


@pytest.mark.parametrize(
    ("changes", "schedules", "opening"),
    [
        (
            {"exposure": 29, "spread_bps": 900, "leverage": 500},
            "cosine",
            r"The account was ruined on 2022-\d\d-\d\d",
        ),
        (
            {"exposure": 29, "spread_bps": 900, "leverage": 500},
            "all",
            "The account was ruined under 10 of the 10",
        ),
        (
            {"open_threshold": 100},
            "all",
            r"Nothing traded. The strongest vote was \d+, and open_threshold is 100",
        ),
        (
            {"lr": 100, "decay_rate": 10},
            "all",
            r"Training diverged under \d of the 10 schedules .*best of 10",
        ),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_bad_news_comes_first(commands, changes, schedules, opening):
    result = run_backtest(BARS, quick(**changes), schedules=schedules)
    folder = write_report(result)
    assert re.match(opening, repr(result).replace("\n", " "))
    assert re.match(opening, json.loads((folder / "summary.json").read_text())["finding"])
    assert ("interval" in result.sentence) == ("diverged" in opening)
    assert re.match(rf"[^.]*, 400 bars\. {opening}", terminal(result)[0])


def test_the_day_of_ruin_is_the_first_with_no_equity():
    result = run_backtest(BARS, quick(exposure=29, spread_bps=900, leverage=500))
    equity = result.equity["fixed"]
    assert f"ruined on {equity.index[equity <= 0][0]:%Y-%m-%d}" in result.sentence


def test_a_portfolio_is_its_markets_run_alone_with_their_share_of_the_cash():
    frames = {"EURJPY": BARS, "GBPUSD": random_bars(420, seed=1, start="2022-02-01", freq="D") / 80}
    result = run_backtest(frames, quick(cash=50_000), schedules="step,cosine")
    alone = {
        symbol: run_backtest(bars, quick(cash=25_000, symbol=symbol, account="USD"), schedules="step,cosine")
        for symbol, bars in frames.items()
    }
    for name, single in alone.items():
        trades = result.trades[result.trades["symbol"] == name].drop(columns="symbol").reset_index(drop=True)
        pd.testing.assert_frame_equal(trades, single.trades)
    equity = sum(
        single.equity.reindex(result.equity.index).ffill().fillna(25_000) for single in alone.values()
    )
    pd.testing.assert_frame_equal(result.equity, equity)
    profit, deepest = equity.iloc[-1] - 50_000, (equity.cummax() - equity).max()
    assert result.table["recovery_factor"].tolist() == pytest.approx((profit / deepest).tolist())

    summary = json.loads((write_report(result) / "summary.json").read_text())
    assert summary["data"]["currency"] == "USD"
    assert {
        market["symbol"]: market["runs"][1]["net_profit"] for market in summary["markets"]
    } == pytest.approx({symbol: single.table.loc["cosine", "net_profit"] for symbol, single in alone.items()})


def test_a_ruined_sub_account_is_named_first():
    frames = {"AAA": BARS, "BBB": random_bars(400, volatility=0.0001)}
    result = run_backtest(frames, Settings(signal="momentum", exposure=400, leverage=1000, spread_bps=0))
    assert result.sentence.startswith("Sub-accounts were ruined in 1 of 2 markets, first AAA on 2022-")


def test_all_the_bundled_pairs_fit_one_screen(commands):
    printed = commands.run("backtest", "--symbol", "all", "--signal", "average", "--out", "out")
    assert len(printed.splitlines()) <= 24
    assert pd.read_csv("out/markets.csv")["symbol"].nunique() == 28


def test_the_default_backtest_fits_24_lines_and_a_taller_terminal_gets_blank_ones(study, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    monkeypatch.setenv("COLUMNS", "100")

    def shown(height):
        monkeypatch.setenv("LINES", str(height))
        show(*terminal(study), "Report: the command's last line")
        return [re.sub(r"\x1b\[\d*m", "", line) for line in capsys.readouterr().out.splitlines()]

    short, tall = shown(24), shown(50)
    assert len(short) <= 24
    assert max(map(len, short)) <= 100
    assert f"{study.best.name}, returned" in short[0]
    assert (tall.count(""), [line for line in tall if line]) == (2, short)
