"""The vote and the order for the next bar, from the latest finished one."""

import dataclasses
import datetime
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from gansignal.markets import clock
from gansignal.markets.market import Market
from gansignal.markets.prices import Prices
from gansignal.markets.sources import markets_of
from gansignal.markets.timing import Timing, Unfinished, split_unfinished, timing_of
from gansignal.parallel import Tick, ignore, part_of
from gansignal.settings import Settings
from gansignal.signals import Signal, Votes, signal_for
from gansignal.study import portfolio
from gansignal.study.forward.record import ForwardRecord
from gansignal.study.scoring import trade_one
from gansignal.study.workload import announce
from gansignal.trading.terms import terms_for
from gansignal.trading.traded import Traded

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

SEEDS = 32
_TIMEFRAME_ONWARDS = re.compile(r"_(?:[MHDW]\d+|MN1?|Daily|Weekly|Monthly)(?:_.*)?$")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Order:
    """What to do at the next open. Units are negative for a short, and None means that there is none."""

    bar: pd.Timestamp  # that it is for
    action: str  # open, close, reverse or hold; a user's strategy may also add or reduce
    side: str  # of the position after it: long, short or flat
    units: float  # of that position
    lots: float | None
    stop: float | None  # prices
    target: float | None
    held: float  # before it
    stopped_out: bool  # whether a stop or a target closed a trade in the latest bar
    pending_kind: str | None  # of a strategy's entry that waits for a price: limit or stop
    pending_units: float
    pending_price: float | None
    dropped: str | None  # why an entry is left out: margin, size or spread

    @classmethod
    def of(cls, row: pd.Series, bar: pd.Timestamp) -> Self:
        values: dict[str, Any] = {name: None if pd.isna(row[name]) else row[name] for name in ORDER_COLUMNS}
        values |= {name: _int_if_whole(row[name]) for name in ("units", "held", "pending_units")}
        values["stopped_out"] = bool(row["stopped_out"])
        return cls(bar=bar, **values)


ORDER_COLUMNS = tuple(field.name for field in dataclasses.fields(Order) if field.name != "bar")


@dataclasses.dataclass(frozen=True, kw_only=True)
class NextVote:
    """One market's vote and order. What does not apply to the signal is None."""

    symbol: str
    order: Order
    time: pd.Timestamp  # of the latest finished bar
    vote: int
    columns: dict[str, Any]  # the signal's own, at that bar
    seeds: int | None
    seeds_agreeing: int | None  # that vote the same way, this one included
    stale: bool
    notes: list[str]
    record: ForwardRecord | None = None  # with a log
    timing: Timing = dataclasses.field(repr=False)
    table: pd.DataFrame = dataclasses.field(repr=False, compare=False)  # `vote_table`, for the whole period
    signal: Signal = dataclasses.field(repr=False)
    market: Market = dataclasses.field(repr=False)
    settings: Settings = dataclasses.field(repr=False)

    @property
    def position(self) -> str:
        """What the rules would hold through the next bar: long, short or flat."""
        return self.order.side

    @property
    def units(self) -> float:
        return self.order.units

    @property
    def generator(self) -> float | None:
        return self.columns.get("generator")

    @property
    def discriminator(self) -> float | None:
        return self.columns.get("discriminator")

    @property
    def agrees(self) -> bool | None:
        return self.columns.get("agrees")


@dataclasses.dataclass(frozen=True)
class NextVotes:
    """The votes of several markets, each on an equal part of the cash."""

    markets: list[NextVote]
    record: ForwardRecord | None = None  # of them all together

    @property
    def stale(self) -> bool:
        return any(vote.stale for vote in self.markets)


