"""What a strategy's orders at a close would come to, if the next bar opened there."""

from backtesting.backtesting import Order

from gansignal.trading import fills
from gansignal.trading.broker import Broker, Trade, distance, side_of
from gansignal.trading.orders import LIMIT, STOP, OrderRecord


def record_orders(broker: Broker) -> None:
    """Fill in the latest bar's `OrderRecord`."""
    record, closing = broker.order_records[-1], dict[Trade, float]()
    for order in broker.market_orders():
        if trade := order.parent_trade:
            closing[trade] = min(closing.get(trade, 0) + abs(order.size), abs(trade.size))
    record.held = broker._position_size
    record.units = broker.on_step(record.held - sum(side_of(t.size) * units for t, units in closing.items()))
    staying = [trade for trade in broker.trades if closing.get(trade) != abs(trade.size)]
    latest = staying[-1] if staying else None
    record.doubt = fills.NO_SIZE if broker.empty_orders else fills.ACCEPTED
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
    """Whether it opens a trade, rather than only closing some."""
    side, quote = side_of(order.size), broker.quote
    price, value = fills.close_for(side, quote), quote.close * quote.close_rate
    funds = broker.equity - abs(record.units) * value / broker.terms.leverage
    units = broker.units_of(order, price, max(funds, 0))
    opposite = max(-side * record.units, 0)
    record.units = broker.on_step(record.units + side * units)
    if opposite and units <= opposite:
        return False
    opened, to_target = side * (units - opposite), distance(order.tp, quote.close)
    doubt = fills.refusal(opened, quote, broker.terms, price, to_target, broker.equity if opposite else funds)
    record.doubt = doubt or record.doubt
    return True
