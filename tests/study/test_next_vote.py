import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings, VoteStrategy, compute_votes, next_vote, run_backtest
from gansignal.reporting.repeating import vote_command
from tests.made_up import QUICK_FLAGS, ROOT, quick, random_bars
from tests.study.daily_job import EXPORT, at, export_lines, on_server, save, vote

BARS = random_bars(300).round(3)  # to Friday 2023-02-24
RULE = ("--data", EXPORT, "--signal", "momentum")


def hourly(freq, end):
    times = pd.date_range(end=end, periods=24 * 60, freq=freq)
    times = times[times.day_of_week < 5]
    return random_bars(len(times), volatility=0.001).set_axis(times)


def told(commands, *words):
    return commands.run("vote", *words).splitlines()


@pytest.mark.parametrize("changes", [{}, {"ensemble": 2}, {"strategy": ROOT / "strategies/vote_strength.py"}])
@pytest.mark.parametrize("bars", [250, 252])
def test_the_next_vote_is_a_backtests_last_row_and_its_position_the_next_bars(changes, bars):
    settings = quick(start="2022-11-01", **changes)
    answer, later = next_vote(BARS.iloc[:bars], settings), run_backtest(BARS.iloc[: bars + 1], settings)
    row = later.votes.iloc[-2][["time", "generator", "agrees", "vote"]]
    assert (answer.time, answer.generator, answer.agrees, answer.vote) == tuple(row)
    assert answer.units == later.trades.query("open")["size"].sum()
    assert answer.order.bar == BARS.index[bars]


def test_the_next_vote_counts_the_seeds_on_its_side():
    barely_trained = [quick(seed=seed, lr=1e-5) for seed in range(32)]
    sides = [np.sign(compute_votes(BARS[:60], settings)["vote"].iloc[-1]) for settings in barely_trained]
    assert next_vote(BARS[:60], barely_trained[0]).seeds_agreeing == sides.count(sides[0]) < 32


def test_the_released_keys_stay_and_a_plain_rule_shows_only_what_applies(commands):
    of_the_gan = {"generator", "discriminator", "agrees", "seeds", "seeds_agreeing"}
    of_any = {"format", "settings", "data", "time", "vote", "position", "units", "stale", "notes", "order"}
    assert commands.json("vote", *QUICK_FLAGS, "--end", "2023-01-31").keys() >= of_the_gan | of_any
    plain = commands.json("vote", "--signal", "average")
    assert plain.keys() & (of_the_gan | of_any) == of_any
    assert "schedule" not in plain["settings"]
    assert not {"Generator's", "Discriminator", "Seeds"} & set(
        commands.run("vote", "--signal", "average").split()
    )


def test_a_signal_from_python_runs_once():
    lengths = []

    def rising(bars):
        lengths.append(len(bars))
        return 80 * np.sign(bars["Close"].diff())

    answer = next_vote(BARS, signal=rising)
    assert (answer.vote, answer.seeds) == (80 * np.sign(BARS["Close"].diff().iloc[-1]), None)
    assert lengths.count(len(BARS)) == 1


def save_with_votes(*rows):
    """Rows of open, high, low, close and vote, after some quiet bars."""
    rows = [(100, 100.1, 99.9, 100 + day % 2 / 100, 0) for day in range(30)] + list(rows)
    times = pd.bdate_range(end="2023-02-22", periods=len(rows), name="time")
    pd.DataFrame(rows, times, ["open", "high", "low", "close", "vote"]).assign(volume=1).to_csv(
        "EURJPY.csv", float_format="%.3f"
    )
    return ["--data", "EURJPY.csv", "--signal", "column", "--lots", 0.5]


@pytest.mark.parametrize(
    ("low", "last_vote", "action", "deed"),
    [
        (99.9, 90, "hold", "HOLD long, 0.5 lots (50,000 units), stop 99.500, target 101.000."),
        (99.4, 90, "open", "OPEN long, 0.5 lots (50,000 units), stop 99.700, target 101.200."),
        (
            99.9,
            -90,
            "reverse",
            "REVERSE from long to short, 0.5 lots (50,000 units), stop 100.700, target 99.200.",
        ),
        (99.9, -60, "close", "CLOSE the long, 0.5 lots (50,000 units)."),
        (99.4, 0, "hold", "HOLD, and stay flat."),
    ],
)
def test_the_order_comes_first(commands, low, last_vote, action, deed):
    words = save_with_votes((100, 100.1, 99.9, 100, 90), (100, 100.3, low, 100.2, last_vote))
    words += ["--stop-pips", 50, "--target-pips", 100, "--open-threshold", 70]
    lines, order = told(commands, *words), commands.json("vote", *words)["order"]
    assert lines[0] == f"EURJPY, for the bar of 2023-02-23: {deed}"
    assert ("met its stop" in lines[1]) == order["stopped_out"] == (low < 99.5)
    assert (order["action"], order["bar"]) == (action, "2023-02-23T00:00:00")
    assert len(lines) <= 24