@dataclasses.dataclass(frozen=True)
class VotePlan:
    """How every market votes and trades. A vote with a log takes the same steps as one without."""

    settings: Settings
    signal: Signal
    strategy: "type[VoteStrategy] | None"
    market_count: int

    @classmethod
    def of(cls, settings: Settings, strategy: "type[VoteStrategy] | None", market_count: int) -> Self:
        return cls(settings, signal_for(settings), strategy, market_count)

    @property
    def seeds(self) -> list[int]:
        return self.settings.first_seeds(SEEDS if self.signal.seeded else 1)

    @property
    def sub_account(self) -> Settings:
        return portfolio.sub_account(self.settings, self.market_count)

    def finished_bars(self, histories: Sequence[Prices]) -> tuple[list[Prices], list[Unfinished | None]]:
        """Each market's finished bars, and the row after them that was still running."""
        parts = [split_unfinished(prices, self.settings.day_offset, clock.now()) for prices in histories]
        return [prices for prices, _ in parts], [unfinished for _, unfinished in parts]

    def prepare(self, untrained: Sequence[Market]) -> None:
        """Refuse a market that cannot be traded before any is trained, and say how long that will take."""
        signals = [self.signal.with_seed(seed) for seed in self.seeds]
        for market in untrained:
            market.require_history(self.signal.history)
            terms_for(market, self.sub_account)
        announce(sum(self.signal.seconds(market, signals) for market in untrained))

    def trade(self, market: Market, votes: Votes) -> Traded:
        return trade_one(market, votes.require_sound(), terms_for(market, self.sub_account), self.strategy)

    def answer(
        self,
        symbol: str,
        by_seed: Sequence[Votes],
        traded: Traded,
        table: pd.DataFrame,
        unfinished: Unfinished | None,
    ) -> NextVote:
        market, row, seeded = traded.market, table.iloc[-1], self.signal.seeded
        timing = timing_of(market.prices, unfinished, self.settings.day_offset, clock.now())
        agreeing = [
            np.sign(votes.vote[-1]) == np.sign(row["vote"]) and not votes.failed[-1] for votes in by_seed
        ]
        notes = [
            *_start_notes(market, timing, self.settings.start),
            *by_seed[0].notes,
            *traded.strategy_notes,
        ]
        if traded.account.ruined[0]:
            notes.insert(0, "The account was ruined on the way here, so the rules hold nothing.")
        return NextVote(
            symbol=symbol,
            order=Order.of(row, timing.following.stamp),
            time=market.times[-1],
            vote=int(row["vote"]),
            columns={name: (bool if name == "agrees" else float)(row[name]) for name in by_seed[0].columns},
            seeds=len(by_seed) if seeded else None,
            seeds_agreeing=int(sum(agreeing)) if seeded else None,
            stale=timing.stale,
            notes=notes,
            timing=timing,
            table=table,
            signal=self.signal,
            market=market,
            settings=self.settings,
        )


def vote_on(histories: Sequence[Prices], plan: VotePlan, tick: Tick = ignore) -> NextVotes:
    finished, unfinished = plan.finished_bars(histories)
    markets = markets_of(finished, plan.settings, to_latest=True)
    plan.prepare(markets)
    answers = []
    for symbol, market, running in zip(plain_symbols(histories), markets, unfinished, strict=True):
        by_seed, _ = plan.signal.carry_on(market, plan.seeds, None, part_of(tick, 1 / len(markets)))
        traded = plan.trade(market, by_seed[0])
        answers.append(plan.answer(symbol, by_seed, traded, vote_table(by_seed[0], traded), running))
    return NextVotes(answers)


def vote_table(votes: Votes, traded: Traded) -> pd.DataFrame:
    """`close`, `vote`, the signal's columns and the order's, by the bar at whose close they are known.

    The answer, the log and the Expert Advisor's file all come from this table.
    """
    cast = {"close": traded.market.bars["Close"], "vote": votes.vote.astype(int), **votes.columns}
    return pd.concat([pd.DataFrame(cast), traded.orders], axis=1)


def plain_symbols(histories: Sequence[Prices]) -> list[str]:
    """A name for each market that is safe in a path, and stays when an export's name changes its dates."""
    symbols: list[str] = []
    for prices in histories:
        name = _TIMEFRAME_ONWARDS.sub("", prices.symbol or prices.name)
        name = re.sub(r"[^\w.#-]+", "_", name)[:60].strip("_.-") or "prices"
        taken = {symbol.lower() for symbol in symbols}
        numbered = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
        symbols.append(next(symbol for symbol in numbered if symbol.lower() not in taken))
    return symbols


def _int_if_whole(units: float) -> float:
    return int(units) if units % 1 == 0 else float(units)


def _start_notes(market: Market, timing: Timing, start: datetime.date | None) -> list[str]:
    """Weights and positions depend on where the period begins."""
    prices = market.prices
    if start and start > timing.following.closes.date():
        return [
            f"The start, {start}, is after the next bar, so the period is taken to begin at the latest one."
        ]
    if start is None or prices.source not in ("file", "frame") or prices.bars.index[0].date() <= start:
        return []
    return [
        f"{prices.name} begins on {prices.bars.index[0]:%Y-%m-%d}, after the start, {start}, so the vote and "
        "the side may differ from the backtest's. Export from earlier; --log keeps the bars from then on."
    ]
