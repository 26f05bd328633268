import pickle

import numpy as np
import pandas as pd
import pytest

from gansignal import Settings, load_prices
from gansignal.markets.prices import ASK
from gansignal.markets.sources import open_market
from tests.markets.samples import OHLC, assert_close, assert_same, lines, read, save, sound_bars

HOURLY = sound_bars(72, freq="h", digits=3)
METATRADER = "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>"


@pytest.fixture
def export(tmp_path):
    row = "{t:%Y.%m.%d\t%T}\t{o}\t{h}\t{l}\t{c}\t50\t0\t1{t.day}\t{t.hour}"
    rows = lines(HOURLY.round(2), row, METATRADER + "\tvote", "{:.3f}".format)
    return save(tmp_path, rows, "EURJPY_H1.csv")


def test_metatraders_points_are_its_last_digit_even_if_that_is_always_0(export):
    prices = read(export)
    assert (prices.symbol, prices.digits, prices.metatrader, prices.path) == ("EURJPY", 3, True, export)
    assert prices.extras.iloc[0].to_dict() == {"volume": 50, "spread": 0.012, "<VOL>": 0, "vote": 0}


def test_other_columns_follow_the_bars():
    frame = HOURLY.assign(vote="buy", hour=HOURLY.index.hour, Vol="1.5K", x=np.arange(72).astype(str))
    frame = frame.rename(columns={"hour": "h1"})
    market = open_market(pd.concat([frame, frame[:3]])[::-1], Settings(resample="1D", end="2023-01-03"))
    assert market.prices.extras.index.equals(market.prices.bars.index)
    expected = {"volume": [36_000] * 2, "vote": ["buy"] * 2, "h1": [23] * 2, "x": [23, 47]}
    assert market.prices.extras.to_dict("list") == expected


@pytest.mark.parametrize("spread", [-2, 1.5])
def test_a_spread_that_is_no_cost_is_another_column(spread):
    assert list(read(HOURLY.assign(Spread=spread)).extras) == ["Spread"]


def test_the_ask_is_resampled_like_the_bid():
    frame = HOURLY.add_prefix("Bid").join((HOURLY + 0.02).add_prefix("Ask"))
    prices = read(frame, resample="4h")
    assert_close(prices.extras[ASK].set_axis(OHLC, axis=1), prices.bars + 0.02)


def test_a_loaded_frame_brings_back_what_the_file_said(export, tmp_path):
    direct, loaded = read(export), load_prices(export)
    assert list(loaded) == OHLC
    for frame in (
        loaded,
        loaded.assign(mine=1),
        pickle.loads(pickle.dumps(loaded)),
        load_prices(export, extras=True),
    ):
        prices = read(frame)
        assert (prices.checksum, prices.symbol, prices.metatrader) == (direct.checksum, "EURJPY", True)
        assert_same(prices.extras[direct.extras.columns], direct.extras)
    assert_same(read(loaded[30:]).extras, direct.extras[30:])
    assert (read(1 / loaded["Close"]).symbol, list(read(loaded * 2).extras)) == ("", [])
    loaded.to_parquet(tmp_path / "saved.parquet")
    assert_same(load_prices(tmp_path / "saved.parquet"), loaded)


def ticks(count=400):
    """Several to a stamp."""
    random = np.random.default_rng(0)
    waits = pd.to_timedelta(random.choice([0, 0, 700, 4300], count).cumsum(), "ms")
    bids = (1.1 + random.normal(0, 1e-4, count).cumsum()).round(5)
    return pd.Series(bids, (pd.Timestamp("2024-03-04 09:00:01") + waits).as_unit("us").rename("time"))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("<DATE>\t<TIME>\t<BID>\t<ASK>\t<LAST>\t<FLAGS>", "{t:%Y.%m.%d\t%T}.{ms}\t{bid}\t{ask}\t\t6"),
        ("Gmt time,Ask,Bid,AskVolume,BidVolume", "{t:%d.%m.%Y %T}.{ms},{ask},{bid},1,2"),
        ("", "{t:%Y%m%d %H%M%S}{ms},{bid},{ask},0"),
        ("", "EUR/USD,{t:%Y%m%d %T}.{ms},{bid},{ask}"),
        ("id,price,qty,time", "7,{bid},3,{u}{ms}"),
        ("", "{u}.{ms},{bid},25"),
        ("", "3344556677,{bid},0.5,0.55,{u}{ms},True,True"),
        ("", "{t:%Y%m%d %H%M%S} {ms}0000;{bid};{bid};{ask};100"),
        ("timestamp,side,price", "{t:%FD%T}.{ms}000000,Buy,{bid}"),
        ("Date,Time,Open,High,Low,Last", "{t:%Y/%m/%d,%T}.{ms},0,9,1,{bid}"),
        ("Date, Time, Open, High, Low, Last", "{t:%Y/%m/%d, %T}.{ms}, {bid}, {bid}, {bid}, {bid}"),
    ],
)
def test_ticks_make_true_bars(header, row, order, tmp_path):
    bids = ticks()
    rows = [
        row.format(t=time, ms=f"{time:%f}"[:3], u=int(time.timestamp()), bid=bid, ask=round(bid + 2e-4, 5))
        for time, bid in bids.items()
    ]
    path = save(tmp_path, [header, *rows[::order]])
    assert list(read(path).bars["Close"]) == list(bids)
    prices = read(path, resample="1min")
    assert_same(prices.bars, bids.resample("min").ohlc().set_axis(OHLC, axis=1)[:-1])
    assert not prices.close_only
    if "{ask}" in row:
        assert_close(prices.extras[ASK].set_axis(OHLC, axis=1), prices.bars + 2e-4)


@pytest.mark.parametrize("order", [1, -1])
def test_a_tick_may_leave_out_the_side_that_has_not_changed(order, tmp_path):
    rows = [
        "time,bid,ask",
        "2024-03-04 09:00:01,1.1,1.2",
        "2024-03-04 09:00:02,,1.3",
        "2024-03-04 09:00:05,1.2,",
    ]
    prices = read(save(tmp_path, rows[:1] + rows[1:][::order]))
    assert (list(prices.bars["Close"]), list(prices.extras["ask_close"])) == (
        [1.1, 1.1, 1.2],
        [1.2, 1.3, 1.3],
    )
