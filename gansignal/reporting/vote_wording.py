"""An order, its clock and the forward record, in words."""

import math
from collections.abc import Iterator

import pandas as pd

from gansignal.markets.calendar import DAY
from gansignal.reporting import formats
from gansignal.reporting.formats import Column, Table
from gansignal.study.forward.record import Performance, Record
from gansignal.study.next_vote import NextVote

_DROPPED = {
    "margin": "for lack of margin",
    "size": "because its size is zero",
    "spread": "because its target lies inside the spread",
}


def time(vote: NextVote, stamp: pd.Timestamp) -> str:
    return stamp.strftime(formats.time_pattern(vote.market.prices.bars.index[-500:]))


def order_sentences(vote: NextVote) -> Iterator[str]:
    order = vote.order
    deed = {
        "hold": f"HOLD {order.side}" if order.units else "HOLD, and stay flat",
        "open": f"OPEN {order.side}",
        "close": f"CLOSE the {_side(order.held)}",
        "reverse": f"REVERSE from {_side(order.held)} to {order.side}",
    }.get(order.action, f"{order.action.upper()}, to be {order.side}")
    size = order.units or order.held
    details = [_size(vote, size), *_levels(vote)] if size else []
    yield f"{vote.symbol}, for the bar of {time(vote, order.bar)}: {', '.join([deed, *details])}."
    if order.action == "reverse" and order.held != -order.units:
        yield f"The {_side(order.held)} to close is {_size(vote, order.held)}."
    if order.stopped_out:
        again = ", so this is a new entry" if order.action == "open" else ""
        yield f"The last trade met its stop or target in the latest bar{again}."
    yield from unfilled_entries(vote)


def unfilled_entries(vote: NextVote) -> Iterator[str]:
    """What a flat position would hide."""
    order = vote.order
    if order.pending_units:
        verb = "buy" if order.pending_units > 0 else "sell"
        details = [_size(vote, order.pending_units), *([] if order.units else _levels(vote))]
        price = _price(vote, order.pending_price)
        yield f"A {order.pending_kind} order waits to {verb} at {price}: {', '.join(details)}."
    if order.dropped:
        yield f"The vote asks for an entry, which is dropped {_DROPPED[order.dropped]}."


def order_cells(vote: NextVote, dated: bool) -> dict[str, str]:
    order = vote.order
    action = "reverse to" if order.action == "reverse" else order.action
    size = order.units or order.held
    nothing_held = "stopped out" if order.stopped_out else "0"
    return {
        "Market": vote.symbol,
        "For the bar of": time(vote, order.bar) if dated else "",
        "Held": f"{order.held:+,.10g}" if order.held else nothing_held,
        "Order": f"{action} {_side(size) if size else 'flat'}",
        "Lots": _lots(vote, size),
        "Units": _units(size),
        "Stop": _price(vote, order.stop),
        "Target": _price(vote, order.target),
        "Vote": f"{vote.vote:+d}",
        "Seeds": f"{vote.seeds_agreeing} of {vote.seeds}" if vote.seeds else "",
    }


def warnings(vote: NextVote) -> Iterator[str]:
    """Why the order may not be for the bar that the user has in mind."""
    timing, prices = vote.timing, vote.market.prices
    if last := timing.unfinished:
        state = "is still running" if timing.now < last.closes else "was saved before it closed"
        sentence = f"The last row, {time(vote, last.stamp)}, {state}, so it does not vote."
        whole_days = last.closes - last.opens >= DAY and not (prices.metatrader or vote.settings.day_offset)
        yield sentence + " If the day ends before midnight, give that time as --day-start." * whole_days
    if timing.clock_is_behind:
        yield f"The last row has not begun by {timing.clock.name}, so that clock is wrong. Give --timezone."
    if not vote.stale:
        return
    if vote.settings.end and timing.following.stamp.date() > vote.settings.end:
        cure = "Leave out --end for today's."
    elif prices.source == "yahoo":
        cure = "Add --refresh."
    elif prices.source == "file":
        cure = "Export them again."
    else:
        cure = "Use newer prices: --data, or --source yahoo."
    bar = time(vote, vote.order.bar)
    yield f"The prices are stale: the bar of {bar} is already over, so do not place this order. {cure}"


def clock_sentences(vote: NextVote) -> Iterator[str]:
    timing, prices = vote.timing, vote.market.prices
    if not timing.clock_is_assumed:
        yield f"The prices' clock is {timing.clock.name}."
    elif prices.metatrader:
        yield "The prices' clock is taken to be MetaTrader's usual, New York plus 7 hours: see --timezone."
    elif prices.path or prices.source == "frame":
        yield "The prices' clock is taken to be UTC: see --timezone."


def record_parts(record: Record, vote: NextVote) -> Iterator[str | Table]:
    yield ""
    yield (
        f"{record.file} has {record.rows:,} row{'s' * (record.rows > 1)}: {record.added_rows:,} new, "
        f"{record.late_rows:,} late. A row is in time within {record.grace_minutes:g} minutes of its bar's "
        "close, not counting closed hours."
    )
    if record.all_rows.bars == 0:
        yield "The record has no result until the next bar is over."
        return
    columns = [
        Column("name", "Record"),
        Column("bars", "Bars", formats.count),
        Column(
            "net_profit",
            f"Net profit ({formats.currency([vote.market])})",
            formats.money(vote.settings.cash, "+"),
        ),
        Column("recovery_factor", "Recovery factor", formats.ratio),
        Column("return_pct", "Return", formats.number("+z.2f", "%")),
        Column("expected", "Against the backtest's 95% range"),
    ]
    parts = {"In time": record.in_time} | ({"All rows": record.all_rows} if record.late_rows else {})
    yield Table.of(
        columns, [vars(part) | {"name": name, "expected": _expected(part)} for name, part in parts.items()]
    )


def _expected(part: Performance) -> str:
    if part.as_expected is None:
        return "too little backtest to say" if part.bars else "n/a"
    place = "within" if part.as_expected else "below" if part.return_pct < part.expected_low_pct else "above"
    return f"{place} {part.expected_low_pct:+.2f}% to {part.expected_high_pct:+.2f}%"


def _side(units: float) -> str:
    return "long" if units > 0 else "short"


def _size(vote: NextVote, units: float) -> str:
    lots = _lots(vote, units)
    return f"{lots} lots ({_units(units)} units)" if lots else f"{_units(units)} units"


def _lots(vote: NextVote, units: float) -> str:
    contract = vote.settings.contract_size or vote.market.instrument.contract
    return _units(round(units / contract, 4 if abs(units) >= contract / 100 else 8)) if contract else ""


def _units(units: float) -> str:
    return formats.units(abs(units))


def _levels(vote: NextVote) -> list[str]:
    levels = {"stop": vote.order.stop, "target": vote.order.target}
    return [f"{name} {_price(vote, level)}" for name, level in levels.items() if level]


def _price(vote: NextVote, price: float | None) -> str:
    point = vote.market.instrument.point
    if price is None or point is None:
        return "" if price is None else f"{price:.8g}"
    return f"{price:.{round(-math.log10(point))}f}"
