"""The result of a sweep, made from its ranked trials: verdicts, controls, years and the forward test."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.parallel import Stages
from gansignal.settings import SweepSettings
from gansignal.study.sweep.controls import run_controls
from gansignal.study.sweep.evidence import forecast_figures, verdict_on
from gansignal.study.sweep.grid import Grid
from gansignal.study.sweep.periods import Period
from gansignal.study.sweep.ranking import RankedGrid, Years, by_year, summarize, unless_diverged
from gansignal.verdict.judgement import Verdict

_MOST_JUDGED = 10  # scenarios


class Scenario(NamedTuple):
    """One set of costs, cash and size."""

    label: str  # empty if there is no other
    trials: np.ndarray  # best first
    verdict: Verdict | None  # of many scenarios, only some are judged
    chosen: int | None  # its trial with the same choices as the sweep's best, if that was drawn


class ForwardTest(NamedTuple):
    """The trials on the bars that were kept from the ranking, each with a fresh account."""

    period: Period
    ranking: pd.DataFrame
    holding: pd.Series
    verdict: Verdict  # on the chosen trial alone


@dataclasses.dataclass(frozen=True, kw_only=True)
class SweepResult:
    """With a forward period, all but `markets` and `forward` is of the period before it."""

    grid: Grid
    options: SweepSettings
    markets: list[Market]
    period: Period
    has_strategy: bool
    runs: pd.DataFrame  # a row for each run
    ranking: pd.DataFrame  # a row for each trial, under its number in the grid; the leading scenario first
    scenarios: list[Scenario]
    leading: Scenario
    controls: pd.DataFrame  # buy-and-hold first
    by_market: pd.DataFrame | None  # the ranking's runs in each market, if there are several
    equity: pd.DataFrame | None  # then, too, the portfolio's in the best row's run, and buy-and-hold's
    years: Years | None
    forward: ForwardTest | None
    notes: list[str]

    @property
    def best(self) -> int:
        return int(self.leading.trials[0])

    @property
    def all_diverged(self) -> bool:
        return bool((self.runs["status"] == "diverged").all())

    @property
    def verdict(self) -> Verdict:
        assert self.leading.verdict
        return self.leading.verdict

    @property
    def has_scenarios(self) -> bool:
        return bool(self.grid.scenario_axes)

    def label(self, trial: int) -> str:
        """A trial's, within its scenario."""
        return self.grid.label(trial, self.grid.choice_axes)


def conclude(
    markets: list[Market],
    options: SweepSettings,
    ranked: RankedGrid,
    later: RankedGrid | None,
    stages: Stages,
) -> SweepResult:
    """`later` is the same grid on the forward period."""
    grid, period = ranked.grid, ranked.period
    scenarios, leading = _judged_scenarios(ranked, options.tried, stages)
    best = int(leading.trials[0])
    holding = ranked.holding(best)
    controls, left_out = run_controls(ranked, leading.trials, holding, options.controls, stages)

    seed_index = ranked.ranking["seed_index"]
    ranking = ranked.ranking.drop(columns="seed_index").join(forecast_figures(ranked))
    ranking = ranking.rename(columns=lambda name: _column_name(name, grid))
    if grid.seeded.any():
        ranking["median_seed"] = _seeds(grid, ranking.index.to_numpy(), seed_index.to_numpy())
    by_market = equity = years = None
    if len(period.years) > 1:
        years = by_year(ranked.scores.runs, period.years, holding.runs, np.sort(leading.trials))
    if len(markets) > 1:
        by_market = _by_market(ranked)
        ranking["markets_gaining"] = (by_market["net_profit"] > 0).groupby(level=0).sum()
        if ranking.loc[best, "status"] != "diverged":
            equity = ranked.scorer.equity(ranked.plan, best, seed_index[best])
    return SweepResult(
        grid=grid,
        options=options,
        markets=markets,
        period=period,
        has_strategy=ranked.scorer.has_strategy,
        runs=_runs(ranked),
        ranking=ranking,
        scenarios=scenarios,
        leading=leading,
        controls=controls,
        by_market=by_market,
        equity=equity,
        years=years,
        forward=_forward_test(later, best, stages) if later else None,
        notes=[*ranked.scores.notes, *left_out],
    )


