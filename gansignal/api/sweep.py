"""A sweep, from Python."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gansignal.api.arguments import DEFAULTS, Folder, chosen_strategy
from gansignal.settings import Settings, SweepSettings

if TYPE_CHECKING:
    import pandas as pd

    from gansignal.study.sweep import SweepResult
    from gansignal.study.sweeping.grid import Grid
    from gansignal.trading.strategy import VoteStrategy


def run_sweep(
    prices: pd.DataFrame | None = None,
    settings: Settings = DEFAULTS,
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
    from gansignal.markets.opening import open_market
    from gansignal.reporting import files, sweep_report
    from gansignal.reporting.terminal import progress
    from gansignal.study.sweep import identity, sweep

    market, strategy = open_market(prices, grid.base), chosen_strategy(strategy, grid.base)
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
