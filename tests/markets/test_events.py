import numpy as np
import pandas as pd
import pytest

from gansignal import Settings, compute_votes, load_prices, run_backtest
from gansignal.markets.sources import open_market
from tests.made_up import quick
from tests.markets.samples import assert_close, assert_same, multiplied, read, sound_bars

TRUE = sound_bars(80, level=100)  # as if there had been no event
AT = 50
DAY = f"{TRUE.index[AT]:%F}"
DIVIDEND = 3.0
AFTER_DIVIDEND = 1 - DIVIDEND / TRUE["Close"].iloc[AT - 1]


def quoted(factor):
    return multiplied(TRUE, slice(AT, None), factor)


def event(size, otherwise=0.0):
    return np.where(np.arange(len(TRUE)) == AT, size, otherwise)


@pytest.mark.parametrize("ratio", [4, 1.5, 1.05, 0.1, 100])
@pytest.mark.parametrize("columns", [["split"], ["Adj Close"], ["split", "Adj Close"]])
def test_a_split_changes_no_return_and_the_latest_prices_stay(ratio, columns):
    given = {"split": event(ratio, 1), "Adj Close": TRUE["Close"] / ratio}
    prices = read(quoted(1 / ratio).assign(**{name: given[name] for name in columns}))
    assert_close(prices.bars, TRUE / ratio, 1e-9)
    assert_same(prices.bars[AT:], quoted(1 / ratio)[AT:])


@pytest.mark.parametrize("spelling", ["4:1", "4/1", "4-for-1", "4"])
def test_splits_as_text(spelling):
    prices = read(quoted(1 / 4).assign(Split=event(spelling, "")))
    assert_close(prices.bars, TRUE / 4)
    assert prices.notes[0].startswith("Returns count 1 split:")


@pytest.mark.parametrize("ratio", [4, 1.05])
def test_a_split_that_the_prices_allow_for_is_not_counted_again(ratio):
    prices = read(TRUE.assign(**{"Stock Splits": event(ratio), "Adj Close": TRUE["Close"]}))
    assert_same(prices.bars, TRUE)
    assert prices.notes == ()


@pytest.mark.parametrize(
    ("columns", "tolerance"),
    [(["Dividends"], 1e-12), (["Adj Close"], 2e-4), (["Dividends", "Adj Close"], 1e-12)],
)
def test_a_dividend_is_counted_once_and_rounding_is_none(columns, tolerance):
    given = {"Dividends": event(DIVIDEND), "Adj Close": (TRUE["Close"] * AFTER_DIVIDEND).round(2)}
    prices = read(quoted(AFTER_DIVIDEND).assign(**{name: given[name] for name in columns}))
    assert_close(prices.bars, TRUE * AFTER_DIVIDEND, tolerance)
    assert prices.extras["adjustment"].nunique() == 2
    assert prices.notes[0].startswith("Returns count 1 dividend:")


def test_a_dividend_may_name_its_currency():
    prices = read(quoted(AFTER_DIVIDEND).assign(Dividend=event(f"{DIVIDEND} USD", "")))
    assert_close(prices.bars, TRUE * AFTER_DIVIDEND)


def test_yfinances_table_without_adj_close_has_its_dividends_already():
    assert_same(read(TRUE.assign(**{"Dividends": event(DIVIDEND), "Stock Splits": 0})).bars, TRUE)


def test_a_yearly_rate_on_every_row_is_no_payment():
    prices = read(TRUE.assign(Dividend=2.5))
    assert_same(prices.bars, TRUE)
    assert "not counted" in prices.notes[0]


def test_an_event_outlives_its_row():
    frame = multiplied(TRUE, slice(AT, None), 1 / 4).assign(split=event(4))
    frame.iloc[AT, :4] = np.nan
    assert_close(read(pd.concat([frame, frame[AT:]])).bars, TRUE.drop(TRUE.index[AT]) / 4)


def test_a_short_pays_the_dividend_and_a_long_receives_it():
    flat = pd.DataFrame({"Close": np.where(np.arange(80) < AT, 100, 97.0), "dividend": event(3)}, TRUE.index)
    for side in 1, -1:
        result = run_backtest(flat.assign(vote=side), Settings(signal="column", spread_bps=0))
        assert result.trades["pnl"].tolist() == [pytest.approx(0, abs=1e-6)]


def test_a_later_event_changes_no_earlier_vote_or_price():
    frame = quoted(AFTER_DIVIDEND / 3).assign(dividend=event(DIVIDEND / 3), split=event(3))
    settings = quick(schedule="cosine")
    before = compute_votes(frame[:AT], settings)
    assert before["vote"].any()
    assert_same(compute_votes(frame, settings)[:AT], before)
    assert_close(open_market(frame, Settings(end=TRUE.index[AT - 1])).bars, TRUE[:AT])


def test_loaded_prices_are_not_adjusted_again(tmp_path):
    quoted(AFTER_DIVIDEND).assign(dividend=event(DIVIDEND)).to_csv(tmp_path / "a.csv")
    direct = read(tmp_path / "a.csv")
    for options in {}, {"extras": True}, {"repair": False}:
        again = read(load_prices(tmp_path / "a.csv", **options))
        assert (again.checksum, again.notes) == (direct.checksum, direct.notes)
    assert_close(load_prices(tmp_path / "a.csv", repair=False), quoted(AFTER_DIVIDEND))
