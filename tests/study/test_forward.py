import resource
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import gansignal.learning.gan
import gansignal.study.forward.state
from gansignal import InputError, Settings, compute_votes, next_vote, run_backtest
from gansignal.study.forward.log import opened_log
from gansignal.study.forward.record import expected_range
from tests.made_up import QUICK_FLAGS, quick, random_bars
from tests.study import daily_job
from tests.study.daily_job import DAY, EXPORT, LOG, MINUTE, at, export_lines, on_server, read_log, save

BARS = random_bars(240).round(3)
GAN = quick(start="2022-04-01", symbol="EURJPY", timezone="UTC")
RULE = Settings(signal="momentum", symbol="EURJPY", timezone="UTC")
STATE = Path("forward.csv.state")


def run(count, settings=RULE, first=0, bars=BARS, minutes=10, **options):
    """The job, so many minutes after the close of the last of `count` bars."""
    with at((bars.index[count - 1] + DAY + minutes * MINUTE).tz_localize("UTC")):
        return next_vote(bars.iloc[first:count], settings, log=LOG, **options)


@pytest.fixture
def trained_bars(monkeypatch):
    counts, train = [], gansignal.learning.gan.train

    def counting(data, trainings, state, bar_count, *rest):
        counts.append(bar_count)
        return train(data, trainings, state, bar_count, *rest)

    monkeypatch.setattr(gansignal.learning.gan, "train", counting)
    return counts


def assert_votes_are_a_backtests(bars=BARS):
    logged = read_log()
    votes = compute_votes(bars, GAN).loc[logged.index]
    assert np.array_equal(logged[votes.columns], votes)


def test_weeks_of_daily_runs_and_mishaps_log_the_backtests_votes_and_orders():
    lines, words = export_lines(BARS), [*QUICK_FLAGS, "--start", "2022-04-01", "--stop-pips", 60]
    in_time, mishaps = daily_job.live_through(lines, "2022-09-01", 20, words, mishaps=0.1, kept_rows=50)
    assert len(mishaps) == 6
    save(lines, on_server("2023-01-01"))
    backtest, logged = run_backtest(settings=quick(data=EXPORT, start="2022-04-01", stop_pips=60)), read_log()
    assert list(logged.index) == list(pd.bdate_range("2022-08-31", periods=20))
    columns = ["vote", "generator", "discriminator"]
    assert np.array_equal(logged[columns], backtest.votes.set_index("time").loc[logged.index, columns])
    assert np.array_equal(logged[["action", "units"]], daily_job.orders_in(backtest).loc[logged.index])
    assert not logged.loc[in_time, "late"].any()
    assert logged["late"].sum() >= mishaps["missed day"] + mishaps["missed export"]


def test_a_new_bar_costs_one_bars_training_though_the_export_rolls(trained_bars):
    run(200, GAN)
    trained_bars.clear()
    for count in (201, 201, 204):
        run(count, GAN, first=count - 30)
    assert trained_bars == [1, 3]
    assert_votes_are_a_backtests()


@pytest.mark.parametrize("harm", ["lost", "empty", "one bit", "another version"])
def test_state_is_rebuilt(harm, trained_bars, monkeypatch):
    run(200, GAN)
    file = STATE / "EURJPY.training.npz"
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    if harm == "lost":
        shutil.rmtree(STATE)
    elif harm == "another version":
        monkeypatch.setattr(gansignal.study.forward.state, "__version__", "99")
    else:
        file.write_bytes(b"" if harm == "empty" else content)
    assert not run(201, GAN, first=0 if harm == "lost" else 150).notes
    assert trained_bars[1] == trained_bars[0] + 1
    assert_votes_are_a_backtests()


def test_bars_that_are_lost_after_the_export_has_rolled_are_asked_for():
    run(200, GAN)
    shutil.rmtree(STATE)
    with pytest.raises(InputError, match="Export it once from 2022-01-03"):
        run(201, GAN, first=100)
    assert len(read_log()) == 1
    run(201, GAN)
    run(202, GAN, first=100)
    assert_votes_are_a_backtests()


def test_lost_bars_that_changed_no_row_are_only_named():
    fixed = Settings(signal="momentum", symbol="EURJPY", lots=0.1)
    run(200, fixed)
    shutil.rmtree(STATE)
    assert "are lost" in run(201, fixed, first=100).notes[0]


def test_a_longer_past_changes_nothing_and_a_hole_is_refused():
    run(200, GAN, first=30)
    run(201, GAN)
    assert_votes_are_a_backtests(BARS[30:])
    with pytest.raises(InputError, match="may be missing"):
        run(240, GAN, first=205)


def test_an_older_export_gives_the_logged_order_again():
    latest, written = run(200).order, LOG.read_bytes()
    assert (run(190).order, LOG.read_bytes()) == (latest, written)


