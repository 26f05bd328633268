"""The costs' known cases, on backtesting.py and on the ledger."""

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings
from gansignal.markets.calendar import trading_days
from gansignal.markets.fixings import ECB, FED
from gansignal.markets.instruments import Pair
from gansignal.markets.market import in_one_currency
from gansignal.markets.prices import ASK
from gansignal.trading.terms import idle_settings
from tests.made_up import market_of
from tests.trading.engines import on_broker, on_ledger
from tests.trading.tester import Deal, replay

# From the tester's reports in github.com/geraked/metatrader5 (MIT), commit d3eb29c.
DEALS = [
    Deal("USDJPY", 1, 1.09, "2021-01-25 03:00", 103.821, "2021-01-28 16:00", 104.265, 0.00, 20.20, 464.16),
    Deal("USDJPY", -1, 1.16, "2021-06-28 03:00", 110.803, "2021-06-29 10:17", 110.691, 0.00, -27.59, 117.37),
    Deal("USDJPY", -1, 1.28, "2021-07-06 03:00", 110.910, "2021-07-07 07:19", 110.636, 0.00, -30.44, 317.00),
    Deal("USDJPY", -1, 1.20, "2021-07-12 03:00", 110.209, "2021-07-15 05:06", 109.976, 0.00, -143.29, 254.24),
    Deal(
        "USDJPY", -1, 1.47, "2021-08-16 06:02", 109.367, "2021-09-15 09:10", 109.535, 0.00, -1055.74, -225.46
    ),
    Deal(
        "USDJPY", -1, 9.16, "2023-12-11 03:00", 145.331, "2023-12-14 09:22", 141.927, 0.00, -836.30, 21969.49
    ),
    Deal("AUDUSD", 1, 0.37, "2019-01-03 03:15", 0.69398, "2019-01-03 09:00", 0.69418, 1.30, 0.00, 7.40),
    Deal("AUDUSD", -1, 0.42, "2019-01-03 20:30", 0.70099, "2019-01-04 03:00", 0.69987, 1.47, 0.60, 47.04),
    Deal("AUDUSD", -1, 0.86, "2019-01-10 15:04", 0.71927, "2019-01-23 00:00", 0.71235, 3.01, 13.43, 595.12),
    Deal("AUDUSD", -1, 0.44, "2019-01-23 10:15", 0.71303, "2019-01-24 08:00", 0.71069, 1.54, 1.88, 102.96),
    Deal("AUDUSD", 1, 1.20, "2019-04-25 11:21", 0.69982, "2019-04-29 06:30", 0.70544, 4.20, -7.24, 674.40),
    Deal("AUDUSD", 1, 0.80, "2019-04-24 04:30", 0.70651, "2019-04-29 06:30", 0.70544, 2.80, -12.06, -85.60),
    Deal("AUDUSD", 1, 0.50, "2019-05-15 03:12", 0.69302, "2019-06-04 22:15", 0.69938, 1.75, -30.17, 318.00),
    Deal("NZDUSD", -1, 0.79, "2020-01-16 18:00", 0.66410, "2020-01-20 05:58", 0.66229, 0.00, -1.24, 142.99),
    Deal("NZDUSD", -1, 0.22, "2020-03-09 21:00", 0.63464, "2020-03-11 09:18", 0.62982, 0.00, -0.34, 106.04),
    Deal("NZDUSD", 1, 0.39, "2020-04-15 18:00", 0.60114, "2020-04-17 02:31", 0.60125, 0.00, -3.47, 4.29),
    Deal("NZDUSD", 1, 0.98, "2021-05-13 18:00", 0.71850, "2021-05-17 04:19", 0.72252, 0.00, -4.36, 393.96),
    Deal("XAUUSD", 1, 0.06, "2021-03-04 20:30", 1703.27, "2021-03-08 05:37", 1705.74, 0.00, -2.16, 14.82),
    Deal("XAUUSD", 1, 0.08, "2021-03-12 09:00", 1712.20, "2021-03-15 04:28", 1727.21, 0.00, -1.44, 120.08),
    Deal("XAUUSD", -1, 0.10, "2021-04-15 15:30", 1747.91, "2021-04-19 16:19", 1768.72, 0.00, 0.90, -208.10),
    Deal("XAUUSD", 1, 0.15, "2021-06-23 22:45", 1775.63, "2021-06-24 02:22", 1776.20, 0.00, -8.11, 8.55),
]


