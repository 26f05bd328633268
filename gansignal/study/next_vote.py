"""The vote for the next bar, from the latest finished one."""

import dataclasses

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.settings import Settings
from gansignal.signals import signal_for
from gansignal.trading.broker import trade
from gansignal.trading.strategy import VoteStrategy
from gansignal.trading.terms import terms_for

SEEDS = 32
SIDES = {1: "long", -1: "short", 0: "flat"}
_WESTERNMOST = pd.Timedelta(hours=8)  # the clocks of trading venues are at most this far behind UTC


@dataclasses.dataclass(frozen=True)
class NextVote:
    time: pd.Timestamp  # of the latest finished bar
    generator: float
    discriminator: float
    agrees: bool
    vote: int
    position: str  # what the rules would hold through the next bar: long, short or flat
    units: int
    seeds: int
    seeds_agreeing: int  # that vote the same way, this one included
    stale: bool
    notes: list[str]
    market: Market = dataclasses.field(repr=False)
    settings: Settings = dataclasses.field(repr=False)


def vote_on(
    market: Market, settings: Settings, strategy: type[VoteStrategy] | None, tick: Tick = ignore
) -> NextVote:
    seeds = settings.seeds_from_own(SEEDS)
    terms = terms_for(market, settings)
    votes, _ = signal_for(settings).carry_on(market, seeds, None, tick)
    table = votes[0].require_sound().table(market.times)
    last = votes[0].vote[-1]

    # A backtest places no order on its last bar, so it gets one more, on which nothing moves.
    bars = market.prices.bars
    still = pd.DataFrame(bars["Close"].iloc[-1], [bars.index[-1] + pd.Timedelta(seconds=1)], bars.columns)
    extended = dataclasses.replace(market.prices, bars=pd.concat([bars, still]))
    traded = trade(
        Market(extended, market.first),
        pd.concat([table, table[-1:].set_axis(still.index)]),
        terms,
        strategy or VoteStrategy,
    )
    units = int((traded.trades["size"] * traded.trades["open"]).sum())

    notes = list(votes[0].notes)
    if traded.account.ruined[0]:
        notes.append("The account was ruined on the way here, so the rules hold nothing.")
    return NextVote(
        time=market.times[-1],
        generator=float(table["generator"].iloc[-1]),
        discriminator=float(table["discriminator"].iloc[-1]),
        agrees=bool(table["agrees"].iloc[-1]),
        vote=int(last),
        position=SIDES[int(np.sign(units))],
        units=units,
        seeds=SEEDS,
        seeds_agreeing=sum(
            bool(np.sign(cast.vote[-1]) == np.sign(last) and not cast.failed[-1]) for cast in votes
        ),
        stale=is_stale(bars.index, pd.Timestamp.now("UTC").tz_localize(None)),
        notes=notes,
        market=market,
        settings=settings,
    )


def is_stale(times: pd.DatetimeIndex, now: pd.Timestamp) -> bool:
    """Whether the bar that the vote is for has surely ended, in whatever zone the prices keep time."""
    recent = times[-500:]
    bar = pd.Series(recent).diff().median()
    resumes = times[-1] + bar
    if (recent.day_of_week == 5).mean() < 0.05 and bar < pd.Timedelta(days=5):  # closed at weekends
        while resumes.day_of_week >= 5:
            resumes += pd.Timedelta(days=1)
    return now > resumes + bar + _WESTERNMOST
