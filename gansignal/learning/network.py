"""The generator's and the discriminator's network: one softplus layer and one logit."""

import math
from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.activations import begin_softplus, finish_softplus
from gansignal.learning.descent import Step, descend_layer
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.layers import add_unit_gradient, dense, layer_size, plus_products
from gansignal.learning.vectors import Vectors

_SOFTPLUS_AT_ZERO = math.log(2)


class Shape(NamedTuple):
    """Those that are Fixed cost nothing in a kernel. Loops over the units stay rolled, which is faster."""

    input_count: int
    context_count: int  # one less: the discriminator's inputs before its candidate
    units: int
    gain: int  # multiplies every input
    biased: int  # if 0, the biases stay at zero, and inputs of zero give a logit of zero


class Network(NamedTuple):
    shape: Shape
    weights: Vectors
    inputs: Vectors
    sums: Vectors  # this and the rest are by hidden unit, from the last `forward`
    hidden: Vectors
    slopes: Vectors


@inline
def activations_size(units: int) -> int:
    return 3 * units


@inline
def network(shape: Shape, weights: Vectors, inputs: Vectors, activations: Vectors) -> Network:
    hidden, slopes = activations + shape.units, activations + 2 * shape.units
    return Network(shape, weights, inputs, activations, hidden, slopes)


@inline
def unit_weights(net: Network, unit: int) -> Vectors:
    return net.weights + layer_size(net.shape.input_count, unit)


@inline
def output_layer(net: Network) -> Vectors:
    return unit_weights(net, net.shape.units)


@inline
def set_inputs(net: Network, inputs: np.ndarray, bar: int) -> None:
    """Give every lane a bar's row of `inputs`."""
    for i in range(net.shape.input_count):
        net.inputs[i] = amplified(net, inputs[np.uint64(bar), i])  # unsigned, so no wrap-around is checked


@inline
def set_context(net: Network, inputs: np.ndarray, bar: int) -> None:
    """Like `set_inputs`, without the row's first value, which leaves the last input for a candidate."""
    for i in range(1, net.shape.input_count):
        net.inputs[i - 1] = amplified(net, inputs[np.uint64(bar), i])


@inline
def set_candidate(net: Network, candidate: Lanes) -> None:
    net.inputs[net.shape.context_count] = amplified(net, candidate)


@inline
def amplified(net: Network, value: Lanes) -> Lanes:
    return value if net.shape.gain == 1 else value * np.float32(1.0 * net.shape.gain)


@inline
def forward(net: Network) -> Lanes:
    """The logit for the present inputs."""
    dense(net.weights, net.inputs, net.shape.input_count, net.sums, net.shape.units)
    return logit_from_sums(net)


@inline
def logit_from_sums(net: Network) -> Lanes:
    for unit in range(net.shape.units):
        net.hidden[unit], net.slopes[unit] = begin_softplus(net.sums[unit])
    top = output_layer(net)
    logit = top[net.shape.units]
    for unit in range(net.shape.units):  # two loops make short chains, which the processor overlaps better
        value = finish_softplus(net.sums[unit], net.hidden[unit])
        if net.shape.biased == 0:
            value -= _SOFTPLUS_AT_ZERO
        net.hidden[unit] = value
        logit = fma(top[unit], value, logit)
    return logit


@inline
def hidden_error(net: Network, unit: int, error: Lanes) -> Lanes:
    """After `forward`, the slope of a loss at a hidden unit's sum, given its slope at the logit."""
    return net.slopes[unit] * (output_layer(net)[unit] * error)


@inline
def backward(net: Network, error: Lanes, target: Vectors, keep: Lanes) -> None:
    """After `forward`, add to `target` the gradient of a loss whose slope at the logit is `error`."""
    shape = net.shape
    for unit in range(shape.units):
        row, unit_error = target + layer_size(shape.input_count, unit), hidden_error(net, unit, error)
        add_unit_gradient(row, keep, unit_error, net.inputs, shape.input_count, shape.biased)
    top = target + layer_size(shape.input_count, shape.units)
    add_unit_gradient(top, keep, error, net.hidden, shape.units, shape.biased)


@inline
def descend_on_sample(net: Network, error: Lanes, step: Step) -> None:
    """Like `backward`, with the gradient going straight to the optimizer."""
    shape, output_errors = net.shape, net.sums  # the sums are no longer needed
    output_errors[0] = error
    for unit in range(shape.units):
        net.slopes[unit] = hidden_error(net, unit, error)
    descend_layer(step, output_layer(net), output_errors, 1, net.hidden, shape.units, shape.biased)
    descend_layer(step, net.weights, net.slopes, shape.units, net.inputs, shape.input_count, shape.biased)


@inline
def squared_weights(net: Network, unit: int, total: Lanes) -> Lanes:
    """`total`, plus the squares of a hidden unit's input weights."""
    return plus_products(total, unit_weights(net, unit), unit_weights(net, unit), net.shape.input_count)


@inline
def first_input_share(net: Network) -> Lanes:
    """The first input's share of the hidden layer's squared weights."""
    first = total = 0.0 * net.weights[0]
    for unit in range(net.shape.units):
        weight = unit_weights(net, unit)[0]
        first, total = fma(weight, weight, first), squared_weights(net, unit, total)
    return first / max(total, 1e-30)
