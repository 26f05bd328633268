"""The Python interface, which the commands call too.

`prices` is a DataFrame of bars or a Series of closes, and all of it is the period unless the settings
give a start or an end. Without it, the settings name the prices, as they do on the command line.
Each function imports what it needs, so that none pays for another's libraries.
"""

from __future__ import annotations

import importlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gansignal.errors import InputError
from gansignal.schedules import SCHEDULES
from gansignal.settings import FitSettings, Settings, SweepSettings
from gansignal.settings.group import declared_fields
from gansignal.settings.reading import checked, listed

if TYPE_CHECKING:
    import pandas as pd

    from gansignal.study.fit import FitResult
    from gansignal.study.next_vote import NextVote
    from gansignal.study.outcomes import BacktestResult
    from gansignal.study.sweep import SweepResult
    from gansignal.study.sweeping.grid import Grid
    from gansignal.trading.strategy import VoteStrategy

Folder = str | os.PathLike[str] | None

_DEFAULTS = Settings()


def compute_votes(prices: pd.DataFrame | None = None, settings: Settings = _DEFAULTS) -> pd.DataFrame:
    """For each bar of the period: generator (0 to 100), discriminator (0 to 1), agrees and vote."""
    from gansignal.reporting.terminal import progress
    from gansignal.study.market import open_market
    from gansignal.study.voting import collect_votes, require_sound, vote_table

    market = open_market(prices, settings)
    with progress() as stages:
        (votes,), _ = collect_votes(market, [settings], stages("Training"))
    require_sound(votes, settings)
    table = vote_table(votes, market.times)
    zone = getattr(getattr(prices, "index", None), "tz", None)  # so that the votes join the caller's bars
    return table.tz_localize(zone, ambiguous=[True] * len(table)) if zone else table


def run_backtest(
    prices: pd.DataFrame | None = None,
    settings: Settings = _DEFAULTS,
    *,
    schedules: str | Sequence[str] | None = None,
    strategy: type[VoteStrategy] | None = None,
) -> BacktestResult:
    """Backtest the settings' schedule, or several `schedules`, or "all".

    The result has `table`, `votes`, `trades` and `equity` as DataFrames, and a `sentence` on its luck.
    """
    from gansignal.reporting.terminal import progress
    from gansignal.study.backtest import backtest
    from gansignal.study.market import open_market

    names = listed(schedules or settings.schedule)
    declared = declared_fields(Settings)["schedule"]
    chosen = SCHEDULES if "all" in names else dict.fromkeys(checked(declared, name) for name in names)
    market, strategy = open_market(prices, settings), _strategy(strategy, settings)
    with progress() as stages:
        return backtest(market, settings, list(chosen), strategy, stages("Backtesting"))


def next_vote(
    prices: pd.DataFrame | None = None,
    settings: Settings = _DEFAULTS,
    *,
    strategy: type[VoteStrategy] | None = None,
) -> NextVote:
    """The vote for the bar after the latest, as a backtest with the same settings and start would cast it."""
    from gansignal.reporting.terminal import progress
    from gansignal.study.market import open_market
    from gansignal.study.next_vote import vote_on

    market, strategy = open_market(prices, settings, to_latest=True), _strategy(strategy, settings)
    with progress() as stages:
        return vote_on(market, settings, strategy, stages("Training"))


def run_sweep(
    prices: pd.DataFrame | None = None,
    settings: Settings = _DEFAULTS,
    vary: Mapping[str, Any] | None = None,
    *,
    strategy: type[VoteStrategy] | None = None,
    out: Folder = None,
    **options: Any,
) -> pd.DataFrame:
    """A row for each setting and seed, with the verdict in `attrs["verdict"]`.

    `vary` maps settings to their values, and is every schedule by default. `options` are the sweep's
    own: seeds, sample, rank_by, controls, jobs and scheduler. With `out`, it saves as it goes, carries on
    from what that folder holds, and writes the report there.
    """
    from gansignal.reporting import sweep_report
    from gansignal.study.sweeping.grid import make_grid

    if out is None:  # only the report shows them
        options["controls"] = False
    chosen = SweepSettings(vary=vary, **options)  # type: ignore[arg-type]
    result, _ = sweep_grid(prices, make_grid(settings, chosen), chosen, strategy, out, keep=out is not None)
    result.runs.attrs["verdict"] = sweep_report.verdict(result)
    return result.runs


def sweep_grid(
    prices: pd.DataFrame | None,
    grid: Grid,
    options: SweepSettings,
    strategy: type[VoteStrategy] | None = None,
    out: Folder = None,
    *,
    keep: bool,
) -> tuple[SweepResult, Path | None]:
    """Run a grid. To `keep` it is to save it in `out`, or in a folder of its own under reports/."""
    from gansignal.reporting import files, sweep_report
    from gansignal.reporting.terminal import progress
    from gansignal.study.market import open_market
    from gansignal.study.sweep import identity, sweep

    market, strategy = open_market(prices, grid.base), _strategy(strategy, grid.base)
    folder = None
    if keep:
        title = " ".join([market.prices.name, *grid.axes])
        folder = Path(out or files.default_folder("sweep", title, identity(market, grid, strategy)))
        files.require_free(folder, "sweep")
    with progress() as stages:
        result = sweep(market, grid, options, strategy, folder, stages)
    if folder:
        files.write_all(folder, "sweep", sweep_report.output_files(result))
    return result, folder


def run_fit(table: pd.DataFrame | str | os.PathLike[str], settings: FitSettings) -> FitResult:
    """Compare optimizers on a table, or on a file of one. The result's `table` has a row for each."""
    from gansignal.prices.numeric_table import read_numeric_table
    from gansignal.reporting.terminal import progress
    from gansignal.study.fit import fit

    is_file = isinstance(table, str | os.PathLike)
    frame, name = (read_numeric_table(table), os.fspath(table)) if is_file else (table, "YOUR-TABLE.csv")
    with progress() as stages:
        return fit(frame, name, settings, stages("Fitting"))


def write_report(result: BacktestResult | FitResult, out: Folder = None) -> Path:
    """Write report.html and its files to `out`, or to a folder of its own under reports/, and return that."""
    from gansignal.reporting import files

    command = "fit" if isinstance(result.settings, FitSettings) else "backtest"
    report = importlib.import_module(f"gansignal.reporting.{command}_report")
    folder = Path(out or report.default_folder(result))
    files.write_all(folder, command, report.output_files(result))
    return folder


def _strategy(given: type[VoteStrategy] | None, settings: Settings) -> type[VoteStrategy] | None:
    from gansignal.trading.strategy_file import load_strategy

    if given and settings.strategy:
        raise InputError(f"Both {given.__name__} and the settings' {settings.strategy} are given: keep one.")
    return load_strategy(settings.strategy) if settings.strategy else given
