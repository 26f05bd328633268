"""backtesting.py's broker, with a real one's bid and ask, swap, account currency and fractions of a unit.

Strategies deal with the library's own orders, trades and position. What fills, and what it costs, is decided
by `rules` and `books`, as in the ledger.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from backtesting import backtesting as engine

from gansignal.markets.quotes import Quote
from gansignal.trading import account, books, rules
from gansignal.trading.books import OrderRecord, TradeRecord
from gansignal.trading.rules import side_of
from gansignal.trading.terms import Terms, whole_steps

SHARE_NOTE = (
    "The strategy ordered a share of the margin, which is what backtesting.py makes of buy() and sell() with "
    "no size or one below 1. For units, pass size=self.size() or self.tradable(units)."
)
ZERO_NOTE = "The strategy ordered less than the smallest size that trades. size() means units, never a share."
SAME_BAR_NOTE = (
    "A limit or stop order filled in the same bar that reached its stop loss or take profit. A bar hides "
    "which came first, so the level counted there only if the price must have passed it after the fill."
)


def _keeping_kind(operation: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: "Units", *arguments: Any) -> Any:
        result = operation(self, *arguments)
        return Units(result) if isinstance(result, float) else result

    return method


class Units(float):
    """backtesting.py takes a size below 1 for a share of the margin, but 0.2 of a Bitcoin is a size too.

    So the sizes that gansignal hands to a strategy are of this kind, as is whatever is computed from them.
    """

    __array_priority__ = 100  # NumPy's numbers then leave `weight * units` to these methods

    __add__, __radd__ = _keeping_kind(float.__add__), _keeping_kind(float.__radd__)
    __sub__, __rsub__ = _keeping_kind(float.__sub__), _keeping_kind(float.__rsub__)
    __mul__, __rmul__ = _keeping_kind(float.__mul__), _keeping_kind(float.__rmul__)
    __truediv__, __round__ = _keeping_kind(float.__truediv__), _keeping_kind(float.__round__)
    __neg__, __abs__ = _keeping_kind(float.__neg__), _keeping_kind(float.__abs__)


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
        self.totals, self.notes = account.Totals(), set[str]()
        self.equities = np.full(len(quotes), terms.cash, float)
        self.order_records = [OrderRecord()]
        self._finished: list[TradeRecord] = []
        self._shares: set[engine.Order] = set()  # the orders whose size is a share of the margin
        self._last_quote = self.quote
        self.empty_orders = 0  # those given at this close with a size of zero

    # What strategies see

    def as_size(self, units: float) -> float:
        return int(units) if self.terms.steps_in_unit == 1 else Units(units)

    def full_size(self) -> float:
        return self.as_size(rules.full_size(self.quote, self.terms, self.equity))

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
        if trade is None and not is_share:
            size = math.copysign(whole_steps(abs(size), self.terms), size)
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
            account.count_bar(self.totals, held, self._exposure(held))
        if equity <= 0:
            self.close_books(still_open=False)
            self.totals.ruin_bar, self.equities[self.bar :] = self.bar, self._cash
            self.order_records[-1] = OrderRecord()

    def _process_orders(self) -> None:
        """In the order of time: the open, the levels of open trades, and entries that wait for a price."""
        for _ in range(self.empty_orders):
            account.count_refusal(self.totals, rules.NO_SIZE)
        self.empty_orders = 0
        for order in self.market_orders():
            self.orders.remove(order)
            price = rules.open_for(side_of(order.size), self.quote, self.terms)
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
        price = opening = rules.open_for(direction, self.quote, self.terms)
        level = order.limit or order.stop
        if trigger := order.stop:
            price = rules.stop_fill(direction, trigger, prices)
            if not price:
                return
            order._replace(stop_price=None)
        if order.limit and direction * (order.limit - price) < 0:
            # A bar does not show whether the price came back to the limit after it had set off the stop.
            price = 0 if trigger else rules.limit_fill(direction, order.limit, prices)
        if price:
            self.orders.remove(order)
            trade = self._fill(order, price, level)
            if trade and price == opening:
                self._apply_levels(trade, self._range_for(-direction))
            elif trade:
                self._apply_levels_after(trade, price, rising=price > opening)

    def _apply_levels_after(self, trade: Trade, price: float, rising: bool) -> None:
        """After a fill within the bar, only the close and the extreme that lay ahead are sure to follow."""
        side = side_of(trade.size)
        _, high, low = self._range_for(-side)
        reached, both = rules.exit_fill(side, trade.sl or 0, trade.tp or 0, (price, high, low))
        if reached:
            self.notes.add(SAME_BAR_NOTE)
            close = rules.close_for(-side, self.quote)
            if not both:
                high, low = (high, min(price, close)) if rising else (max(price, close), low)
            self._apply_levels(trade, (price, high, low))

    def _apply_levels(self, trade: Trade, prices: rules.Range) -> None:
        price, both = rules.exit_fill(side_of(trade.size), trade.sl or 0, trade.tp or 0, prices)
        if price:
            self._close(trade, abs(trade.size), price)
            self.totals.both_levels_bars += both
            self.order_records[-1].stopped_out = True

    def _fill(self, order: engine.Order, price: float, ordered_at: float) -> Trade | None:
        """An entry first closes opposite trades, oldest first, and opens one with what is left."""
        side, rate = side_of(order.size), rules.rate_at(self.quote, price)
        units = self.units_of(order, price, self._free_margin(price, rate))
        if units == 0:
            account.count_refusal(self.totals, rules.NO_SIZE)
        for trade in [trade for trade in self.trades if side * trade.size < 0]:
            if closed := min(units, abs(trade.size)):
                self._close(trade, closed, price)
                units = self.on_step(units - closed)
        if units == 0:
            return None
        to_target, funds = rules.distance(order.tp or 0, ordered_at), self._free_margin(price, rate)
        if reason := rules.refusal(side * units, self.quote, self.terms, price, to_target, funds):
            account.count_refusal(self.totals, reason)
            return None
        record = TradeRecord()
        self._cash += books.enter(record, self.bar, side * units, price, self.quote, self.terms)
        trade = Trade(self, record, order.tag)
        self.trades.append(trade)
        trade.tp, trade.sl = order.tp or None, order.sl or None
        account.count_entry(self.totals, self._position_size, self._exposure(self._position_size))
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
        part = books.split_off(trade._record, units)
        trade._record.size = self.on_step(trade._record.size)
        trade._replace(size=self.as_size(trade._record.size))
        for order in filter(None, (trade._sl_order, trade._tp_order)):
            order._replace(size=-trade.size)
        return Trade(self, part, trade.tag)

    def _finish(self, trade: Trade) -> None:
        record = trade._record
        if len(trade._parts) > 1:
            record = books.joined(trade._parts)
            record.size = self.on_step(record.size)
        self.trades.remove(trade)
        self._finished.append(record)
        account.count_trade(self.totals, record)

    def close_books(self, still_open: bool) -> list[TradeRecord]:
        """Every trade of the run. Those that are open are valued at this close."""
        for trade in list(self.trades):
            self._cash += books.leave_at_close(trade._record, self.bar, self.quote, self.terms, still_open)
            trade._parts.append(trade._record)
            self._finish(trade)
        return self._finished

    # Orders and margin

    def pending_entries(self) -> list[engine.Order]:
        return [order for order in self.orders if not order.parent_trade and (order.limit or order.stop)]

    def market_orders(self) -> list[engine.Order]:
        return [order for order in self.orders if not (order.limit or order.stop)]

    def _range_for(self, size: float) -> rules.Range:
        return rules.range_for(side_of(size), self.quote, self.terms)

    def units_of(self, order: engine.Order, price: float, funds: float) -> float:
        if order not in self._shares:
            return abs(order.size)
        each = rules.margin_per_unit(side_of(order.size), self.quote, self.terms, price)
        return whole_steps(abs(order.size) * funds / each * (1 - 1e-12), self.terms)

    def _free_margin(self, price: float, rate: float) -> float:
        """At a fill's own price. The library values open trades at the bar's close, which comes later."""
        profit = sum(trade.size * (price - trade.entry_price) for trade in self.trades)
        used = sum(abs(trade.size) for trade in self.trades) * price / self.terms.leverage
        return max(0.0, float(self._cash + (profit - used) * rate))

    def _exposure(self, held: float) -> float:
        return account.exposure_of(float(held), self._last_quote, self.equities[self.bar - 1])

    def on_step(self, units: float) -> float:
        """The nearest size that trades, and so without the dust that adding fractions leaves."""
        return round(units * self.terms.steps_in_unit) / self.terms.steps_in_unit
