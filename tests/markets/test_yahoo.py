import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from curl_cffi.requests import exceptions

from gansignal.errors import InputError
from gansignal.markets import load_prices, open_prices
from gansignal.markets.yahoo import finished_bars
from gansignal.settings.data import DataSettings
from tests.made_up import ROOT
from tests.markets.fake_yahoo import FakeYahoo
from tests.markets.samples import assert_close, assert_same, multiplied, save, sound_bars, with_late_closes

BARS = sound_bars(90)
UNKNOWN = json.dumps({"chart": {"result": None, "error": {"code": "Not Found", "description": "No data"}}})


@pytest.fixture
def yahoo(monkeypatch, tmp_path):
    fake = FakeYahoo(monkeypatch, tmp_path / "zones")
    fake.bars = BARS
    return fake


@pytest.fixture
def fetch(tmp_path, yahoo):
    return lambda **given: open_prices(DataSettings(source="yahoo", cache_dir=tmp_path / "kept", **given))


def kept(tmp_path):
    return [path.name for path in (tmp_path / "kept").glob("*")]


def test_a_download_is_kept_and_keeps_londons_days(yahoo, fetch, tmp_path):
    first = fetch()
    assert_same(first.bars, BARS)
    assert (first.source, first.name, first.currency, first.pip_size) == ("yahoo", "EURJPY=X", "JPY", 0.01)
    assert kept(tmp_path) == ["yahoo_EURJPY=X_1d.csv"]
    assert str(tmp_path / "kept" / "yahoo_EURJPY=X_1d.csv") in first.origin
    assert yahoo.asked[-1][1]["period1"] < 0  # from before 1970

    yahoo.bars, requests = BARS * 2, len(yahoo.asked)
    assert fetch(symbol="eur/jpy").checksum == first.checksum
    assert len(yahoo.asked) == requests
    assert_same(fetch(refresh=True).bars, BARS * 2)


def test_todays_bar_lends_its_open_and_is_not_kept(yahoo, fetch, tmp_path, monkeypatch):
    now = pd.Timestamp(f"{BARS.index[-1].date()} 12:00", tz="UTC")
    monkeypatch.setattr(pd.Timestamp, "now", lambda tz=None: now.tz_convert(tz))
    yahoo.bars = with_late_closes(BARS)
    first, second = fetch(), fetch()
    assert list(first.bars["Close"]) == list(BARS["Open"][1:])
    assert (first.checksum, first.repairs) == (second.checksum, second.repairs)
    path = tmp_path / "kept" / "yahoo_EURJPY=X_1d.csv"
    assert str(now.date()) not in path.read_text()
    assert_same(load_prices(path), first.bars)


@pytest.mark.parametrize(
    ("interval", "start", "end"),
    [
        ("15m", "2023-03-01 10:00", "2023-03-01 10:15"),
        ("1d", "2023-10-29", "2023-10-30"),  # 25 hours long
        ("1wk", "2023-03-20", "2023-03-27"),
        ("1mo", "2023-02-01", "2023-03-01"),
    ],
)
def test_a_bar_is_finished_at_its_end(interval, start, end):
    history = BARS[:1].assign(Volume=0).set_axis(pd.DatetimeIndex([start], tz="Europe/London"))
    ends = pd.Timestamp(end, tz="Europe/London").tz_convert("UTC")
    assert len(finished_bars(history, interval, ends - pd.Timedelta(seconds=1))) == 0
    assert len(finished_bars(history, interval, ends)) == 1


def test_intraday_bars_keep_the_exchanges_clock(yahoo, fetch, tmp_path):
    yahoo.bars, yahoo.zone = sound_bars(freq="h"), "America/New_York"
    prices = fetch(symbol="btc-usd", interval="1H")
    assert_same(prices.bars, yahoo.bars)
    assert (prices.currency, prices.pip_size, kept(tmp_path)) == ("USD", None, ["yahoo_BTC-USD_1h.csv"])


def test_yahoos_impossible_bars_are_dropped_and_counted(yahoo, fetch):
    yahoo.bars = BARS.copy()
    yahoo.bars.iloc[3, 0], yahoo.bars.iloc[8, 3], yahoo.bars.iloc[9, 1] = -1, np.nan, 100
    prices = fetch()
    assert_same(prices.bars, BARS.drop(BARS.index[[3, 8, 9]]))
    assert prices.repairs == {"impossible bars dropped": 3}


@pytest.mark.parametrize("zone_is_known", [False, True])
@pytest.mark.parametrize(
    ("failure", "says"),
    [
        ((429, "Too Many Requests"), "HTTP 429"),
        ((500, "<html>Oops</html>"), "server answered with an error"),
        ((200, "<html>Will be right back</html>"), "server answered with an error"),
        (exceptions.ConnectionError("offline"), "did not answer"),
        (None, "no finished 1d bars"),
    ],
)
def test_each_failure_has_its_message_and_leaves_nothing(
    failure, says, zone_is_known, yahoo, fetch, tmp_path
):
    if zone_is_known:
        fetch(interval="1wk")
    before = kept(tmp_path)
    yahoo.failure, yahoo.bars = failure, None
    with pytest.raises(InputError, match=says):
        fetch()
    assert kept(tmp_path) == before
    yahoo.failure, yahoo.bars = None, BARS
    assert_same(fetch().bars, BARS)


