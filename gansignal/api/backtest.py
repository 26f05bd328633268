"""Votes, a backtest or a fit, from Python."""

from __future__ import annotations

import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gansignal.api.arguments import DEFAULTS, Folder, chosen_strategy, folder_of, require_kind, with_signal
from gansignal.errors import InputError
from gansignal.schedules import SCHEDULES
from gansignal.settings import FitSettings, Settings
from gansignal.settings.group import declared_fields
from gansignal.settings.own import named_apart
from gansignal.settings.reading import checked, listed

if TYPE_CHECKING:
    import pandas as pd

    from gansignal.markets.sources import Frames
    from gansignal.study.fit import FitResult
    from gansignal.study.outcomes import BacktestResult
    from gansignal.trading.strategy import VoteStrategy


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

    if not hasattr(result, "settings"):
        raise InputError(
            f"result must be a backtest's or a fit's, not {type(result).__name__}. Give run_sweep out=."
        )
    command = "fit" if isinstance(result.settings, FitSettings) else "backtest"
    report = importlib.import_module(f"gansignal.reporting.{command}_report")
    folder = folder_of(out) or report.default_folder(result)
    files.write_all(folder, command, report.output_files(result))
    return folder
