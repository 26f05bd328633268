"""Applies an optimizer's rule to a network.

A network's state is four stretches of vectors, one after another: its parameters, the gradient summed so far,
and the rule's two accumulators.
"""

from collections.abc import Callable

import numpy as np

from gansignal import optimizers
from gansignal.compiler import inline, shared
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.vectors import Vectors

Descent = Callable[[int, Vectors, np.ndarray, Lanes, Lanes, int], None]

STATE_PARTS = 4
HUGE = 100  # a mean size of weight past which a training has diverged; sound ones stay near 1

inline(optimizers.unbias)
inline(optimizers.moments)


def first_descent_state(parameters: np.ndarray) -> np.ndarray:
    """The states of networks that begin at `parameters` (networks, parameters)."""
    return np.pad(parameters, [(0, 0), (0, (STATE_PARTS - 1) * parameters.shape[1])]).astype(np.float32)


def optimizer_index(name: str) -> int:
    return list(optimizers.OPTIMIZERS).index(name)


@inline
def _no_rule(optimizer: int, state: Vectors, mask: np.ndarray, rate: Lanes, decay: Lanes, count: int) -> None:
    pass


def _with_rule(index: int, rule: optimizers.Rule, otherwise: Descent) -> Descent:
    """Each rule gets a loop of its own, so that one kernel serves them all and the choice costs nothing."""
    inline(rule)

    def descend(
        optimizer: int, state: Vectors, mask: np.ndarray, rate: Lanes, decay: Lanes, count: int
    ) -> None:
        if optimizer != index:
            otherwise(optimizer, state, mask, rate, decay, count)
            return
        size = len(mask)
        gradients, first, second = state + size, state + 2 * size, state + 3 * size
        for i in range(size):
            gradient = fma(decay * mask[i], state[i], gradients[i])
            direction, first[i], second[i] = rule(gradient, first[i], second[i], count)
            state[i] = fma(-rate, direction, state[i])
            gradients[i] = 0.0

    descend.__qualname__ = f"descend_{rule.__name__}"
    return shared(descend)


descend: Descent = _no_rule
for _index, _optimizer in enumerate(optimizers.OPTIMIZERS.values()):
    descend = _with_rule(_index, _optimizer.rule, descend)
