"""A sweep, from Python."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gansignal.api.arguments import DEFAULTS, Folder, chosen_strategy, folder_of, with_signal
from gansignal.errors import InputError
from gansignal.settings import Settings, SweepSettings
from gansignal.settings.group import declared_fields, find_field

if TYPE_CHECKING:
    import pandas as pd

    from gansignal.markets.sources import Frames
    from gansignal.study.sweep.grid import Grid
    from gansignal.study.sweep.result import SweepResult
    from gansignal.trading.strategy import VoteStrategy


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
    grid = make_grid(with_signal(settings, signal), chosen)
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
    from gansignal.markets.opening import open_markets
    from gansignal.reporting import files, sweep_report
    from gansignal.reporting.terminal import progress
    from gansignal.study.sweep.stages import sweep
    from gansignal.study.sweep.store import identity_of, open_store

    markets, strategy = open_markets(prices, grid.base), chosen_strategy(strategy, grid.base)
    identity, folder = identity_of(markets, grid, strategy), None
    if keep:
        subject = markets[0].prices.name if len(markets) == 1 else f"{len(markets)} markets"
        title = " ".join([subject, *grid.axes])
        folder = folder_of(out) or files.default_folder("sweep", title, [identity, options.forward])
        files.require_free(folder, "sweep")
    with open_store(folder, identity) as store:
        with progress() as stages:
            result = sweep(markets, grid, options, strategy, store, stages)
        if folder:
            files.write_all(folder, "sweep", sweep_report.output_files(result))
            store.finish()
    return result, folder
