"""python -m gansignal.sweep"""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any

from gansignal import api, commandline
from gansignal.commandline import BAD_INPUT, Answer, Output, Schedules
from gansignal.errors import InputError
from gansignal.settings import Settings, SweepSettings
from gansignal.settings.declaration import Axes


def sweep(values: ChainMap[str, Any]) -> Answer:
    """Backtest a grid of settings over many seeds, and say whether they differ and whether there is an edge.

    If it is stopped, the same command carries on.
    """
    axes, schedules = _axes(*values.maps), values.get("schedule", ())
    if "schedule" not in axes and schedules and (len(schedules) > 1 or schedules == ("all",) or not axes):
        axes = {"schedule": list(schedules)} | axes
    schedule = schedules[0] if schedules and "schedule" not in axes else Settings.schedule
    settings, options = (
        Settings.among(values | {"schedule": schedule}),
        SweepSettings.among(values | {"vary": axes}),
    )
    output = Output.among(values)

    from gansignal.study.sweep.axes import make_grid

    grid = make_grid(settings, options)
    print(grid.describe(), flush=True)
    try:
        result, folder = api.sweep_grid(None, grid, options, out=output.out, keep=True)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("The same command carries on from here.") from None

    from gansignal.reporting import sweep_report

    assert folder
    return Answer.with_report(sweep_report.terminal(result), folder, BAD_INPUT if result.all_diverged else 0)


def _axes(flags: Any, file: Any) -> Axes:
    """A flag overrides the file, whether it varies a setting or fixes it."""
    for source in (flags, file):
        if both := source.keys() & source.get("vary", {}).keys():
            raise InputError(f"{min(both)} is both set and varied: keep one of the two.")
    kept = {name: values for name, values in file.get("vary", {}).items() if name not in flags}
    return kept | flags.get("vary", {})


def main(words: Sequence[str] | None = None) -> None:
    commandline.run("sweep", sweep, [SweepSettings, Settings, Schedules, Output], words)


if __name__ == "__main__":
    main()
