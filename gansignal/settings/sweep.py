"""How a grid of settings is run and ranked."""

import datetime
from dataclasses import dataclass

from gansignal.settings.declaration import Axes, setting
from gansignal.settings.group import Group

MAX_RUNS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class SweepSettings(Group):
    title = "Sweep"

    vary: Axes | None = setting(
        None,
        "A setting and its values, such as lr=0.01,0.02 or signal=all. The GAN's default is schedule=all.",
    )
    seeds: int = setting(32, "Seeds for every setting, counted up from seed.", least=1, most=MAX_RUNS)
    sample: int | None = setting(None, "Draw this many settings from the grid.", least=1, most=MAX_RUNS)
    rank_by: str = setting(
        "recovery_factor",
        "The figure that ranks settings.",
        choices=("recovery_factor", "net_profit", "sharpe"),
    )
    controls: bool = setting(True, "Also run the controls that the verdict is set beside.")
    forward: float | datetime.date | None = setting(
        None,
        "Rank before this date, or before this last share of the period, and test on the rest.",
        above=0,
        most=1,
    )
    tried: int = setting(
        0, "Settings tried in earlier sweeps, which the tests allow for.", least=0, most=10**9
    )
    jobs: int | None = setting(
        None, "Tasks to run at once; one for each core by default.", least=1, most=4096
    )
    scheduler: str | None = setting(None, "The address of a Dask scheduler to run the tasks on.")
