import random

import pandas as pd
import pytest

from gansignal.errors import InputError
from gansignal.markets import load_prices
from tests.markets.samples import assert_same, lines, save, sound_bars

DAILY = sound_bars(level=31_000)
HOURLY = sound_bars(freq="7h", digits=3)


def english(price):
    return f"{price:,.2f}"


def continental(price):
    return english(price).translate(str.maketrans(",.", ".,"))


def comma(price):
    return f"{price:.3f}".replace(".", ",")


VENDORS = {
    "metatrader4": (HOURLY, "", "{t:%Y.%m.%d,%H:%M},{o},{h},{l},{c},51", str),
    "metatrader5 chart": (DAILY, "", "{t:%Y.%m.%d},{o},{h},{l},{c},51,0", str),
    "metatrader5 with commas": (
        HOURLY,
        "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>",
        "{t:%Y.%m.%d\t%H:%M:%S}\t{o}\t{h}\t{l}\t{c}\t5120\t0",
        comma,
    ),
    "yahoo": (DAILY, "Date,Open,High,Low,Close,Adj Close,Volume", "{t:%F},{o},{h},{l},{c},7.5,0", str),
    "yfinance": (
        DAILY,
        "Price,Close,High,Low,Open\nTicker,7.T,7.T,7.T,7.T\nDate,,,,",
        "{t:%F},{c},{h},{l},{o}",
        str,
    ),
    "yfinance by ticker": (
        DAILY,
        "Ticker,A,A,A,A\nPrice,Open,High,Low,Close\nDate,,,,",
        "{t:%F},{o},{h},{l},{c}",
        str,
    ),
    "investing": (
        DAILY,
        "Date,Price,Open,High,Low,Vol.",
        '"{t:%b %d, %Y}","{c}","{o}","{h}","{l}","5.1K"',
        english,
    ),
    "investing de": (
        DAILY,
        "Datum,Zuletzt,Eröffn.,Hoch,Tief",
        '"{t:%d.%m.%Y}","{c}","{o}","{h}","{l}"',
        continental,
    ),
    "stooq bulk": (
        HOURLY,
        "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>",
        "EURJPY,60,{t:%Y%m%d,%H%M%S},{o},{h},{l},{c}",
        str,
    ),
    "dukascopy": (
        HOURLY,
        "Local time,Open,High,Low,Close",
        "{t:%d.%m.%Y %T}.000 GMT+0200,{o},{h},{l},{c}",
        str,
    ),
    "histdata": (HOURLY, "", "{t:%Y%m%d %H%M%S};{o};{h};{l};{c};0", str),
    "tradingview": (HOURLY, "time,open,high,low,close,Plot,Plot", "{u},{o},{h},{l},{c},NaN,1", str),
    "tradingview iso": (HOURLY, "time,open,high,low,close", "{t:%FT%T}-05:00,{o},{h},{l},{c}", str),
    "nasdaq": (DAILY, "Date,Close/Last,Volume,Open,High,Low", "{t:%m/%d/%Y},${c},9,${o},${h},${l}", str),
    "binance": (HOURLY, "", "{u}000,{o},{h},{l},{c},0.5,{u}999,20,2,0.1,10,0", str),
    "binance micros": (
        HOURLY,
        "open_time,open,high,low,close,close_time",
        "{u}000000,{o},{h},{l},{c},{u}999",
        str,
    ),
    "unix and date": (HOURLY, "unix,date,symbol,open,high,low,close", "{u},{t},BTC/USD,{o},{h},{l},{c}", str),
    "stamps twice": (HOURLY, "date,timestamp,open,high,low,close", "{t},{u},{o},{h},{l},{c}", str),
    "empty time column": (DAILY, "Date,Time,Open,High,Low,Close", "{t:%F},,{o},{h},{l},{c}", str),
    "pandas index": (DAILY, ",open,high,low,close", "{t:%F},{o},{h},{l},{c}", str),
    "quantmod": (DAILY, "Index,A.Open,A.High,A.Low,A.Close", "{t:%F},{o},{h},{l},{c}", str),
    "excel us": (
        HOURLY,
        "DATE,OPEN,HIGH,LOW,CLOSE",
        "{t.month}/{t.day}/{t:%y %I:%M %p},{o},{h},{l},{c}",
        str,
    ),
    "excel de": (HOURLY, "sep=;\nDate;Open;High;Low;Close;", "{t:%d.%m.%y %H:%M};{o};{h};{l};{c};", comma),
    "semicolons, no header": (HOURLY, "", "{t:%d/%m/%Y;%H:%M};{o};{h};{l};{c}", comma),
    "typed": (DAILY, "date  open  high  low  close", "{t:%d-%b-%y}  {o} {h}   {l} {c}", str),
    "coinbase": (HOURLY, "", "{u},{l},{h},{o},{c},4.5", str),
    "finam": (HOURLY, "<DATE>;<TIME>;<OPEN>;<HIGH>;<LOW>;<CLOSE>", "{t:%y%m%d;%H%M%S};{o};{h};{l};{c}", str),
    "day first, six digits": (DAILY, "date,open,high,low,close", "{t:%d%m%y},{o},{h},{l},{c}", str),
    "interactive brokers": (
        HOURLY,
        "date,open,high,low,close",
        "{t:%Y%m%d  %T} US/Eastern,{o},{h},{l},{c}",
        str,
    ),
    "javascript": (
        HOURLY,
        "date,open,high,low,close",
        "{t:%a %b %d %Y %T} GMT+0530 (IST),{o},{h},{l},{c}",
        str,
    ),
    "hours alone": (HOURLY, "date,open,high,low,close", "{t:%F %I-%p},{o},{h},{l},{c}", str),
    "bloomberg": (DAILY, "Dates,PX_LAST,PX_OPEN,PX_HIGH,PX_LOW", "{t:%m/%d/%Y},{c},{o},{h},{l}", str),
    "korean": (DAILY, "날짜,종가,시가,고가,저가", "{t:%Y}년 {t:%m}월 {t:%d}일,{c},{o},{h},{l}", str),
    "ask alone": (DAILY, "Date,AskOpen,AskHigh,AskLow,AskClose", "{t:%F},{o},{h},{l},{c}", str),
    "all adjusted": (DAILY, "date,adjOpen,adjHigh,adjLow,adjClose", "{t:%F},{o},{h},{l},{c}", str),
    "compact": (HOURLY, "", "{t:%Y%m%d%H%M}|{o}|{h}|{l}|{c}", str),
}


