"""The generator's and the discriminator's network: one softplus layer and one logit."""

import math
from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.activations import exp_minus_abs, softplus_from
from gansignal.learning.descent import Step, descend_layer
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.layers import add_gradient, dense, layer_size, pass_back
from gansignal.learning.vectors import Vectors

_SOFTPLUS_AT_ZERO = math.log(2)


class Shape(NamedTuple):
    """Any of these may be Fixed, and then costs nothing in a kernel."""

    input_count: int
    units: int
    gain: int  # multiplies every input
    biased: int  # if 0, the biases stay at zero, and inputs of zero give a logit of zero


class Network(NamedTuple):
    input_count: int
    units: int
    gain: int
    biased: int
    weights: Vectors
    inputs: Vectors
    hidden: Vectors
    slopes: Vectors
    output: Vectors


def scratch_size(input_count: int, units: int) -> int:
    return input_count + 2 * units + 1


@inline
def network(shape: Shape, weights: Vectors, scratch: Vectors) -> Network:
    hidden = scratch + shape.input_count
    slopes, output = hidden + shape.units, hidden + 2 * shape.units
    return Network(
        shape.input_count, shape.units, shape.gain, shape.biased, weights, scratch, hidden, slopes, output
    )


@inline
def output_layer(net: Network) -> Vectors:
    return net.weights + layer_size(net.input_count, net.units)


@inline
def set_inputs(net: Network, inputs: np.ndarray, bar: int) -> None:
    """Give every lane a bar's row of `inputs`."""
    for i in range(net.input_count):
        net.inputs[i] = _amplified(net, inputs[np.uint64(bar), i])  # unsigned, so no wrap-around is checked


@inline
def set_context(net: Network, inputs: np.ndarray, bar: int) -> None:
    """Like `set_inputs`, without the row's first value, which leaves the last input for a candidate."""
    for i in range(1, net.input_count):
        net.inputs[i - 1] = _amplified(net, inputs[np.uint64(bar), i])


@inline
def set_candidate(net: Network, candidate: Lanes) -> None:
    net.inputs[net.input_count - 1] = _amplified(net, candidate)


@inline
def _amplified(net: Network, value: Lanes) -> Lanes:
    return value if net.gain == 1 else value * np.float32(1.0 * net.gain)


@inline
def forward(net: Network) -> Lanes:
    """The logit for the present inputs."""
    dense(net.weights, net.inputs, net.input_count, net.hidden, net.units)
    for unit in range(net.units):
        net.slopes[unit] = exp_minus_abs(net.hidden[unit])
    for unit in range(net.units):  # two passes make short chains, which the processor overlaps better
        net.hidden[unit], net.slopes[unit] = softplus_from(net.hidden[unit], net.slopes[unit])
        if net.biased == 0:
            net.hidden[unit] -= _SOFTPLUS_AT_ZERO
    dense(output_layer(net), net.hidden, net.units, net.output, 1)
    return net.output[0]


@inline
def backward(net: Network, error: Lanes, target: Vectors, keep: Lanes) -> None:
    """After `forward`, add to `target` the gradient of a loss whose slope at the logit is `error`."""
    top = layer_size(net.input_count, net.units)
    net.output[0] = error
    pass_back(net.weights + top, net.output, 1, net.slopes, net.units)
    add_gradient(target + top, keep, net.output, 1, net.hidden, net.units, net.biased)
    add_gradient(target, keep, net.slopes, net.units, net.inputs, net.input_count, net.biased)


@inline
def descend_on_sample(net: Network, error: Lanes, step: Step) -> None:
    """Like `backward`, with the gradient going straight to the optimizer."""
    top, units = output_layer(net), 0 + net.units  # not Fixed, or each rule's loops would be unrolled
    net.output[0] = error
    pass_back(top, net.output, 1, net.slopes, net.units)
    descend_layer(step, top, net.output, np.int64(1), net.hidden, units, net.biased)
    descend_layer(step, net.weights, net.slopes, units, net.inputs, 0 + net.input_count, net.biased)


@inline
def candidate_slope(net: Network) -> Lanes:
    """After `forward`, the logit's derivative by the candidate."""
    top = output_layer(net)
    total = 0.0 * top[0]
    for unit in range(net.units):
        weights = net.weights + layer_size(net.input_count, unit)
        total = fma(top[unit] * net.slopes[unit], weights[net.input_count - 1], total)
    return _amplified(net, total)


@inline
def squared_weights(net: Network, unit: int, total: Lanes) -> Lanes:
    """`total`, plus the squares of a hidden unit's input weights."""
    weights = net.weights + layer_size(net.input_count, unit)
    for i in range(net.input_count):
        total = fma(weights[i], weights[i], total)
    return total


@inline
def first_input_share(net: Network) -> Lanes:
    """The first input's share of the hidden layer's squared weights."""
    first = total = 0.0 * net.weights[0]
    for unit in range(net.units):
        weight = net.weights[layer_size(net.input_count, unit)]
        first, total = fma(weight, weight, first), squared_weights(net, unit, total)
    return first / max(total, 1e-30)
