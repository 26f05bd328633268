import numpy as np
import pandas as pd
import pytest

from gansignal.errors import InputError
from gansignal.markets import load_prices
from tests.markets.samples import assert_same, lines, read, save, sound_bars, with_late_closes

BARS = sound_bars(90)


def as_yfinance(**frames):
    return pd.concat(frames, axis=1, names=["Ticker", "Price"]).swaplevel(axis=1)


SHAPES = {
    "plain": BARS,
    "lower case, reversed": BARS.rename(columns=str.lower).iloc[::-1, ::-1],
    "zoned": BARS.tz_localize("Europe/London"),
    "seconds": BARS.set_axis(BARS.index.as_unit("s")),
    "date column": BARS.rename_axis("Date").reset_index(),
    "time column": BARS.reset_index(),
    "text index": BARS.set_axis(BARS.index.strftime("%d/%m/%Y")),
    "date objects": BARS.set_axis(BARS.index.date),
    "periods": BARS.to_period("D"),
    "text prices": BARS.astype(str),
    "nullable": BARS.convert_dtypes(),
    "arrow": BARS.reset_index().convert_dtypes(dtype_backend="pyarrow"),
    "more columns": BARS.assign(vote=1, note="x", levels=[[1, 2]] * 90),
    "yfinance": as_yfinance(AAPL=BARS),
    "yfinance by ticker": as_yfinance(AAPL=BARS).swaplevel(axis=1),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_bars_and_is_not_modified(shape):
    before = SHAPES[shape].copy()
    prices = read(SHAPES[shape])
    assert_same(prices.bars, BARS)
    assert (prices.source, prices.close_only, prices.repairs) == ("frame", False, {})
    assert_same(SHAPES[shape], before)
    assert not SHAPES[shape].attrs


@pytest.mark.parametrize(
    "closes",
    [BARS["Close"], BARS[["Close"]], BARS["Close"].to_frame("EURJPY"), BARS.apply(lambda _: BARS["Close"])],
)
def test_closes_alone(closes):
    prices = read(closes)
    assert prices.close_only
    assert list(prices.bars["Open"][1:]) == list(BARS["Close"][:-1])
    later = read(prices.bars[30:])
    assert later.close_only
    assert_same(later.bars, prices.bars[30:])


def test_a_raw_yfinance_frame_is_repaired_and_names_its_pair():
    prices = read(as_yfinance(**{"EURJPY=X": with_late_closes(BARS).assign(Volume=0)}))
    assert list(prices.bars["Close"]) == list(BARS["Open"][1:])
    assert (prices.name, prices.currency, prices.pip_size) == ("EURJPY=X", "JPY", 0.01)
    assert read(BARS, symbol="GBPUSD").currency == "USD"


@pytest.mark.parametrize("volume", [0, 500])
def test_loaded_prices_are_not_repaired_again(volume, tmp_path):
    row, header = f"{{t:%F}},{{o}},{{h}},{{l}},{{c}},{volume}", "Date,Open,High,Low,Close,Volume"
    loaded = load_prices(save(tmp_path, lines(with_late_closes(BARS), row, header)))
    prices = read(loaded)
    assert_same(prices.bars, loaded)
    assert prices.repairs == {}


@pytest.mark.parametrize(
    ("frame", "says"),
    [
        (BARS.reset_index(drop=True), "has no dates"),
        (BARS.drop(columns="Low"), "no column is named Low"),
        (BARS.assign(Close=np.where(np.arange(90) == 7, -1, BARS["Close"])), "position 7: Close is -1"),
        (BARS.assign(High=BARS["High"].shift()), "position 0: High is empty"),
        (pd.concat([BARS, BARS[:1] + 1]), "position 90: 2023-01-02"),
        (as_yfinance(A=BARS, B=BARS), r"several symbols \(A, B\)"),
        (BARS[:0], "holds no prices"),
        ([1.0, 2.0], "not list"),
        ({}, "dict of prices is empty"),
    ],
)
def test_bad_frames(frame, says):
    with pytest.raises(InputError, match=says):
        read(frame)
