"""Applies an optimizer's rule to a network.

A network's state is four stretches of vectors, one after another: its parameters, the gradient summed so far,
and the rule's two accumulators.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gansignal import optimizers
from gansignal.compiler import inline, shared
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.layers import layer_size
from gansignal.learning.vectors import Vectors

STATE_PARTS = 4
HUGE = 100  # a mean size of weight past which a training has diverged; sound ones stay near 1

inline(optimizers.correction)
inline(optimizers.unbias_at)
inline(optimizers.moments)


def first_descent_state(parameters: np.ndarray) -> np.ndarray:
    """The states of networks that begin at `parameters` (networks, parameters)."""
    return np.pad(parameters, [(0, 0), (0, (STATE_PARTS - 1) * parameters.shape[1])]).astype(np.float32)


def optimizer_index(name: str) -> int:
    return list(optimizers.OPTIMIZERS).index(name)


class Step(NamedTuple):
    """What one update of a network takes, besides its gradient."""

    optimizer: int
    size: int  # the network's parameters
    rate: Lanes
    decay: Lanes
    unbias: optimizers.Unbias


def _with_rule(
    index: int, rule: optimizers.Rule, others: tuple[Callable, Callable]
) -> tuple[Callable, Callable]:
    """Each rule gets loops of its own, so that one kernel serves them all and the choice costs nothing."""
    inline(rule)
    other_batch, other_sample = others

    def move(step: Step, parameter: Vectors, gradient: Lanes) -> None:
        first, second = parameter + 2 * step.size, parameter + 3 * step.size
        direction, first[0], second[0] = rule(gradient, first[0], second[0], step.unbias)
        parameter[0] = fma(-step.rate, direction, parameter[0])

    def on_batch(step: Step, state: Vectors, mask: np.ndarray) -> None:
        if step.optimizer != index:
            other_batch(step, state, mask)
            return
        for i in range(step.size):
            move(step, state + i, fma(step.decay * mask[i], state[i], state[step.size + i]))
            state[step.size + i] = 0.0

    def on_sample(
        step: Step,
        layer: Vectors,
        errors: Vectors,
        units: int,
        inputs: Vectors,
        input_count: int,
        biased: int,
    ) -> None:
        if step.optimizer != index:
            other_sample(step, layer, errors, units, inputs, input_count, biased)
            return
        for unit in range(units):
            row, error = layer + layer_size(input_count, unit), errors[unit]
            for i in range(input_count):
                move(step, row + i, fma(step.decay, row[i], error * inputs[i]))
            if biased > 0:
                move(step, row + input_count, error)

    for function in (move, on_batch, on_sample):
        function.__qualname__ = f"{function.__name__}_{rule.__name__}"
    inline(move)
    return inline(on_batch), inline(on_sample)


@inline
def _no_rule(step: Step, *_: Any) -> None:
    pass


_on_batch: Callable[..., None] = _no_rule
_on_sample: Callable[..., None] = _no_rule
for _index, _optimizer in enumerate(optimizers.OPTIMIZERS.values()):
    _on_batch, _on_sample = _with_rule(_index, _optimizer.rule, (_on_batch, _on_sample))


@shared
def descend(step: Step, state: Vectors, mask: np.ndarray) -> None:
    """Update a network by the gradient summed in its state, and clear that. `mask` is 1 at the weights."""
    _on_batch(step, state, mask)


@shared
def descend_layer(
    step: Step, layer: Vectors, errors: Vectors, units: int, inputs: Vectors, input_count: int, biased: int
) -> None:
    """Update a layer by one sample's gradient. The products then fill the waits for the rule's root."""
    _on_sample(step, layer, errors, units, inputs, input_count, biased)
