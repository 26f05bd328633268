"""The training loop of a regression network of any depth, compiled, for a block of runs."""

from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.activations import relu, sigmoid, softplus, tanh
from gansignal.learning.descent import descend
from gansignal.learning.fixed import Fixed
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.layers import add_gradient, dense, layer_size, pass_back
from gansignal.learning.processor import FLUSH_DENORMALS, swap_float_mode
from gansignal.learning.rows import Rows, rows_of
from gansignal.settings.fit import ACTIVATIONS

_RELU, _SOFTPLUS, _TANH = map(ACTIVATIONS.index, ("relu", "softplus", "tanh"))


class Block(NamedTuple):
    """A block's whole state. `table`, `state`, `values` and `slopes` have the lanes on their last axis."""

    width: Fixed
    table: np.ndarray  # by row, those that train first: the inputs, the target, and the row's weight
    training_rows: int
    sizes: np.ndarray  # of the layers, inputs first
    weight_mask: np.ndarray
    activation: int
    optimizer: int
    batch_size: int
    state: np.ndarray
    values: np.ndarray  # of every unit, layer after layer
    slopes: np.ndarray


def learn(block: Block, order: np.ndarray, begin: int, end: int, epoch: int, rate: float) -> None:
    """Train on a stretch of an epoch's `order` of rows. A batch may carry on in the next call."""
    float_mode = swap_float_mode(FLUSH_DENORMALS)
    table, state = rows_of(block.table, block.width), rows_of(block.state, block.width)
    values, slopes = rows_of(block.values, block.width), rows_of(block.slopes, block.width)
    inputs, size = block.sizes[0], block.batch_size
    zero = 0.0 * table[0]
    for i in range(begin, end):
        batch = i // size
        count = min(size, len(order) - batch * size)
        row = table + order[i] * (inputs + 2)
        error = _forward(block, state, row, values, slopes) - row[inputs]
        _backward(block, state, state + len(block.weight_mask), values, slopes, error * (1.0 / count))
        if i + 1 == batch * size + count:
            updates = epoch * ((len(order) + size - 1) // size) + batch + 1
            descend(block.optimizer, state, block.weight_mask, zero + rate, zero, updates)
    swap_float_mode(float_mode)


def measure(block: Block, begin: int, end: int, losses: np.ndarray) -> None:
    """Add the weighted squared errors of a stretch of rows to the training and the held-out loss."""
    table, state = rows_of(block.table, block.width), rows_of(block.state, block.width)
    values, slopes = rows_of(block.values, block.width), rows_of(block.slopes, block.width)
    inputs, totals = block.sizes[0], rows_of(losses, block.width)
    for i in range(begin, end):
        row = table + i * (inputs + 2)
        error = _forward(block, state, row, values, slopes) - row[inputs]
        part = int(i >= block.training_rows)
        totals[part] = fma(error * error, row[inputs + 1], totals[part])


@inline
def _activate(activation: int, x: Lanes) -> tuple[Lanes, Lanes]:
    if activation == _RELU:
        return relu(x)
    if activation == _SOFTPLUS:
        return softplus(x)
    return tanh(x) if activation == _TANH else sigmoid(x)


@inline
def _forward(block: Block, layer: Rows, row: Rows, values: Rows, slopes: Rows) -> Lanes:
    sizes = block.sizes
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
def _backward(block: Block, layers: Rows, gradient: Rows, values: Rows, slopes: Rows, error: Lanes) -> None:
    sizes = block.sizes
    parameter, unit = len(block.weight_mask), len(block.values) - 1
    slopes[unit] = error
    for depth in range(len(sizes) - 1, 0, -1):
        below, units = sizes[depth - 1], sizes[depth]
        errors = slopes + unit
        parameter, unit = parameter - layer_size(below, units), unit - below
        add_gradient(gradient + parameter, 1.0, errors, units, values + unit, below)
        if depth > 1:
            pass_back(layers + parameter, errors, units, slopes + unit, below)
