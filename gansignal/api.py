"""The Python interface, which the commands call too.

`prices` is a DataFrame of bars or a Series of closes, and all of it is the period unless the settings
give a start or an end. Without it, the settings name the prices, as they do on the command line.
Each function imports what it needs, so that none pays for another's libraries.
"""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Mapping
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from gansignal.errors import InputError
from gansignal.schedules import SCHEDULES
from gansignal.settings import FitSettings, Settings, SweepSettings
from gansignal.settings.group import declared_fields, find_field
from gansignal.settings.reading import checked, from_home, listed
from gansignal.settings.users_object import named_apart
from gansignal.settings.vote import VoteSettings

if TYPE_CHECKING:
    import pandas as pd

    from gansignal.markets.sources import Frames
    from gansignal.study.fit import FitResult
    from gansignal.study.next_vote import NextVote, NextVotes
    from gansignal.study.outcomes import BacktestResult
    from gansignal.study.sweep.grid import Grid
    from gansignal.study.sweep.result import SweepResult
    from gansignal.trading.strategy import VoteStrategy

Folder = str | os.PathLike[str] | None

DEFAULTS = Settings()


def compute_votes(
    prices: pd.DataFrame | None = None, settings: Settings = DEFAULTS, *, signal: Any = None
) -> pd.DataFrame:
    """For each bar of one market's period: the signal's own columns, such as generator, and its vote."""
    from gansignal.markets.sources import open_market
    from gansignal.reporting.terminal import progress
    from gansignal.signals import cast_votes, signal_for
    from gansignal.study.workload import announce

    settings = _with_signal(settings, signal)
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
    from gansignal.markets.sources import open_markets
    from gansignal.reporting.terminal import progress
    from gansignal.study.backtest import backtest

    settings = _with_signal(settings, signal)
    given, declared = listed(schedules or settings.schedule), declared_fields(Settings)["schedule"]
    chosen = [checked(declared, name) for part in given for name in (SCHEDULES if part == "all" else [part])]
    markets, strategy = open_markets(prices, settings), _chosen_strategy(strategy, settings)
    with progress() as stages:
        return backtest(markets, settings, named_apart(chosen), strategy, stages("Backtesting"))


def run_sweep(
    prices: Frames | None = None,
    settings: Settings = DEFAULTS,
    vary: Mapping[str, Any] | None = None,
    *,
    signal: Any = None,
    strategy: type[VoteStrategy] | None = None,
    out: Folder = None,
    **options: Any,
) -> pd.DataFrame:
    """A row for each setting and seed. `attrs` holds the `finding`, the `verdict`, and what else applies.

    `vary` maps settings to their values; for the GAN it is every schedule by default. `options` are the
    sweep's own: seeds, sample, rank_by, controls, forward, tried, jobs and scheduler. With `out`, it saves as
    it goes, carries on from what that folder holds, and writes the report there.
    """
    from gansignal.reporting import sweep_report
    from gansignal.study.sweep.axes import make_grid

    options = {
        find_field(declared_fields(SweepSettings), name).name: value for name, value in options.items()
    }
    if out is None:  # only the report shows them
        options["controls"] = False
    chosen = SweepSettings(vary=vary, **options)  # type: ignore[arg-type]
    grid = make_grid(_with_signal(settings, signal), chosen)
    if signal is not None and "signal" in grid.vary:
        raise InputError("signal is both given and varied: keep one of the two.")
    result, _ = sweep_grid(prices, grid, chosen, strategy, out, keep=out is not None)
    result.runs.attrs |= sweep_report.conclusions(result)
    return result.runs


def sweep_grid(
    prices: Frames | None,
    grid: Grid,
    options: SweepSettings,
    strategy: type[VoteStrategy] | None = None,
    out: Folder = None,
    *,
    keep: bool,
) -> tuple[SweepResult, Path | None]:
    """Run a grid. To `keep` it is to save it in `out`, or in a folder of its own under reports/."""
    from gansignal.markets.sources import open_markets
    from gansignal.reporting import files, sweep_report
    from gansignal.reporting.terminal import progress
    from gansignal.study.sweep.stages import sweep
    from gansignal.study.sweep.store import identity_of, open_store

    markets, strategy = open_markets(prices, grid.base), _chosen_strategy(strategy, grid.base)
    identity, folder = identity_of(markets, grid, strategy), None
    if keep:
        subject = markets[0].prices.name if len(markets) == 1 else f"{len(markets)} markets"
        title = " ".join([subject, *grid.axes])
        folder = _folder_of(out) or files.default_folder("sweep", title, [identity, options.forward])
        files.require_free(folder, "sweep")
    with open_store(folder, identity) as store:
        with progress() as stages:
            result = sweep(markets, grid, options, strategy, store, stages)
        if folder:
            files.write_all(folder, "sweep", sweep_report.output_files(result))
            store.finish()
    return result, folder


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

    settings = _with_signal(settings, signal)
    options = VoteSettings.among({"log": log, "grace": grace, "out": out})
    if options.grace and options.log is None:
        raise InputError("grace says which rows of a log are late. Name one with --log FILE.")
    if options.out:
        advisor_file.make_folder(options.out)
    histories = open_all_prices(prices, settings, to_latest=True)
    plan = VotePlan.of(settings, _chosen_strategy(strategy, settings), len(histories))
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

    _require_kind("settings", settings, FitSettings)
    _require_kind("table", table, pd.DataFrame, str, os.PathLike)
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
    folder = _folder_of(out) or report.default_folder(result)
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


def _require_kind(name: str, value: Any, *kinds: type) -> None:
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds)
        raise InputError(f"{name} must be a {wanted}, not {type(value).__name__}.")


def _folder_of(out: Folder) -> Path | None:
    if out is None:
        return None
    _require_kind("out", out, str, os.PathLike)
    return Path(from_home(os.fspath(out)))


def _with_signal(settings: Settings, signal: Any) -> Settings:
    """The settings, with the argument `signal` as theirs."""
    _require_kind("settings", settings, Settings)
    if signal is None:
        return settings
    if settings.signal != Settings.signal:
        raise InputError(f"Both a signal and the settings' {settings.signal} are given: keep one.")
    return dataclasses.replace(settings, signal=signal)


def _chosen_strategy(given: type[VoteStrategy] | None, settings: Settings) -> type[VoteStrategy] | None:
    from gansignal.trading.users_strategy import load_strategy

    if given is not None:
        from gansignal.trading.strategy import VoteStrategy

        if not (isinstance(given, type) and issubclass(given, VoteStrategy)):
            raise InputError(
                f"strategy must be a subclass of gansignal.VoteStrategy, not {given!r}. "
                "Name a file as Settings(strategy=...)."
            )
    if given and settings.strategy:
        raise InputError(f"Both {given.__name__} and the settings' {settings.strategy} are given: keep one.")
    return load_strategy(settings.strategy) if settings.strategy else given