def test_a_log_that_begins_flat_today_keeps_that_start():
    tomorrow = Settings(signal="average", symbol="EURJPY", start=BARS.index[200])
    assert run(200, tomorrow).order.action == "open"
    answer = run(201, tomorrow)
    assert answer.order.held == read_log()["units"].iloc[0]
    assert answer.record.all_rows.as_expected is not None  # from a backtest on the history


def test_revised_prices_are_reported_and_the_rows_stand():
    for count in (200, 202):
        run(count)
    written, revised = LOG.read_bytes(), BARS.copy()
    revised.iloc[201] = revised.iloc[200] - revised.diff()["Close"].iloc[201]  # it moved the other way
    revised.iloc[150, 1] += 0.01
    answer = run(202, bars=revised.round(3))
    assert f"2 bars from {BARS.index[150]:%Y-%m-%d} on changed" in answer.notes[0]
    assert "would now vote otherwise" in answer.notes[1]
    assert (answer.vote, LOG.read_bytes()) == (read_log()["vote"].iloc[-1], written)
    assert run(203, bars=revised.round(3)).order.held == read_log()["units"].iloc[-2]


def test_a_split_rescales_the_bars_that_the_export_has_dropped():
    run(200, GAN)
    run(205, GAN, first=150, bars=BARS / 4)
    assert_votes_are_a_backtests()


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"signal_bars": 5}, "signal_bars is 5, not unset"),
        ({"cash": 5e5}, "cash is 500000, not 1000000"),
        ({"symbol": "USDJPY"}, "the symbol is USDJPY, not EURJPY"),
        ({"resample": "1W"}, "resample is 1W"),
        ({"end": "2022-06-01"}, "no --end"),
    ],
)
def test_changed_settings_are_refused(changes, named):
    run(200)
    written = LOG.read_bytes()
    with pytest.raises(InputError, match=named):
        run(201, Settings(**vars(RULE) | changes))
    assert LOG.read_bytes() == written


def test_a_setting_that_decides_nothing_may_change_but_other_prices_may_not():
    run(200)
    assert run(201, Settings(signal="momentum", symbol="EUR/JPY", lr=0.5)).record.rows == 2
    with pytest.raises(InputError, match="not those that the log was kept on"):
        run(202, bars=random_bars(240, seed=1))


def test_a_users_file_may_move_but_not_change():
    Path("one.py").write_text("def signal(bars):\n    return bars['Close'].diff() > 0\n")
    run(200, Settings(signal="one.py"))
    Path("one.py").rename("two.py")
    assert run(201, Settings(signal="two.py")).record.rows == 2
    Path("two.py").write_text("def signal(bars):\n    return bars['Close'].diff() < 0\n")
    with pytest.raises(InputError, match="signal is the file with digest"):
        run(202, Settings(signal="two.py"))


@pytest.mark.parametrize(
    ("count", "minutes", "grace", "late"),
    [(199, 60, None, 0), (199, 61, None, 1), (199, 61, 90, 0), (200, 2940, None, 0), (200, 2941, None, 1)],
)
def test_a_row_is_in_time_within_the_grace_and_the_weekend_is_free(count, minutes, grace, late):
    run(count, minutes=minutes, grace=grace)
    row = read_log().iloc[0]
    assert (row["late"], row["written"]) == (late, f"{row.name + DAY + minutes * MINUTE:%Y-%m-%dT%XZ}")


def test_stale_prices_end_with_status_3_after_logging():
    save(export_lines(BARS), on_server("2023-01-01"))
    words = ["--data", EXPORT, "--signal", "momentum"]
    assert daily_job.vote(on_server("2023-01-10"), *words)["status"] == 0
    assert daily_job.vote(on_server("2023-01-10"), *words, "--log", LOG)["status"] == 3
    assert read_log()["late"].tolist() == [1]


def test_the_record_is_the_backtests_equity_over_the_rows_bars():
    for count in (200, 201, 205, 206, 210):
        record = run(count).record
    equity = run_backtest(BARS[:210], RULE).equity.iloc[:, 0].to_numpy()
    changes = np.diff(equity)
    assert (record.rows, record.late_rows, record.added_rows) == (11, 6, 4)
    assert record.in_time.net_profit == pytest.approx(changes[[199, 200, 204, 205]].sum())
    assert record.all_rows.return_pct == pytest.approx(100 * (equity[209] / equity[199] - 1))
    deepest = max(equity[199 : bar + 1].max() - equity[bar] for bar in range(199, 210))
    assert record.all_rows.recovery_factor == pytest.approx((equity[209] - equity[199]) / deepest)
    assert record.all_rows.as_expected


