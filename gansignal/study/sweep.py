"""A whole sweep: cast every signal's votes, trade them, rank and judge the trials, and run controls."""

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.parallel import Stages, ignore, no_stages
from gansignal.settings import SweepSettings
from gansignal.study.sweeping import needs
from gansignal.study.sweeping.casting import Ballots
from gansignal.study.sweeping.comparison import Comparison, figure_name
from gansignal.study.sweeping.controls import choose_controls, run_controls
from gansignal.study.sweeping.execution import Workshop, open_runners
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.identity import identity_of
from gansignal.study.sweeping.lineup import Lineup
from gansignal.study.sweeping.periods import split
from gansignal.study.sweeping.ranking import summarize
from gansignal.study.sweeping.result import Forward, Scenario, SweepResult
from gansignal.study.sweeping.scenarios import choice_axes, scenario_axes, scenarios_of
from gansignal.study.sweeping.scores import Scorer, rehearsal
from gansignal.study.sweeping.store import Store, open_store
from gansignal.study.sweeping.work import Appraiser
from gansignal.study.sweeping.years import by_year
from gansignal.trading.terms import idle_settings

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

MOST_JUDGED = 10  # scenarios


def sweep(
    markets: Sequence[Market],
    grid: Grid,
    options: SweepSettings,
    strategy: "type[VoteStrategy] | None" = None,
    store: Store | None = None,
    stages: Stages = no_stages,
) -> SweepResult:
    """Results go to the `store` as they come, and those that it holds are not worked out again."""
    _refuse_idle_axes(markets, grid, strategy)
    periods = split(markets, options.forward, len(grid))
    needs.require_room(grid, periods, options)
    lineups = [Lineup.of(grid, period.markets) for period in periods]
    scenarios, leading = scenarios_of(grid)
    leading_first = [scenarios[leading], *scenarios[:leading], *scenarios[leading + 1 :]]

    with contextlib.ExitStack() as stack:
        store = store or stack.enter_context(open_store(None, identity_of(markets, grid, strategy)))
        casting, trading = stack.enter_context(open_runners(options, strategy is not None))
        ballots = Ballots(Workshop(store, casting), markets, keeps_columns=strategy is not None)
        blocks = ballots.missing(lineups[0].voters, grid.seeds)
        likely = choose_controls(grid, lineups[0], scenarios[leading], options.controls)
        later = ballots.missing([control.voter for control in likely if not control.voter.delay], grid.seeds)
        runs = int(grid.runs_by_trial.sum()) + len(likely) * len(grid.seeds)
        needs.announce_time(blocks + later, runs, periods, strategy is not None, options)
        if strategy and blocks:
            Workshop(store, trading).run(
                [rehearsal(periods[0].markets[0], lineups[0], grid.seeds[0], strategy)], ignore
            )
        ballots.cast(blocks, stages("Training"))

        comparisons = []
        for period, lineup in zip(periods, lineups, strict=True):
            scorer = Scorer(Workshop(store, trading), ballots, Appraiser(period, strategy), grid.seeds)
            scores = scorer.score(lineup, stages("Trading"))
            comparisons.append(Comparison.of(grid, scorer, lineup, scores, options.rank_by, leading_first))
        return _conclude(list(markets), options, comparisons, scenarios, leading, stages)


def _refuse_idle_axes(markets: Sequence[Market], grid: Grid, strategy: "type[VoteStrategy] | None") -> None:
    """They would give equal rows under different labels."""
    switches, _ = grid.groups([name for name, values in grid.axes.items() if isinstance(values[0], bool)])
    idle = [idle_settings(market, grid.settings(trial), strategy) for market in markets for trial in switches]
    for name, values in grid.axes.items():
        if len(values) > 1 and all(name in reasons for reasons in idle):
            raise InputError(f"Varying {name} would change nothing, as {idle[0][name]}. Leave it out.")


def _conclude(
    markets: list[Market],
    options: SweepSettings,
    comparisons: list[Comparison],
    scenario_trials: list[np.ndarray],
    leading: int,
    stages: Stages,
) -> SweepResult:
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
    by_market = equity = None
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
        years=by_year(first.scores.runs, period.years, holding.runs, np.sort(order))
        if len(period.years) > 1
        else None,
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
