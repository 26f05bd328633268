"""Runs a backtesting.py strategy over a market's period, bar by bar, and records its orders."""

import contextlib
import threading
import warnings
from typing import Any

import numpy as np
import pandas as pd
from backtesting._util import _Data
from backtesting.backtesting import Order

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.trading import indicators, rules
from gansignal.trading.account import Accounts, Totals
from gansignal.trading.books import LIMIT, STOP, OrderRecord, TradeRecord, as_array
from gansignal.trading.broker import Broker, Trade, Units
from gansignal.trading.rules import side_of
from gansignal.trading.strategy import VoteStrategy
from gansignal.trading.terms import Terms, needs_highs_and_lows
from gansignal.trading.traded import Traded
from gansignal.trading.users_strategy import PARAMETERS, blamed_on, class_state_kept, parameters_set_by

HISTORY_BARS = 1000  # for indicators, unless they need more
_MOST_WARNINGS = 5
_ONE_AT_A_TIME = threading.Lock()  # warning filters, and what a class holds, belong to the whole process


def trade(
    market: Market,
    votes: pd.DataFrame,
    terms: Terms,
    strategy: type[VoteStrategy] = VoteStrategy,
    tick: Tick = ignore,
    *,
    check_look_ahead: bool = True,
    list_orders: bool = True,
) -> Traded:
    """`votes` has a row for each bar of the period. Its columns reach the strategy beside the prices."""
    with _ONE_AT_A_TIME, blamed_on(strategy), np.errstate(invalid="ignore"):
        with warnings.catch_warnings(action="ignore"), class_state_kept(strategy):
            session = _Session(market, votes, terms, strategy, min(market.first, HISTORY_BARS))
            if market.first > HISTORY_BARS and not session.is_ready_in_time():
                session = _Session(market, votes, terms, strategy, market.first)
        if check_look_ahead:
            session.refuse_look_ahead()
        with warnings.catch_warnings(record=True, action="always") as caught, class_state_kept(strategy):
            broker = session.run(tick, list_orders)

    trades = as_array(TradeRecord, broker.close_books(still_open=True))
    after_ruin = [OrderRecord()] * (len(votes) - len(broker.order_records))
    orders = as_array(OrderRecord, broker.order_records + after_ruin if list_orders else [])
    account = Accounts.of(broker.equities[None], as_array(Totals, [broker.totals]))
    notes = [*session.notes, *sorted(broker.notes), *_warning_notes(strategy.__name__, caught)]
    return Traded(market, terms, account, trades, orders, notes)


class _Session:
    """In place of Backtest.run, which would begin where the indicators allow, and a bar late at that."""

    def __init__(
        self, market: Market, votes: pd.DataFrame, terms: Terms, strategy: type[VoteStrategy], history: int
    ) -> None:
        self.market, self.terms, self.history = market, terms, history
        self.strategy_class, self.name = strategy, strategy.__name__
        self.bars = market.prices.bars.iloc[market.first - history :].join(votes)
        if "Volume" not in self.bars:
            volume = market.prices.extras.get("volume")
            self.bars["Volume"] = np.nan if volume is None else volume
        self.notes: list[str] = []

    def prepared(self, length: int | None = None) -> Any:
        """A new strategy, after its init() on the first `length` bars."""
        data = _Data(self.bars.iloc[:length].copy(deep=False))
        broker = Broker(data, self.history, self.market.quotes, self.terms)
        given = self._parameters(broker)
        strategy = self.strategy_class(broker, data, given)
        strategy._given_units = given.get("units")
        if callable(size := strategy.size):
            strategy.size = lambda: _as_units(size() or 0, broker)  # type: ignore[method-assign]
        strategy.init()
        if type(strategy.units) is float and not isinstance(self.strategy_class.units, property):
            strategy.units = Units(strategy.units)
        data._update()  # init() may have added columns
        return strategy

    def _parameters(self, broker: Broker) -> dict[str, Any]:
        """Their values from the settings, but for those that the user's class sets for itself."""
        values = self.terms._asdict() | {"units": broker.full_size()}
        overridden = parameters_set_by(self.strategy_class)
        return {name: values[name] for name in PARAMETERS if name not in overridden}

    def is_ready_in_time(self) -> bool:
        strategy = self.prepared()
        is_late = indicators.first_ready_bar(strategy) > self.history
        return not (is_late or indicators.has_empty_indicator(strategy))

    def refuse_look_ahead(self) -> None:
        def prepared_on(length: int | None) -> Any:
            with class_state_kept(self.strategy_class):
                return self.prepared(length)

        if self.strategy_class.init is not VoteStrategy.init:
            with warnings.catch_warnings(action="ignore"):
                indicators.refuse_look_ahead(prepared_on(None), prepared_on, self.history)

    def run(self, tick: Tick, list_orders: bool) -> Broker:
        strategy = self.prepared()
        broker, data, holders = strategy._broker, strategy.data, indicators.holders_of(strategy)
        ready = indicators.first_ready_bar(strategy)
        self._check_init(strategy, ready)
        for bar in range(self.history, len(self.bars)):
            data._set_length(bar + 1)
            if bar > self.history:
                broker.next()
            if broker.totals.ruin_bar >= 0:
                break
            if bar >= ready:
                for name, holder in holders.items():
                    setattr(strategy, name, indicators.up_to(holder, bar + 1))
                if strategy.units is strategy._given_units:  # the strategy has not set its own
                    strategy.units = strategy._given_units = broker.full_size()
                if bar > 0:
                    strategy.next()
                elif data.vote[0]:  # the library leaves out the very first bar, so strategies may read [-2]
                    with contextlib.suppress(IndexError):
                        strategy.next()
            if self.market.prices.close_only and any(map(_has_level, broker.orders)):
                raise InputError(
                    f"{self.name}'s stop or limit order {needs_highs_and_lows(self.market.prices)}"
                )
            if list_orders:
                _record_orders(broker)
            tick(0)
        self._check_size(broker)
        return broker

    def _check_init(self, strategy: Any, ready: int) -> None:
        if any(map(_has_level, strategy.orders)):
            raise InputError(
                f"{self.name} places an order at a price in init(), which sees the last bar. "
                "Place it in next()."
            )
        given = self._parameters(strategy._broker)
        for parameter, settings in PARAMETERS.items():
            if parameter not in given or getattr(strategy, parameter) != given[parameter]:
                unused = " and ".join(settings)
                self.notes.append(f"{self.name} sets {parameter} itself, in place of {unused}.")
        if self.bars["vote"].iloc[self.history : max(ready, self.history)].any():
            self.notes.append(
                f"An indicator of {self.name} has no value until {self.bars.index[ready]:%Y-%m-%d}, "
                f"so it sat out the first {ready - self.history:,} bars, and buy-and-hold did not. "
                "For a fair comparison, give that --start, or earlier prices."
            )
        if indicators.has_empty_indicator(strategy):
            self.notes.append(
                f"An indicator of {self.name} never has a value. It may need more bars than there are."
            )

    def _check_size(self, broker: Broker) -> None:
        taken, asked = broker.totals.max_exposure, self.terms.exposure
        if self.terms.units:
            taken, asked = broker.totals.units, self.terms.units
        if taken > 1.5 * asked:
            self.notes.append(
                f"{self.name} held more than the settings' size: its positions reached "
                f"{broker.totals.max_exposure:.1f} times the equity."
            )


