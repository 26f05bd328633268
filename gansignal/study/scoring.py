"""Trades ready votes: on the ledger for the plain rule, through backtesting.py for a user's strategy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore
from gansignal.signals import Votes
from gansignal.trading.account import Accounts
from gansignal.trading.ledger import settle, settle_one
from gansignal.trading.terms import Terms

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy


def score(
    market: Market,
    votes: Sequence[Votes],
    terms: np.ndarray,
    strategy: "type[VoteStrategy] | None",
    tick: Tick = ignore,
) -> Accounts:
    """Each of `votes` on each row of `terms`, votes by votes."""
    if strategy is None:
        return settle(market.ohlc, np.array([cast.vote for cast in votes]), terms)
    from gansignal.trading.broker import trade  # backtesting.py takes half a second to import

    accounts = []
    for cast in votes:
        table = cast.table(market.times)
        for row in terms:
            accounts.append(trade(market, table, Terms.from_row(row), strategy, tick).account)
    return Accounts(*map(np.concatenate, zip(*accounts, strict=True)))


def buy_and_hold(market: Market, terms: Terms) -> tuple[Accounts, pd.DataFrame]:
    """The same units, bought at the period's first fill at the same costs."""
    return settle_one(market.ohlc, np.full(len(market.ohlc), 100), terms._replace(stop=0, target=0))