def _judged_scenarios(ranked: RankedGrid, tried: int, stages: Stages) -> tuple[list[Scenario], Scenario]:
    """All of them, and the leading one."""
    grid, axes = ranked.grid, ranked.grid.scenario_axes
    trials_by_scenario, leading = grid.scenarios()
    count = len(trials_by_scenario)
    evenly_spaced = np.linspace(0, count - 1, _MOST_JUDGED - 1).round().astype(int).tolist()
    judged = range(count) if count <= _MOST_JUDGED else {leading, *evenly_spaced}
    ranks = ranked.ranking["rank"].sort_index().to_numpy()
    orders = [trials[ranks[trials].argsort()] for trials in trials_by_scenario]
    _, choice_of = grid.groups(grid.choice_axes)
    is_chosen = choice_of == choice_of[orders[leading][0]]
    labels = grid.labels([order[0] for order in orders], axes) if axes else [""]
    scenarios = [
        Scenario(
            label=labels[i],
            trials=order,
            verdict=verdict_on(ranked, np.sort(order), tried, stages) if i in judged else None,
            chosen=next(iter(order[is_chosen[order]].tolist()), None),
        )
        for i, order in enumerate(orders)
    ]
    return scenarios, scenarios[leading]


def _forward_test(later: RankedGrid, chosen: int, stages: Stages) -> ForwardTest:
    """The choice was made before these bars, so here it is the only trial tried."""
    return ForwardTest(
        period=later.period,
        ranking=later.ranking.drop(columns="seed_index"),
        holding=summarize(later.holding(chosen), later.period).iloc[0],
        verdict=verdict_on(later, np.array([chosen]), 0, stages),
    )


def _runs(ranked: RankedGrid) -> pd.DataFrame:
    """A row for each run. Its cell is empty where a setting or a figure does not apply."""
    grid, runs = ranked.grid, ranked.scores.runs
    trials, seed_indices = np.nonzero(ranked.scores.is_run)
    table = grid.table().loc[trials].reset_index(drop=True)
    if grid.seeded.any():
        table["seed"] = _seeds(grid, trials, seed_indices)
    table["status"] = status = runs["status"][trials, seed_indices]
    for name, values in runs.items():
        if values.ndim == 2 and name not in ("status", "ruin_bar"):
            table[_column_name(name, grid)] = unless_diverged(values[trials, seed_indices], status)
    table["units"] = table["units"].convert_dtypes()  # whole, unless the market trades in fractions
    if "deaf_discriminator" in table:
        table["deaf_discriminator"] = table["deaf_discriminator"].where(grid.seeded[trials])
    return table


def _by_market(ranked: RankedGrid) -> pd.DataFrame:
    """The run that stands for each trial, in each market. Rows are under the trials' numbers, as ranked."""
    trials, seed_indices = ranked.ranking.index.to_numpy(), ranked.ranking["seed_index"].to_numpy()
    figures = {
        name: values[:, trials, seed_indices].T.ravel() for name, values in ranked.scores.by_market.items()
    }
    status, symbols = figures.pop("status"), [market.prices.name for market in ranked.period.markets]
    table = pd.DataFrame(
        {"symbol": np.tile(symbols, len(trials)), "status": status}
        | {name: unless_diverged(values, status) for name, values in figures.items()}
    )
    return table.set_axis(np.repeat(trials, len(symbols)))


def _seeds(grid: Grid, trials: np.ndarray, indices: np.ndarray) -> np.ndarray | pd.arrays.IntegerArray:
    """The seeds at some indices, with a gap for a trial that has none."""
    seeds, seeded = np.array(grid.seeds)[indices], grid.seeded[trials]
    return seeds if seeded.all() else pd.arrays.IntegerArray(seeds, ~seeded)


def _column_name(figure: str, grid: Grid) -> str:
    """The swap that a run earned gives way to the setting `swap`, where that is varied."""
    return f"{figure}_earned" if figure in grid.axes else figure