@pytest.fixture(params=[on_broker, on_ledger])
def engine(request):
    return request.param


def flat_bars(times, price=150.0, dip=0.0):
    """Each opens `dip` below the last close."""
    rows = [(price - below, price + 0.5, price - 0.5, price) for below in np.broadcast_to(dip, len(times))]
    return pd.DataFrame(rows, pd.DatetimeIndex(times, name="time"), ["Open", "High", "Low", "Close"])


def days(count, start="2023-01-02"):
    return pd.bdate_range(start, periods=count)


def test_the_testers_trades_come_out_to_the_cent(engine):
    for deal in DEALS:
        profit, commission, swap = replay(engine, deal)
        assert (profit, commission) == (deal.profit, deal.commission), deal
        if deal.symbol != "USDJPY":  # its report lacks the prices at midnight
            assert swap == deal.swap, deal


def test_each_nights_swap_converts_at_that_nights_price(engine):
    assert replay(engine, DEALS[2], [110.639])[2] == -30.44
    assert replay(engine, DEALS[3], [110.321, 110.601, 109.986])[2] == -143.29


@pytest.mark.parametrize(("side", "percent"), [(1, 5.375 + 0.1 - 1), (-1, -5.375 - 0.1 - 1)])
def test_swap_is_the_difference_of_the_policy_rates_less_the_markup(engine, side, percent):
    market = market_of(flat_bars(days(7, "2023-09-01")), symbol="USDJPY")
    traded = engine(market, [100 * side] * 7, lots=1, spread_bps=0)
    night = percent / 100 / 360 * 150 * 100_000
    np.testing.assert_allclose(np.diff(traded.equity), night * np.array([0, 1, 1, 3, 1, 1]), atol=0.005)


@pytest.mark.parametrize("hours_early", [2, 7, 24])
@pytest.mark.parametrize("length", ["1D", "4h"])
def test_swap_goes_by_the_trading_day_whatever_the_stamp(hours_early, length):
    times = pd.date_range("2023-09-06", "2023-09-30", freq=length)
    times = times[times.day_of_week < 5]

    def swap_by_bar(stamps):
        market = market_of(flat_bars(stamps), symbol="USDJPY")
        return on_ledger(market, [100] * len(stamps), lots=1).equity

    np.testing.assert_array_equal(swap_by_bar(times - pd.Timedelta(hours=hours_early)), swap_by_bar(times))


@pytest.mark.parametrize("first_week_opens", ["2023-09-03 22:00", "2023-09-10 22:00"])
def test_a_trading_day_begins_where_resampling_begins_it(first_week_opens):
    """Also in prices of under a week, and in a week that a holiday opens late."""
    times = pd.date_range(first_week_opens, "2023-09-14 12:00", freq="h")
    times = times[(times + pd.Timedelta(hours=2)).day_of_week < 5]
    expected = (times + pd.Timedelta(hours=2)).to_numpy().astype("datetime64[D]")
    np.testing.assert_array_equal(trading_days(times), expected)

    longer = pd.date_range(first_week_opens, "2023-10-20", freq="h") + pd.Timedelta(hours=2)
    longer = longer[(longer.day_of_week < 5) & (longer.normalize() != "2023-10-02")]
    np.testing.assert_array_equal(
        trading_days(longer - pd.Timedelta(hours=2)), longer.to_numpy("datetime64[D]")
    )


def test_a_sunday_stub_and_a_holiday_add_no_night_and_lose_none():
    times = pd.date_range("2023-09-03", "2023-09-25")
    times = times[times.day_of_week != 5].drop("2023-09-13")
    traded = on_ledger(market_of(flat_bars(times), symbol="USDJPY"), [100] * len(times), lots=1, swap_long=10)
    assert traded.figures["swap"] == 21 * 10 * 0.001 * 100_000