@pytest.mark.parametrize(("earlier_vote", "action"), [(0, "hold"), (-90, "close")])
def test_flat_does_not_hide_a_dropped_order(commands, earlier_vote, action):
    words = save_with_votes((100, 100.1, 99.9, 100, earlier_vote), (100, 103, 99.9, 103, 90))
    words += ["--cash", 170_000]
    assert "dropped for lack of margin" in told(commands, *words)[1]
    answer = commands.json("vote", *words)
    assert (answer["position"], answer["order"]["action"]) == ("flat", action)
    assert answer["order"]["dropped"] == "margin"


def test_flat_does_not_hide_a_pending_order(commands):
    Path("patient.py").write_text(
        "from gansignal import VoteStrategy\n"
        "class Patient(VoteStrategy):\n"
        "    def enter(self, side):\n"
        "        self.buy(size=self.size(), limit=self.data.Close[-1] - 1)\n"
    )
    words = [*save_with_votes((100, 100.1, 99.9, 100, 90)), "--strategy", "patient.py"]
    assert told(commands, *words)[1] == "A limit order waits to buy at 99.000: 0.5 lots (50,000 units)."


@pytest.mark.parametrize("strategy", [None, VoteStrategy])
@pytest.mark.parametrize("start", ["2023-02-24", "2023-02-27"])
def test_starting_at_the_latest_bar_begins_flat(start, strategy):
    order = next_vote(BARS, Settings(signal="average", start=start), strategy=strategy).order
    assert (order.action, order.held) == ("open", 0)
    assert next_vote(BARS, Settings(signal="average")).order.held != 0


def test_a_file_that_begins_after_the_start_is_named():
    def notes(start):
        return " ".join(next_vote(BARS, Settings(signal="momentum", start=start)).notes)

    assert "begins on 2022-01-03, after the start" in notes("2021-06-01")
    assert not notes("2022-01-03") + notes("2023-02-27")
    assert "is after the next bar" in notes("2032-01-03")


@pytest.mark.parametrize(
    ("saved", "now", "latest", "stale"),
    [
        ("2023-02-24 04:00", "2023-02-24 04:01", "2023-02-23", False),
        ("2023-02-24 04:00", "2023-02-25 00:01", "2023-02-23", True),  # the row never got its close
        ("2023-02-25 00:01", "2023-02-25 00:02", "2023-02-24", False),
        ("2023-02-25 00:01", "2023-02-27 23:59", "2023-02-24", False),
        ("2023-02-25 00:01", "2023-02-28 00:01", "2023-02-24", True),
    ],
)
def test_the_vote_is_the_last_finished_bars_by_the_servers_clock(saved, now, latest, stale):
    save(export_lines(BARS), on_server(saved))
    answer = vote(on_server(now), *RULE)
    assert (answer["time"][:10], answer["stale"], answer["status"]) == (latest, stale, 0)
    assert answer["vote"] == 100 * np.sign(BARS["Close"].diff()[latest])
    assert (answer["unfinished_bar"] is None) == (latest == "2023-02-24")


def test_it_says_which_clock_it_goes_by_and_which_row_it_left_out(commands):
    now = on_server("2023-02-25 00:30")  # 22:30 on Friday in UTC
    save(export_lines(BARS), now)
    with at(now):
        assert "New York plus 7 hours" in commands.run("vote", *RULE)
        in_utc = commands.run("vote", *RULE, "--timezone", "UTC")
        assert "The last row, 2023-02-24, is still running" in in_utc
        assert "cannot be 'Mars'" in commands.refusal("vote", *RULE, "--timezone", "Mars")
    with at(on_server("2023-02-23 20:00")):
        assert "that clock is wrong" in commands.run("vote", *RULE)


@pytest.mark.parametrize(("now", "stale"), [("10:59", False), ("11:00", True)])
def test_half_hour_bars_are_stale_after_half_an_hour(now, stale):
    save(export_lines(hourly("30min", "2023-02-22 10:00")), on_server("2023-02-22 10:31"))
    assert vote(on_server(f"2023-02-22 {now}"), *RULE)["stale"] == stale


def test_a_holiday_is_not_a_missed_bar():
    save(export_lines(random_bars(100, start="2023-08-07")), on_server("2023-12-23"))  # to Friday the 22nd
    answer = vote(on_server("2023-12-26 12:00"), *RULE)
    assert (answer["stale"], answer["order"]["bar"][:10]) == (False, "2023-12-26")


def test_a_running_row_shows_that_the_day_before_it_was_a_holiday():
    now = on_server("2023-02-24 00:10")
    save(export_lines(BARS.drop("2023-02-23")), now)
    answer = vote(now, *RULE)
    assert (answer["stale"], answer["order"]["bar"][:10]) == (False, "2023-02-24")