def test_a_record_far_below_the_backtest_says_so(commands):
    foresight = 100 * np.sign(BARS["Close"] - BARS["Open"]).shift(-1)
    BARS.assign(vote=foresight * np.where(np.arange(240) < 199, 1, -1)).to_csv("EURJPY.csv")
    words = ["--data", "EURJPY.csv", "--signal", "column", "--log", LOG]
    for end in (BARS.index[199], BARS.index[230]):
        with at((end + DAY).tz_localize("UTC")):
            printed = commands.run("vote", *words, "--end", end.date())
    assert "below +" in next(line for line in printed.splitlines() if line.startswith("All rows"))


@pytest.mark.parametrize("bars", [5, 250])
def test_the_expected_range_holds_95_percent_of_what_follows(bars):
    returns = np.random.default_rng(0).standard_t(5, (2000, 250 + bars)) + 0.05
    ranges = np.array([expected_range(row[:250], bars) for row in returns])
    later = returns[:, 250:].sum(axis=1)
    assert ((ranges[:, 0] < later) & (later < ranges[:, 1])).mean() == pytest.approx(0.95, abs=0.015)


def test_a_full_disk_leaves_the_log_whole():
    run(20)
    run(240)
    written, limits = LOG.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    longer = random_bars(245).round(3)
    for room in (100, len(written) + 30):  # too little for the bars, and then for the new rows
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(InputError, match="The log is as it was") as refusal:
                run(245, bars=pd.concat([BARS, longer[240:]]))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (".state" in str(refusal.value), LOG.read_bytes()) == (room == 100, written)
    assert sorted(path.name for path in Path().iterdir()) == ["forward.csv", "forward.csv.state"]


def test_a_new_log_expects_nothing_from_the_one_whose_name_it_took():
    run(200)
    LOG.unlink()
    large = Settings(**vars(RULE) | {"exposure": 5})
    run(200, large)
    taken_over = run(203, large).record
    shutil.rmtree(STATE)
    assert run(203, large).record.all_rows.expected_low_pct == taken_over.all_rows.expected_low_pct


def test_a_second_run_at_once_is_refused():
    with opened_log(LOG), pytest.raises(InputError, match="Another vote"):
        run(200)


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda text: BARS.to_csv(), "not a log"),
        (lambda text: text.replace(",", ";"), "not a log"),
        (lambda text: text[:-40], "line 3"),
        (lambda text: text.replace("2022-10-10 00:00:00,", "10/10/2022,"), "line 3: time cannot be"),
        (lambda text: text + text.splitlines()[-1], "line 4: that bar has a row"),
        (lambda text: "\n".join(text.splitlines()[::2]), "lost the setup"),
        (lambda text: text.replace(",1\n", ",2\n"), "later version"),
    ],
)
def test_a_file_that_is_not_the_log_as_written_is_left_alone(edit, named):
    for count in (200, 201):
        run(count)
    LOG.write_text(edited := edit(LOG.read_text()))
    with pytest.raises(InputError, match=named):
        run(202)
    assert LOG.read_text() == edited


def test_a_log_of_format_1_carries_on_as_one_begun_today_does():
    for count in (200, 202, 205):
        run(count)
    begun_today = read_log().drop(columns="setup")
    shutil.rmtree(STATE)
    shutil.copy(Path(__file__).with_name("log_of_format_1.csv"), LOG)  # of the first two of those runs
    assert not run(205).notes
    pd.testing.assert_frame_equal(read_log().drop(columns="setup"), begun_today)


def test_a_log_that_an_editor_has_saved_carries_on():
    run(200)
    heading, row = LOG.read_text().splitlines()
    LOG.write_bytes(edited := f"\ufeff{heading},remark\r\n  \r\n{row},began".encode())
    run(201)
    assert LOG.read_bytes().startswith(edited + b"\r\n")
    assert read_log()["remark"].fillna("").tolist() == ["began", ""]


def test_several_markets_share_one_log():
    markets = {"EURJPY": BARS, "USDJPY": random_bars(240, seed=1).drop(BARS.index[201])}
    settings = Settings(signal="momentum", timezone="UTC")
    for end in BARS.index[[199, 201, 204]]:
        with at((end + DAY).tz_localize("UTC")):
            both = next_vote(
                {name: bars[:end] for name, bars in markets.items()}, settings, log=LOG, out="ea"
            )
            alone = [
                next_vote({name: bars[:end]}, Settings(**vars(settings) | {"cash": 5e5}), log=f"{name}.csv")
                for name, bars in markets.items()
            ]
    for name, rows in read_log().groupby("symbol"):
        assert rows.drop(columns="setup").equals(read_log(f"{name}.csv").drop(columns="setup"))
    assert both.record.all_rows.net_profit == pytest.approx(
        sum(one.record.all_rows.net_profit for one in alone)
    )
    assert sorted(path.name for path in Path("ea").iterdir()) == [
        "votes_EURJPY_D1.csv",
        "votes_USDJPY_D1.csv",
    ]
    with pytest.raises(InputError, match="the markets are one, not EURJPY USDJPY"):
        next_vote({"EURJPY": BARS}, settings, log=LOG)
