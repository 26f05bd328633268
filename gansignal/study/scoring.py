"""Trades ready votes: on the ledger for the plain rule, through backtesting.py for a strategy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.signals import Votes
from gansignal.signals.votes import FULL_VOTE
from gansignal.trading.account import Accounts
from gansignal.trading.ledger import settle, settle_one
from gansignal.trading.terms import Terms
from gansignal.trading.traded import Traded

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy


def score(
    market: Market,
    votes: Sequence[Votes],
    terms: np.ndarray,
    strategy: "type[VoteStrategy] | None",
    tick: Tick = ignore,
    notes: list[str] | None = None,
) -> Accounts:
    """Each of `votes` on each row of `terms`, the terms varying fastest. `notes` gathers the strategy's."""
    if strategy is None:
        return settle(market, np.array([run_votes.vote for run_votes in votes]), terms)
    from gansignal.trading.session import trade  # backtesting.py takes half a second to import

    accounts: list[Accounts] = []
    for run_votes in votes:
        table = run_votes.table(market.times)
        for row in terms:
            traded = trade(
                market,
                table,
                Terms.from_row(row),
                strategy,
                tick,
                check_look_ahead=not accounts,
                list_orders=False,
            )
            accounts.append(traded.account)
            if notes is not None:
                notes += [note for note in traded.strategy_notes if note not in notes]
    return Accounts(*map(np.concatenate, zip(*accounts, strict=True)))


def trade_one(
    market: Market, votes: Votes, terms: Terms, strategy: "type[VoteStrategy] | None", tick: Tick = ignore
) -> Traded:
    if strategy is None:
        return settle_one(market, votes.vote, terms)
    from gansignal.trading.session import trade

    return trade(market, votes.table(market.times), terms, strategy, tick)


def buy_and_hold(market: Market, terms: Terms) -> Traded:
    """One full position, bought at the period's first fill at the same costs."""
    return settle_one(market, np.full(len(market.times), FULL_VOTE), terms._replace(stop=0, target=0))
