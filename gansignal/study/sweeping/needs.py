"""The time and the memory that a sweep will take, roughly. They are counted, not measured as it runs."""

from collections.abc import Sequence

from gansignal.parallel import core_count
from gansignal.settings import SweepSettings
from gansignal.study.sweeping.execution import Block
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.periods import Period
from gansignal.study.workload import announce, require_memory

_LEDGER_SECONDS, _STRATEGY_SECONDS = 5e-8, 6e-5  # for one bar of one run
_RUN_BYTES, _RUN_BYTES_A_MARKET, _RUN_BYTES_A_YEAR = 1200, 80, 48  # its figures, and their text in the files
_TRIAL_BYTES, _TRIAL_BYTES_A_MARKET, _SPAN_BYTES = 2000, 600, 16
_BLOCK_BYTES_A_BAR = 3000


def require_room(grid: Grid, periods: Sequence[Period], options: SweepSettings) -> None:
    needed = 0
    for period in periods:
        markets = len(period.markets)
        a_run = _RUN_BYTES + markets * _RUN_BYTES_A_MARKET + len(period.years) * _RUN_BYTES_A_YEAR
        a_trial = _TRIAL_BYTES + markets * (_TRIAL_BYTES_A_MARKET + period.span_count * _SPAN_BYTES)
        needed += len(grid) * (len(grid.seeds) * a_run + a_trial)
        needed += _cores(options) * len(period.calendar) * _BLOCK_BYTES_A_BAR
    require_memory(needed, "Use fewer seeds, markets or --jobs, or draw some of the settings with --sample.")


def announce_time(
    casting: Sequence[Block], runs: int, periods: Sequence[Period], has_strategy: bool, options: SweepSettings
) -> None:
    if options.scheduler:  # a cluster's size is not ours to know
        return
    cores = _cores(options)
    training = sum(block.share for block in casting) * cores / max(1, min(cores, len(casting)))
    bars = runs * sum(period.bar_count for period in periods)
    announce(training + bars * (_STRATEGY_SECONDS if has_strategy else _LEDGER_SECONDS), cores)


def _cores(options: SweepSettings) -> int:
    return min(options.jobs or core_count(), core_count())
