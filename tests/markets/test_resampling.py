import pytest

from gansignal.errors import InputError
from tests.markets.samples import assert_same, read, sound_bars

HOURLY = sound_bars(24 * 70 + 5, freq="h", start="2023-01-02 07:00")


def resampled(bars, length):
    return read(bars, resample=length)


@pytest.mark.parametrize(
    ("length", "rule"),
    [("1D", "D"), ("d1", "D"), ("4H", "4h"), ("H4", "4h"), ("120min", "2h"), ("1wk", "W-SUN"), ("1mo", "MS")],
)
def test_bars_match_pandas(length, rule):
    hours = HOURLY[(HOURLY.index.day_of_week < 5)][:-1]
    expected = hours.resample(rule, closed="left", label="left").agg(
        {"Open": "first", "High": "max", "Low": "min", "Close": "last"}
    )
    prices = resampled(hours, length)
    assert_same(prices.bars, expected.dropna()[:-1])
    assert prices.repairs == {"unfinished last bar dropped": 1}


def test_a_last_bar_that_reaches_its_end_is_kept():
    prices = resampled(HOURLY[:"2023-01-05 23:00"], "1D")
    assert (prices.bars.index[-1].day, prices.repairs) == (5, {})


@pytest.mark.parametrize("length", ["5h", "1D", "2D"])
def test_neither_end_of_the_prices_moves_a_bar(length):
    whole = resampled(HOURLY, length).bars
    for end in range(150, 200, 4):
        part = resampled(HOURLY[end - 140 : end], length).bars[1:]
        assert_same(part, whole.loc[part.index])


def test_closes_stay_closes():
    prices = resampled(HOURLY["Close"], "1D")
    assert prices.close_only
    assert list(prices.bars["Close"]) == list(HOURLY["Close"].at_time("23:00"))
    assert read(prices.bars).close_only


def test_daily_bars_stamped_the_evening_before_keep_their_stamp():
    bars = sound_bars(start="2023-01-01 22:00", freq="D")
    assert_same(resampled(bars, "1D").bars, bars)


@pytest.mark.parametrize(
    ("length", "says"),
    [
        ("15min", "are 1 hour long"),
        ("90min", "whole multiple"),
        ("1M", "minutes or months"),
        ("0h", "cannot be '0h'"),
        ("often", "cannot be 'often'"),
        ("12mo", "does not fill one bar"),
    ],
)
def test_lengths_that_cannot_be_built(length, says):
    with pytest.raises(InputError, match=says):
        resampled(HOURLY, length)
