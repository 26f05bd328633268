"""What holds for any prices, votes and costs."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

from gansignal.markets.market import Market
from gansignal.markets.prices import ASK
from gansignal.trading import metrics
from gansignal.trading.ledger import holding_returns
from tests.made_up import market_of, random_bars
from tests.trading.engines import on_broker, on_ledger

BARS = 100
INSTRUMENTS = [("EURJPY", None), ("EURJPY", "USD"), ("USDJPY", "USD"), ("USDZAR", "EUR"), ("BTCUSD", "GBP")]
CHOICES = {
    "open_threshold": [0, 50, 55],
    "close_threshold": [50, 53, 58],
    "on_abstain": ["hold", "flat"],
    "stop_pips": [0, 50, 200],
    "target_pips": [0, 20, 300],
    "exposure": [1, 10, 29],
    "lots": [None, None, 0.03],
    "spread_bps": [None, 0, 15],
    "spread_pips": [None, None, 4],
    "commission_bps": [0, 7],
    "commission_per_lot": [0, 1.75],
    "swap_long": [None, -7.3],
    "swap_short": [None, 2.1],
}


def any_case(seed):
    """A market, votes and settings, with every cost on in most."""
    random = np.random.default_rng(seed)
    bars = random_bars(BARS, seed, volatility=0.015, freq=["B", "B", "8h"][seed % 3])
    gaps = pd.DataFrame(random.uniform(0, 0.3, (BARS, 4)), bars.index, ASK)
    extras = [gaps[[]], gaps + bars.to_numpy(), gaps[["ask_low"]].set_axis(["spread"], axis=1)]
    symbol, account = INSTRUMENTS[seed % len(INSTRUMENTS)]
    market = market_of(bars, account, symbol=symbol, digits=4, extras=extras[random.integers(3)])
    votes = random.integers(50, 62, BARS) * random.choice([-1, 0, 1], BARS)
    settings = {name: values[random.integers(len(values))] for name, values in CHOICES.items()}
    return market, votes, settings | {"pip_size": 0.01}


def test_the_ledger_equals_backtesting_py_trade_for_trade_and_the_parts_add_up():
    seen = []
    for seed in range(120):
        market, votes, settings = any_case(seed)
        ledger, broker = on_ledger(market, votes, **settings), on_broker(market, votes, **settings)
        for name in ledger.trade_records.dtype.names:
            np.testing.assert_array_equal(ledger.trade_records[name], broker.trade_records[name], name)
        np.testing.assert_array_equal(ledger.order_records, broker.order_records)
        for ours, theirs in zip(ledger.account, broker.account, strict=True):
            np.testing.assert_array_equal(ours, theirs)

        trades, figures = ledger.trades, ledger.figures
        sums = trades[["pnl", "spread", "commission", "swap"]].sum().tolist()
        totals = [figures[name] for name in ("net_profit", "spread_paid", "commission_paid", "swap")]
        assert sums == pytest.approx(totals, abs=1e-4)
        assert (trades[["spread", "commission"]] >= 0).all(axis=None)
        counts = ("dropped_orders", "skipped_entries", "both_levels_bars", "swap")
        seen.append(
            [*(figures[name] for name in counts), *ledger.account.ruined, *ledger.account.rollover_paid]
        )
    assert (np.count_nonzero(seen, axis=0) >= 3).all()


@pytest.mark.parametrize("seed", range(0, 30, 5))
def test_the_profit_before_costs_is_that_of_a_run_without_costs(seed):
    market, votes, settings = any_case(seed)
    settings |= {"lots": 0.03, "stop_pips": 0, "target_pips": 0}
    bids = Market(dataclasses.replace(market.prices, extras=pd.DataFrame()), 0)
    free = {"spread_pips": 0, "commission_bps": 0, "commission_per_lot": 0, "rollover_spread": False}
    without = on_ledger(bids, votes, **settings | free, swap=False).figures
    with_costs = on_ledger(market, votes, **settings).figures
    assert with_costs["profit_before_costs"] == pytest.approx(without["net_profit"])
    assert with_costs["net_profit"] != pytest.approx(without["net_profit"])


@pytest.mark.parametrize("seed", range(15))
def test_no_cost_and_no_order_depends_on_a_later_bar(seed):
    market, votes, settings = any_case(seed)
    whole = on_ledger(market, votes, **settings)
    for length in (31, 72):
        shorter = Market(market.prices.until(length), 0, market.account)
        np.testing.assert_array_equal(shorter.quotes, market.quotes[:length])
        part = on_ledger(shorter, votes[:length], **settings)
        np.testing.assert_array_equal(part.equity, whole.equity[:length])
        assert part.orders.equals(whole.orders[:length])


@pytest.mark.parametrize("seed", range(6))
def test_an_estimated_spread_does_not_depend_on_its_own_bar(seed):
    market = any_case(seed)[0]
    prices, factor = market.prices, np.where(np.arange(BARS) < 70, 1, 0.9)
    changed = dataclasses.replace(
        prices, bars=prices.bars.mul(factor, axis=0), extras=prices.extras.mul(factor, axis=0)
    )
    known = ["rollover_spread", "shown_spread", "long_interest", "short_interest", "night_rate", "fixing"]
    assert Market(changed, 0, market.account).quotes[known][70] == market.quotes[known][70]


def test_a_cut_equals_the_market_of_that_period():
    market = any_case(1)[0]
    part, fresh = market.cut(20, 60), Market(market.prices.until(60), 20, market.account)
    assert part.times.equals(fresh.times)
    np.testing.assert_array_equal(part.quotes[1:], fresh.quotes[1:])  # nothing is held into the first bar


@pytest.mark.parametrize("pip_size", [0.01, None])
def test_at_the_break_even_spread_the_run_makes_nothing(pip_size):
    bars = random_bars(BARS, 3)
    market = market_of(bars, "USD", symbol="EURJPY" if pip_size else "XAUUSD")
    votes = 100 * np.sign(bars["Close"].diff().shift(-1).fillna(0)).to_numpy()
    figures = on_ledger(market, votes, lots=1).figures
    unit = "pips" if pip_size else "bps"
    again = on_ledger(market, votes, lots=1, **{f"spread_{unit}": figures[f"break_even_spread_{unit}"]})
    assert abs(again.figures["net_profit"]) < 1e-3 * figures["net_profit"]


@pytest.mark.parametrize("side", [1, -1])
def test_the_returns_of_holding_are_those_of_a_position_of_constant_exposure(side):
    closes = random_bars(BARS, 4)["Close"].tolist()
    bars = [
        (before, max(before, now), min(before, now), now)
        for before, now in zip([closes[0], *closes], closes, strict=False)
    ]
    market = market_of(bars, symbol="USDJPY")
    traded = on_ledger(market, [100 * side] * BARS, spread_bps=0, cash=1e10)
    exposure = abs(traded.trades["size"][0]) * np.array(closes[:-1]) / traded.equity[:-1]
    expected = exposure * holding_returns(market, traded.terms)[0 if side > 0 else 1]
    assert traded.figures["swap"] * side > 0
    np.testing.assert_allclose(metrics.bar_returns(traded.equity)[1:], expected[1:], atol=1e-10)