@pytest.mark.parametrize(
    ("symbol", "start", "settings"),
    [
        ("USDJPY", "2023-01-02", {"swap": False, "swap_long": 5}),
        ("USDJPY", "1995-01-02", {}),
        ("USDZAR", "2023-01-02", {}),
        ("XAUUSD", "2023-01-02", {}),
        ("", "2023-01-02", {}),
    ],
)
def test_no_swap_is_counted_where_it_is_off_or_not_known(symbol, start, settings):
    market = market_of(flat_bars(days(9, start)), symbol=symbol)
    assert on_ledger(market, [100] * 9, **settings).figures["swap"] == 0


def test_with_an_ask_a_long_buys_at_it_and_a_shorts_levels_are_met_by_it(engine):
    bars = flat_bars(days(4))
    asks = (bars + np.array([[0.1], [0.2], [0.3], [0.4]])).set_axis(ASK, axis=1)
    market = market_of(bars, symbol="USDJPY", extras=asks)
    settings = {"lots": 0.01, "swap": False, "spread_bps": 50}
    long = engine(market, [100] * 4, **settings).trades.iloc[0]
    assert [long.entry_price, long.exit_price, long.spread] == pytest.approx([150.2, 150, 200])
    short = engine(market, [-100, 0, 0, 0], stop_pips=75, target_pips=40, **settings).trades.iloc[0]
    assert short.exit_time == bars.index[2]  # the bid reached the target a bar earlier, and the stop never
    assert [short.entry_price, short.exit_price, short.spread] == pytest.approx([150, 150.75, 300])
    assert "spread_bps" in idle_settings(market, Settings())


@pytest.mark.parametrize(
    ("settings", "paid"),
    [
        ({}, [0.015, 0.04]),
        ({"spread_bps": 1}, [0.015, 0.015]),
        ({"spread_pips": 2, "spread_bps": 1}, [0.02, 0.02]),
    ],
)
def test_the_default_spread_is_raised_to_what_earlier_bars_showed(engine, settings, paid):
    bars = flat_bars(days(12))
    shown = pd.DataFrame({"spread": [0.01, 0.9] + [0.04] * 8 + [5, 5]}, bars.index)
    votes = [100] + [0] * 9 + [-100, 0]
    trades = engine(market_of(bars, symbol="USDJPY", extras=shown), votes, lots=0.01, **settings).trades
    assert (trades["spread"] / 1000).tolist() == pytest.approx(paid)


def test_whatever_buys_at_the_days_open_pays_twice_the_usual_dip(engine):
    market = market_of(flat_bars(days(70), dip=0.03), symbol="USDJPY").cut(65)
    trades = engine(market, [100, -100, 100, 0, 0], lots=0.01, spread_pips=1).trades
    assert trades["entry_price"].tolist() == pytest.approx([150.04, 149.96, 150.04], abs=1e-4)
    assert trades["exit_price"].tolist() == pytest.approx([149.97, 150.03, 150], abs=1e-4)
    assert trades["spread"].tolist() == pytest.approx([70] * 3, abs=0.1)


def test_a_dip_that_begins_shows_within_a_month_and_one_that_ends_is_not_forgotten_as_fast():
    dips = np.repeat([0, 0.03, 0], 80)
    charged = market_of(flat_bars(days(240), dip=dips), symbol="USDJPY").quotes["rollover_spread"] > 0.05
    assert np.flatnonzero(charged)[[0, -1]].tolist() == [80 + 11, 160 + 29]


@pytest.mark.parametrize(("hour", "first_days"), [(0, 6), (7, 20)])
def test_on_finer_bars_the_days_open_pays_and_another_hour_only_if_it_always_dips(hour, first_days):
    times = pd.date_range("2023-01-02", periods=24 * 70, freq="h")
    noise = np.random.default_rng(0).normal(0, 0.002, len(times)) * (times.hour != 0)
    bars = flat_bars(times, dip=np.where(times.hour == hour, 0.03, noise))
    paying = times[market_of(bars, symbol="USDJPY").quotes["rollover_spread"] > 0]
    assert (set(paying.hour), len(paying)) == ({hour}, 70 - first_days)


@pytest.mark.parametrize("facts", [{"symbol": "AAPL"}, {"symbol": ""}, {"symbol": "BTCUSD"}])
def test_the_gaps_of_other_markets_are_real_moves(facts):
    assert not market_of(flat_bars(days(70), dip=0.03), **facts).quotes["rollover_spread"].any()


