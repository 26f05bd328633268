import pandas as pd
import pytest

from gansignal import Settings
from gansignal.errors import InputError
from gansignal.markets import selection
from gansignal.markets.sources import open_markets
from tests.markets.samples import assert_same, lines, read, save, sound_bars

BARS = {"AAA": sound_bars(), "C": sound_bars(seed=1)[5:], "BRK-B": sound_bars(seed=2, level=400)}
WIDE = pd.concat(BARS, axis=1, names=["Ticker", "Price"], sort=True)
LONG = pd.concat(BARS, names=["Ticker"])
TABLES = {
    "closes": WIDE.xs("Close", axis=1, level="Price"),
    "yfinance": WIDE.swaplevel(axis=1),
    "yfinance by ticker": WIDE,
    "prefixed": WIDE.set_axis([f"{symbol}.{role}" for symbol, role in WIDE], axis=1),
    "suffixed": WIDE.set_axis([f"{role}_{symbol}" for symbol, role in WIDE], axis=1),
    "long": LONG,
    "long by date": LONG.reset_index("Ticker").sort_index(),
}


def opened(frames=None, **settings):
    return {market.prices.name: market for market in open_markets(frames, Settings(**settings))}


@pytest.mark.parametrize("form", ["frame", "csv", "parquet"])
@pytest.mark.parametrize("shape", TABLES)
def test_a_table_of_many_symbols(shape, form, tmp_path):
    frame, path = TABLES[shape], tmp_path / f"table.{form}"
    if form != "frame":
        getattr(frame, f"to_{form}")(path)
    markets = opened(frame) if form == "frame" else opened(data=path)
    assert markets.keys() == BARS.keys()
    columns = ["Close"] if shape == "closes" else list(BARS["C"])
    for name, bars in BARS.items():
        assert_same(markets[name].bars[columns], bars[columns])
    assert_same(read(frame if form == "frame" else path, symbol="c").bars, markets["C"].bars)


def test_symbol_finds_its_column_whatever_that_is_called():
    assert_same(read(LONG.rename_axis(["Wertpapier", "time"]).reset_index(), symbol="AAA").bars, BARS["AAA"])
    wide = TABLES["closes"].set_axis(["Gold", "Silver", "Crude oil"], axis=1)
    assert read(wide, symbol="crude oil").bars["Close"].equals(BARS["BRK-B"]["Close"])
    assert len(opened(wide, symbol="all")) == 3


def test_an_empty_column_and_another_spelling_are_no_further_symbols():
    assert opened(TABLES["closes"].assign(GONE=float("nan"))).keys() == BARS.keys()
    typed = LONG.reset_index()
    typed.loc[:2, "Ticker"] = ["aaa ", "AAA.", "\uff21AA"]
    assert opened(typed).keys() == BARS.keys()


@pytest.mark.parametrize(("name", "write"), [("a.csv", "to_csv"), ("a.xlsx", "to_excel")])
def test_the_ticker_na_is_no_blank(name, write, tmp_path):
    bars, path = {"RY": sound_bars(20), "NA": sound_bars(20, start="2023-02-01")}, tmp_path / name
    getattr(pd.concat(bars, names=["Ticker"]).reset_index(), write)(path, index=False)
    for symbol in bars:
        assert_same(read(path, symbol=symbol).bars, bars[symbol])


def test_na_on_a_row_without_prices_is_no_ticker(tmp_path):
    rows = ["Date,Symbol,Close", "2023-01-02,RY,10", "2023-01-03,NA,NA", "2023-01-04,RY,11"]
    prices = read(save(tmp_path, rows))
    assert (prices.symbol, list(prices.bars["Close"])) == ("RY", [10, 11])


def test_a_missing_symbol_is_answered_with_those_that_are_there():
    with pytest.raises(InputError, match=r"no symbol 'ZZZ'.*AAA, BRK-B, C"):
        opened(LONG, symbol="ZZZ")


def test_too_many_symbols_are_refused(monkeypatch):
    monkeypatch.setattr(selection, "MAX_MARKETS", 2)
    with pytest.raises(InputError, match="3 symbols, and the limit is 2"):
        opened(LONG)
    assert list(opened(LONG, symbol="AAA,C")) == ["AAA", "C"]


def test_a_dict_keeps_its_keys():
    markets = opened({"EUR/USD": BARS["AAA"], "EURJPY": BARS["C"]["Close"]})
    assert {name: market.prices.symbol for name, market in markets.items()} == {
        "EUR/USD": "EURUSD",
        "EURJPY": "EURJPY",
    }
    with pytest.raises(InputError, match="frame B, position 0"):
        opened({"A": BARS["AAA"], "B": -BARS["C"]})


def test_a_folder(tmp_path):
    for name in "EURUSD_H1.csv", "EURUSD_D1.csv", "GBPUSD_D1.csv", "a, b.txt":
        save(tmp_path, lines(BARS["AAA"]), name)
    for name in "README.txt", "notes.md", "~$open.xlsx", ".hidden.csv":
        save(tmp_path, ["no prices"], name)
    assert list(opened(data=tmp_path)) == ["EURUSD_D1", "EURUSD_H1", "GBPUSD", "a, b"]
    assert list(opened(data=f"{tmp_path}/GBPUSD_D1.csv,{tmp_path}/EURUSD_H1.csv")) == ["GBPUSD", "EURUSD"]
    assert list(opened(data=str(tmp_path / "a, b.txt"))) == ["a, b.txt"]

    save(tmp_path, ["no prices"], "broken.csv")
    with pytest.raises(InputError, match=r"broken\.csv"):
        opened(data=tmp_path)
    assert list(opened(data=tmp_path, symbol="gbp/usd")) == ["GBPUSD_D1.csv"]


def test_files_of_one_name_get_distinct_names(tmp_path):
    for broker in "ab":
        (tmp_path / broker).mkdir()
        save(tmp_path / broker, lines(BARS["AAA"]), "EURUSD.csv")
    names = opened(data=[tmp_path / "a", tmp_path / "b"])
    assert [name.replace("\\", "/") for name in names] == ["a/EURUSD.csv", "b/EURUSD.csv"]


def test_all_bundled_pairs_are_quoted_as_the_market_quotes_them():
    markets = opened(symbol="ALL")
    assert len(markets) == 28
    assert {"EURUSD", "GBPAUD", "AUDNZD", "NZDUSD", "USDCAD", "CADCHF", "CHFJPY"} <= markets.keys()
    assert {market.currency for market in markets.values()} == {"USD"}
    assert list(opened(symbol="EURJPY,gbp/usd,eurjpy")) == ["EURJPY", "GBPUSD"]


def test_the_federal_reserves_rates():
    markets = opened(source="fed", symbol="all")
    assert len(markets) == 10
    assert markets["USDJPY"].bars["Close"].iloc[[0, -1]].tolist() == [357.73, 111.88]
    assert markets["GBPUSD"].bars.loc["1971-01-04", "Close"] == pytest.approx(2.394, abs=1e-3)
    assert not any(market.bars.isna().any(axis=None) for market in markets.values())
    with pytest.raises(InputError, match="Federal Reserve rates have no symbol 'EURUSD'"):
        opened(source="fed", symbol="EURUSD")
