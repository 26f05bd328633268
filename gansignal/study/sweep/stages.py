"""A whole sweep: check what it needs, cast every signal's votes, trade them, and conclude."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from gansignal.errors import InputError
from gansignal.markets.market import Market
from gansignal.parallel import Stages, core_count, no_stages
from gansignal.settings import SweepSettings
from gansignal.study.sweep.appraisal import Appraiser
from gansignal.study.sweep.controls import choose_controls, plan_for
from gansignal.study.sweep.grid import Grid
from gansignal.study.sweep.periods import Period, split_periods
from gansignal.study.sweep.plan import Plan
from gansignal.study.sweep.ranking import RankedGrid
from gansignal.study.sweep.result import SweepResult, conclude
from gansignal.study.sweep.saved_votes import SavedVotes
from gansignal.study.sweep.scorer import Scorer, rehearsal
from gansignal.study.sweep.store import Store
from gansignal.study.sweep.workers import Task, open_workers
from gansignal.study.workload import announce, require_memory
from gansignal.trading.terms import idle_settings

if TYPE_CHECKING:
    from gansignal.trading.strategy import VoteStrategy

# Time and memory are estimated from these rough constants, and not measured as the sweep runs.
_LEDGER_SECONDS, _STRATEGY_SECONDS = 5e-8, 6e-5  # for one bar of one run
_RUN_BYTES, _RUN_BYTES_A_MARKET, _RUN_BYTES_A_YEAR = 1200, 80, 48  # its figures, and their text in the files
_TRIAL_BYTES, _TRIAL_BYTES_A_MARKET, _SPAN_BYTES = 2000, 600, 16
_TASK_BYTES_A_BAR = 3000


def sweep(
    markets: Sequence[Market],
    grid: Grid,
    options: SweepSettings,
    strategy: "type[VoteStrategy] | None",
    store: Store,
    stages: Stages = no_stages,
) -> SweepResult:
    """Results go to the `store` as they come, and those that it holds are not worked out again."""
    has_strategy, cores = strategy is not None, min(options.jobs or core_count(), core_count())
    _refuse_idle_axes(markets, grid, strategy)
    periods = split_periods(markets, options.forward, len(grid))
    _require_memory(grid, periods, cores)
    plans = [Plan.of(grid, period.markets) for period in periods]

    with open_workers(store, options, has_strategy) as (casting, trading):
        votes = SavedVotes(casting, markets, keeps_columns=has_strategy)
        tasks = votes.missing(plans[0])
        if not options.scheduler:  # a cluster's size is not ours to know
            control_tasks, control_runs = _likely_controls(grid, plans[0], votes, options)
            runs = int(grid.runs_by_trial.sum()) + control_runs
            _announce_time(tasks + control_tasks, runs, periods, has_strategy, cores)
        first_run = rehearsal(periods[0].markets[0], plans[0], strategy) if strategy else None
        votes.cast(tasks, stages("Training"), first_run)

        scorers = [Scorer(trading, votes, Appraiser(period, strategy)) for period in periods]
        ranked, *later = (
            RankedGrid.of(grid, plan, scorer, options.rank_by, stages("Trading"))
            for plan, scorer in zip(plans, scorers, strict=True)
        )
        return conclude(list(markets), options, ranked, later[0] if later else None, stages)


def _refuse_idle_axes(markets: Sequence[Market], grid: Grid, strategy: "type[VoteStrategy] | None") -> None:
    """They would give equal rows under different labels."""
    switches, _ = grid.groups([name for name, values in grid.axes.items() if isinstance(values[0], bool)])
    idle = [idle_settings(market, grid.settings(trial), strategy) for market in markets for trial in switches]
    for name, values in grid.axes.items():
        if len(values) > 1 and all(name in reasons for reasons in idle):
            raise InputError(f"Varying {name} would change nothing, as {idle[0][name]}. Leave it out.")


def _require_memory(grid: Grid, periods: Sequence[Period], cores: int) -> None:
    needed = 0
    for period in periods:
        markets = len(period.markets)
        a_run = _RUN_BYTES + markets * _RUN_BYTES_A_MARKET + len(period.years) * _RUN_BYTES_A_YEAR
        a_trial = _TRIAL_BYTES + markets * (_TRIAL_BYTES_A_MARKET + period.span_count * _SPAN_BYTES)
        needed += len(grid) * (len(grid.seeds) * a_run + a_trial)
        needed += cores * len(period.calendar) * _TASK_BYTES_A_BAR
    require_memory(needed, "Use fewer seeds, markets or --jobs, or draw some of the settings with --sample.")


def _likely_controls(
    grid: Grid, plan: Plan, votes: SavedVotes, options: SweepSettings
) -> tuple[list[Task], int]:
    """Their casting, and how many runs they have, if the trials rank in the grid's order."""
    scenarios, leading = grid.scenarios()
    controls = choose_controls(grid, plan, scenarios[leading], options.controls).values()
    with_own_votes = [control for control in controls if not control.delay]
    return votes.missing(plan_for(with_own_votes, plan)), len(controls) * len(grid.seeds)


def _announce_time(
    casting: Sequence[Task], runs: int, periods: Sequence[Period], has_strategy: bool, cores: int
) -> None:
    busy_cores = max(1, min(cores, len(casting)))
    training = sum(task.share for task in casting) * cores / busy_cores
    bars = runs * sum(period.bar_count for period in periods)
    announce(training + bars * (_STRATEGY_SECONDS if has_strategy else _LEDGER_SECONDS), cores)
