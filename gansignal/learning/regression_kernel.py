"""The training loop of a regression network of any depth, compiled, for a block of trainings."""

from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.activations import relu, sigmoid, softplus, tanh
from gansignal.learning.descent import Step, descend
from gansignal.learning.fixed import Fixed
from gansignal.learning.lanes import Lanes, fma, pool
from gansignal.learning.layers import add_gradient, dense, layer_size, pass_back
from gansignal.learning.processor import FLUSH_DENORMALS, swap_float_mode
from gansignal.learning.vectors import Vectors, vectors_of
from gansignal.optimizers import unbias_at
from gansignal.settings.fit import ACTIVATIONS

_RELU, _SOFTPLUS, _TANH = map(ACTIVATIONS.index, ("relu", "softplus", "tanh"))


class RegressionBlock(NamedTuple):
    """From `state` on, arrays have the lanes on their last axis."""

    width: Fixed
    pooled: bool  # whether the lanes are copies of one network, which share out each batch
    training_steps: int
    batch_steps: int
    sizes: np.ndarray  # of the layers, inputs first
    weight_mask: np.ndarray
    activation: int
    optimizer: int
    state: np.ndarray
    values: np.ndarray  # of every unit, layer after layer
    slopes: np.ndarray


def learn(
    block: RegressionBlock,
    table: np.ndarray,
    order: np.ndarray,
    begin: int,
    end: int,
    epoch: int,
    rate: float,
) -> None:
    """Train on a stretch of an epoch's `order` of steps. A batch may carry on in the next call."""
    float_mode = swap_float_mode(FLUSH_DENORMALS)
    state, inputs, size = vectors_of(block.state, block.width), block.sizes[0], block.batch_steps
    gradient, zero = state + len(block.weight_mask), 0.0 * vectors_of(table, block.width)[0]
    for i in range(begin, end):
        batch = i // size
        count = min(size, len(order) - batch * size)
        row = vectors_of(table, block.width) + order[i] * (inputs + 2)
        weight = row[inputs + 1] if block.pooled else zero + 1.0 / count
        _backward(block, gradient, (_forward(block, row) - row[inputs]) * weight)
        if i + 1 == batch * size + count:
            for parameter in range(len(block.weight_mask) * block.pooled):
                gradient[parameter] = pool(gradient[parameter])
            updates = epoch * ((len(order) + size - 1) // size) + batch + 1
            step = Step(block.optimizer, len(block.weight_mask), zero + rate, zero, unbias_at(updates))
            descend(step, state, block.weight_mask)
    swap_float_mode(float_mode)


def measure(block: RegressionBlock, table: np.ndarray, begin: int, end: int, losses: np.ndarray) -> None:
    """Add the weighted squared errors of a stretch of steps to the training and the held-out loss."""
    inputs, totals = block.sizes[0], vectors_of(losses, block.width)
    for i in range(begin, end):
        row = vectors_of(table, block.width) + i * (inputs + 2)
        error = _forward(block, row) - row[inputs]
        part = int(i >= block.training_steps)
        totals[part] = fma(error * error, row[inputs + 1], totals[part])


@inline
def _memory(block: RegressionBlock) -> tuple[Vectors, Vectors, Vectors]:
    return (
        vectors_of(block.state, block.width),
        vectors_of(block.values, block.width),
        vectors_of(block.slopes, block.width),
    )


@inline
def _activate(activation: int, x: Lanes) -> tuple[Lanes, Lanes]:
    if activation == _RELU:
        return relu(x)
    if activation == _SOFTPLUS:
        return softplus(x)
    return tanh(x) if activation == _TANH else sigmoid(x)


@inline
def _forward(block: RegressionBlock, row: Vectors) -> Lanes:
    sizes, (layer, values, slopes) = block.sizes, _memory(block)
    for i in range(sizes[0]):
        values[i] = row[i]
    for depth in range(1, len(sizes)):
        below, units = sizes[depth - 1], sizes[depth]
        dense(layer, values, below, values + below, units)
        layer, values, slopes = layer + layer_size(below, units), values + below, slopes + below
        if depth < len(sizes) - 1:
            for unit in range(units):
                values[unit], slopes[unit] = _activate(block.activation, values[unit])
    return values[0]


@inline
def _backward(block: RegressionBlock, gradient: Vectors, error: Lanes) -> None:
    sizes, (layers, values, slopes) = block.sizes, _memory(block)
    parameter, unit = len(block.weight_mask), len(block.values) - 1
    slopes[unit] = error
    for depth in range(len(sizes) - 1, 0, -1):
        below, units = sizes[depth - 1], sizes[depth]
        errors = slopes + unit
        parameter, unit = parameter - layer_size(below, units), unit - below
        add_gradient(gradient + parameter, 1.0, errors, units, values + unit, below, True)
        if depth > 1:
            pass_back(layers + parameter, errors, units, slopes + unit, below)
