"""The generator's and the discriminator's network: one softplus layer and one logit."""

from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.activations import fade, faded_softplus
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.layers import add_gradient, dense, layer_size, pass_back
from gansignal.learning.rows import Rows


class Network(NamedTuple):
    lags: int
    units: int
    weights: Rows
    inputs: Rows
    hidden: Rows
    slopes: Rows
    output: Rows


def scratch_size(lags: int, units: int) -> int:
    return lags + 2 * units + 1


@inline
def network(lags: int, units: int, weights: Rows, scratch: Rows) -> Network:
    hidden = scratch + lags
    return Network(lags, units, weights, scratch, hidden, hidden + units, hidden + 2 * units)


@inline
def show(net: Network, changes: np.ndarray, first: int, count: int) -> None:
    """Set the first `count` inputs to the changes from `first` on, in every lane."""
    for i in range(count):
        net.inputs[i] = changes[np.uint64(first + i)]  # unsigned, so that no wrap-around is checked


@inline
def forward(net: Network) -> Lanes:
    """The logit for the present inputs."""
    dense(net.weights, net.inputs, net.lags, net.hidden, net.units)
    for unit in range(net.units):
        net.slopes[unit] = fade(net.hidden[unit])
    for unit in range(net.units):  # two passes make short chains, which the processor overlaps better
        net.hidden[unit], net.slopes[unit] = faded_softplus(net.hidden[unit], net.slopes[unit])
    dense(net.weights + layer_size(net.lags, net.units), net.hidden, net.units, net.output, 1)
    return net.output[0]


@inline
def backward(net: Network, error: Lanes, target: Rows, keep: Lanes) -> None:
    """After `forward`, add to `target` the gradient of a loss whose slope at the logit is `error`."""
    top = layer_size(net.lags, net.units)
    net.output[0] = error
    pass_back(net.weights + top, net.output, 1, net.slopes, net.units)
    add_gradient(target + top, keep, net.output, 1, net.hidden, net.units)
    add_gradient(target, keep, net.slopes, net.units, net.inputs, net.lags)


@inline
def last_input_slope(net: Network) -> Lanes:
    """After `forward`, the logit's derivative by the last input."""
    top = net.weights + layer_size(net.lags, net.units)
    total = 0.0 * top[0]
    for unit in range(net.units):
        total = fma(
            top[unit] * net.slopes[unit], net.weights[layer_size(net.lags, unit) + net.lags - 1], total
        )
    return total


@inline
def first_input_share(net: Network) -> Lanes:
    """The first input's share of the hidden layer's squared weights."""
    first = total = 0.0 * net.weights[0]
    for unit in range(net.units):
        weights = net.weights + layer_size(net.lags, unit)
        first = fma(weights[0], weights[0], first)
        for i in range(net.lags):
            total = fma(weights[i], weights[i], total)
    return first / max(total, 1e-30)
