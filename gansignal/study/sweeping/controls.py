"""What a sweep's best setting is set beside, to show where its result comes from."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.signals import signal_for
from gansignal.study.sweeping.execution import Scores
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.plan import Lineup, Voter
from gansignal.study.sweeping.ranking import summarize
from gansignal.verdict.intervals import paired


class Control(NamedTuple):
    label: str
    against: int  # the setting that it alters
    voter: Voter


def choose_controls(grid: Grid, order: np.ndarray) -> list[Control]:
    """Each control goes against the best setting that has it."""
    best = int(order[0])
    controls: dict[str, Control] = {}
    for setting in grid.table()["schedule"].iloc[order].drop_duplicates().index:
        own = grid.settings(setting)
        for label, signal in signal_for(own).controls(own).items():
            controls.setdefault(label, Control(label, int(setting), Voter(signal)))
    late = Control("filled one bar later", best, Voter(signal_for(grid.settings(best)), delay=1))
    return [late, *controls.values()]


def control_lineup(controls: list[Control], sweep: Lineup) -> Lineup:
    terms = sweep.terms[[control.against for control in controls]]
    return Lineup([control.voter for control in controls], np.arange(len(controls)), terms)


def beside(controls: list[tuple[str, int]], own: Scores, sweep: Scores) -> pd.DataFrame:
    """Each labelled control's figures, and its paired difference from the setting that it is set against."""
    table = pd.DataFrame(controls, columns=["control", "against"])
    differences = own.returns - sweep.returns[table["against"]]
    differences[~(own.sound & sweep.sound[table["against"]])] = np.nan
    return table.join(summarize(own.runs).drop(columns="median_seed")).join(paired(differences, len(table)))
