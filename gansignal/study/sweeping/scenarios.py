"""Costs, cash and size are circumstances, not choices, so trials are compared only under the same ones."""

import numpy as np

from gansignal.settings.group import declared_fields
from gansignal.settings.trading import ScenarioSettings
from gansignal.study.sweeping.grid import Grid, members

_COSTS = ("spread", "commission", "rollover")  # how the names begin of those whose higher value is dearer


def scenario_axes(grid: Grid) -> list[str]:
    circumstances = declared_fields(ScenarioSettings)
    return [name for name, values in grid.axes.items() if name in circumstances and len(values) > 1]


def choice_axes(grid: Grid) -> list[str]:
    return [name for name in grid.axes if name not in scenario_axes(grid)]


def scenarios_of(grid: Grid) -> tuple[list[np.ndarray], int]:
    """The trials of each scenario, and the place of the one that leads a report.

    Each cash and size comes with its costs in rising order. The dearest of the first leads, so that the
    headline never flatters.
    """
    axes = scenario_axes(grid)
    costs = [name for name in axes if name.startswith(_COSTS)]
    firsts, scenario_of = grid.groups(axes)
    sizes = grid.groups([name for name in axes if name not in costs])[1][firsts]
    dearness = [np.array(grid.axes[name], float)[grid.places(name)[firsts]] for name in costs]
    order, trials = np.lexsort([*reversed(dearness), sizes]), members(scenario_of)
    return [trials[i] for i in order], int((sizes == 0).sum()) - 1
