"""A whole sweep: cast every signal's votes, trade them, rank and judge the trials, and run controls."""

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.parallel import Stages, ignore, no_stages
from gansignal.settings import SweepSettings
from gansignal.study.sweeping import needs
from gansignal.study.sweeping.casting import Ballots
from gansignal.study.sweeping.comparison import Comparison
from gansignal.study.sweeping.conclusion import conclude
from gansignal.study.sweeping.controls import choose_controls
from gansignal.study.sweeping.execution import Workshop, open_runners
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.identity import identity_of
from gansignal.study.sweeping.lineup import Lineup
from gansignal.study.sweeping.periods import split
from gansignal.study.sweeping.result import SweepResult
from gansignal.study.sweeping.scenarios import scenarios_of
from gansignal.study.sweeping.scores import Scorer, rehearsal
from gansignal.study.sweeping.store import Store, open_store
from gansignal.study.sweeping.work import Appraiser
from gansignal.trading.terms import idle_settings

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy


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
            block = rehearsal(periods[0].markets[0], lineups[0], grid.seeds[0], strategy)
            Workshop(store, trading).run([block], ignore)
        ballots.cast(blocks, stages("Training"))

        comparisons = []
        for period, lineup in zip(periods, lineups, strict=True):
            scorer = Scorer(Workshop(store, trading), ballots, Appraiser(period, strategy), grid.seeds)
            scores = scorer.score(lineup, stages("Trading"))
            comparisons.append(Comparison.of(grid, scorer, lineup, scores, options.rank_by, leading_first))
        return conclude(list(markets), options, comparisons, scenarios, leading, stages)


def _refuse_idle_axes(markets: Sequence[Market], grid: Grid, strategy: "type[VoteStrategy] | None") -> None:
    """They would give equal rows under different labels."""
    switches, _ = grid.groups([name for name, values in grid.axes.items() if isinstance(values[0], bool)])
    idle = [idle_settings(market, grid.settings(trial), strategy) for market in markets for trial in switches]
    for name, values in grid.axes.items():
        if len(values) > 1 and all(name in reasons for reasons in idle):
            raise InputError(f"Varying {name} would change nothing, as {idle[0][name]}. Leave it out.")
