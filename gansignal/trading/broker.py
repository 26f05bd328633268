"""backtesting.py's broker, with a real one's bid and ask, swap, account currency and fractions of a unit.

Strategies deal with the library's own orders, trades and position. What fills, and what it costs, is decided
by `fills` and `books`, as in the ledger.
"""

import dataclasses
import math
from typing import Any

import numpy as np
from backtesting import backtesting as engine

from gansignal.markets.quotes import Quote
from gansignal.trading import books, fills
from gansignal.trading.books import Totals, TradeRecord
from gansignal.trading.orders import OrderRecord
from gansignal.trading.rules import full_size, whole_steps
from gansignal.trading.terms import Terms
from gansignal.trading.units import Units

_FIELDS = [field.name for field in dataclasses.fields(TradeRecord)]
_BY_SIZE = _FIELDS[_FIELDS.index("size") :]

SHARE_NOTE = (
    "The strategy ordered a share of the margin, which is what backtesting.py makes of buy() and sell() with "
    "no size or one below 1. For units, pass size=self.size() or self.tradable(units)."
)
ZERO_NOTE = "The strategy ordered less than the smallest size that trades. size() means units, never a share."
SAME_BAR_NOTE = (
    "A limit or stop order filled in the same bar that reached its stop loss or take profit. A bar hides "
    "which came first, so the level counted there only if the price must have passed it after the fill."
)


class Trade(engine.Trade):  # the library finds its private fields by the name of the class
    def __init__(self, broker: "Broker", record: TradeRecord, tag: object) -> None:
        size, entry_bar = broker.as_size(record.size), broker.history + int(record.entry_bar)
        super().__init__(broker, size, record.entry_price, entry_bar, tag)
        self._broker, self._record = broker, record
        self._parts: list[TradeRecord] = []  # those closed so far

    @property
    def pl(self) -> float:
        if self.exit_bar is not None:
            return self._record.pnl
        return books.floating_profit(self._record, self._broker.quote)

    def close(self, portion: float = 1.0) -> None:
        if not 0 < portion <= 1:
            raise ValueError("portion must be a fraction between 0 and 1")
        steps = self._broker.terms.steps_in_unit
        size = math.copysign(max(1, round(abs(self.size) * portion * steps)) / steps, -self.size)
        self._broker.orders.insert(0, engine.Order(self._broker, size, parent_trade=self, tag=self.tag))


