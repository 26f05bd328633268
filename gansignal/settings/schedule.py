"""How the learning rate changes over the epochs."""

import inspect
import math
from dataclasses import dataclass
from typing import Any

from gansignal.errors import InputError
from gansignal.schedules import SCHEDULES
from gansignal.settings.declaration import setting
from gansignal.settings.group import Group
from gansignal.settings.users_object import UsersObject


@dataclass(frozen=True, kw_only=True)
class ScheduleSettings(Group):
    title = "Learning rate"

    schedule: str | UsersObject = setting("fixed", "How the rate changes over the epochs.", choices=SCHEDULES)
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
        formula = self.schedule.value if isinstance(self.schedule, UsersObject) else SCHEDULES[self.schedule]
        lr = self.lr or default_lr
        min_lr = lr / 100 if self.min_lr is None else self.min_lr
        known = vars(self) | {"lr": lr, "min_lr": min_lr}
        arguments = {name: known[name] for name in self._settings_taken_by(formula)}
        if "min_lr" in arguments and min_lr > lr:
            raise InputError(f"min_lr {min_lr:g} is above lr {lr:g}: lower min_lr or raise lr.")
        return tuple(self._as_rate(formula(epoch, **arguments), epoch) for epoch in range(self.epochs))

    def _settings_taken_by(self, formula: Any) -> list[str]:
        if not callable(formula):
            raise InputError(
                f"schedule cannot be {formula!r}: it must be a name, or a function of the epoch."
            )
        parameters = list(inspect.signature(formula).parameters.values())
        needed = [parameter for parameter in parameters[1:] if parameter.default is parameter.empty]
        named = [parameter.name for parameter in needed if parameter.kind is not parameter.VAR_KEYWORD]
        if not parameters or set(named) - vars(self).keys():
            raise InputError(
                f"The schedule {self.schedule} must take the epoch, and then settings by their names, "
                "as in lambda epoch, epochs, lr: lr * (1 - epoch / epochs)."
            )
        return named

    def _as_rate(self, given: Any, epoch: int) -> float:
        if not (hasattr(given, "__float__") and 0 <= float(given) < math.inf):
            raise InputError(
                f"The schedule {self.schedule} gives {given!r} at epoch {epoch}: a rate must be 0 or more."
            )
        return float(given)
