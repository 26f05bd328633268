"""Optimizers: each is one update rule with explicit state, as optax defines it.

A rule takes one parameter's gradient, its two accumulators (zero at first) and the count of updates,
this one included. It returns the direction that the rate multiplies, and the new accumulators.
Rules are plain arithmetic, so the same text runs on floats and, compiled, on vector lanes.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

Value = Any
Update = tuple[Value, Value, Value]
Rule = Callable[[Value, Value, Value, int], Update]

EPSILON = 1e-8


class Optimizer(NamedTuple):
    rule: Rule
    gan_lr: float
    fit_lr: float


OPTIMIZERS: dict[str, Optimizer] = {}


def optimizer(*, gan_lr: float, fit_lr: float) -> Callable[[Rule], Rule]:
    """Offer a rule everywhere, with its default rates for the GAN and for regression."""

    def register(rule: Rule) -> Rule:
        OPTIMIZERS[rule.__name__] = Optimizer(rule, gan_lr, fit_lr)
        return rule

    return register


@optimizer(gan_lr=0.02, fit_lr=0.03)
def sgd(gradient: Value, first: Value, second: Value, count: int) -> Update:
    """Follow the gradient."""
    return gradient, first, second


@optimizer(gan_lr=0.001, fit_lr=0.005)
def rmsprop(gradient: Value, first: Value, square: Value, count: int) -> Update:
    """Divide by the root of a running mean of squares (Tieleman and Hinton, 2012)."""
    square = 0.9 * square + 0.1 * gradient * gradient
    return gradient / (square + EPSILON) ** 0.5, first, square


@optimizer(gan_lr=0.05, fit_lr=0.1)
def adagrad(gradient: Value, first: Value, total: Value, count: int) -> Update:
    """Divide by the root of the sum of all squares so far (Duchi, Hazan and Singer, 2011)."""
    total = total + gradient * gradient
    return gradient / (total + EPSILON) ** 0.5, first, total


@optimizer(gan_lr=0.001, fit_lr=0.005)
def adam(gradient: Value, mean: Value, square: Value, count: int) -> Update:
    """A running mean over the root of a running mean of squares, both unbiased (Kingma and Ba, 2015)."""
    mean = 0.9 * mean + 0.1 * gradient
    square = 0.999 * square + 0.001 * gradient * gradient
    spread = (square * (1 / (1 - 0.999 ** float(count)))) ** 0.5
    return mean * (1 / (1 - 0.9 ** float(count))) / (spread + EPSILON), mean, square


@optimizer(gan_lr=0.1, fit_lr=1.0)
def adadelta(gradient: Value, step_square: Value, square: Value, count: int) -> Update:
    """Scale by the ratio of recent steps to recent gradients (Zeiler, 2012)."""
    square = 0.95 * square + 0.05 * gradient * gradient
    step = gradient * ((step_square + 1e-6) / (square + 1e-6)) ** 0.5
    return step, 0.95 * step_square + 0.05 * step * step, square


@optimizer(gan_lr=0.001, fit_lr=0.005)
def nadam(gradient: Value, mean: Value, square: Value, count: int) -> Update:
    """Adam with the mean taken one step ahead (Dozat, 2016)."""
    mean = 0.9 * mean + 0.1 * gradient
    square = 0.999 * square + 0.001 * gradient * gradient
    spread = (square * (1 / (1 - 0.999 ** float(count)))) ** 0.5
    ahead = mean * (0.9 / (1 - 0.9 ** (count + 1.0))) + gradient * (0.1 / (1 - 0.9 ** float(count)))
    return ahead / (spread + EPSILON), mean, square
