"""From a sweep's returns to its verdict."""

import dataclasses
import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gansignal.study.sweeping.grid import Grid
from gansignal.trading.metrics import sharpe
from gansignal.verdict import resampling
from gansignal.verdict.intervals import Interval, critical_value, paired, standard_error, total_interval
from gansignal.verdict.overfitting import deflated_sharpe, luckiest_sharpe, overfitting_probability

FEWEST_SPANS = 30
_POWER = 0.8


class Evidence(NamedTuple):
    returns: np.ndarray  # (settings, spans of time): the mean over seeds, as a fraction of the cash
    exposure: np.ndarray  # by setting: the mean position, in units for each unit of cash
    price_changes: np.ndarray  # by span
    sound: np.ndarray  # by setting: no seed diverged

    def differences_from(self, best: int) -> pd.DataFrame:
        table = paired(self.returns - self.returns[best], math.comb(len(self.returns), 2))
        table.loc[~(self.sound & self.sound[best])] = np.nan
        return table


@dataclasses.dataclass(frozen=True)
class Verdict:
    """Percentages are of the starting cash, over the whole period. None is what could not be tested."""

    settings_tried: int
    settings_tested: int  # those with no diverged seed, if there are bars enough
    settings_differ: bool = False
    differ_p_value: float | None = None
    best_set: list[str] | None = None  # the settings that cannot be told from the best
    best_values: dict[str, list[str]] | None = None  # or, in a large sweep, those values of each axis
    smallest_difference_pct: float | None = None
    edge: bool = False
    edge_p_value: float | None = None
    edge_setting: str | None = None  # the one with the surest timing
    timing_return_pct: Interval | None = None
    edge_setting_return_pct: float | None = None
    deflated_sharpe: float | None = None
    overfitting_probability: float | None = None


def judge(evidence: Evidence, grid: Grid) -> Verdict:
    tested = np.flatnonzero(evidence.sound)
    if len(tested) == 0 or evidence.returns.shape[1] < FEWEST_SPANS:
        return Verdict(len(grid), 0)
    returns = evidence.returns if evidence.sound.all() else evidence.returns[tested]
    found = _edge(evidence, returns, tested, grid)
    if len(tested) > 1:
        found |= _differences(returns, tested, grid)
        blocks = 16 if len(tested) <= resampling.MOST_IN_SPA else 10
        found["overfitting_probability"] = overfitting_probability(returns, blocks)
    return Verdict(len(grid), len(tested), **found)


def _edge(evidence: Evidence, returns: np.ndarray, tested: np.ndarray, grid: Grid) -> dict[str, Any]:
    """Timing is the return less what the mean position would have earned, had it been held throughout."""
    timing = returns - np.outer(
        evidence.exposure[tested].astype(np.float32), evidence.price_changes.astype(np.float32)
    )
    # Of a position that never changes, nothing is left but rounding error.
    timing[np.linalg.norm(timing, axis=1) < 1e-5 * np.linalg.norm(returns, axis=1)] = 0
    best, p_value = resampling.best_above_zero(timing)
    profit = 100 * float(returns[best].sum())
    return {
        "edge": p_value < resampling.EDGE_LEVEL and profit > 0 and float(timing[best].sum()) > 0,
        "edge_p_value": p_value,
        "edge_setting": grid.label(tested[best]),
        "timing_return_pct": total_interval(timing[best]),
        "edge_setting_return_pct": profit,
        "deflated_sharpe": _deflated(timing, best, len(grid)),
    }


def _deflated(returns: np.ndarray, best: int, trials: int) -> float | None:
    ratios = sharpe(returns)
    if np.isnan(ratios[best]):
        return None
    scores = (returns[best] - returns[best].mean(dtype=float)) / returns[best].std(dtype=float)
    threshold = luckiest_sharpe(trials, float(np.nanvar(ratios)))
    return deflated_sharpe(
        float(ratios[best]), threshold, len(scores), (scores**3).mean(), (scores**4).mean()
    )


def _differences(returns: np.ndarray, tested: np.ndarray, grid: Grid) -> dict[str, Any]:
    whole = len(tested) <= resampling.MOST_IN_CONFIDENCE_SET
    if whole:
        comparisons = {"": ([grid.label(setting) for setting in tested], returns)}
    else:
        by_axis = {name: _along_axis(returns, tested, grid, name) for name in grid.axes}
        comparisons = {name: found for name, found in by_axis.items() if len(found[0]) > 1}

    least, kept, visible = 1.0, {}, []
    for name, (labels, candidates) in comparisons.items():
        p_values = resampling.confidence_p_values(candidates) * len(comparisons)
        least = min(least, float(p_values.min()))
        kept[name] = [
            label for label, p in zip(labels, p_values, strict=True) if p >= resampling.DIFFER_LEVEL
        ]
        errors = standard_error(candidates - candidates[candidates.sum(axis=1).argmax()])
        sigmas = critical_value(math.comb(len(labels), 2) * len(comparisons)) + NormalDist().inv_cdf(_POWER)
        visible.extend(100 * sigmas * errors[errors > 0])
    return {
        "settings_differ": least < resampling.DIFFER_LEVEL,
        "differ_p_value": least,
        "smallest_difference_pct": float(np.median(visible)) if visible else None,
    } | ({"best_set": kept[""]} if whole else {"best_values": kept})


def _along_axis(
    returns: np.ndarray, tested: np.ndarray, grid: Grid, axis: str
) -> tuple[list[str], np.ndarray]:
    """The mean returns of the settings at each value of an axis."""
    labels, places = grid.pooled(axis, resampling.MOST_IN_CONFIDENCE_SET)
    present = np.unique(places[tested])
    means = [returns[places[tested] == place].mean(axis=0, dtype=float) for place in present]
    return [labels[place] for place in present], np.array(means)
