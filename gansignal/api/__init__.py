"""The Python interface, which the commands call too.

`prices` is a DataFrame of bars or a Series of closes, and all of it is the period unless the settings
give a start or an end. Without it, the settings name the prices, as they do on the command line.
Each function imports what it needs, so that none pays for another's libraries.
"""

from __future__ import annotations

import os
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from gansignal.api.arguments import DEFAULTS, Folder, chosen_strategy, folder_of, require_kind, with_signal
from gansignal.api.sweep import run_sweep, sweep_grid
from gansignal.errors import InputError
from gansignal.schedules import SCHEDULES
from gansignal.settings import FitSettings, Settings
from gansignal.settings.group import declared_fields
from gansignal.settings.own import named_apart
from gansignal.settings.reading import checked, listed
from gansignal.settings.vote import VoteSettings

if TYPE_CHECKING:
    import pandas as pd

    from gansignal.markets.sources import Frames
    from gansignal.study.fit import FitResult
    from gansignal.study.next_vote import NextVote, NextVotes
    from gansignal.study.outcomes import BacktestResult
    from gansignal.trading.strategy import VoteStrategy

__all__ = ["compute_votes", "next_vote", "run_backtest", "run_fit", "run_sweep", "sweep_grid", "write_report"]


def compute_votes(
    prices: pd.DataFrame | None = None, settings: Settings = DEFAULTS, *, signal: Any = None
) -> pd.DataFrame:
    """For each bar of one market's period: the signal's own columns, such as generator, and its vote."""
    from gansignal.markets.opening import open_market
    from gansignal.reporting.terminal import progress
    from gansignal.signals import cast_votes, signal_for
    from gansignal.study.workload import announce

    settings = with_signal(settings, signal)
    chosen, market = signal_for(settings), open_market(prices, settings)
    announce(chosen.seconds(market, [chosen]), jobs=1)
    with progress() as stages:
        (votes,) = cast_votes(market, [chosen], stages("Training"))
    table = votes.require_sound().table(market.times)
    zone = getattr(getattr(prices, "index", None), "tz", None)  # so that the votes join the caller's bars
    return table.tz_localize(zone, ambiguous=[True] * len(table)) if zone else table


def run_backtest(
    prices: Frames | None = None,
    settings: Settings = DEFAULTS,
    *,
    schedules: Any = None,
    signal: Any = None,
    strategy: type[VoteStrategy] | None = None,
) -> BacktestResult:
    """Backtest the settings' signal. The GAN may have several `schedules`, or "all".

    The result has `table`, `votes`, `trades` and `equity` as DataFrames, and a `sentence` on its luck.
    """
    from gansignal.markets.opening import open_markets
    from gansignal.reporting.terminal import progress
    from gansignal.study.backtest import backtest

    settings = with_signal(settings, signal)
    given, declared = listed(schedules or settings.schedule), declared_fields(Settings)["schedule"]
    chosen = [checked(declared, name) for part in given for name in (SCHEDULES if part == "all" else [part])]
    markets, strategy = open_markets(prices, settings), chosen_strategy(strategy, settings)
    with progress() as stages:
        return backtest(markets, settings, named_apart(chosen), strategy, stages("Backtesting"))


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
    from gansignal.study.forward.logged_vote import vote_and_log
    from gansignal.study.next_vote import VotePlan, vote_on

    settings = with_signal(settings, signal)
    options = VoteSettings.among({"log": log, "grace": grace, "out": out})
    if options.grace and options.log is None:
        raise InputError("grace says which rows of a log are late. Name one with --log FILE.")
    if options.out:
        advisor_file.make_folder(options.out)
    histories = open_all_prices(prices, settings, to_latest=True)
    plan = VotePlan.of(settings, chosen_strategy(strategy, settings), len(histories))
    with progress() as stages:
        if options.log is None:
            votes = vote_on(histories, plan, stages("Voting"))
        else:
            votes = vote_and_log(histories, plan, options.log, options.grace, stages("Voting"))
    if options.out:
        for vote in votes.markets:
            advisor_file.write(options.out, vote)
    return votes if len(votes.markets) > 1 else votes.markets[0]


def run_fit(table: pd.DataFrame | str | os.PathLike[str], settings: FitSettings) -> FitResult:
    """Compare optimizers on a table, or on a file of one. The result's `table` has a row for each."""
    import pandas as pd

    from gansignal.reporting.terminal import progress
    from gansignal.study.fit import fit
    from gansignal.tables.numeric_table import read_numeric_table

    require_kind("settings", settings, FitSettings)
    require_kind("table", table, pd.DataFrame, str, os.PathLike)
    if isinstance(table, pd.DataFrame):
        frame, name = table, "YOUR-TABLE.csv"
    else:
        frame, name = read_numeric_table(table, settings.encoding, settings.exclude), os.fspath(table)
    with progress() as stages:
        return fit(frame, name, settings, stages("Fitting"))


def write_report(result: BacktestResult | FitResult, out: Folder = None) -> Path:
    """Write report.html and its files to `out`, or to a folder of its own under reports/, and return that."""
    from gansignal.reporting import files

    command, report = _report_of(result)
    folder = folder_of(out) or report.default_folder(result)
    files.write_all(folder, command, report.output_files(result))
    return folder


def _report_of(result: Any) -> tuple[str, ModuleType]:
    """The command that gives such a result, and the module that reports it."""
    if isinstance(getattr(result, "settings", None), FitSettings):
        from gansignal.reporting import fit_report

        return "fit", fit_report
    from gansignal.reporting import backtest_report
    from gansignal.study.outcomes import BacktestResult

    if isinstance(result, BacktestResult):
        return "backtest", backtest_report
    raise InputError(
        f"result must be a backtest's or a fit's, not {type(result).__name__}. "
        "run_sweep and next_vote take out= themselves."
    )
