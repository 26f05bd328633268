import numpy as np
import pandas as pd
import pytest

from gansignal.errors import InputError
from gansignal.markets.calendar import bars_per_year
from tests.markets.samples import OHLC, assert_same, lines, read, save, sound_bars

GATHER = {"Open": "first", "High": "max", "Low": "min", "Close": "last"}


def sessions(days):
    clock = pd.date_range("2024-01-08", periods=days * 288, freq="5min", name="time", unit="us")
    clock = clock[clock.day_of_week < 5]
    return clock[clock.indexer_between_time("09:30", "15:55")]


def currency_hours(weeks=4):
    """On New York's clock: from Sunday 17:00 to Friday 17:00."""
    bars = sound_bars(168 * weeks, freq="h", start="2024-01-07 17:00")
    return bars[(bars.index + pd.Timedelta(hours=7)).day_of_week < 5]


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (sessions(1), 78 * 252),
        (sessions(3), 78 * 252),
        (sessions(40), 78 * 252),
        (pd.bdate_range("2020", periods=40), 261),
        (pd.bdate_range("2010", periods=3000), 261),
        (pd.date_range("2020", periods=40), 365.25),
        (pd.date_range("2020", periods=40, freq="W"), 52.2),
        (pd.date_range("2020", periods=40, freq="MS"), 12),
        (pd.date_range("2020", periods=900, freq="h"), 8766),
        (currency_hours().index, 120 * 52.18),
    ],
)
def test_bars_in_a_year_whatever_the_length_or_a_stray_date(times, expected):
    assert bars_per_year(times) == pytest.approx(expected, rel=0.005)
    assert bars_per_year(times.insert(0, pd.Timestamp("1970-01-01"))) == pytest.approx(bars_per_year(times))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("offset", ["%z", ""])
@pytest.mark.parametrize(
    ("zone", "start", "freq"),
    [("America/New_York", "2024-11-02 20:00", "h"), ("Europe/Berlin", "2023-10-28 23:00", "15min")],
)
def test_both_hours_survive_the_end_of_summer_time(zone, start, freq, offset, order, tmp_path):
    bars = sound_bars(120, freq=freq)
    clock = pd.date_range(start, periods=120, freq=freq, tz=zone, name="time", unit="us")
    rows = lines(bars.set_axis(clock)[::order], f"{{t:%F %T{offset}}},{{o}},{{h}},{{l}},{{c}}")
    path = save(tmp_path, rows)
    loaded, written = read(path).bars, clock.tz_localize(None)
    assert loaded.to_numpy().tolist() == bars.to_numpy().tolist()
    assert loaded.index.is_unique and loaded.index.is_monotonic_increasing
    assert list(loaded.index[~written.duplicated()]) == list(written.unique())
    days = bars.groupby(written.normalize()).agg(GATHER)
    assert_same(read(path, resample="1D").bars[:2], days[:2])


def test_an_hour_that_comes_twice_in_june_is_a_fault():
    bars = sound_bars(30, freq="h", start="2024-06-02")
    with pytest.raises(InputError, match="Delete one"):
        read(pd.concat([bars[:2], bars[1:] * 1.01]))


def test_sunday_evening_belongs_to_monday():
    hours = currency_hours()
    days = hours.index.normalize() + pd.to_timedelta((hours.index.day_of_week == 6).astype(int), "D")
    prices = read(hours, resample="1D", day_start="00:00")
    assert_same(prices.bars, hours.groupby(days.rename("time")).agg(GATHER))
    assert prices.repairs == {}


def test_days_start_at_the_hour_at_which_the_week_opens_as_summer_time_moves_it():
    hours = currency_hours(12)[30:]
    hours = hours.drop(hours.loc["2024-02-04":"2024-02-05 16:00"].index)  # a holiday
    in_utc = hours.tz_localize("America/New_York").tz_convert("UTC")
    expected = hours.shift(7, freq="h").resample("B").agg(GATHER).dropna()
    assert_same(read(in_utc, resample="1D").bars, expected)


def test_a_market_that_never_shuts_keeps_its_sundays():
    hours = sound_bars(24 * 20 + 7, freq="h", start="2024-01-07 17:00")
    assert_same(read(hours, resample="1D").bars, hours.resample("D").agg(GATHER))


