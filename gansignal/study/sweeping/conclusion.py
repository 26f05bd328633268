"""From the trials' scores to a sweep's result: verdicts, controls, years and the forward test."""

import numpy as np

from gansignal.markets.market import Market
from gansignal.parallel import Stages
from gansignal.settings import SweepSettings
from gansignal.study.sweeping.comparison import Comparison, figure_name
from gansignal.study.sweeping.controls import run_controls
from gansignal.study.sweeping.ranking import summarize
from gansignal.study.sweeping.result import Forward, Scenario, SweepResult
from gansignal.study.sweeping.scenarios import choice_axes, scenario_axes
from gansignal.study.sweeping.years import by_year

MOST_JUDGED = 10  # scenarios


def conclude(
    markets: list[Market],
    options: SweepSettings,
    comparisons: list[Comparison],
    scenario_trials: list[np.ndarray],
    leading: int,
    stages: Stages,
) -> SweepResult:
    """`comparisons` are of the period that ranks, and of any forward one."""
    first, *later = comparisons
    grid, scorer, period = first.grid, first.scorer, first.period
    scenarios = _judged(first, scenario_trials, leading, options.tried, stages)
    order, verdict = scenarios[leading].trials, scenarios[leading].verdict
    assert verdict
    best = int(order[0])
    holding = scorer.holding(first.lineup.terms_by_market(best))
    controls, skipped = run_controls(first, order, holding, options.controls, stages)

    ranking = first.ranking.drop(columns="seed_place").join(first.forecast_figures())
    ranking = ranking.rename(columns=lambda name: figure_name(name, grid))
    if grid.seeded.any():
        ranking["median_seed"] = first.seeds_at(
            ranking.index.to_numpy(), first.ranking["seed_place"].to_numpy()
        )
    by_market = equity = years = None
    if len(period.years) > 1:
        years = by_year(first.scores.runs, period.years, holding.runs, np.sort(order))
    if len(markets) > 1:
        by_market = first.by_market()
        ranking["markets_gaining"] = (by_market["net_profit"] > 0).groupby(level=0).sum()
        if ranking["status"].iloc[0] != "diverged":
            equity = scorer.equity(first.lineup, best, first.ranking["seed_place"].iloc[0])
    return SweepResult(
        grid=grid,
        options=options,
        markets=markets,
        period=period,
        has_strategy=scorer.appraiser.strategy is not None,
        runs=first.runs(),
        ranking=ranking,
        scenarios=scenarios,
        leading=scenarios[leading],
        verdict=verdict,
        controls=controls,
        by_market=by_market,
        equity=equity,
        years=years,
        forward=_forward(later[0], best, stages) if later else None,
        notes=[*first.scores.notes, *skipped],
    )


def _judged(
    comparison: Comparison, scenarios: list[np.ndarray], leading: int, tried: int, stages: Stages
) -> list[Scenario]:
    grid, axes = comparison.grid, scenario_axes(comparison.grid)
    judged = {leading, *np.linspace(0, len(scenarios) - 1, MOST_JUDGED - 1).round().astype(int).tolist()}
    if len(scenarios) <= MOST_JUDGED:
        judged = set(range(len(scenarios)))
    ranks = comparison.ranking["rank"].sort_index().to_numpy()
    orders = [trials[ranks[trials].argsort()] for trials in scenarios]
    _, choice_of = grid.groups(choice_axes(grid))
    is_twin = choice_of == choice_of[orders[leading][0]]
    labels = grid.labels([order[0] for order in orders], axes) if axes else [""]
    return [
        Scenario(
            labels[i],
            order,
            comparison.verdict(np.sort(order), tried, stages) if i in judged else None,
            next(iter(order[is_twin[order]].tolist()), None),
        )
        for i, order in enumerate(orders)
    ]


def _forward(comparison: Comparison, chosen: int, stages: Stages) -> Forward:
    """The choice was made before these bars, so here it is the only trial tried."""
    holding = comparison.scorer.holding(comparison.lineup.terms_by_market(chosen))
    return Forward(
        comparison.period,
        comparison.ranking,
        summarize(holding, comparison.period).iloc[0],
        comparison.verdict(np.array([chosen]), 0, stages),
    )