def test_a_day_of_shares_ends_when_it_is_said_to():
    settings = {"signal": "momentum", "timezone": "America/New_York"}
    with at(pd.Timestamp("2023-02-24 17:00", tz="America/New_York")):
        assert next_vote(BARS, Settings(**settings)).time == BARS.index[-2]
        assert next_vote(BARS, Settings(**settings, day_start="16:00")).time == BARS.index[-1]


@pytest.mark.parametrize(
    ("length", "now", "latest", "following"),
    [
        ("1D", "2023-02-25 00:05", "2023-02-24", "2023-02-27"),
        ("1D", "2023-02-24 21:00", "2023-02-23", "2023-02-24"),  # Friday's last four hours are running
        ("1W", "2023-02-25 00:05", "2023-02-19", "2023-02-26"),
        ("1W", "2023-02-24 21:00", "2023-02-12", "2023-02-19"),
    ],
)
def test_a_resampled_day_or_week_ends_with_fridays_close(length, now, latest, following):
    save(export_lines(hourly("4h", "2023-02-24 20:00")), on_server(now))
    answer = vote(on_server(now), *RULE, "--resample", length)
    assert (answer["time"][:10], answer["order"]["bar"][:10], answer["stale"]) == (latest, following, False)


def test_a_day_built_from_hours_in_utc_ends_when_the_market_does():
    bars = hourly("1h", "2023-02-24 23:00").shift(freq="-2h")
    with at(pd.Timestamp("2023-02-24 22:05", tz="UTC")):
        assert next_vote(bars, Settings(signal="momentum", resample="1D")).time == pd.Timestamp("2023-02-24")


@pytest.mark.parametrize(
    ("name", "first"),
    [("ten_schedules_for_vote", "--schedule fixed"), ("sweep_for_vote", "--schedule cosine --lr 0.01")],
)
def test_a_released_settings_file_gives_todays_vote(commands, name, first):
    saved = ["--config", ROOT / f"tests/released/{name}.toml", "--start", "2026-06-01"]
    chosen = ["--schedule", "cosine", "--lr", 0.01]
    by_flags = commands.json("vote", *QUICK_FLAGS, *chosen, *saved[2:], "--spread-bps", 1)
    assert commands.json("vote", *saved, *chosen) == by_flags
    assert f"This is {first}:" in commands.json("vote", *saved)["notes"][0]
    assert commands.json("vote", *saved, "--end", "2026-06-30")["time"][:10] == "2026-06-30"


@pytest.mark.parametrize("period", [["--end", "2023-03-31"], ["--end", "2005-12-31"]])
def test_a_backtests_file_and_command_give_todays_vote_from_its_start(commands, period):
    backtest = commands.json("backtest", "--signal", "average", *period, "--out", "out")
    words = shlex.split(vote_command(Settings(signal="average", end=period[1])))[3:]
    for answer in (commands.json("vote", "--config", "out/settings.toml"), commands.json("vote", *words)):
        assert answer["data"]["first_bar"] == backtest["data"]["first_bar"]
        assert answer["time"] > "2026"


def test_a_sweeps_file_gives_todays_vote(commands):
    axes = ["--vary", "signal=average,momentum", "--vary", "open_threshold=40"]
    commands.run("sweep", *axes, "--end", "2023-03-31", "--no-controls", "--out", "out")
    answer = commands.json("vote", "--config", "out/settings.toml", "--signal", "momentum")
    assert answer == commands.json("vote", "--signal", "momentum", "--open-threshold", 40)


def test_each_of_several_markets_votes_as_alone_on_its_part_of_the_cash(commands):
    words = ["--signal", "momentum", "--account", "USD"]
    both = commands.json("vote", *words, "--symbol", "EURJPY,GBPUSD")
    for market in both["markets"]:
        alone = commands.json("vote", *words, "--symbol", market["symbol"], "--cash", 500_000)
        assert market.items() <= alone.items()
    assert [market["symbol"] for market in both["markets"]] == ["EURJPY", "GBPUSD"]
    printed = commands.run("vote", "--signal", "average", "--symbol", "all")
    assert "of 28 markets" in printed.splitlines()[0]
    assert (printed.count("stale"), printed.count("NZDCHF") > 0) == (1, True)


@pytest.mark.parametrize("flag", ["--log", "--out"])
@pytest.mark.parametrize("path", ["file/under", "x" * 300])
def test_a_path_that_cannot_be_written_is_refused(commands, flag, path):
    Path("file").touch()
    assert "Cannot write" in commands.refusal("vote", "--signal", "momentum", flag, path)


def test_a_market_that_cannot_be_traded_is_named_before_any_votes():
    with pytest.raises(InputError, match="GBPUSD"):
        next_vote({"EURJPY": BARS, "GBPUSD": BARS[-1:]}, signal=lambda bars: pytest.fail("it voted"))