def test_day_start_builds_the_brokers_bars():
    hours = currency_hours()
    on_server = hours.shift(7, freq="h")
    assert_same(read(hours, resample="1D", day_start="17:00").bars, on_server.resample("B").agg(GATHER))
    expected = on_server.resample("4h").agg(GATHER).dropna().shift(-7, freq="h")
    assert_same(read(hours, resample="4h", day_start="17").bars, expected)
    with pytest.raises(InputError, match="day_start cannot be"):
        read(hours, day_start="25:00")


@pytest.mark.parametrize("length", ["1D", "1W"])
@pytest.mark.parametrize("times", [currency_hours().index, sessions(19)], ids=["currency", "share"])
def test_a_bar_that_ends_with_the_usual_close_is_finished(times, length):
    bars = sound_bars(len(times), freq="min").set_axis(times)
    whole, running = read(bars, resample=length), read(bars[:-1], resample=length)
    assert whole.bars["Close"].iloc[-1] == bars["Close"].iloc[-1]
    assert_same(running.bars, whole.bars[:-1])


@pytest.mark.parametrize("volume", [None, 0, 700])
@pytest.mark.parametrize("kind", ["flat", "copy", "closes"])
def test_weekend_fillers_are_not_bars(kind, volume):
    bars = sound_bars()
    filled = bars.asfreq("D").ffill()
    if kind == "flat":
        filled = bars.asfreq("D").apply(lambda column: column.fillna(filled["Close"]))
    filled = filled[["Close"] if kind == "closes" else OHLC]
    prices = read(filled if volume is None else filled.assign(Volume=volume))
    assert prices.bars["Close"].equals(bars["Close"])
    assert prices.repairs == {"filler bars dropped": len(filled) - len(bars)}


def test_shut_hours_are_not_bars_without_a_volume():
    hours = currency_hours()
    closes = hours["Close"].asfreq("h").ffill()
    assert_same(read(hours.asfreq("h").apply(lambda column: column.fillna(closes))).bars, hours)


@pytest.mark.parametrize("blank", [0, np.nan, None])
def test_halted_days_are_not_bars(blank):
    bars = sound_bars()
    halted = bars.copy()
    halted.iloc[20:23] = bars["Close"].iloc[19]
    if blank is not None:
        halted.iloc[20:23, :3] = blank
    assert_same(read(halted).bars, bars.drop(bars.index[20:23]))


@pytest.mark.parametrize("columns", [slice(1), slice(3)])
def test_old_rows_with_an_open_of_0_keep_their_closes(columns):
    bars = sound_bars()
    old = bars.copy()
    old.iloc[:35, columns] = 0
    loaded = read(old).bars
    assert loaded["Close"].equals(bars["Close"])
    assert_same(loaded[35:], bars[35:])
    assert (loaded["Low"] > 100).all() and loaded["Open"].between(loaded["Low"], loaded["High"]).all()


@pytest.mark.parametrize(
    ("start", "count", "freq"), [("1966", 300, "W"), ("1922", 380, "QE"), ("2021", 60, "B")]
)
@pytest.mark.parametrize("given", [None, "%m/%d/%y"])
def test_a_two_digit_year_is_never_in_the_future(start, count, freq, given, tmp_path):
    bars = sound_bars(count, start=start, freq=freq)
    assert_same(
        read(save(tmp_path, lines(bars, "{t:%m/%d/%y},{o},{h},{l},{c}")), date_format=given).bars, bars
    )


@pytest.mark.parametrize(
    ("stamp", "zone"),
    [
        ("{u}", "UTC"),
        ("{u}000", "UTC"),
        ("{t:%FT%T}Z", "UTC"),
        ("{t:%F %T}+05:30", "UTC+05:30"),
        ("{t:%Y%m%d %T} US/Eastern", "US/Eastern"),
        ("{t}", None),
    ],
)
def test_what_the_stamps_say_of_their_clock(stamp, zone, tmp_path):
    path = save(tmp_path, lines(sound_bars(freq="h"), stamp + ",{o},{h},{l},{c}"))
    assert read(path).timezone == zone
    assert read(path, timezone="Asia/Tokyo").timezone == "Asia/Tokyo"
