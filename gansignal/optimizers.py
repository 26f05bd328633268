"""Optimizers: each is one update rule with explicit state, as optax defines it.

A rule takes one parameter's gradient, its two accumulators (zero at first) and Adam's corrections for this
update. It returns the direction that the rate multiplies, and the new accumulators.
Rules are plain arithmetic, so the same text runs on floats and, compiled, on vector lanes.
"""

from collections.abc import Callable
from math import sqrt
from typing import Any, NamedTuple

Value = Any
Update = tuple[Value, Value, Value]

EPSILON = 1e-8
MEAN_DECAY, SQUARE_DECAY = 0.9, 0.999  # Adam's


class Unbias(NamedTuple):
    """The factors that correct Adam's running means for having begun at zero."""

    mean: float
    next_mean: float
    square: float


Rule = Callable[[Value, Value, Value, Unbias], Update]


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


def correction(decay: float, count: int) -> float:
    settled = count * (1 - decay) > 40  # the power is below float64's resolution, and slow to take
    return 1.0 if settled else 1 / (1 - decay ** float(count))


def unbias_at(count: int) -> Unbias:
    """For a network's count-th update, from 1."""
    return Unbias(
        correction(MEAN_DECAY, count), correction(MEAN_DECAY, count + 1), correction(SQUARE_DECAY, count)
    )


def moments(gradient: Value, mean: Value, square: Value, unbias: Unbias) -> Update:
    """Adam's divisor, and its running means of the gradient and of its square."""
    mean = MEAN_DECAY * mean + (1 - MEAN_DECAY) * gradient
    square = SQUARE_DECAY * square + (1 - SQUARE_DECAY) * gradient * gradient
    return sqrt(square * unbias.square) + EPSILON, mean, square


@optimizer(gan_lr=0.02, fit_lr=0.05)
def sgd(gradient: Value, first: Value, second: Value, unbias: Unbias) -> Update:
    """Follow the gradient."""
    return gradient, first, second


@optimizer(gan_lr=0.001, fit_lr=0.005)
def rmsprop(gradient: Value, first: Value, square: Value, unbias: Unbias) -> Update:
    """Divide by the root of a running mean of squares (Tieleman and Hinton, 2012)."""
    square = 0.9 * square + 0.1 * gradient * gradient
    return gradient / sqrt(square + EPSILON), first, square


@optimizer(gan_lr=0.05, fit_lr=0.1)
def adagrad(gradient: Value, first: Value, total: Value, unbias: Unbias) -> Update:
    """Divide by the root of the sum of all squares so far (Duchi, Hazan and Singer, 2011)."""
    total = total + gradient * gradient
    return gradient / sqrt(total + EPSILON), first, total


@optimizer(gan_lr=0.001, fit_lr=0.01)
def adam(gradient: Value, mean: Value, square: Value, unbias: Unbias) -> Update:
    """A running mean over the root of a running mean of squares, both unbiased (Kingma and Ba, 2015)."""
    divisor, mean, square = moments(gradient, mean, square, unbias)
    return mean * unbias.mean / divisor, mean, square


@optimizer(gan_lr=0.1, fit_lr=1.0)
def adadelta(gradient: Value, step_square: Value, square: Value, unbias: Unbias) -> Update:
    """Scale by the ratio of recent steps to recent gradients (Zeiler, 2012)."""
    newest = 0.05 * gradient * gradient
    square = 0.95 * square + newest
    ratio = (step_square + 1e-6) / (square + 1e-6)
    return gradient * sqrt(ratio), 0.95 * step_square + newest * ratio, square


@optimizer(gan_lr=0.001, fit_lr=0.01)
def nadam(gradient: Value, mean: Value, square: Value, unbias: Unbias) -> Update:
    """Adam with the mean taken one step ahead (Dozat, 2016)."""
    divisor, mean, square = moments(gradient, mean, square, unbias)
    ahead = mean * (MEAN_DECAY * unbias.next_mean) + gradient * ((1 - MEAN_DECAY) * unbias.mean)
    return ahead / divisor, mean, square
