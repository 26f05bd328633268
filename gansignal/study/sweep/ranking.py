"""Ranks trials, over the whole period and year by year. Each is stood for by its median seed's run."""

import dataclasses
import math
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from gansignal.parallel import Tick
from gansignal.study.sweep.appraisal import Arrays, Scores
from gansignal.study.sweep.grid import Grid
from gansignal.study.sweep.periods import Period
from gansignal.study.sweep.plan import Plan
from gansignal.study.sweep.scorer import Scorer
from gansignal.verdict.intervals import paired_differences

_QUANTILES = {"min": 0.0, "q1": 0.25, "q3": 0.75, "max": 1.0}  # over the seeds
_MERITS = ("net_profit", "return_pct", "recovery_factor", "sharpe")
_TRIALS_AT_ONCE = 10_000


@dataclasses.dataclass(frozen=True)
class RankedGrid:
    """All of a grid's trials, traded on one period."""

    grid: Grid
    plan: Plan
    scorer: Scorer
    scores: Scores
    ranking: pd.DataFrame  # a row for each trial, under its number in the grid; the leading scenario first

    @classmethod
    def of(cls, grid: Grid, plan: Plan, scorer: Scorer, rank_by: str, tick: Tick) -> Self:
        scores = scorer.score(plan, tick)
        scenarios, leading = grid.scenarios()
        scenarios.insert(0, scenarios.pop(leading))
        ranking = ranked(summarize(scores, scorer.period), rank_by, scenarios)
        return cls(grid, plan, scorer, scores, ranking.join(_differences_from_best(ranking, scores)))

    @property
    def period(self) -> Period:
        return self.scorer.period

    def holding(self, trial: int) -> Scores:
        """Buy-and-hold, on a trial's terms."""
        return self.scorer.appraiser.holding(self.plan.terms_by_market(trial))


class Years(NamedTuple):
    """Medians over seeds. -inf marks a run from the year in which it was ruined or diverged."""

    net_profit: pd.DataFrame  # a row for each trial, a column for each year
    recovery_factor: pd.DataFrame
    walk_forward: pd.DataFrame  # from the second year on: the trial chosen, its figures, and two yardsticks


def _comparable(values: np.ndarray, profit: np.ndarray) -> np.ndarray:
    """A ratio without its gaps: a profit with no drawdown beats any other, and standing still is zero."""
    return np.where(np.isnan(values), np.where(profit > 0, np.inf, 0), values)


def median(values: np.ndarray) -> np.ndarray:
    """Along the second axis. It is the lower of two middle values, so one that was really earned."""
    return np.sort(values, axis=1)[:, (values.shape[1] - 1) // 2]


def unless_diverged(values: np.ndarray, status: np.ndarray) -> pd.Series:
    """A figure of some runs, with a gap where training diverged."""
    nullable = {"i": "Int64", "b": "boolean"}.get(values.dtype.kind)
    return pd.Series(values, dtype=nullable).mask(status == "diverged")


def summarize(scores: Scores, period: Period) -> pd.DataFrame:
    """A row for each trial: its median run by profit, which is at `seed_index`, and the spread over seeds.

    A diverged run counts as worst, at -inf; a ruined one has its loss.
    """
    runs = scores.runs
    diverged, ruined = runs["status"] == "diverged", runs["status"] == "ruined"
    merits = {
        name: np.where(diverged, -np.inf, _comparable(runs[name], runs["net_profit"])) for name in _MERITS
    }
    last = diverged.shape[1] - 1
    seed_index = np.argsort(merits["net_profit"], axis=1, kind="stable")[:, last // 2]
    row = np.arange(len(seed_index)), seed_index

    status = runs["status"][row]
    columns: dict[str, Any] = {"status": status} | {name: values[row] for name, values in merits.items()}
    for name, values in runs.items():
        if values.ndim == 2 and values.dtype.kind in "if" and name not in (*columns, "ruin_bar", "units"):
            columns[name] = unless_diverged(values[row], status)
    for name in ("return_pct", "recovery_factor"):
        ordered = np.sort(merits[name], axis=1)
        for label, share in _QUANTILES.items():  # rounded outwards, so that the middle half holds the median
            columns[f"{name}_{label}"] = ordered[:, (math.floor if share < 0.5 else math.ceil)(share * last)]
    if "deaf_discriminator" in runs:
        deaf = runs["deaf_discriminator"] & ~diverged & ~ruined
        columns["deaf_seeds"] = pd.Series(deaf.sum(axis=1), dtype="Int64").where(scores.seeded)
    columns["failed_seeds"] = ((diverged | ruined) & scores.is_run).sum(axis=1)
    if (status == "ruined").any():
        days = period.calendar[runs["ruin_bar"][row]].strftime("%Y-%m-%d")
        columns["ruined_on"] = np.where(status == "ruined", days, None)
    return pd.DataFrame(columns | {"seed_index": seed_index})


def ranked(summary: pd.DataFrame, rank_by: str, scenarios: list[np.ndarray]) -> pd.DataFrame:
    """By scenario, best first. Losers go by profit, as a deeper drawdown would flatter their ratios."""
    sizes = np.array([len(trials) for trials in scenarios])
    summary = summary.loc[np.concatenate(scenarios)]
    merit = np.where(summary["net_profit"] > 0, summary[rank_by], -np.inf)
    scenario = np.repeat(np.arange(len(sizes)), sizes)
    order = np.lexsort([summary["failed_seeds"], -summary["net_profit"], -merit, scenario])
    return summary.iloc[order].assign(rank=1 + np.arange(len(order)) - (sizes.cumsum() - sizes)[scenario])


def _differences_from_best(ranking: pd.DataFrame, scores: Scores) -> pd.DataFrame:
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


def by_year(runs: Arrays, years: list[int], holding: Arrays, candidates: np.ndarray) -> Years:
    """Each year trades the candidate with the highest median profit over all the years before it.

    The walk ends with the year in which its choice fails, and does not begin if all have failed by then.
    """
    profits = runs["yearly_net_profit"]
    profit = median(profits)
    recovery = median(_comparable(runs["yearly_recovery_factor"], profits))
    so_far = median(profits[candidates].cumsum(axis=2))[:, :-1]
    chosen = candidates[so_far.argmax(axis=0)]
    traded = chosen, np.arange(1, len(years))
    walk = pd.DataFrame(
        {
            "setting": chosen,
            "net_profit": profit[traded],
            "recovery_factor": recovery[traded],
            "median_setting": median(profit[candidates].T)[1:],
            "buy_and_hold": holding["yearly_net_profit"][0, 0, 1:],
        },
        index=pd.Index(years[1:], name="year"),
    )
    goes_on = np.isfinite(so_far.max(axis=0)) & np.isfinite([0, *profit[traded][:-1]])
    return Years(
        pd.DataFrame(profit, columns=years),
        pd.DataFrame(recovery, columns=years),
        walk[np.logical_and.accumulate(goes_on)],
    )
