"""What a sweep's best trial is set beside, to show where its result comes from."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.parallel import Stages, part_of
from gansignal.study.sweeping.comparison import Comparison
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.lineup import Lineup, Voter
from gansignal.study.sweeping.ranking import summarize
from gansignal.study.sweeping.scores import Scores
from gansignal.verdict.intervals import paired_differences

HOLDING, LATE_FILL = "buy-and-hold", "filled one bar later"


class Control(NamedTuple):
    label: str
    against: int  # the trial whose terms it takes, and that it is paired with
    voter: Voter


def choose_controls(grid: Grid, lineup: Lineup, order: np.ndarray, every: bool) -> list[Control]:
    """Each goes against the first trial of `order` that has it. One that is a trial itself is left out.

    Votes that came ready made get the late fill in any case: it is the only check of their look-ahead.
    """
    best = int(order[0])
    late = Control(LATE_FILL, best, dataclasses.replace(lineup.voter(best), delay=1))
    if not every:
        return [] if late.voter.signal.checked_for_look_ahead else [late]
    labels = np.array([voter.signal.label for voter in lineup.voters])[lineup.voter_of[order]]
    swept = {voter.signal for voter in lineup.voters if not voter.signal.seeded}
    controls: dict[str, Control] = {}
    for trial in order[np.sort(np.unique(labels, return_index=True)[1])].tolist():
        for label, signal in lineup.voter(trial).signal.controls(grid.settings(trial)).items():
            if signal not in swept:
                controls.setdefault(label, Control(label, trial, Voter(signal, label)))
    return [late, *controls.values()]


def run_controls(
    sweep: Comparison, order: np.ndarray, holding: Scores, every: bool, stages: Stages
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each control, buy-and-hold first, and a note on each that could not run."""
    scorer, shortest = sweep.scorer, min(len(market.prices.bars) for market in sweep.period.markets)
    chosen, notes = [], []
    for control in choose_controls(sweep.grid, sweep.lineup, order, every):
        if control.voter.signal.history < shortest:
            chosen.append(control)
        else:
            notes.append(f"The control {control.label} is left out: the history is too short for it.")
    tables = [_beside(HOLDING, int(order[0]), holding, sweep, 1 + len(chosen))]
    if chosen:
        missing = scorer.ballots.missing([control.voter for control in chosen], scorer.seeds)
        scorer.ballots.cast(missing, stages("Training the controls"))
        tick = part_of(stages("Trading the controls"), 1 / len(chosen))
    for label, against, voter in chosen:
        try:
            scores = scorer.score(sweep.lineup.with_voters([against], [voter]), tick)
        except (InputError, AttributeError, KeyError) as error:
            # A strategy may read a column that only its own signal has.
            is_rival = type(voter.signal) is not type(sweep.lineup.voter(against).signal)
            if not (scorer.appraiser.strategy and is_rival):
                raise
            notes.append(f"The control {label} is left out, as the strategy failed on its votes. {error}")
        else:
            tables.append(_beside(label, against, scores, sweep, 1 + len(chosen)))
    return pd.concat(tables, ignore_index=True), notes


def _beside(label: str, against: int, control: Scores, sweep: Comparison, tried: int) -> pd.DataFrame:
    """A control's figures, and its paired difference from the trial that it is set against."""
    difference = control.returns(np.array([0])) - sweep.scores.returns(np.array([against]))
    parts = [
        pd.DataFrame({"control": [label], "against": [against]}),
        summarize(control, sweep.period).drop(columns="seed_place"),
        paired_differences(difference, tried),
    ]
    return pd.concat(parts, axis=1)
