"""What a sweep's best setting is set beside, to show where its result comes from."""

import dataclasses
import statistics
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.study.intervals import paired
from gansignal.study.sweeping.execution import Scores
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.plan import Lineup, Voter
from gansignal.study.sweeping.ranking import summarize


class Control(NamedTuple):
    label: str
    against: int  # the setting that it alters
    voter: Voter


def choose_controls(grid: Grid, order: np.ndarray) -> list[Control]:
    """Three for the best setting, and one for the best setting of each schedule."""
    best = int(order[0])
    voter = Voter.of(grid.settings(best))
    idle = voter.run._replace(layout=voter.run.layout._replace(epochs=1, epoch_samples=1), rates=(0.0,))
    controls = [
        Control("untrained networks", best, voter._replace(run=idle)),
        Control("no veto", best, voter._replace(agreement="none")),
        Control("filled one bar later", best, voter._replace(delay=1)),
    ]
    for setting in grid.table()["schedule"].iloc[order].drop_duplicates().index:
        own = grid.settings(setting)
        if len(set(own.rates)) > 1:
            level = dataclasses.replace(own, schedule="fixed", lr=statistics.fmean(own.rates))
            controls.append(Control(f"fixed at {own.schedule}'s mean rate", int(setting), Voter.of(level)))
    return controls


def control_lineup(controls: list[Control], sweep: Lineup) -> Lineup:
    terms = sweep.terms[[control.against for control in controls]]
    return Lineup([control.voter for control in controls], np.arange(len(controls)), terms)


def beside(controls: list[tuple[str, int]], own: Scores, sweep: Scores) -> pd.DataFrame:
    """Each labelled control's figures, and its paired difference from the setting that it is set against."""
    table = pd.DataFrame(controls, columns=["control", "against"])
    differences = own.returns - sweep.returns[table["against"]]
    differences[~(own.sound & sweep.sound[table["against"]])] = np.nan
    return table.join(summarize(own.runs).drop(columns="median_seed")).join(paired(differences, len(table)))
