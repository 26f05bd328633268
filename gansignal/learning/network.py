"""The generator's and the discriminator's network: one softplus layer and one logit."""

from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.activations import exp_minus_abs, softplus_from
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.layers import add_gradient, dense, layer_size, pass_back
from gansignal.learning.vectors import Vectors


class Network(NamedTuple):
    input_count: int
    units: int
    weights: Vectors
    inputs: Vectors
    hidden: Vectors
    slopes: Vectors
    output: Vectors


def scratch_size(input_count: int, units: int) -> int:
    return input_count + 2 * units + 1


@inline
def network(input_count: int, units: int, weights: Vectors, scratch: Vectors) -> Network:
    hidden = scratch + input_count
    return Network(input_count, units, weights, scratch, hidden, hidden + units, hidden + 2 * units)


@inline
def set_inputs(net: Network, inputs: np.ndarray, bar: int) -> None:
    """Give every lane a bar's row of `inputs`."""
    for i in range(net.input_count):
        net.inputs[i] = inputs[np.uint64(bar), i]  # unsigned, so that no wrap-around is checked


@inline
def set_context(net: Network, inputs: np.ndarray, bar: int) -> None:
    """Like `set_inputs`, without the row's first value, which leaves the last input for a candidate."""
    for i in range(1, net.input_count):
        net.inputs[i - 1] = inputs[np.uint64(bar), i]


@inline
def forward(net: Network) -> Lanes:
    """The logit for the present inputs."""
    dense(net.weights, net.inputs, net.input_count, net.hidden, net.units)
    for unit in range(net.units):
        net.slopes[unit] = exp_minus_abs(net.hidden[unit])
    for unit in range(net.units):  # two passes make short chains, which the processor overlaps better
        net.hidden[unit], net.slopes[unit] = softplus_from(net.hidden[unit], net.slopes[unit])
    dense(net.weights + layer_size(net.input_count, net.units), net.hidden, net.units, net.output, 1)
    return net.output[0]


@inline
def backward(net: Network, error: Lanes, target: Vectors, keep: Lanes) -> None:
    """After `forward`, add to `target` the gradient of a loss whose slope at the logit is `error`."""
    top = layer_size(net.input_count, net.units)
    net.output[0] = error
    pass_back(net.weights + top, net.output, 1, net.slopes, net.units)
    add_gradient(target + top, keep, net.output, 1, net.hidden, net.units)
    add_gradient(target, keep, net.slopes, net.units, net.inputs, net.input_count)


@inline
def last_input_slope(net: Network) -> Lanes:
    """After `forward`, the logit's derivative by the last input."""
    top = net.weights + layer_size(net.input_count, net.units)
    total = 0.0 * top[0]
    for unit in range(net.units):
        total = fma(
            top[unit] * net.slopes[unit],
            net.weights[layer_size(net.input_count, unit) + net.input_count - 1],
            total,
        )
    return total


@inline
def first_input_share(net: Network) -> Lanes:
    """The first input's share of the hidden layer's squared weights."""
    first = total = 0.0 * net.weights[0]
    for unit in range(net.units):
        weights = net.weights + layer_size(net.input_count, unit)
        first = fma(weights[0], weights[0], first)
        for i in range(net.input_count):
            total = fma(weights[i], weights[i], total)
    return first / max(total, 1e-30)
