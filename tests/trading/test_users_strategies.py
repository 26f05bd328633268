"""A user's strategy does what it says, or is told why not."""

import warnings

import numpy as np
import pandas as pd
import pytest
from backtesting import Backtest
from backtesting.lib import TrailingStrategy

from gansignal import InputError, Settings, VoteStrategy
from gansignal.trading.broker import SAME_BAR_NOTE, SHARE_NOTE, ZERO_NOTE
from gansignal.trading.session import trade
from gansignal.trading.terms import idle_settings, terms_for
from gansignal.trading.users_strategy import load_strategy
from tests.made_up import ROOT, market_of, random_bars
from tests.trading.engines import on_broker, on_ledger

BARS = random_bars(200)
MARKET = market_of(BARS).cut(120)
VOTES = np.repeat([60, -60, 60, -60], 20)
COIN = market_of(BARS * 500, symbol="BTCUSD").cut(120)


def run(strategy, market=MARKET, votes=VOTES, **settings):
    return on_broker(market, votes, strategy, **settings)


class Patient(VoteStrategy):
    def enter(self, side):
        order = self.buy if side > 0 else self.sell
        order(size=self.size(), limit=self.data.Close[-1] - side * 2, sl=self.data.Close[-1] - side * 5)


def test_a_waiting_entry_is_replaced_by_the_next_and_cancelled_by_an_opposite_vote():
    market = market_of([100, 101, 102, 102, (102, 102, 98, 99), 99])
    traded = run(Patient, market, [60, 60, 60, 0, 0, 0], cash=1000, spread_bps=0)
    assert traded.trades[["size", "entry_price"]].to_numpy().tolist() == [[9, 100]]
    assert traded.orders["pending_price"].tolist()[:4] == [98, 99, 100, 100]
    assert traded.orders.iloc[3][["action", "pending_kind", "stop"]].tolist() == ["hold", "limit", 97]
    assert run(Patient, market, [60, 60, 60, -52, 0, 0], open_threshold=55).trades.empty


@pytest.mark.parametrize(("low", "exit_price", "notes"), [(96, 99, []), (94, 95, [SAME_BAR_NOTE])])
def test_a_stop_beyond_a_limit_orders_fill_counts_on_that_bar_and_is_noted(low, exit_price, notes):
    traded = run(Patient, market_of([100, (100, 101, low, 99)]), [60, 0])
    assert (traded.trades["exit_price"].tolist(), traded.notes) == ([exit_price], notes)


def test_a_target_that_may_have_come_before_a_limit_orders_fill_does_not_count():
    class Hopeful(VoteStrategy):
        def enter(self, side):
            self.buy(size=1, limit=98, tp=101)

    traded = run(Hopeful, market_of([100, (100, 102, 97, 99)]), [60, 0])
    assert (traded.trades["open"].tolist(), traded.notes) == ([True], [SAME_BAR_NOTE])


def test_warnings_become_notes_and_are_never_taken_for_dropped_orders():
    class Talkative(VoteStrategy):
        def next(self):
            warnings.warn("The meeting was canceled.", stacklevel=1)

    traded = run(Talkative)
    assert traded.notes == ["Talkative warned: The meeting was canceled."]


def test_size_means_units_never_a_share():
    class Half(VoteStrategy):
        def size(self):
            return 0.5

    traded = run(Half)
    assert (traded.figures["trades"], traded.figures["dropped_orders"]) == (0, 79)
    assert ZERO_NOTE in traded.notes
    assert run(Half, COIN).trades["size"].tolist() == [0.5, -0.5, 0.5, -0.5]


@pytest.mark.parametrize(("size", "exposure"), [({}, 30), ({"size": 0.5}, 15)])
@pytest.mark.parametrize("market", [MARKET, COIN])
def test_a_share_of_the_margin_is_reported_as_the_exposure_that_it_is(size, exposure, market):
    class Bare(VoteStrategy):
        def next(self):
            if not self.position and not self.closed_trades:
                self.buy(**size)

    traded = run(Bare, market)
    assert traded.figures["max_exposure"] == pytest.approx(exposure, rel=0.01)
    assert traded.figures["units"] == traded.trades["size"][0]
    assert SHARE_NOTE in traded.notes


