"""How a grid of settings is run and ranked."""

from dataclasses import dataclass

from gansignal.settings.declaration import Axes, setting
from gansignal.settings.group import Group

MAX_RUNS = 1_000_000


@dataclass(frozen=True, kw_only=True)
class SweepSettings(Group):
    title = "Sweep"

    vary: Axes | None = setting(
        None, "A setting and its values, such as lr=0.01,0.02 or optimizer=all; schedule=all by default."
    )
    seeds: int = setting(32, "Seeds for every setting, counted up from seed.", least=1, most=MAX_RUNS)
    sample: int | None = setting(None, "Draw this many settings from the grid.", least=1, most=MAX_RUNS)
    rank_by: str = setting(
        "recovery_factor",
        "The figure that ranks settings.",
        choices=("recovery_factor", "net_profit", "sharpe"),
    )
    controls: bool = setting(True, "Also run the controls that the verdict is set beside.")
    jobs: int | None = setting(
        None, "Blocks to run at once; one for each core by default.", least=1, most=4096
    )
    scheduler: str | None = setting(None, "The address of a Dask scheduler to run the blocks on.")
