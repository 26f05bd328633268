"""The Python interface, which the commands call too.

`prices` is a DataFrame of bars or a Series of closes, and all of it is the period unless the settings
give a start or an end. Without it, the settings name the prices, as they do on the command line.
Each function imports what it needs, so that none pays for another's libraries.
"""

from gansignal.api.backtest import compute_votes, run_backtest, run_fit, write_report
from gansignal.api.sweep import run_sweep, sweep_grid
from gansignal.api.vote import next_vote

__all__ = ["compute_votes", "next_vote", "run_backtest", "run_fit", "run_sweep", "sweep_grid", "write_report"]