@pytest.mark.parametrize(
    ("size", "coins"),
    [
        (lambda self: 2, 2),
        (lambda self: self.units, 0.2),
        (lambda self: np.float64(0.5) * self.size(), 0.1),
        (lambda self: round(self.units / 3, 2), 0.07),
        (lambda self: self.tradable(0.3), 0.3),
    ],
)
def test_sizes_on_a_coin_are_in_coins(size, coins):
    class Sized(VoteStrategy):
        def enter(self, side):
            self.buy(size=size(self))

        def next(self):
            super().next()
            assert self.position.size in (0, coins)

    traded = run(Sized, market_of([50_000] * 3, symbol="BTCUSD"), [60] * 3, cash=10_000)
    assert traded.trades["size"].tolist() == [coins]


def test_a_fraction_that_a_strategy_sets_as_its_units_is_no_share():
    class Fixed(VoteStrategy):
        def init(self):
            self.units = 0.25

        def enter(self, side):
            self._order = self.buy(size=self.units) if side > 0 else None

    assert run(Fixed, COIN).trades["size"].tolist() == [0.25, 0.25]


def test_the_example_that_sizes_by_strength_trades_bitcoin_on_10_000():
    strategy = load_strategy(str(ROOT / "strategies/vote_strength.py"))
    traded = run(strategy, market_of([50_000] * 3, symbol="BTCUSD"), [52, 0, 0], cash=10_000)
    assert traded.trades["size"].tolist() == [0.1]


def with_mean(bars):
    class Averaging(VoteStrategy):
        def init(self):
            self.mean = self.I(lambda: self.data.Close.s.rolling(bars).mean())

    return Averaging


def test_a_long_indicator_gets_all_the_history_or_a_note():
    long_history = market_of(random_bars(1300)).cut(1220)
    traded = run(with_mean(1200), long_history)
    assert (traded.trades["entry_time"][0], traded.notes) == (long_history.times[1], [])
    late = run(with_mean(150))
    assert late.trades["entry_time"][0] == BARS.index[150]
    assert f"no value until {BARS.index[149]:%Y-%m-%d}, so it sat out the first 29 bars" in late.notes[0]
    assert "never has a value" in run(with_mean(400)).notes[0]


def test_an_indicator_of_the_signals_own_column_loses_no_vote():
    class Reading(VoteStrategy):
        def init(self):
            self.generator = self.I(lambda: self.data.generator)

    table = pd.DataFrame({"generator": 0.5, "vote": VOTES}, MARKET.times)
    traded = trade(MARKET, table, terms_for(MARKET, Settings()), Reading)
    assert traded.trades.equals(on_ledger(MARKET, VOTES).trades)


@pytest.mark.parametrize(
    ("compute", "first_bar"),
    [
        (lambda close: close.shift(-1), 120),
        (lambda close: close.rolling(5, center=True).mean(), 119),
        (lambda close: close - close.mean(), 0),
        (lambda close: close.shift(-1) > close, None),
    ],
)
@pytest.mark.parametrize("as_column", [False, True])
def test_an_indicator_that_looks_ahead_is_refused_with_the_bar(compute, first_bar, as_column):
    class Peeking(VoteStrategy):
        def init(self):
            if as_column:
                self.data.df["peek"] = compute(self.data.Close.s)
            else:
                self.I(compute, self.data.Close.s)

    day = "" if first_bar is None else f"{BARS.index[first_bar]:%Y-%m-%d}"
    with pytest.raises(InputError, match=f"Peeking looks ahead: its value for {day}"):
        run(Peeking)


def test_indicators_in_a_list_do_not_show_their_future():
    class Listing(VoteStrategy):
        def init(self):
            self.lines = {"closes": [self.I(lambda: self.data.Close)]}

        def next(self):
            assert self.lines["closes"][0][-1] == self.data.Close[-1]
            super().next()

    assert run(Listing).figures["trades"] == 4


