"""The rules' known cases, on backtesting.py and on the ledger."""

import numpy as np
import pytest

from gansignal import InputError, Settings
from gansignal.trading.ledger import settle
from gansignal.trading.terms import terms_for
from tests.made_up import market_of
from tests.trading.engines import on_broker, on_ledger

TEN_UNITS = {"lots": 10, "contract_size": 1}


@pytest.fixture(params=[on_broker, on_ledger])
def run(request):
    def run(bars, votes, **changes):
        traded = request.param(market_of(bars), votes, **{"cash": 1000, "spread_bps": 0} | changes)
        assert traded.figures["net_profit"] == pytest.approx(traded.trades["pnl"].sum())
        return traded

    return run


def test_a_vote_fills_at_the_next_open_and_the_last_bars_is_not_filled(run):
    traded = run([100, (101, 102, 101, 102), (102, 108, 102, 107)], [60, 60, -60], commission_bps=10)
    (trade,) = traded.trades.itertuples()
    assert [trade.entry_time, trade.exit_time] == traded.market.times[1:].tolist()
    assert (trade.size, trade.entry_price, trade.exit_price, trade.open) == (10, 101, 107, True)
    assert trade.pnl == pytest.approx(60 - 1.01)


def test_ten_round_trips_on_flat_prices_cost_ten_spreads_and_twenty_commissions(run):
    costs = {"spread_bps": 2, "commission_bps": 3}
    figures = run([100] * 21, [60, 0] * 10 + [0], on_abstain="flat", **costs, **TEN_UNITS).figures
    assert (figures["trades"], figures["profit_before_costs"]) == (10, pytest.approx(0, abs=1e-9))
    assert figures["spread_paid"] == pytest.approx(10 * 0.2)
    assert figures["commission_paid"] == pytest.approx(10 * 0.3 * 1.0002 + 10 * 0.3)


def test_exposure_is_a_multiple_of_the_equity_at_each_entry(run):
    traded = run([100, 100, 125, 125, 50, 50], [60, 0, -60, 0, 60, 0], exposure=2)
    assert traded.equity.tolist() == [1000, 1000, 1500, 1500, 3300, 3300]
    assert traded.trades["size"].tolist() == [20, -2 * 1500 / 125, 2 * 3300 / 50]
    assert (traded.figures["max_exposure"], traded.figures["units"]) == (2, 132)
    assert traded.account.short_exposure[0] == pytest.approx((2 + 2) / 5)
    assert traded.account.long_exposure[0] == pytest.approx((2 + 2 + 2) / 5)


@pytest.mark.parametrize(
    ("changes", "sizes"),
    [
        ({"open_threshold": 55, "close_threshold": 50}, [10, -10]),
        ({"open_threshold": 55, "close_threshold": 70}, [10]),
        ({"open_threshold": 61}, []),
        ({"on_abstain": "flat"}, [10, -10]),
        ({"lots": 0.07, "contract_size": 100}, [7, -7]),
        ({"lots": 0.3, "contract_size": 1}, [0.3, -0.3]),
    ],
)
def test_thresholds_abstentions_and_lots(run, changes, sizes):
    assert run([100] * 6, [60, 0, -52, -60, -60, 0], **changes).trades["size"].tolist() == sizes


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("opening", "exit_price"), [(90, 90), (100, 95), (110, 95)])
@pytest.mark.parametrize("quiet_bars", [0, 1])
def test_a_bar_that_reaches_both_levels_stops_out(run, side, opening, exit_price, quiet_bars):
    wild = (100 + side * (opening - 100), 110, 90, 100)
    votes = [60 * side] + [0] * (quiet_bars + 1)
    trades = run([100, *[100] * quiet_bars, wild], votes, stop_pips=5, target_pips=5).trades
    assert trades[["exit_price", "open"]].to_numpy().tolist() == [[100 + side * (exit_price - 100), False]]


def test_bars_that_reach_both_levels_are_counted(run):
    bars = [100, (100, 110, 90, 100), (100, 101, 90, 100), (100, 110, 90, 100)]
    traded = run(bars, [60] * 4, stop_pips=5, target_pips=5)
    assert (len(traded.trades), traded.figures["both_levels_bars"]) == (3, 2)
    assert traded.notes == ["Bars that reached both stop and target, counted as stops: 2."]


def test_ruin_is_not_capped_at_the_cash(run):
    traded = run([100, 100, 70, 200], [60] * 4, exposure=10)
    assert (traded.equity.tolist(), traded.account.ruin_bar[0]) == ([1000, 1000, -2000, -2000], 2)
    assert traded.orders["action"].tolist() == ["open", "hold", "hold", "hold"]
    assert np.isnan(traded.figures["sharpe"])


def test_an_order_beyond_the_margin_is_counted_and_foreseen(run):
    traded = run([100, 101, 101], [60] * 3, leverage=1, **TEN_UNITS)
    assert (len(traded.trades), traded.figures["dropped_orders"]) == (0, 2)
    assert traded.orders["dropped"].fillna("").tolist() == ["", "margin", "margin"]
    assert traded.orders["action"].tolist() == ["open", "hold", "hold"]


def test_each_close_has_its_order_the_last_too(run):
    bars = [100, 101, (101, 101, 90, 98), 98, 99, 97]
    orders = run(bars, [60, 0, 60, -60, -52, 52], stop_pips=5, open_threshold=55, **TEN_UNITS).orders
    assert orders["action"].tolist() == ["open", "hold", "open", "reverse", "hold", "close"]
    assert orders["units"].tolist() == [10, 10, 10, -10, -10, 0]
    assert orders["stopped_out"].tolist() == [False, False, True, False, False, False]
    np.testing.assert_array_equal(orders["stop"], [95, 95, 93, 103, 103, np.nan])
    assert orders["target"].isna().all()


def test_a_period_of_one_bar_has_an_order():
    market = market_of([100, 100]).cut(1)
    for engine in (on_broker, on_ledger):
        assert engine(market, [-60], cash=1000).orders[["action", "units"]].values.tolist() == [["open", -10]]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"cash": 99}, "0 units.*--contract-size 1"),
        ({"lots": 1e-6, "contract_size": 1000}, "0 units"),
        ({"lots": 1}, "lots needs contract_size"),
        ({"commission_per_lot": 3}, "commission_per_lot needs contract_size"),
        ({"swap_long": -3}, "swap_long is in points"),
        ({"cash": 1000, "leverage": 1}, "margin"),
        ({"stop_pips": 0.01}, "inside the spread"),
        ({"target_pips": 100}, "more than the price"),
        ({"spread_pips": 100}, "more than the price"),
    ],
)
def test_what_cannot_trade_is_refused_at_the_start(changes, words):
    with pytest.raises(InputError, match=words):
        terms_for(market_of([100, 100]), Settings(**changes))


def test_of_many_runs_the_terms_vary_fastest():
    market = market_of([100, 100, 110])
    terms = [terms_for(market, Settings(cash=1000, spread_bps=0, exposure=exposure)) for exposure in (1, 2)]
    accounts = settle(market, np.array([[60] * 3, [-60] * 3]), terms)
    assert accounts.equity[:, -1].tolist() == [1100, 1200, 900, 800]