def test_an_unknown_symbol(yahoo, fetch):
    yahoo.failure = 404, UNKNOWN
    with pytest.raises(InputError, match=r"NOSUCH .*does not know that symbol"):
        fetch(symbol="nosuch")


def test_a_failed_refresh_or_write_leaves_the_kept_file_whole(yahoo, fetch, tmp_path, monkeypatch):
    def full_disk(frame, path, **_):
        Path(path).write_text("time,op")
        raise OSError(28, "No space left on device")

    fetch()
    monkeypatch.setattr(pd.DataFrame, "to_csv", full_disk)
    with pytest.raises(InputError, match=r"No space left.*--cache-dir"):
        fetch(refresh=True)
    yahoo.failure = 500, "Oops"
    with pytest.raises(InputError, match="error"):
        fetch(refresh=True)
    assert kept(tmp_path) == ["yahoo_EURJPY=X_1d.csv"]
    assert_same(fetch().bars, BARS)


def test_the_documented_format_stays_readable(yahoo, fetch, tmp_path):
    (tmp_path / "kept").mkdir()
    rows = ["time,open,high,low,close,volume,next_open", "2023-06-01 00:00:00-04:00,10.5,12.0,10.0,11.5,900,"]
    save(tmp_path / "kept", rows, "yahoo_AAPL_1d.csv")
    assert fetch(symbol="AAPL").bars.loc["2023-06-01"].tolist() == [10.5, 12, 10, 11.5]
    assert yahoo.asked == []


@pytest.mark.parametrize("given", [{"symbol": "../up"}, {"symbol": "<b>"}, {"interval": "../1d"}])
def test_names_that_could_steer_a_path_are_refused(given, yahoo, fetch, tmp_path):
    with pytest.raises(InputError, match="Yahoo"):
        fetch(**given)
    assert (yahoo.asked, kept(tmp_path)) == ([], [])


def test_dividends_are_kept_and_splits_are_in_the_prices_already(yahoo, fetch):
    yahoo.dividends, yahoo.splits = {"2023-03-01": 2.0}, {"2023-02-01": 4}
    prices = fetch(symbol="ACME")
    before = BARS.index < "2023-03-01"
    assert_close(prices.bars, multiplied(BARS, before, 1 - 2 / BARS.loc["2023-02-28", "Close"]))
    assert prices.timezone == "Europe/London"


def test_a_download_of_the_release_opens_and_says_what_it_lacks(yahoo, fetch, tmp_path):
    (tmp_path / "kept").mkdir()
    shutil.copy(ROOT / "tests" / "released" / "yahoo_ACME_1d.csv", tmp_path / "kept")
    prices = fetch(symbol="ACME")
    assert_same(prices.bars, sound_bars(30))
    assert "lacks dividends" in prices.notes[0] and "--refresh" in prices.notes[0]
    assert yahoo.asked == []

    yahoo.zone, yahoo.bars = "America/New_York", sound_bars(40)[10:]
    prices = fetch(symbol="ACME", refresh=True)
    assert_same(prices.bars, sound_bars(40))
    assert prices.notes == ()


@pytest.mark.parametrize("split", [1, 4])
@pytest.mark.parametrize("first_served", [100, 200], ids=["overlap", "hole"])
def test_refresh_keeps_the_bars_that_yahoo_no_longer_serves(first_served, split, yahoo, fetch):
    hours = sound_bars(300, freq="h")
    yahoo.bars = {"1h": hours[:130], "1d": BARS}
    fetch(symbol="ACME", interval="1h")
    yahoo.bars["1h"] = hours[first_served:] / split
    yahoo.splits = {"2023-01-09": split} if split > 1 else {}
    prices = fetch(symbol="ACME", interval="1h", refresh=True)
    assert_close(prices.bars, hours.drop(hours.index[130:first_served]) / split)


def test_refresh_sets_a_damaged_file_aside(fetch, tmp_path):
    fetch()
    (tmp_path / "kept" / "yahoo_EURJPY=X_1d.csv").write_text("time,open\nwhat")
    assert_same(fetch(refresh=True).bars, BARS)
    assert [path.read_text() for path in (tmp_path / "kept").glob("*.damaged")] == ["time,open\nwhat"]


@pytest.mark.parametrize("folder", ["x" * 300, "a\0b", "file/below"])
def test_a_folder_that_cannot_keep_downloads(folder, yahoo, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="--cache-dir"):
        open_prices(DataSettings(source="yahoo", cache_dir=folder))