def _warning_notes(name: str, caught: list[warnings.WarningMessage]) -> list[str]:
    messages = dict.fromkeys(
        " ".join(str(warning.message).split())
        for warning in caught
        if not issubclass(warning.category, ResourceWarning)  # the garbage collector's, about anything
    )
    notes = [f"{name} warned: {message}" for message in list(messages)[:_MOST_WARNINGS]]
    return notes + ([f"{name} gave more warnings than these."] if len(messages) > _MOST_WARNINGS else [])


def _has_level(order: Order) -> bool:
    return bool(order.stop or order.limit or order.sl or order.tp)


def _as_units(size: float, broker: Broker) -> float:
    return size if isinstance(size, int) and broker.terms.steps_in_unit == 1 else Units(size)


def _record_orders(broker: Broker) -> None:
    """Note what the strategy's orders would come to, if the next bar opened at this close."""
    record, closing = broker.order_records[-1], dict[Trade, float]()
    for order in broker.market_orders():
        if trade := order.parent_trade:
            closing[trade] = min(closing.get(trade, 0) + abs(order.size), abs(trade.size))
    record.held = broker._position_size
    record.units = broker.on_step(record.held - sum(side_of(t.size) * units for t, units in closing.items()))
    staying = [trade for trade in broker.trades if closing.get(trade) != abs(trade.size)]
    latest = staying[-1] if staying else None
    record.refusal = rules.NO_SIZE if broker.empty_orders else rules.ACCEPTED
    for order in broker.market_orders():
        if order.parent_trade is None:
            latest = order if _record_entry(broker, record, order) else latest
    if pending := broker.pending_entries():
        last = pending[-1]
        record.pending_price, record.pending_kind = last.stop or last.limit, STOP if last.stop else LIMIT
        units = broker.units_of(last, record.pending_price, broker.margin_available)
        record.pending_units = side_of(last.size) * units
        latest = latest if record.units else last
    if latest and (record.units or pending):
        record.stop, record.target = latest.sl or 0, latest.tp or 0


def _record_entry(broker: Broker, record: OrderRecord, order: Order) -> bool:
    """Add a market order to the record, and tell whether it opens a trade or only closes some."""
    side, quote = side_of(order.size), broker.quote
    price, value = rules.close_for(side, quote), quote.close * quote.close_rate
    funds = broker.equity - abs(record.units) * value / broker.terms.leverage
    units = broker.units_of(order, price, max(funds, 0))
    opposite = max(-side * record.units, 0)
    record.units = broker.on_step(record.units + side * units)
    if opposite and units <= opposite:
        return False
    opened, to_target = side * (units - opposite), rules.distance(order.tp or 0, quote.close)
    refusal = rules.refusal(
        opened, quote, broker.terms, price, to_target, broker.equity if opposite else funds
    )
    record.refusal = refusal or record.refusal
    return True
