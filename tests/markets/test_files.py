import openpyxl
import pandas as pd
import pytest

from gansignal.markets import load_prices
from tests.markets.samples import assert_same, lines, read, save, sound_bars

DAILY = sound_bars(level=31_000)
HOURLY = sound_bars(freq="7h", digits=3)


@pytest.mark.parametrize("header", ["Date,Close", "DATE,DEXJPUS", "Day,Price", ""])
def test_closes_alone_open_at_the_previous_close(header, tmp_path):
    rows = [header, "2023-01-02,10", "2023-01-03,12", "2023-01-04,.", "2023-01-05,11"]
    prices = read(save(tmp_path, rows))
    assert prices.bars.to_numpy().tolist() == [[10, 10, 10, 10], [10, 12, 10, 12], [12, 12, 11, 11]]
    assert prices.close_only
    assert prices.repairs == {"rows without prices dropped": 1}


def test_a_workbook_with_a_title_and_a_notes_sheet(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "from 2023"])
    sheet = book.create_sheet("Bars")
    for row in ["Hourly bars"], [], [None, "Date", "Time", "Open", "High", "Low", "Close"]:
        sheet.append(row)
    for time, *prices in HOURLY.itertuples():
        sheet.append([None, time.date(), time.time(), *prices])
    book.save(tmp_path / "book.xlsx")
    assert_same(load_prices(tmp_path / "book.xlsx"), HOURLY)


@pytest.mark.parametrize("form", ["csv", "xlsx", "frame"])
@pytest.mark.parametrize("blank", ["#N/A N/A", "<NA>", "-nan", "1.#QNAN", "ND"])
def test_a_blank_is_a_blank_in_every_format(blank, form, tmp_path):
    frame = DAILY.astype(object)
    frame.iloc[7] = blank
    frame.to_csv(tmp_path / "prices.csv")
    frame.to_excel(tmp_path / "prices.xlsx", engine="openpyxl")
    prices = read(frame if form == "frame" else tmp_path / f"prices.{form}")
    assert_same(prices.bars, DAILY.drop(DAILY.index[7]))
    assert prices.repairs == {"rows without prices dropped": 1}


def test_joined_exports_are_merged_and_what_is_dropped_is_counted(tmp_path):
    rows = [*lines(DAILY[:40]), "2023-01-01,null,null,null,null", *lines(DAILY[37:]), "Total,1,2,3,4"]
    prices = read(save(tmp_path, rows))
    assert_same(prices.bars, DAILY)
    assert prices.repairs == {
        "rows without prices dropped": 1,
        "repeated headers dropped": 1,
        "summary rows dropped": 1,
        "duplicate rows dropped": 3,
    }


def test_london_midnights_stay_on_their_days(tmp_path):
    rows = ["Date,Close", "2023-03-24 00:00:00+00:00,140.5", "2023-03-27 00:00:00+01:00,141.5"]
    assert list(load_prices(save(tmp_path, rows)).index.day_name()) == ["Friday", "Monday"]


def test_midnight_may_lack_its_time(tmp_path):
    rows = [row.replace(" 00:00:00", "") for row in lines(HOURLY[1:], "{t},{o},{h},{l},{c}")]
    assert_same(load_prices(save(tmp_path, rows)), HOURLY[1:])


def test_whole_prices_with_thousands_points(tmp_path):
    bars = load_prices(save(tmp_path, ["Datum;Schluss", "02.01.2023;998", "03.01.2023;1.012"]))
    assert list(bars["Close"]) == [998, 1012]


def test_spreadsheet_day_numbers(tmp_path):
    bars = load_prices(save(tmp_path, ["Date,Close", "44927,1.5", "44928.25,1.6"]))
    assert list(bars.index) == [pd.Timestamp("2023-01-01"), pd.Timestamp("2023-01-02 06:00")]


@pytest.mark.parametrize("header", ["", "a,b,c,d,e,f", "Date,Spread,Open,High,Low,Close"])
def test_columns_settle_the_order(header, tmp_path):
    path = save(tmp_path, lines(DAILY, "{t:%F},3,{c},{l},{h},{o}", header))
    assert_same(load_prices(path, columns="date, skip, close, low, high, open"), DAILY)


@pytest.mark.parametrize(
    ("written", "given"),
    [
        ("%d/%m/%Y %H:%M", "%d/%m/%Y"),
        ("%m/%d/%Y %H:%M", "%m/%d/%Y %H:%M"),
        ("%d/%m/%Y,%H:%M", "%d/%m/%Y %H:%M"),
        ("%y%m%d,%H%M", "%y%m%d"),
        ("%d/%m/%Y %H:%M+0100", "%d/%m/%Y %H:%M%z"),
    ],
)
def test_date_format_settles_the_dates(written, given, tmp_path):
    header = "Date,Time,Open,High,Low,Close" if "," in written else "Date,Open,High,Low,Close"
    path = save(tmp_path, lines(HOURLY[:20], f"{{t:{written}}},{{o}},{{h}},{{l}},{{c}}", header))
    assert_same(load_prices(path, date_format=given), HOURLY[:20])


def test_the_checksum_follows_the_bars_not_their_spelling(tmp_path):
    def checksum(rows):
        return read(save(tmp_path, rows)).checksum

    plain = checksum(lines(DAILY))
    assert plain == checksum(lines(DAILY, "{u};{o};{h};{l};{c}", ""))
    assert plain != checksum(lines(DAILY.assign(High=DAILY["High"] + 1e-6)))
    assert plain != checksum(lines(DAILY.shift(freq="D")))


@pytest.mark.parametrize(
    ("name", "symbol", "currency", "pip_size"),
    [
        ("EURJPY1440.csv", None, "JPY", 0.01),
        ("FX_EURUSD, 1D.csv", None, "USD", 0.0001),
        ("GBP_CHF Historical Data.csv", None, "CHF", 0.0001),
        ("JPY=X.csv", None, "JPY", 0.01),
        ("BTCUSDT-5m.csv", None, "USDT", None),
        ("xauusd.csv", None, "USD", None),
        ("amateurusd.csv.gz", None, None, None),
        ("EURUSD.csv", "usdjpy", "JPY", 0.01),
        ("EURUSD.csv", "AAPL", None, None),
    ],
)
def test_the_instrument_comes_from_the_symbol_or_the_name(name, symbol, currency, pip_size, tmp_path):
    prices = read(save(tmp_path, lines(DAILY), name), symbol=symbol)
    assert (prices.source, prices.name, prices.currency, prices.pip_size) == (
        "file",
        name,
        currency,
        pip_size,
    )
    assert name in prices.origin


@pytest.mark.parametrize("header", ["Date,EURJPY", "Price,Close\nTicker,EURJPY=X\nDate,"])
def test_the_header_can_name_the_pair(header, tmp_path):
    path = save(tmp_path, lines(DAILY, "{t:%F},{c}", header))
    assert read(path).currency == "JPY"
