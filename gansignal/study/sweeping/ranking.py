"""Ranks trials. Each is stood for by one real run, that of its median seed by profit."""

import math
from typing import Any

import numpy as np
import pandas as pd

from gansignal.study.sweeping.periods import Period
from gansignal.study.sweeping.scores import Scores
from gansignal.verdict.intervals import paired_differences

SPREAD = {"min": 0.0, "q1": 0.25, "q3": 0.75, "max": 1.0}
MERITS = ("net_profit", "return_pct", "recovery_factor", "sharpe")
_TRIALS_AT_ONCE = 10_000


def comparable(values: np.ndarray, profit: np.ndarray) -> np.ndarray:
    """A ratio without its gaps: a profit with no drawdown beats any other, and standing still is zero."""
    return np.where(np.isnan(values), np.where(profit > 0, np.inf, 0), values)


def median(values: np.ndarray) -> np.ndarray:
    """Along the second axis. It is the lower of two middle values, so one that was really earned."""
    return np.sort(values, axis=1)[:, (values.shape[1] - 1) // 2]


def earned(values: np.ndarray, status: np.ndarray) -> pd.Series:
    """A figure of some runs, with a gap where training diverged."""
    return pd.Series(values, dtype={"i": "Int64", "b": "boolean"}.get(values.dtype.kind)).mask(
        status == "diverged"
    )


def summarize(scores: Scores, period: Period) -> pd.DataFrame:
    """A row for each trial. A diverged run counts as worst, at -inf; a ruined one has its loss."""
    runs, counted = scores.runs, scores.counted
    diverged, ruined = runs["status"] == "diverged", runs["status"] == "ruined"
    merits = {
        name: np.where(diverged, -np.inf, comparable(runs[name], runs["net_profit"])) for name in MERITS
    }
    last = diverged.shape[1] - 1
    place = np.argsort(merits["net_profit"], axis=1, kind="stable")[:, last // 2]
    row = np.arange(len(place)), place

    status = runs["status"][row]
    columns: dict[str, Any] = {"status": status} | {name: values[row] for name, values in merits.items()}
    for name, values in runs.items():
        if values.ndim == 2 and values.dtype.kind in "if" and name not in (*columns, "ruin_bar", "units"):
            columns[name] = earned(values[row], status)
    for name in ("return_pct", "recovery_factor"):
        ordered = np.sort(merits[name], axis=1)
        for label, share in SPREAD.items():  # rounded outwards, so that the middle half holds the median
            columns[f"{name}_{label}"] = ordered[:, (math.floor if share < 0.5 else math.ceil)(share * last)]
    if "deaf_discriminator" in runs:
        columns["deaf_seeds"] = (runs["deaf_discriminator"] & ~diverged & ~ruined & counted).sum(axis=1)
    columns["failed_seeds"] = ((diverged | ruined) & counted).sum(axis=1)
    if (status == "ruined").any():
        columns["ruined_on"] = np.where(
            status == "ruined", period.calendar[runs["ruin_bar"][row]].strftime("%Y-%m-%d"), None
        )
    return pd.DataFrame(columns | {"seed_place": place})


def ranked(summary: pd.DataFrame, rank_by: str, scenarios: list[np.ndarray]) -> pd.DataFrame:
    """By scenario, best first. Losers go by profit, as a deeper drawdown would flatter their ratios."""
    sizes = np.array([len(trials) for trials in scenarios])
    summary = summary.loc[np.concatenate(scenarios)]
    merit = np.where(summary["net_profit"] > 0, summary[rank_by], -np.inf)
    scenario = np.repeat(np.arange(len(sizes)), sizes)
    order = np.lexsort([summary["failed_seeds"], -summary["net_profit"], -merit, scenario])
    return summary.iloc[order].assign(rank=1 + np.arange(len(order)) - (sizes.cumsum() - sizes)[scenario])


def differences_from_best(ranking: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    """Each trial's from the first of its scenario, with intervals that hold for all of its pairs at once."""
    trials, leads = ranking.index.to_numpy(), ranking["rank"].to_numpy() == 1
    scenario = leads.cumsum() - 1
    best, rivals = trials[leads][scenario], np.bincount(scenario)[scenario]
    tables = []
    for count in np.unique(rivals):
        alike = np.flatnonzero(rivals == count)
        for rows in np.array_split(alike, math.ceil(len(alike) / _TRIALS_AT_ONCE)):
            differences = scores.returns(trials[rows]) - scores.returns(best[rows])
            tables.append(paired_differences(differences, math.comb(count, 2)).set_axis(trials[rows]))
    return pd.concat(tables)