@pytest.mark.parametrize("vendor", VENDORS)
def test_each_vendors_shape_gives_the_bars(vendor, tmp_path):
    bars, header, row, number = VENDORS[vendor]
    assert_same(load_prices(save(tmp_path, lines(bars, row, header, number))), bars)


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("utf-8-sig", "Data,Abertura,Máxima,Mínima,Último"),
        ("utf-16", "Date,Open,High,Low,Close"),
        ("utf-16-le", "Date,Open,High,Low,Close"),
        ("cp1252", "Data,Abertura,Máxima,Mínima,Último"),
        ("cp1252", "Datum,Eröffnung,Hoch,Tief,Schluss"),
        ("cp1252", "Date,Ouverture,Plus haut,Plus bas,Clôture"),
        ("cp1251", "Дата,Открытие,Максимум,Минимум,Закрытие"),
        ("gbk", "日期,开盘价,最高价,最低价,收盘价"),
        ("shift_jis", "日付,始値,高値,安値,終値"),
        ("cp949", "날짜,시가,고가,저가,종가"),
        ("utf-8", "日期,开盘,最高,最低,收盘"),
    ],
)
def test_encodings(encoding, header, tmp_path):
    path = save(tmp_path, lines(DAILY, header=header), encoding=encoding, newline="\r\n")
    assert_same(load_prices(path), DAILY)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
@pytest.mark.parametrize("spelling", ["£{}", "¥{}", "€{}", "{} €"])
def test_currency_signs(spelling, encoding, tmp_path):
    assert_same(load_prices(save(tmp_path, lines(DAILY, number=spelling.format), encoding=encoding)), DAILY)


def test_encoding_settles_what_detection_gets_wrong(tmp_path):
    path = save(tmp_path, lines(DAILY, header="Дата,Откр,Макс,Мин,Цена"), encoding="cp855")
    with pytest.raises(InputError, match="--encoding"):
        load_prices(path)
    assert_same(load_prices(path, encoding="cp855"), DAILY)
    for unknown in "klingon", "base64":
        with pytest.raises(InputError, match=f"cannot be read as '{unknown}'"):
            load_prices(path, encoding=unknown)


@pytest.mark.parametrize("seed", range(40))
def test_any_mix_of_spellings_gives_the_same_bars(seed, tmp_path):
    choose = random.Random(seed)
    bars = sound_bars(choose.choice([25, 260]), level=choose.choice([90, 5000]), seed=seed)
    separator = choose.choice(",;\t|")
    date = choose.choice(
        ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%d %B %Y", "%Y/%m/%d 0:00"]
    )
    columns = [("Date", f"{{t:{date}}}"), ("Open", "{o}"), ("High", "{h}"), ("Low", "{l}"), ("Close", "{c}")]
    choose.shuffle(columns)
    number = choose.choice([str, english, continental])
    quote = '"' if (separator == "," and number is not str) or choose.random() < 0.3 else ""
    header, row = (
        separator.join(quote + cell + quote for cell in part) for part in zip(*columns, strict=True)
    )
    rows = lines(bars, row, "", number)[:: choose.choice([1, -1])]
    rows.insert(choose.randrange(len(rows)), choose.choice(["", separator * 4]))
    title = choose.choice([[], ["Prices, daily; 2023", ""], ["", f"Exported{separator}2024-05-01"]])
    text = [*title, choose.choice([str.upper, str.lower])(header), *rows]
    assert_same(load_prices(save(tmp_path, text, newline=choose.choice(["\n", "\r\n", "\r"]))), bars)


@pytest.mark.parametrize("separator", [" ", ","])
@pytest.mark.parametrize(
    "spelled",
    [
        lambda time: (time, f"{time:%I:%M} {'a.m.' if time.hour < 12 else 'p.m.'}"),
        lambda time: (time, f"{time:%I:%M:%S} {'a. m.' if time.hour < 12 else 'p. m.'}"),
        lambda time: (time, f"{time:%I}{time:%p}".lower()),
        lambda time: (time, f"{time:%H:%M}") if time.hour else (time - pd.Timedelta(days=1), "24:00"),
    ],
)
def test_times_of_day(spelled, separator, tmp_path):
    rows = [f"date{',time' * (separator == ',')},open,high,low,close"]
    for time, *prices in HOURLY.itertuples():
        day, clock = spelled(time)
        rows.append(",".join([f"{day:%Y-%m-%d}{separator}{clock}", *map(str, prices)]))
    assert_same(load_prices(save(tmp_path, rows)), HOURLY)