class Broker(engine._Broker):
    """Its bars are counted from the period's first. `data` has `history` more before that."""

    trades: list[Trade]

    def __init__(self, data: Any, history: int, quotes: np.ndarray, terms: Terms) -> None:
        library_costs = {"spread": 0, "commission": 0, "margin": 1 / terms.leverage}
        modes = {"trade_on_close": False, "hedging": False, "exclusive_orders": False}
        super().__init__(data=data, index=data.index, cash=terms.cash, **library_costs, **modes)
        self.history, self.terms, self._quotes = history, terms, quotes
        self.bar, self.quote = 0, Quote._make(quotes[0].item())
        self.totals, self.notes = Totals(), set[str]()
        self.equities = np.full(len(quotes), terms.cash, float)
        self.order_records = [OrderRecord()]
        self._finished: list[TradeRecord] = []
        self._shares: set[engine.Order] = set()
        self._last_quote, self.empty_orders = self.quote, 0

    # What strategies see

    def as_size(self, units: float) -> float:
        return int(units) if self.terms.steps_in_unit == 1 else Units(units)

    def full_size(self) -> float:
        return self.as_size(full_size(self.quote, self.terms, self.equity))

    @property
    def _position_size(self) -> float:
        return self.as_size(self.on_step(sum(trade.size for trade in self.trades)))

    @property
    def _position_initial_value(self) -> float:
        return sum(abs(trade.size) * trade.entry_price for trade in self.trades) * self.quote.close_rate

    @property
    def _position_unrealized_pl(self) -> float:
        return sum(trade.pl for trade in self.trades)

    @property
    def margin_available(self) -> float:
        return self._free_margin(self.quote.close, self.quote.close_rate)

    def new_order(self, size: float, *levels: Any, trade: Trade | None = None, **named: Any) -> Any:
        is_share = trade is None and 0 < abs(size) < 1 and not isinstance(size, Units)
        if not is_share:
            size = math.copysign(whole_steps(abs(size), self.terms), size) if trade is None else size
        if size == 0:
            self.notes.add(ZERO_NOTE)
            self.empty_orders += 1
            return None
        order = super().new_order(size, *levels, trade=trade, **named)
        if is_share:
            self.notes.add(SHARE_NOTE)
            self._shares.add(order)
        return order

    # A bar, from its open to its close

    def next(self) -> None:
        self.bar += 1
        self._last_quote, self.quote = self.quote, Quote._make(self._quotes[self.bar].item())
        self.order_records.append(OrderRecord())
        for trade in self.trades:
            self._cash += books.hold_overnight(trade._record, self.quote, self.terms)
        self._process_orders()

        self.equities[self.bar] = equity = self.equity
        if held := self._position_size:
            books.count_bar(self.totals, held, self._exposure(held))
        if equity <= 0:
            self.close_books(still_open=False)
            self.totals.ruin_bar, self.equities[self.bar :] = self.bar, self._cash
            self.order_records[-1] = OrderRecord()

    def _process_orders(self) -> None:
        """In the order of time: the open, the levels of open trades, and entries that wait for a price."""
        for _ in range(self.empty_orders):
            self._refuse(fills.NO_SIZE)
        self.empty_orders = 0
        for order in self.market_orders():
            self.orders.remove(order)
            price = self._range_for(order.size)[0]
            if order.parent_trade is None:
                self._fill(order, price, self._last_quote.close)
            elif order.parent_trade in self.trades:
                self._close(order.parent_trade, abs(order.size), price)
        if not self.orders:  # stops and targets are orders too
            return
        for trade in list(self.trades):
            self._apply_levels(trade, self._range_for(-trade.size))
        for order in self.pending_entries():
            self._try_pending(order)

    def _try_pending(self, order: engine.Order) -> None:
        direction, prices = side_of(order.size), self._range_for(order.size)
        price, level = prices[0], order.limit or order.stop
        if trigger := order.stop:
            price = fills.stop_fill(direction, trigger, prices)
            if not price:
                return
            order._replace(stop_price=None)
        if order.limit and direction * (order.limit - price) < 0:
            # A bar does not show whether the price came back to the limit after it had set off the stop.
            price = 0 if trigger else fills.limit_fill(direction, order.limit, prices)
        if price:
            self.orders.remove(order)
            trade = self._fill(order, price, level)
            if trade and price == prices[0]:
                self._apply_levels(trade, self._range_for(-direction))
            elif trade:
                self._apply_levels_after(trade, price, rising=price > prices[0])

    def _apply_levels_after(self, trade: Trade, price: float, rising: bool) -> None:
        """After a fill within the bar, only the close and the extreme that lay ahead are sure to follow."""
        side = side_of(trade.size)
        _, high, low = self._range_for(-side)
        reached, both = fills.exit_fill(side, trade.sl or 0, trade.tp or 0, (price, high, low))
        if reached:
            self.notes.add(SAME_BAR_NOTE)
            close = fills.close_for(-side, self.quote)
            if not both:
                high, low = (high, min(price, close)) if rising else (max(price, close), low)
            self._apply_levels(trade, (price, high, low))

    def _apply_levels(self, trade: Trade, prices: fills.Range) -> None:
        price, both = fills.exit_fill(side_of(trade.size), trade.sl or 0, trade.tp or 0, prices)
        if price:
            self._close(trade, abs(trade.size), price)
            self.totals.both_levels_bars += both
            self.order_records[-1].stopped_out = True

    def _fill(self, order: engine.Order, price: float, ordered_at: float) -> Trade | None:
        """An entry first closes opposite trades, oldest first, and opens one with what is left."""
        side, rate = side_of(order.size), fills.rate_at(self.quote, price)
        units = self.units_of(order, price, self._free_margin(price, rate))
        if units == 0:
            self._refuse(fills.NO_SIZE)
        for trade in [trade for trade in self.trades if side * trade.size < 0]:
            if closed := min(units, abs(trade.size)):
                self._close(trade, closed, price)
                units = self.on_step(units - closed)
        if units == 0:
            return None
        to_target, funds = distance(order.tp, ordered_at), self._free_margin(price, rate)
        if reason := fills.refusal(side * units, self.quote, self.terms, price, to_target, funds):
            self._refuse(reason)
            return None
        record = TradeRecord()
        self._cash += books.enter(record, self.bar, side * units, price, self.quote, self.terms)
        trade = Trade(self, record, order.tag)
        self.trades.append(trade)
        trade.tp, trade.sl = order.tp or None, order.sl or None
        books.count_entry(self.totals, self._position_size, self._exposure(self._position_size))
        return trade

    def _close(self, trade: Trade, units: float, price: float) -> None:
        part = self._split_off(trade, units) if units < abs(trade.size) else trade
        self._cash += books.leave(part._record, self.bar, price, self.quote, self.terms)
        self.closed_trades.append(part._replace(exit_price=price, exit_bar=self.history + self.bar))
        trade._parts.append(part._record)
        if part is trade:
            self.orders[:] = [order for order in self.orders if order.parent_trade is not trade]
            self._finish(trade)

    def _split_off(self, trade: Trade, units: float) -> Trade:
        whole, side = trade._record, side_of(trade.size)
        share = units / abs(whole.size)
        part = dataclasses.replace(whole, **{name: getattr(whole, name) * share for name in _BY_SIZE})
        for name in _BY_SIZE:
            setattr(whole, name, getattr(whole, name) - getattr(part, name))
        part.size, whole.size = side * units, self.on_step(whole.size)
        trade._replace(size=self.as_size(whole.size))
        for order in filter(None, (trade._sl_order, trade._tp_order)):
            order._replace(size=-trade.size)
        return Trade(self, part, trade.tag)

    def _finish(self, trade: Trade) -> None:
        """A trade that was closed in parts is listed once, at the mean of their prices."""
        parts, record = trade._parts, trade._record
        if len(parts) > 1:
            sums = {name: sum(getattr(part, name) for part in parts) for name in _BY_SIZE}
            mean_exit = sum(part.size * part.exit_price for part in parts) / sums["size"]
            record = dataclasses.replace(record, **sums, exit_price=mean_exit)
            record.size = self.on_step(record.size)
        self.trades.remove(trade)
        self._finished.append(record)
        books.count_trade(self.totals, record)

    def _refuse(self, reason: int) -> None:
        books.count_refusal(self.totals, reason)
        self.order_records[-2].refused = reason

    def close_books(self, still_open: bool) -> list[TradeRecord]:
        """Every trade of the run. Those that are open are valued at this close."""
        for trade in list(self.trades):
            self._cash += books.leave_at_close(trade._record, self.bar, self.quote, self.terms, still_open)
            trade._parts.append(trade._record)
            self._finish(trade)
        return self._finished

    def pending_entries(self) -> list[engine.Order]:
        return [order for order in self.orders if not order.parent_trade and (order.limit or order.stop)]

    def market_orders(self) -> list[engine.Order]:
        return [order for order in self.orders if not (order.limit or order.stop)]

    def _range_for(self, size: float) -> fills.Range:
        return fills.range_for(side_of(size), self.quote, self.terms)

    def units_of(self, order: engine.Order, price: float, funds: float) -> float:
        if order not in self._shares:
            return abs(order.size)
        each = fills.margin_per_unit(side_of(order.size), self.quote, self.terms, price)
        return whole_steps(abs(order.size) * funds / each * (1 - 1e-12), self.terms)

    def _free_margin(self, price: float, rate: float) -> float:
        """At a fill's own price. The library values open trades at the bar's close, which comes later."""
        profit = sum(trade.size * (price - trade.entry_price) for trade in self.trades)
        used = sum(abs(trade.size) for trade in self.trades) * price / self.terms.leverage
        return max(0.0, float(self._cash + (profit - used) * rate))

    def _exposure(self, held: float) -> float:
        return books.exposure_of(float(held), self._last_quote, self.equities[self.bar - 1])

    def on_step(self, units: float) -> float:
        """The nearest size that trades, and so without the dust that adding fractions leaves."""
        return round(units * self.terms.steps_in_unit) / self.terms.steps_in_unit


def side_of(size: float) -> int:
    return 1 if size > 0 else -1


def distance(level: float | None, price: float) -> float:
    return abs(level - price) if level else 0.0
