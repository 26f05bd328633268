"""Runs a backtesting.py strategy over a market's period, and keeps it to what it says."""

import contextlib
import copy
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from backtesting._util import _Data

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.trading import indicators
from gansignal.trading.account import Accounts
from gansignal.trading.books import Totals, TradeRecord, as_array
from gansignal.trading.broker import Broker
from gansignal.trading.orders import OrderRecord
from gansignal.trading.parameters import PARAMETERS, parameters_set_by, users_classes
from gansignal.trading.standing_orders import record_orders
from gansignal.trading.strategy import VoteStrategy
from gansignal.trading.strategy_file import blamed_on
from gansignal.trading.terms import Terms, needs_highs_and_lows
from gansignal.trading.traded import Traded
from gansignal.trading.units import Units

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
        with warnings.catch_warnings(action="ignore"), _class_state_kept(strategy):
            session = _Session(market, votes, terms, strategy, min(market.first, HISTORY_BARS))
            if market.first > HISTORY_BARS and not session.is_ready_in_time():
                session = _Session(market, votes, terms, strategy, market.first)
        if check_look_ahead:
            session.refuse_look_ahead()
        with warnings.catch_warnings(record=True, action="always") as caught, _class_state_kept(strategy):
            broker = session.run(tick, list_orders)

    said = dict.fromkeys(
        " ".join(str(warning.message).split())
        for warning in caught
        if not issubclass(warning.category, ResourceWarning)  # the garbage collector's, about anything
    )
    warned = [f"{strategy.__name__} warned: {message}" for message in list(said)[:_MOST_WARNINGS]]
    if len(said) > _MOST_WARNINGS:
        warned.append(f"{strategy.__name__} gave more warnings than these.")
    trades = as_array(TradeRecord, broker.close_books(still_open=True))
    after_ruin = [OrderRecord()] * (len(votes) - len(broker.order_records))
    orders = as_array(OrderRecord, broker.order_records + after_ruin if list_orders else [])
    account = Accounts.of(broker.equities[None], as_array(Totals, [broker.totals]))
    return Traded(market, terms, account, trades, orders, [*session.notes, *sorted(broker.notes), *warned])


class _Session:
    """In place of Backtest.run, which would begin where the indicators allow, and a bar late at that."""

    def __init__(
        self, market: Market, votes: pd.DataFrame, terms: Terms, kind: type[VoteStrategy], history: int
    ) -> None:
        self.market, self.terms, self.kind, self.history = market, terms, kind, history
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
        strategy = self.kind(broker, data, given)
        strategy._given_units = given.get("units")
        if callable(size := strategy.size):
            strategy.size = lambda: _as_units(size() or 0, broker)  # type: ignore[method-assign]
        strategy.init()
        if type(strategy.units) is float and not isinstance(self.kind.units, property):
            strategy.units = Units(strategy.units)
        data._update()  # init() may have added columns
        return strategy

    def _parameters(self, broker: Broker) -> dict[str, Any]:
        """From the settings. What the user's class sets for itself stands."""
        values = self.terms._asdict() | {"units": broker.full_size()}
        return {name: values[name] for name in PARAMETERS if name not in parameters_set_by(self.kind)}

    def is_ready_in_time(self) -> bool:
        strategy = self.prepared()
        is_late = indicators.first_ready_bar(strategy) > self.history
        return not (is_late or indicators.has_empty_indicator(strategy))

    def refuse_look_ahead(self) -> None:
        def prepared_on(length: int | None) -> Any:
            with _class_state_kept(self.kind):
                return self.prepared(length)

        if self.kind.init is not VoteStrategy.init:
            with warnings.catch_warnings(action="ignore"):
                indicators.refuse_look_ahead(prepared_on(None), prepared_on, self.history)

    def run(self, tick: Tick, list_orders: bool) -> Broker:
        strategy = self.prepared()
        broker, data, holders = strategy._broker, strategy.data, indicators.holders_of(strategy)
        ready = indicators.first_ready_bar(strategy)
        self._review_init(strategy, ready)
        for bar in range(self.history, len(self.bars)):
            data._set_length(bar + 1)
            if bar > self.history:
                broker.next()
            if broker.totals.ruin_bar >= 0:
                break
            if bar >= ready:
                for name, holder in holders.items():
                    setattr(strategy, name, indicators.up_to(holder, bar + 1))
                if strategy.units is strategy._given_units:
                    strategy.units = strategy._given_units = broker.full_size()
                if bar > 0:
                    strategy.next()
                elif data.vote[0]:  # the library leaves out the very first bar, so strategies may read [-2]
                    with contextlib.suppress(IndexError):
                        strategy.next()
            if self.market.prices.close_only and any(map(_has_level, broker.orders)):
                raise InputError(
                    f"{self.kind.__name__}'s stop or limit order {needs_highs_and_lows(self.market.prices)}"
                )
            if list_orders:
                record_orders(broker)
            tick(0)
        self._review_size(broker)
        return broker

    def _review_init(self, strategy: Any, ready: int) -> None:
        name = self.kind.__name__
        if any(map(_has_level, strategy.orders)):
            raise InputError(
                f"{name} places an order at a price in init(), which sees the last bar. Place it in next()."
            )
        given = self._parameters(strategy._broker)
        for parameter, settings in PARAMETERS.items():
            if parameter not in given or getattr(strategy, parameter) != given[parameter]:
                unused = " and ".join(settings)
                self.notes.append(f"{name} sets {parameter} itself, in place of {unused}.")
        if self.bars["vote"].iloc[self.history : max(ready, self.history)].any():
            self.notes.append(
                f"An indicator of {name} has no value until {self.bars.index[ready]:%Y-%m-%d}, so it sat out "
                f"the first {ready - self.history:,} bars, and buy-and-hold did not. For a fair comparison, "
                "give that --start, or earlier prices."
            )
        if indicators.has_empty_indicator(strategy):
            self.notes.append(
                f"An indicator of {name} never has a value. It may need more bars than there are."
            )

    def _review_size(self, broker: Broker) -> None:
        taken, asked = broker.totals.max_exposure, self.terms.exposure
        if self.terms.units:
            taken, asked = broker.totals.units, self.terms.units
        if taken > 1.5 * asked:
            self.notes.append(
                f"{self.kind.__name__} held more than the settings' size: its positions reached "
                f"{broker.totals.max_exposure:.1f} times the equity."
            )


def _has_level(order: Any) -> bool:
    return bool(order.stop or order.limit or order.sl or order.tp)


def _as_units(size: float, broker: Broker) -> float:
    return size if isinstance(size, int) and broker.terms.steps_in_unit == 1 else Units(size)


@contextlib.contextmanager
def _class_state_kept(strategy: type) -> Iterator[None]:
    """A run works on copies of what the user's classes hold, so that nothing leaks into the next one."""
    originals = {kind: _state_of(kind) for kind in users_classes(strategy)}
    for kind, state in originals.items():
        for name, value in state.items():
            with contextlib.suppress(Exception):  # what cannot be copied, such as a lock, is shared
                setattr(kind, name, copy.deepcopy(value))
    try:
        yield
    finally:
        for kind, state in originals.items():
            for name in _state_of(kind).keys() - state.keys():
                delattr(kind, name)
            for name, value in state.items():
                setattr(kind, name, value)


def _state_of(kind: type) -> dict[str, Any]:
    return {
        name: value
        for name, value in vars(kind).items()
        if not (name.endswith("__") or name == "_abc_impl" or hasattr(value, "__get__"))
    }