def test_an_entry_whose_target_is_inside_the_spread_is_skipped_and_counted(engine):
    market = market_of(flat_bars(days(70), dip=0.03), symbol="USDJPY").cut(65)
    traded = engine(market, [100] * 5, target_pips=3)
    assert [traded.figures[name] for name in ("trades", "skipped_entries", "dropped_orders")] == [0, 4, 0]
    assert traded.orders["dropped"].iloc[-1] == "spread"
    assert engine(market, [100] * 5, target_pips=3, rollover_spread=False).figures["net_profit"] > 0
    assert engine(market, [-100] * 5, target_pips=3, spread_pips=4).figures["skipped_entries"] == 4


@pytest.mark.parametrize(
    ("symbol", "settings", "units"),
    [
        ("EURUSD", {"lots": 0.1}, 10_000),
        ("XAUUSD", {"lots": 0.1}, 10),
        ("XAGUSD", {"lots": 0.1}, 500),
        ("BTCUSD", {"lots": 0.1}, 0.1),
        ("US500", {"lots": 0.1, "contract_size": 50}, 5),
        ("BTCUSD", {"cash": 100}, 0.66666666),
        ("AAPL", {"cash": 400}, 2),
    ],
)
def test_a_lot_is_the_contract_and_coins_trade_in_fractions(engine, symbol, settings, units):
    traded = engine(market_of(flat_bars(days(3)), symbol=symbol), [100] * 3, **settings)
    assert traded.trades["size"].tolist() == [units] == [traded.figures["units"]]


@pytest.mark.parametrize(("symbol", "source"), [("EURJPY", "JPY"), ("EURZAR", "EUR")])
def test_money_converts_at_the_last_fixing_known_by_then(engine, symbol, source):
    market = market_of([150, 150, 153, 156], "USD", symbol=symbol)
    rates = ECB.closes(Pair(source, "USD"))[market.times].to_numpy()
    by_price = [150, 153, 156] if source == "EUR" else [1, 1, 1]
    traded = engine(market, [100, 0, -100, 0], cash=10_000, spread_bps=0, swap=False)
    units = traded.trades["size"][0]
    assert units == 10_000 // (150 * rates[0] / by_price[0])
    assert traded.equity[2] - 10_000 == pytest.approx(units * 3 * rates[2] / by_price[1])
    assert traded.trades["pnl"][0] == pytest.approx(units * 6 * rates[2] / by_price[2])  # at the next open


def test_before_the_euro_the_federal_reserves_fixings_convert():
    market = market_of(flat_bars(days(3, "1995-03-06")), "USD", symbol="GBPJPY")
    assert market.quotes["close_rate"].tolist() == FED.closes(Pair("JPY", "USD"))[market.times].tolist()


@pytest.mark.parametrize(
    ("symbols", "account", "currencies"),
    [
        (["EURJPY", "USDJPY"], None, ["JPY", "JPY"]),
        (["EURJPY", "EURGBP"], None, ["USD", "USD"]),
        (["EURJPY", "AAPL"], None, ["JPY", None]),
        (["USDZAR"], Settings(account=" usd").account, ["USD"]),
    ],
)
def test_markets_are_counted_in_one_currency(symbols, account, currencies):
    markets = [market_of([150, 150], symbol=symbol) for symbol in symbols]
    assert [market.currency for market in in_one_currency(markets, account)] == currencies


@pytest.mark.parametrize(
    ("symbol", "start", "account", "words"),
    [
        ("AAPL", "2023-01-02", "USD", "currency of test is not known"),
        ("EURJPY", "2023-01-02", "ZAR", "no rate from JPY.*Use --account JPY"),
        ("BTCUSDT", "2023-01-02", "EUR", "no rate from USDT"),
        ("GBPJPY", "1995-01-02", "EUR", "fixings begin on 1999-01-04"),
    ],
)
def test_without_a_rate_it_stops(symbol, start, account, words):
    with pytest.raises(InputError, match=words):
        in_one_currency([market_of(flat_bars(days(3, start)), symbol=symbol)], account)
