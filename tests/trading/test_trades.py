"""Known cases, on backtesting.py and on the ledger, and the two against each other."""

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings
from gansignal.trading.broker import trade
from gansignal.trading.ledger import settle, settle_one
from gansignal.trading.terms import terms_for
from tests.made_up import market_of, random_bars


def on_broker(market, votes, terms):
    return trade(market, pd.DataFrame({"vote": votes}, market.times), terms)[:2]


def on_ledger(market, votes, terms):
    return settle_one(market.ohlc, np.array(votes), terms)


@pytest.fixture(params=[on_broker, on_ledger])
def run(request):
    def run(bars, votes, **changes):
        market = market_of([*bars[:1], *bars])
        market = type(market)(market.prices, 1)
        account, trades = request.param(
            market, votes, terms_for(market, Settings(**{"cash": 1000, "spread_bps": 0} | changes))
        )
        assert account.equity[0, -1] - account.equity[0, 0] == pytest.approx(trades["pnl"].sum())
        return account, trades

    return run


def test_a_vote_fills_at_the_next_open_and_the_last_bars_is_ignored(run):
    _, trades = run([100, (101, 102, 101, 102), (102, 108, 102, 107)], [60, 60, -60], commission_bps=10)
    assert trades.to_numpy().tolist() == [pytest.approx([1, 2, 10, 101, 107, 60 - 1.01, 1])]


def test_ten_round_trips_on_flat_prices_cost_ten_spreads_and_twenty_commissions(run):
    account, trades = run([100] * 21, [60, 0] * 10 + [0], on_abstain="flat", spread_bps=2, commission_bps=3)
    assert len(trades) == 10
    assert account.equity[0, -1] == pytest.approx(1000 - 10 * 0.2 - 10 * 0.3 * 1.0002 - 10 * 0.3)


def test_long_short_long_is_three_trades_of_full_size(run):
    assert run([100, 104, 110, 120, 121], [60, -60, 60, 60, 0])[1]["size"].tolist() == [10, -10, 10]


@pytest.mark.parametrize(
    ("changes", "sizes"),
    [
        ({"open_threshold": 55, "close_threshold": 50}, [10, -10]),
        ({"open_threshold": 55, "close_threshold": 70}, [10]),
        ({"open_threshold": 61}, []),
        ({"on_abstain": "flat"}, [10, -10]),
        ({"lots": 0.00007}, [7, -7]),
    ],
)
def test_thresholds_abstentions_and_lots(run, changes, sizes):
    assert run([100] * 6, [60, 0, -52, -60, -60, 0], **changes)[1]["size"].tolist() == sizes


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("opening", "exit_price"), [(90, 90), (100, 95), (110, 95)])
@pytest.mark.parametrize("quiet_bars", [0, 1])
def test_a_bar_that_reaches_both_levels_stops_out(run, side, opening, exit_price, quiet_bars):
    wild = (100 + side * (opening - 100), 110, 90, 100)
    _, trades = run(
        [100, *[100] * quiet_bars, wild], [60 * side] + [0] * (quiet_bars + 1), stop_pips=5, target_pips=5
    )
    assert trades[["exit_price", "open"]].to_numpy().tolist() == [[100 + side * (exit_price - 100), 0]]


def test_bars_that_reach_both_levels_are_counted():
    market = market_of([100, 100, (100, 110, 90, 100), (100, 101, 90, 100), (100, 110, 90, 100)])
    votes = pd.DataFrame({"vote": [60, 60, 60, 60]}, market.times[1:])
    traded = trade(market, votes, terms_for(market, Settings(stop_pips=5, target_pips=5)))
    assert (len(traded.trades), traded.both_levels) == (3, 2)


def test_ruin_is_not_capped_at_the_cash(run):
    account, _ = run([100, 100, 70, 200], [60] * 4, exposure=10)
    assert account.equity[0].tolist() == [1000, 1000, -2000, -2000]


def test_an_order_beyond_the_margin_is_counted(run):
    account, trades = run([100, 101, 101], [60] * 3, leverage=1)
    assert (len(trades), account.dropped_orders[0]) == (0, 2)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"cash": 99}, "0 units"),
        ({"lots": 1e-6}, "0 units"),
        ({"cash": 1000, "leverage": 1}, "margin"),
        ({"stop_pips": 0.01}, "inside the spread"),
        ({"target_pips": 100}, "more than the price"),
    ],
)
def test_what_cannot_trade_is_refused_at_the_start(changes, words):
    with pytest.raises(InputError, match=words):
        terms_for(market_of([100, 100]), Settings(**changes))


def test_the_ledger_equals_backtesting_py_trade_for_trade():
    seen = np.zeros(3)
    for seed in range(150):
        random = np.random.default_rng(seed)
        market = market_of(random_bars(121, seed, volatility=0.015))
        market = type(market)(market.prices, 1)
        votes = random.integers(50, 62, 120) * random.choice([-1, 0, 1], 120)
        choices = {
            "open_threshold": [0, 50, 55],
            "close_threshold": [50, 53, 58],
            "on_abstain": ["hold", "flat"],
            "stop_pips": [0, 0.5, 2],
            "target_pips": [0, 0.7, 3],
            "exposure": [1, 10, 28],
            "spread_bps": [0, 1, 15],
            "commission_bps": [0, 7],
        }
        terms = terms_for(
            market, Settings(**{name: random.choice(values) for name, values in choices.items()})
        )
        (expected, expected_trades), (account, trades) = (
            run(market, votes, terms) for run in (on_broker, on_ledger)
        )
        np.testing.assert_array_equal(trades.drop(columns="pnl"), expected_trades.drop(columns="pnl"))
        np.testing.assert_allclose(trades["pnl"], expected_trades["pnl"], atol=1e-6)
        solvent = expected.equity > 0
        np.testing.assert_array_equal(account.equity[solvent], expected.equity[solvent])
        for own, other in zip(account, expected, strict=True):
            np.testing.assert_allclose(own, other, atol=1e-6)
        seen += [account.ruined[0], account.dropped_orders[0] > 0, len(trades) > 30]
    assert seen.min() >= 5


def test_many_runs_go_votes_by_votes():
    market = market_of([100, 100, 110])
    terms = [terms_for(market, Settings(cash=1000, spread_bps=0, exposure=exposure)) for exposure in (1, 2)]
    accounts = settle(market.ohlc, np.array([[60] * 3, [-60] * 3]), terms)
    assert accounts.equity[:, -1].tolist() == [1100, 1200, 900, 800]
