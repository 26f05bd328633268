import numpy as np
import pandas as pd
import pytest

from gansignal.errors import InputError
from tests.made_up import random_bars
from tests.markets.samples import assert_close, assert_same, lines, multiplied, read, save, sound_bars

BARS = sound_bars(120)
AT = 70
DAY, NEXT_DAY, LATER = (f"{BARS.index[AT + days]:%F}" for days in (0, 1, 5))
EARLIER = f"{BARS.index[AT - 1]:%F}"


def with_cell(bars, column, value):
    return bars.assign(**{column: bars[column].astype(type(value)).mask(np.arange(len(bars)) == AT, value)})


@pytest.mark.parametrize("factor", [0.01, 100, 0.001])
@pytest.mark.parametrize("rows", [[0], [40, 41, 77], [119], list(range(30))])
def test_bars_in_another_unit_are_rescaled_and_counted(rows, factor):
    prices = read(multiplied(BARS, rows, factor))
    assert_close(prices.bars, BARS)
    assert prices.repairs == {"bars in another unit rescaled": len(rows)}


@pytest.mark.parametrize("column", BARS.columns)
def test_one_price_in_another_unit(column):
    assert_close(read(with_cell(BARS, column, BARS[column].iloc[AT] / 100)).bars, BARS)


FAULTS = {
    "4 for 1": multiplied(BARS, slice(AT, None), 1 / 4),
    "2 for 1": multiplied(BARS, slice(AT, None), 1 / 2),
    "3 for 2": multiplied(BARS, slice(AT, None), 2 / 3),
    "1 for 10": multiplied(BARS, slice(AT, None), 10),
    "split with its volume": multiplied(BARS, slice(AT, None), 1 / 4).assign(Volume=[10] * AT + [40] * 50),
    "unadjusted in Adj Close too": multiplied(BARS, slice(AT, None), 1 / 2).eval("AdjClose = Close"),
    "closes alone": multiplied(BARS, slice(AT, None), 1 / 2)[["Close"]],
    "ten times": multiplied(BARS, [AT], 10),
    "high alone": with_cell(BARS, "High", 1400.0),
    "negative": with_cell(BARS, "Close", -3.0),
    "word": with_cell(BARS, "Low", "oops"),
    "two prices": pd.concat([BARS, BARS[AT : AT + 1] * 1.05]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_stops_only_a_run_that_needs_its_bar(fault):
    frame = FAULTS[fault]
    with pytest.raises(InputError, match=f"position {AT}|{DAY}"):
        read(frame)
    assert read(frame, end=EARLIER).bars["Close"].equals(BARS["Close"][:AT])
    later = read(frame, start=LATER)
    assert f"{later.bars.index[0]:%F}" in (DAY, NEXT_DAY)
    assert later.notes[0].startswith("History begins after")


def test_the_message_names_the_cures_and_they_work():
    with pytest.raises(InputError, match=f"{DAY}.*Adj Close.*--start.*--allow-jumps"):
        read(FAULTS["4 for 1"])
    for settings in {"allow_jumps": True}, {"repair": False}:
        prices = read(FAULTS["4 for 1"], **settings)
        assert_same(prices.bars, FAULTS["4 for 1"])
        assert DAY in prices.notes[0]


def test_a_split_among_minutes():
    minutes = sound_bars(900, freq="min")
    with pytest.raises(InputError, match="jumps"):
        read(multiplied(minutes, slice(600, None), 1 / 2))


def test_a_hole_of_years_stops_the_run_only_if_the_price_jumps_across_it():
    holed = BARS.set_axis(BARS.index.where(np.arange(120) < AT, BARS.index + pd.Timedelta(weeks=520)))
    with pytest.raises(InputError, match=f"on {holed.index[AT]:%F}, from .* on {EARLIER}"):
        read(multiplied(holed, slice(AT, None), 1.8))
    assert "missing" in read(holed).notes[0]


@pytest.mark.parametrize("date", ["1970-01-01", "0001-01-01", "n/a"])
def test_a_stray_first_date_does_not_stop_a_later_period(date, tmp_path):
    rows = lines(BARS)
    rows[1] = date + rows[1][10:]
    assert_same(read(save(tmp_path, rows), start=DAY).bars[-119:], BARS[1:])


@pytest.mark.parametrize(
    ("volatility", "fall", "freq", "symbol"),
    [
        (0.0003, 0.30, "B", "EURCHF"),  # a peg breaks
        (0.01, 0.205, "B", None),  # October 1987
        (0.025, 0.39, "D", None),  # Bitcoin in March 2020
        (0.025, 0.5, "D", None),
        (0.02, 0.39, "B", None),
        (0.06, -1.16, "B", None),  # a volatility index doubles
    ],
)
def test_real_crashes_run(volatility, fall, freq, symbol):
    bars = multiplied(random_bars(120, volatility=volatility, freq=freq), slice(AT, None), 1 - fall)
    for frame in bars, bars["Close"]:
        prices = read(frame, symbol=symbol)
        assert list(prices.bars["Close"]) == list(bars["Close"])
        assert prices.spikes.empty


def test_a_collapse_to_a_hundredth_within_a_bar_is_no_change_of_unit():
    bars = multiplied(BARS, slice(AT, None), 0.01)
    bars.iloc[AT, :3] = [*BARS.iloc[AT, :2], bars["Low"].iloc[AT] / 2]
    prices = read(bars)
    assert_same(prices.bars, bars)


def test_a_collapse_on_heavy_trading_is_news():
    prices = read(FAULTS["4 for 1"].assign(Volume=np.where(np.arange(120) == AT, 5000, 100)))
    assert DAY in prices.notes[0]


@pytest.mark.parametrize("factor", [1.1, 0.92, 1.5, 2])
def test_spikes_run_and_are_named(factor):
    frame = multiplied(BARS, [20, AT], factor)
    for prices in read(frame), read(frame["Close"]):
        assert prices.spikes.equals(BARS.index[[20, AT]])
        assert prices.bars["Close"].equals(frame["Close"])
        assert [DAY in note for note in prices.notes] == [True]


def test_an_open_can_be_a_spike():
    assert list(read(with_cell(BARS, "Open", 160.0)).spikes) == [BARS.index[AT]]


@pytest.mark.parametrize("volatility", [0.002, 0.02, 0.08])
def test_walks_raise_no_alarm(volatility):
    prices = read(random_bars(3000, volatility=volatility) + 1)
    assert (prices.notes, prices.repairs) == ((), {})
