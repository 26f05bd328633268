"""The next order, for the terminal and for a scheduled job."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from gansignal.reporting import advisor_file, context, files, formats, repeating
from gansignal.reporting import vote_wording as wording
from gansignal.reporting.formats import Table
from gansignal.study import portfolio
from gansignal.study.forward.record import Record
from gansignal.study.next_vote import NextVote, NextVotes


@dataclasses.dataclass(frozen=True)
class VoteReport:
    votes: list[NextVote]
    record: Record | None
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
        return files.summary_json("vote", repeating.as_shown(settings), **facts)

    def terminal(self) -> list[str | Table]:
        """The order, then whatever casts doubt on it, and then how it came about."""
        first, markets = self.votes[0], [vote.market for vote in self.votes]
        alone = len(self.votes) == 1
        signal = f"{first.signal.label} {first.signal.heading}"
        written = self._advisor_file(first) if alone else self.out
        return [
            *(wording.order_sentences(first) if alone else self._orders()),
            *self._each(wording.warnings),
            *self.notes,
            *self._each(lambda vote: vote.notes),
            *(["", *_vote_lines(first)] if alone else []),
            *(wording.record_parts(self.record, first) if self.record else []),
            "",
            f"{context.headline([first.market]) if alone else f'{len(markets)} markets'}, {signal}",
            *self._each(wording.clock_sentences),
            *context.price_notes(markets),
            *(context.cost_notes(markets, first.settings) if self.record else []),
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
        busy, held = [], defaultdict(list)
        for vote in self.votes:
            order = vote.order
            if order.action != "hold" or order.dropped or order.pending_units:
                busy.append(vote)
            else:
                held["Stay flat" if order.side == "flat" else f"Hold {order.side}"].append(vote.symbol)
        bars = {wording.time(vote, vote.order.bar) for vote in self.votes}
        bar = f"the bar of {min(bars)}" if len(bars) == 1 else "the next bar"
        verb = "has" if len(busy) < 2 else "have"
        yield f"{len(busy) or 'None'} of {len(self.votes)} markets {verb} an order for {bar}."
        if busy:
            cells = [wording.order_cells(vote, dated=len(bars) > 1) for vote in busy]
            labels = [label for label in cells[0] if any(row[label] for row in cells)]
            yield Table(labels, [[row[label] for label in labels] for row in cells])
        yield from (f"{what}: {', '.join(symbols)}." for what, symbols in sorted(held.items()))
        yield from self._each(wording.unfilled_entries)

    def _each(self, sentences_of: Callable[[NextVote], Iterable[str]]) -> list[str]:
        by_market = {id(vote.market): list(sentences_of(vote)) for vote in self.votes}
        return context.by_market([vote.market for vote in self.votes], lambda market: by_market[id(market)])


def _vote_lines(vote: NextVote) -> list[str]:
    side = "long" if vote.vote > 0 else "short"
    facts = {
        "Latest finished bar": wording.time(vote, vote.time),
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
