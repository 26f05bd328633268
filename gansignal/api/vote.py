"""The next vote, from Python."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gansignal.api.arguments import DEFAULTS, Folder, chosen_strategy, with_signal
from gansignal.errors import InputError
from gansignal.settings import Settings
from gansignal.settings.vote import VoteSettings

if TYPE_CHECKING:
    from gansignal.markets.offers import Frames
    from gansignal.study.next_vote import NextVote, NextVotes
    from gansignal.trading.strategy import VoteStrategy


def next_vote(
    prices: Frames | None = None,
    settings: Settings = DEFAULTS,
    *,
    signal: Any = None,
    strategy: type[VoteStrategy] | None = None,
    log: Folder = None,
    grace: float | None = None,
    out: Folder = None,
) -> NextVote | NextVotes:
    """The vote and the `order` for the bar after the latest finished one, as a backtest would give them.

    With several markets, the result's `markets` has one for each. `log` keeps a forward record, and `out`
    is a folder for the Expert Advisor's file.
    """
    from gansignal.markets.sources import open_all_prices
    from gansignal.reporting import advisor_file
    from gansignal.reporting.terminal import progress
    from gansignal.study.forward.following import vote_and_log
    from gansignal.study.next_vote import Voter, vote_on

    settings = with_signal(settings, signal)
    keeping = VoteSettings.among({"log": log, "grace": grace, "out": out})
    if keeping.grace and keeping.log is None:
        raise InputError("grace says which rows of a log are late. Name one with --log FILE.")
    if keeping.out:
        advisor_file.make_folder(keeping.out)
    histories = open_all_prices(prices, settings, to_latest=True)
    voter = Voter.of(settings, chosen_strategy(strategy, settings), len(histories))
    with progress() as stages:
        if keeping.log is None:
            votes = vote_on(histories, voter, stages("Voting"))
        else:
            votes = vote_and_log(histories, voter, keeping.log, keeping.grace, stages("Voting"))
    if keeping.out:
        for vote in votes.markets:
            advisor_file.write(keeping.out, vote)
    return votes if len(votes.markets) > 1 else votes.markets[0]
