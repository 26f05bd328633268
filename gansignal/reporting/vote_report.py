"""The next order, for the terminal and for a scheduled job."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import pandas as pd

from gansignal.markets.calendar import DAY
from gansignal.reporting import advisor_file, files, formats, market_notes, repeating
from gansignal.reporting.formats import Column, Table
from gansignal.study import portfolio
from gansignal.study.forward.record import ForwardRecord, Performance
from gansignal.study.next_vote import NextVote, NextVotes
from gansignal.wording import counted

_DROPPED = {
    "margin": "for lack of margin",
    "size": "because its size is zero",
    "spread": "because its target lies inside the spread",
}


@dataclasses.dataclass(frozen=True)
class VoteReport:
    votes: list[NextVote]
    record: ForwardRecord | None
    notes: Sequence[str]  # on the settings
    out: str | None

    @classmethod
    def of(cls, result: NextVote | NextVotes, notes: Sequence[str], out: str | None) -> Self:
        return cls(result.markets if isinstance(result, NextVotes) else [result], result.record, notes, out)

    def summary(self) -> str:
        first = self.votes[0]
        settings = repeating.applicable(repeating.repeatable(first.settings), first.signal.reads)
        if len(self.votes) == 1:
            facts = self._facts(first) | {"notes": [*self.notes, *first.notes]}
        else:
            facts = {
                "data": portfolio.describe([vote.market for vote in self.votes]),
                "markets": [self._facts(vote) for vote in self.votes],
                "stale": any(vote.stale for vote in self.votes),
                "notes": self.notes,
            } | ({"record": self.record} if self.record else {})
        return files.summary_json("vote", settings, **facts)

    def terminal(self) -> list[str | Table]:
        """The order, then whatever casts doubt on it, and then how it came about."""
        first, markets = self.votes[0], [vote.market for vote in self.votes]
        alone = len(self.votes) == 1
        signal = f"{first.signal.label} {first.signal.heading}"
        written = self._advisor_file(first) if alone else self.out
        return [
            *(_order_sentences(first) if alone else self._orders()),
            *self._by_market(_warnings),
            *self.notes,
            *self._by_market(lambda vote: vote.notes),
            *(["", *_vote_lines(first)] if alone else []),
            *(_record_parts(self.record, first) if self.record else []),
            "",
            f"{market_notes.headline([first.market]) if alone else f'{len(markets)} markets'}, {signal}",
            *self._by_market(_clock_sentences),
            *market_notes.price_notes(markets),
            *(market_notes.cost_notes(markets, first.settings) if self.record else []),
            *([f"For the Expert Advisor: {written}"] if written else []),
        ]

    def _facts(self, vote: NextVote) -> dict[str, Any]:
        timing = vote.timing
        optional = {
            "seeds": vote.seeds,
            "seeds_agreeing": vote.seeds_agreeing,
            "record": vote.record,
            "advisor_file": self._advisor_file(vote),
        }
        return {
            "symbol": vote.symbol,
            "order": vote.order,
            "time": vote.time,
            **vote.columns,
            "vote": vote.vote,
            "position": vote.position,
            "units": vote.units,
            "stale": vote.stale,
            "timezone": timing.clock.name,
            "timezone_assumed": timing.clock_is_assumed,
            "unfinished_bar": timing.unfinished and timing.unfinished.stamp,
            **{name: value for name, value in optional.items() if value is not None},
            "notes": vote.notes,
            "data": vote.market.describe(),
        }

    def _advisor_file(self, vote: NextVote) -> str | None:
        return self.out and str(Path(self.out, advisor_file.name_of(vote.symbol, vote.market)))

    def _orders(self) -> Iterator[str | Table]:
        """A row for each market with something to do, and a line for each side that is only held."""
        ordering, held = [], defaultdict(list)
        for vote in self.votes:
            order = vote.order
            if order.action != "hold" or order.dropped or order.pending_units:
                ordering.append(vote)
            else:
                held["Stay flat" if order.side == "flat" else f"Hold {order.side}"].append(vote.symbol)
        bars = {_time(vote, vote.order.bar) for vote in self.votes}
        bar = f"the bar of {min(bars)}" if len(bars) == 1 else "the next bar"
        verb = "has" if len(ordering) < 2 else "have"
        yield f"{len(ordering) or 'None'} of {len(self.votes)} markets {verb} an order for {bar}."
        if ordering:
            cells = [_order_cells(vote, dated=len(bars) > 1) for vote in ordering]
            labels = [label for label in cells[0] if any(row[label] for row in cells)]
            yield Table(labels, [[row[label] for label in labels] for row in cells])
        yield from (f"{what}: {', '.join(symbols)}." for what, symbols in sorted(held.items()))
        yield from self._by_market(_unfilled_entries)

    def _by_market(self, sentences_of: Callable[[NextVote], Iterable[str]]) -> list[str]:
        return market_notes.by_market({vote.market.prices.name: sentences_of(vote) for vote in self.votes})


def _vote_lines(vote: NextVote) -> list[str]:
    side = "long" if vote.vote > 0 else "short"
    facts = {
        "Latest finished bar": _time(vote, vote.time),
        "Vote for the next bar": f"{vote.vote:+d}, {side}" if vote.vote else "0, none",
    }
    if vote.generator is not None:
        opinion = "agrees" if vote.agrees else "vetoes"
        facts["Generator's output"] = formats.ratio(vote.generator)
        facts["Discriminator"] = "n/a" if math.isnan(vote.generator) else opinion
    else:
        facts |= {name.capitalize(): formats.loss(value) for name, value in vote.columns.items()}
    if vote.seeds:
        facts["Seeds that vote the same"] = f"{vote.seeds_agreeing} of {vote.seeds}"
    return [f"  {label:<26}{value}" for label, value in facts.items()]


def _time(vote: NextVote, stamp: pd.Timestamp) -> str:
    return stamp.strftime(formats.time_pattern(vote.market.prices.bars.index[-500:]))


def _order_sentences(vote: NextVote) -> Iterator[str]:
    order = vote.order
    deed = {
        "hold": f"HOLD {order.side}" if order.units else "HOLD, and stay flat",
        "open": f"OPEN {order.side}",
        "close": f"CLOSE the {_side(order.held)}",
        "reverse": f"REVERSE from {_side(order.held)} to {order.side}",
    }.get(order.action, f"{order.action.upper()}, to be {order.side}")
    size = order.units or order.held
    details = [_size(vote, size), *_levels(vote)] if size else []
    yield f"{vote.symbol}, for the bar of {_time(vote, order.bar)}: {', '.join([deed, *details])}."
    if order.action == "reverse" and order.held != -order.units:
        yield f"The {_side(order.held)} to close is {_size(vote, order.held)}."
    if order.stopped_out:
        again = ", so this is a new entry" if order.action == "open" else ""
        yield f"The last trade met its stop or target in the latest bar{again}."
    yield from _unfilled_entries(vote)


def _unfilled_entries(vote: NextVote) -> Iterator[str]:
    """What a flat position would hide."""
    order = vote.order
    if order.pending_units:
        verb = "buy" if order.pending_units > 0 else "sell"
        details = [_size(vote, order.pending_units), *([] if order.units else _levels(vote))]
        price = _price(vote, order.pending_price)
        yield f"A {order.pending_kind} order waits to {verb} at {price}: {', '.join(details)}."
    if order.dropped:
        yield f"The vote asks for an entry, which is dropped {_DROPPED[order.dropped]}."


def _order_cells(vote: NextVote, dated: bool) -> dict[str, str]:
    order = vote.order
    action = "reverse to" if order.action == "reverse" else order.action
    size = order.units or order.held
    nothing_held = "stopped out" if order.stopped_out else "0"
    return {
        "Market": vote.symbol,
        "For the bar of": _time(vote, order.bar) if dated else "",
        "Held": f"{order.held:+,.10g}" if order.held else nothing_held,
        "Order": f"{action} {_side(size) if size else 'flat'}",
        "Lots": _lots(vote, size),
        "Units": _units(size),
        "Stop": _price(vote, order.stop),
        "Target": _price(vote, order.target),
        "Vote": f"{vote.vote:+d}",
        "Seeds": f"{vote.seeds_agreeing} of {vote.seeds}" if vote.seeds else "",
    }


def _warnings(vote: NextVote) -> Iterator[str]:
    """Why the order may not be for the bar that the user has in mind."""
    timing, prices = vote.timing, vote.market.prices
    if last := timing.unfinished:
        state = "is still running" if timing.now < last.closes else "was saved before it closed"
        sentence = f"The last row, {_time(vote, last.stamp)}, {state}, so it does not vote."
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
    bar = _time(vote, vote.order.bar)
    yield f"The prices are stale: the bar of {bar} is already over, so do not place this order. {cure}"


def _clock_sentences(vote: NextVote) -> Iterator[str]:
    timing, prices = vote.timing, vote.market.prices
    if not timing.clock_is_assumed:
        yield f"The prices' clock is {timing.clock.name}."
    elif prices.metatrader:
        yield "The prices' clock is taken to be MetaTrader's usual, New York plus 7 hours: see --timezone."
    elif prices.path or prices.source == "frame":
        yield "The prices' clock is taken to be UTC: see --timezone."


def _record_parts(record: ForwardRecord, vote: NextVote) -> Iterator[str | Table]:
    yield ""
    yield (
        f"{record.file} has {counted(record.rows, 'row')}: {record.added_rows:,} new, "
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
