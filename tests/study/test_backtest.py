import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings, compute_votes, next_vote, run_backtest
from gansignal.study.next_vote import is_stale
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
    assert study.table.loc["buy-and-hold", "net_profit"] == pytest.approx(7162 * (156.33 - 139.62 * 1.0001))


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
    settings = Settings(epochs=2, start="2022-09-01", **changes)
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
        (BARS, {"open_threshold": 100}, "never traded"),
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


@pytest.mark.parametrize("changes", [{}, {"ensemble": 2}, {"strategy": ROOT / "strategies/vote_strength.py"}])
@pytest.mark.parametrize("bars", [250, 251, 252])
def test_the_next_vote_is_a_backtests_last_row_and_its_position_the_next_bars(changes, bars):
    settings = quick(start="2022-09-01", **changes)
    vote, later = next_vote(BARS.iloc[:bars], settings), run_backtest(BARS.iloc[: bars + 1], settings)
    row = later.votes.iloc[-2]
    assert (vote.time, vote.generator, vote.agrees, vote.vote) == tuple(
        row[["time", "generator", "agrees", "vote"]]
    )
    assert vote.units == later.trades.query("open")["size"].sum()


def test_the_next_vote_counts_the_seeds_on_its_side():
    barely_trained = [quick(seed=seed, lr=1e-5) for seed in range(32)]
    sides = [np.sign(compute_votes(BARS[:60], settings)["vote"].iloc[-1]) for settings in barely_trained]
    assert next_vote(BARS[:60], barely_trained[0]).seeds_agreeing == sides.count(sides[0]) < 32


@pytest.mark.parametrize(
    ("freq", "now", "stale"),
    [
        ("B", "2024-06-10 20:00", False),
        ("B", "2024-06-11 12:00", True),
        ("D", "2024-06-08 20:00", False),
        ("D", "2024-06-09 12:00", True),
    ],
)
def test_prices_that_end_on_a_friday_are_stale_once_the_next_bar_is_over(freq, now, stale):
    assert is_stale(pd.date_range(end="2024-06-07", periods=99, freq=freq), pd.Timestamp(now)) == stale
