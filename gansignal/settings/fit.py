"""How a regression network is fitted to a table."""

from dataclasses import dataclass

from gansignal.optimizers import OPTIMIZERS
from gansignal.settings.declaration import setting
from gansignal.settings.model import MAX_SEED
from gansignal.settings.schedule import ScheduleSettings

ACTIVATIONS = ("relu", "softplus", "tanh", "sigmoid")


@dataclass(frozen=True, kw_only=True)
class FitSettings(ScheduleSettings):
    title = "Fit"

    target: str | None = setting(None, "The column to predict from all the others.")
    exclude: tuple[str, ...] = setting((), "Columns to leave out of the inputs.")
    include: tuple[str, ...] = setting((), "Columns to keep as inputs, though they look like row numbers.")
    encoding: str | None = setting(None, "A text file's encoding, such as cp1252; detected by default.")
    hidden: tuple[int, ...] = setting((5,), "Units in each hidden layer.", least=1, most=1024)
    activation: str = setting("relu", "The hidden units' activation.", choices=ACTIVATIONS)
    optimizer: tuple[str, ...] = setting(
        tuple(OPTIMIZERS), "The update rules to compare.", choices=OPTIMIZERS
    )
    epochs: int = setting(100, "Passes over the training rows.", least=1, most=10_000)
    batch_size: int | str = setting(32, "Rows to an update.", least=1, choices=("full",))
    folds: int | None = setting(None, "Also cross-validate on this many folds.", least=2, most=100)
    seed: int = setting(0, "Decides the held-out rows and the first weights.", least=0, most=MAX_SEED)
    seeds: int = setting(1, "Repeat on this many seeds, and report the medians too.", least=1, most=256)
