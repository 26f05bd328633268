"""How the learning rate changes over the epochs."""

import inspect
from dataclasses import dataclass

from gansignal.errors import InputError
from gansignal.schedules import SCHEDULES
from gansignal.settings.declaration import setting
from gansignal.settings.group import Group


@dataclass(frozen=True, kw_only=True)
class ScheduleSettings(Group):
    title = "Learning rate"

    schedule: str = setting("fixed", "How the rate changes over the epochs.", choices=SCHEDULES)
    epochs: int = setting(10, "Passes over the samples, at every bar.", least=1, most=1000)
    lr: float | None = setting(None, "The learning rate; the optimizer's own by default.", above=0, most=1e6)
    min_lr: float | None = setting(None, "The floor of cosines and cycles; lr / 100 by default.", least=0)
    step_factor: float = setting(0.5, "What the step schedule multiplies the rate by.", above=0, most=1)
    step_epochs: int = setting(3, "Epochs between the step schedule's drops.", least=1)
    decay_rate: float = setting(0.1, "How fast exponential and inverse-time fall.", least=0, most=100)
    power: float = setting(0.5, "The polynomial schedule's exponent.", above=0, most=100)
    cycle_epochs: int | None = setting(
        None, "A cycle's length; all epochs for cyclical, 4 for triangular2, 5 for warm-restarts.", least=2
    )

    def rates_from(self, default_lr: float) -> tuple[float, ...]:
        """The rate at each epoch."""
        formula = SCHEDULES[self.schedule]
        lr = self.lr or default_lr
        min_lr = lr / 100 if self.min_lr is None else self.min_lr
        known = vars(self) | {"lr": lr, "min_lr": min_lr}
        own = {name: known[name] for name in list(inspect.signature(formula).parameters)[1:]}
        if "min_lr" in own and min_lr > lr:
            raise InputError(f"min_lr {min_lr:g} is above lr {lr:g}: lower min_lr or raise lr.")
        return tuple(formula(epoch, **own) for epoch in range(self.epochs))