def test_what_a_class_sets_stands_even_at_the_default_and_is_reported():
    class Fixed(VoteStrategy):
        stop = 0
        units = 100

    traded = run(Fixed, stop_pips=0.5)
    assert (traded.trades["size"].tolist(), traded.figures["units"]) == ([100, -100, 100, -100], 100)
    assert traded.notes[0] == "Fixed sets stop itself, in place of stop_pips."
    assert set(idle_settings(MARKET, Settings(), Fixed)) == {"stop_pips", "exposure", "lots"}


def test_a_trailing_strategy_trails_as_either_base():
    class After(VoteStrategy, TrailingStrategy):
        def init(self):
            super().init()
            self.set_trailing_sl(1)

    class Before(TrailingStrategy, VoteStrategy):
        def init(self):
            super().init()
            self.set_trailing_sl(1)

    assert run(After).figures["trades"] > 8
    assert run(After).trades.equals(run(Before).trades)


@pytest.mark.parametrize("symbol", ["", "BTCUSD"])
def test_a_trade_closed_in_parts_is_one_trade(symbol):
    class Scaling(VoteStrategy):
        def next(self):
            super().next()
            if self.position.size == 10:
                self.position.close(0.4)

    market = market_of([100, 100, 110, 80, 80], symbol=symbol)
    traded = run(Scaling, market, [60, 0, 0, 0, 0], cash=1000, spread_bps=0, commission_bps=10)
    (only,) = traded.trades.itertuples()
    assert (only.size, only.exit_price, only.open, traded.figures["win_rate_pct"]) == (10, 92, True, 0)
    assert only.pnl == pytest.approx(40 - 120 - 1 - 0.44) == traded.figures["net_profit"]
    assert traded.orders["action"].tolist()[:3] == ["open", "reduce", "hold"]


def test_state_on_the_class_does_not_outlive_a_run():
    class Counting(VoteStrategy):
        seen = []  # noqa: RUF012
        entries = 0

        def enter(self, side):
            self.seen.append(side)
            Counting.entries += 1
            Counting.tired = getattr(Counting, "tired", 0) + 1
            if max(len(self.seen), self.entries, self.tired) <= 2:
                super().enter(side)

    assert [run(Counting).figures["trades"] for _ in range(2)] == [2, 2]


def test_an_order_in_init_fills_at_the_periods_first_fill_and_one_at_a_price_is_refused():
    def eager(**levels):
        class Eager(VoteStrategy):
            def init(self):
                self.buy(size=self.units, **levels)

        return Eager

    assert run(eager(), votes=0 * VOTES).trades.equals(on_ledger(MARKET, abs(VOTES)).trades)
    with pytest.raises(InputError, match="Place it in next"):
        run(eager(sl=1))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(12))
def test_orders_of_every_kind_fill_as_on_the_librarys_own_broker(seed):
    """One order at a time: of several in a bar, the library does not take those at the open first."""

    class Restless(VoteStrategy):
        def init(self):
            self.random = np.random.default_rng(seed)

        def next(self):
            close, side, kind = self.data.Close[-1], self.random.choice([1, -1]), self.random.integers(8)
            order, size = self.buy if side > 0 else self.sell, int(self.random.integers(1, 9))
            waiting = [order for order in self.orders if not order.is_contingent]
            if waiting and kind > 5:
                waiting[0].cancel()
            if waiting or any(trade.sl for trade in self.trades):
                return
            if kind < 3:
                order(size=size, **[{}, {"limit": close - side / 4}, {"stop": close + side / 4}][kind])
            elif kind == 3:
                order(size=size, sl=close - side, tp=close + side)
            elif kind == 4:
                self.position.close(0.5)
            elif kind == 5:
                order(size=size, stop=close + side / 4, limit=close + side / 8)

    bars = random_bars(120, seed).assign(vote=0)
    costs = {"spread": 2e-4, "commission": 3e-4}
    expected = Backtest(bars, Restless, cash=1e5, **costs).run()["_equity_curve"]["Equity"]
    market = market_of(bars.drop(columns="vote"))
    traded = run(Restless, market, [0] * 120, cash=1e5, spread_bps=2, commission_bps=3)
    np.testing.assert_allclose(traded.equity, expected, rtol=1e-12)
    assert traded.figures["trades"] > 10
