"""Learning-rate schedules: each is a pure function from the epoch, counted from 0, to a rate.

A schedule's other parameters are settings, matched by name. `@schedule` offers it everywhere.
"""

import math
from collections.abc import Callable

Schedule = Callable[..., float]
SCHEDULES: dict[str, Schedule] = {}


def schedule(function: Schedule) -> Schedule:
    SCHEDULES[function.__name__.replace("_", "-")] = function
    return function


@schedule
def fixed(epoch: int, lr: float) -> float:
    """lr"""
    return lr


@schedule
def step(epoch: int, lr: float, step_factor: float, step_epochs: int) -> float:
    """lr x step_factor ^ floor(e / step_epochs)"""
    return lr * step_factor ** (epoch // step_epochs)


@schedule
def exponential(epoch: int, lr: float, decay_rate: float) -> float:
    """lr x exp(-decay_rate x (e + 1))"""
    return lr * math.exp(-decay_rate * (epoch + 1))


@schedule
def polynomial(epoch: int, epochs: int, lr: float, power: float) -> float:
    """lr x (1 - e / E) ^ power"""
    return lr * (1 - epoch / epochs) ** power


@schedule
def inverse_time(epoch: int, lr: float, decay_rate: float) -> float:
    """The previous epoch's rate / (1 + decay_rate x e), from lr."""
    return lr / math.prod(1 + decay_rate * earlier for earlier in range(epoch + 1))


@schedule
def cosine(epoch: int, epochs: int, lr: float, min_lr: float) -> float:
    """min_lr + (lr - min_lr) x (1 + cos(pi e / E)) / 2 (Loshchilov and Hutter, 2017)."""
    return min_lr + (lr - min_lr) * (1 + math.cos(math.pi * epoch / epochs)) / 2


@schedule
def cyclical(epoch: int, epochs: int, lr: float, min_lr: float, cycle_epochs: int | None) -> float:
    """A triangle from min_lr up to lr and back every T epochs, E by default (Smith, 2017)."""
    length = cycle_epochs or epochs
    return min_lr + (lr - min_lr) * (1 - abs(2 * (epoch % length) / length - 1))


@schedule
def triangular2(epoch: int, lr: float, min_lr: float, cycle_epochs: int | None) -> float:
    """Cyclical, with the swing halved in each later cycle; T is 4 by default (Smith, 2017)."""
    length = cycle_epochs or 4
    peak = min_lr + (lr - min_lr) * 0.5 ** (epoch // length)
    return cyclical(epoch, length, peak, min_lr, length)


@schedule
def warm_restarts(epoch: int, lr: float, min_lr: float, cycle_epochs: int | None) -> float:
    """Cosine, starting again every T epochs, 5 by default (Loshchilov and Hutter, 2017)."""
    length = cycle_epochs or 5
    return cosine(epoch % length, length, lr, min_lr)


@schedule
def one_cycle(epoch: int, epochs: int, lr: float, min_lr: float) -> float:
    """A line from min_lr up to lr at epoch floor(0.3 E), then cosine over the rest (Smith, 2018)."""
    peak = 3 * epochs // 10
    if epoch < peak:
        return min_lr + (lr - min_lr) * epoch / peak
    return cosine(epoch - peak, epochs - peak, lr, min_lr)
