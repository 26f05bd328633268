"""The next vote, from Python."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gansignal.api.arguments import DEFAULTS, chosen_strategy
from gansignal.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from gansignal.study.next_vote import NextVote
    from gansignal.trading.strategy import VoteStrategy


def next_vote(
    prices: pd.DataFrame | None = None,
    settings: Settings = DEFAULTS,
    *,
    strategy: type[VoteStrategy] | None = None,
) -> NextVote:
    """The vote for the bar after the latest, as a backtest with the same settings and start would cast it."""
    from gansignal.markets.opening import open_market
    from gansignal.reporting.terminal import progress
    from gansignal.study.next_vote import vote_on

    market, strategy = open_market(prices, settings, to_latest=True), chosen_strategy(strategy, settings)
    with progress() as stages:
        return vote_on(market, settings, strategy, stages("Training"))
