"""What a sweep's best trial is set beside, to show where its result comes from."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.parallel import Stages, part_of
from gansignal.signals import Signal
from gansignal.study.sweep.appraisal import Scores
from gansignal.study.sweep.grid import Grid
from gansignal.study.sweep.plan import Plan
from gansignal.study.sweep.ranking import RankedGrid, summarize
from gansignal.verdict.intervals import paired_differences

_HOLDING, _LATE_FILL = "buy-and-hold", "filled one bar later"


class Control(NamedTuple):
    against: int  # the trial whose terms it takes, and that it is paired with
    signal: Signal
    delay: int = 0  # bars by which every fill is late


def choose_controls(grid: Grid, plan: Plan, order: np.ndarray, every: bool) -> dict[str, Control]:
    """By label. Each goes against the first trial of `order` that has it, unless it is a trial itself.

    Votes that came ready made get the late fill in any case: it is the only check of their look-ahead.
    """
    best = int(order[0])
    controls = {_LATE_FILL: Control(best, plan.signal(best), delay=1)}
    if not every:
        return {} if plan.signal(best).checked_for_look_ahead else controls
    labels = np.array([signal.label for signal in plan.signals])[plan.signal_of[order]]
    swept = {signal for signal in plan.signals if not signal.seeded}
    for trial in order[np.sort(np.unique(labels, return_index=True)[1])].tolist():
        for label, signal in plan.signal(trial).controls(grid.settings(trial)).items():
            if signal not in swept:
                controls.setdefault(label, Control(trial, signal))
    return controls


def plan_for(controls: list[Control], plan: Plan) -> Plan:
    return plan.altered(
        [control.against for control in controls],
        [control.signal for control in controls],
        [[control.delay] for control in controls],
    )


def run_controls(
    ranked: RankedGrid, order: np.ndarray, holding: Scores, every: bool, stages: Stages
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each control, buy-and-hold first, and a note on each that could not run."""
    plan, scorer = ranked.plan, ranked.scorer
    shortest = min(len(market.prices.bars) for market in ranked.period.markets)
    controls, notes = {}, []
    for label, control in choose_controls(ranked.grid, plan, order, every).items():
        if control.signal.history < shortest:
            controls[label] = control
        else:
            notes.append(f"The control {label} is left out: the history is too short for it.")
    labels = [_HOLDING, *controls]
    tables = [_rows({_HOLDING: int(order[0])}, holding, ranked, len(labels))]
    if not controls:
        return tables[0], notes

    missing = scorer.votes.missing(plan_for(list(controls.values()), plan))
    scorer.votes.cast(missing, stages("Training the controls"))
    tick = stages("Trading the controls")
    # A strategy may read a column that only its own signal has. So each control of another kind of signal is
    # traded alone, and may fail alone. The rest are traded together, which keeps every core busy.
    fragile = [
        label
        for label, control in controls.items()
        if scorer.has_strategy and type(control.signal) is not type(plan.signal(control.against))
    ]
    for group in [[label for label in controls if label not in fragile], *([label] for label in fragile)]:
        its_plan = plan_for([controls[label] for label in group], plan)
        try:
            scores = scorer.score(its_plan, part_of(tick, len(group) / len(controls)))
        except (InputError, AttributeError, KeyError) as error:
            if group[0] not in fragile:
                raise
            notes.append(f"The control {group[0]} is left out, as the strategy failed on its votes. {error}")
        else:
            tables.append(
                _rows({label: controls[label].against for label in group}, scores, ranked, len(labels))
            )
    table = pd.concat(tables).sort_values("control", key=lambda column: column.map(labels.index))
    return table.reset_index(drop=True), notes


def _rows(against: dict[str, int], scores: Scores, ranked: RankedGrid, tried: int) -> pd.DataFrame:
    """Some controls' figures, and the paired difference of each from the trial that it is set `against`."""
    trials = np.array(list(against.values()))
    differences = scores.returns(np.arange(len(trials))) - ranked.scores.returns(trials)
    parts = [
        pd.DataFrame({"control": list(against), "against": trials}),
        summarize(scores, ranked.period).drop(columns="seed_index"),
        paired_differences(differences, tried),
    ]
    return pd.concat(parts, axis=1)
