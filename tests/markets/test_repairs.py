import numpy as np
import pandas as pd
import pytest

from gansignal.errors import InputError
from tests.markets.samples import assert_close, assert_same, multiplied, read, sound_bars, with_late_closes


def test_late_closes_become_the_next_open_and_the_last_bar_goes():
    true = sound_bars(120)
    prices = read(with_late_closes(true).assign(Volume=0))
    assert list(prices.bars["Close"]) == list(true["Open"][1:])
    assert prices.repairs["last bar dropped for want of a true close"] == 1
    assert prices.repairs["late closes taken from the next open"] == (true["Open"].diff()[1:] != 0).sum()
    assert prices.bars["Close"].pct_change().corr(true["Close"].pct_change()) > 0.85
    assert prices.bars["Close"].between(prices.bars["Low"], prices.bars["High"]).all()


def test_the_sound_years_before_the_fault_are_left_alone():
    raw = with_late_closes(sound_bars(200), since=100)
    bars = read(raw).bars
    assert_same(bars[:100], raw[:100])
    assert list(bars["Close"][115:]) == list(raw["Open"][116:])


@pytest.mark.parametrize("seed", range(3))
def test_cutting_prices_short_changes_no_earlier_bar(seed):
    raw = with_late_closes(sound_bars(90, seed=seed), since=40).assign(Volume=0)
    whole = read(raw).bars
    for length in range(3, 90, 6):
        cut = read(raw[:length]).bars
        assert len(cut) >= length - 1
        assert_same(cut, whole[: len(cut)])


@pytest.mark.parametrize(
    ("bars", "settings"),
    [
        (sound_bars(3000), {}),
        (with_late_closes(sound_bars()).assign(Volume=900), {}),
        (with_late_closes(sound_bars(freq="h")), {}),
        (with_late_closes(sound_bars(freq="W")), {}),
        (with_late_closes(sound_bars()), {"repair": False}),
    ],
    ids=["sound", "with volume", "hourly", "weekly", "repair off"],
)
def test_other_bars_are_left_alone(bars, settings):
    prices = read(bars, **settings)
    assert_same(prices.bars, bars.iloc[:, :4])
    assert prices.repairs == {}


def test_flat_bars_are_no_sign_of_late_closes():
    bars = sound_bars(90)
    flat = np.arange(90) % 3 > 0
    bars.loc[flat] = np.repeat(bars[["Open"]].to_numpy()[flat] + 0.005, 4, axis=1)
    assert_same(read(bars).bars, bars)


def test_a_range_is_widened_to_hold_the_open_and_close():
    rows = [[10, 11, 9, 12], [12, 14, 13, 13], [13, 14, 12, 13]]
    prices = read(
        pd.DataFrame(rows, pd.date_range("2023-01-02", periods=3), ["Open", "High", "Low", "Close"])
    )
    assert prices.bars.to_numpy().tolist() == [[10, 12, 9, 12], [12, 14, 12, 13], [13, 14, 12, 13]]
    assert prices.repairs == {"bars widened to hold their open and close": 2}


@pytest.mark.parametrize(("volume", "kept"), [(1, [0, 2, 5, 6, 7]), (0, range(8))])
def test_fillers_go_only_from_feeds_that_report_volume(volume, kept):
    real, filler, traded_flat, moved_flat = (
        [9, 11, 8, 10, volume],
        [10] * 4 + [0],
        [10] * 4 + [volume],
        [12] * 4 + [0],
    )
    rows = [filler, filler, real, filler, filler, traded_flat, moved_flat, real]
    times = pd.date_range("2023-01-02", periods=8, freq="min")
    bars = read(pd.DataFrame(rows, times, ["Open", "High", "Low", "Close", "Volume"])).bars
    assert list(bars.index.minute) == list(kept)


def test_flat_bars_at_the_start_let_no_later_bar_change_an_earlier_one():
    raw = with_late_closes(sound_bars(70))
    raw.iloc[:30] = np.repeat(raw[["Open"]].to_numpy()[:30], 4, axis=1)
    whole = read(raw).bars
    for length in range(31, 60, 2):
        cut = read(raw[:length]).bars
        assert_same(cut, whole[: len(cut)])
    assert list(whole["Close"][40:]) == list(raw["Open"][41:])


@pytest.mark.parametrize("order", ["Open,Low,High,Close", "Low,High,Open,Close", "Open,Close,Low,High"])
def test_a_repair_of_most_bars_is_a_misreading(order):
    with pytest.raises(InputError, match="--columns"):
        read(sound_bars().set_axis(order.split(","), axis=1))


def test_a_bar_that_was_exported_twice_is_kept_once():
    bars = sound_bars()
    rounded = bars[10:11].add([0.01, 0, 0, 0])
    unfinished = bars[20:21].assign(High=lambda bar: bar["Open"], Close=lambda bar: bar["Low"])
    prices = read(pd.concat([rounded, bars, unfinished]))
    assert_same(prices.bars, bars)
    assert prices.repairs == {"near duplicates dropped": 2}


def test_bars_that_have_lost_their_minutes_are_no_duplicates():
    bars = sound_bars(freq="30min", digits=5) / 100 + 100
    with pytest.raises(InputError, match="Delete one"):
        read(bars.set_axis(bars.index.floor("h")))


@pytest.mark.parametrize("seed", range(4))
def test_with_any_mix_of_faults_later_rows_change_no_earlier_return(seed):
    random = np.random.default_rng(seed)
    split, paid, pounds, halted, unopened = random.choice(np.arange(5, 85, 4), 5, replace=False)
    raw = with_late_closes(sound_bars(90, seed=seed), since=random.integers(60))
    raw = multiplied(raw, slice(split, None), 1 / 3).assign(split=0, dividend=0.0)
    raw.iloc[split, 4], raw.iloc[paid, 5] = 3, 0.4
    raw.iloc[halted, :4], raw.iloc[unopened, 0] = raw["Close"].iloc[halted - 1], 0
    raw = multiplied(raw, [pounds], 0.01)
    whole = read(raw).bars
    for length in range(4, 90, 7):
        cut = read(raw[:length]).bars
        assert len(cut) >= length - 2
        assert_close(cut / cut.iloc[0, 0], whole[: len(cut)] / whole.iloc[0, 0])
