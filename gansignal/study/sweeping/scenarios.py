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
    """The trials of each scenario, cheapest first, and the place of the one that leads a report.

    That is the dearest, so that the headline never flatters, at the first cash and size that were given.
    """
    axes = scenario_axes(grid)
    firsts, scenario_of = grid.groups(axes)
    trials = members(scenario_of)
    costs = [
        tuple(values[name] or 0 for name in axes if name.startswith(_COSTS))
        for values in map(grid.values, firsts)
    ]
    order = sorted(range(len(trials)), key=costs.__getitem__)
    return [trials[i] for i in order], order.index(max(order, key=costs.__getitem__))
