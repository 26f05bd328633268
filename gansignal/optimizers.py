"""Optimizers: each is one update rule with explicit state, as optax defines it.

A rule takes one parameter's gradient, its two accumulators (zero at first) and the count of updates,
this one included. It returns the direction that the rate multiplies, and the new accumulators.
Rules are plain arithmetic, so the same text runs on floats and, compiled, on vector lanes.
"""

from collections.abc import Callable
from math import sqrt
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


def unbias(decay: float, count: int) -> float:
    """What corrects a running mean for having begun at zero."""
    settled = count * (1 - decay) > 40  # the power is below float64's resolution, and slow to take
    return 1.0 if settled else 1 / (1 - decay ** float(count))


def moments(gradient: Value, mean: Value, square: Value, count: int) -> Update:
    """Adam's divisor, and its running means of the gradient and of its square."""
    square = 0.999 * square + 0.001 * gradient * gradient
    return sqrt(square * unbias(0.999, count)) + EPSILON, 0.9 * mean + 0.1 * gradient, square


@optimizer(gan_lr=0.02, fit_lr=0.05)
def sgd(gradient: Value, first: Value, second: Value, count: int) -> Update:
    """Follow the gradient."""
    return gradient, first, second


@optimizer(gan_lr=0.001, fit_lr=0.005)
def rmsprop(gradient: Value, first: Value, square: Value, count: int) -> Update:
    """Divide by the root of a running mean of squares (Tieleman and Hinton, 2012)."""
    square = 0.9 * square + 0.1 * gradient * gradient
    return gradient / sqrt(square + EPSILON), first, square


@optimizer(gan_lr=0.05, fit_lr=0.1)
def adagrad(gradient: Value, first: Value, total: Value, count: int) -> Update:
    """Divide by the root of the sum of all squares so far (Duchi, Hazan and Singer, 2011)."""
    total = total + gradient * gradient
    return gradient / sqrt(total + EPSILON), first, total


@optimizer(gan_lr=0.001, fit_lr=0.01)
def adam(gradient: Value, mean: Value, square: Value, count: int) -> Update:
    """A running mean over the root of a running mean of squares, both unbiased (Kingma and Ba, 2015)."""
    divisor, mean, square = moments(gradient, mean, square, count)
    return mean * unbias(0.9, count) / divisor, mean, square


@optimizer(gan_lr=0.1, fit_lr=1.0)
def adadelta(gradient: Value, step_square: Value, square: Value, count: int) -> Update:
    """Scale by the ratio of recent steps to recent gradients (Zeiler, 2012)."""
    square = 0.95 * square + 0.05 * gradient * gradient
    step = gradient * sqrt((step_square + 1e-6) / (square + 1e-6))
    return step, 0.95 * step_square + 0.05 * step * step, square


@optimizer(gan_lr=0.001, fit_lr=0.01)
def nadam(gradient: Value, mean: Value, square: Value, count: int) -> Update:
    """Adam with the mean taken one step ahead (Dozat, 2016)."""
    divisor, mean, square = moments(gradient, mean, square, count)
    ahead = mean * (0.9 * unbias(0.9, count + 1)) + gradient * (0.1 * unbias(0.9, count))
    return ahead / divisor, mean, square
