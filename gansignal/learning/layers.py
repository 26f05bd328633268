"""A dense layer, forward and back. Its parameters lie unit by unit: the weights, then the bias."""

import itertools
from collections.abc import Sequence

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.lanes import Lanes, fma
from gansignal.learning.vectors import Vectors


def weight_mask(sizes: Sequence[int]) -> np.ndarray:
    """1 at each weight and 0 at each bias of a network whose layers, inputs first, have these sizes."""
    layers = [np.tile([1] * inputs + [0], units) for inputs, units in itertools.pairwise(sizes)]
    return np.concatenate(layers).astype(np.float32)


def parameter_count(sizes: Sequence[int]) -> int:
    return sum(itertools.starmap(layer_size, itertools.pairwise(sizes)))


@inline
def layer_size(input_count: int, units: int) -> int:
    return (input_count + 1) * units


@inline
def dense(layer: Vectors, inputs: Vectors, input_count: int, sums: Vectors, units: int) -> None:
    for unit in range(units):
        weights = layer + layer_size(input_count, unit)
        total = weights[input_count]
        for i in range(input_count):
            total = fma(weights[i], inputs[i], total)
        sums[unit] = total


@inline
def pass_back(layer: Vectors, errors: Vectors, units: int, slopes: Vectors, input_count: int) -> None:
    """Turn the `slopes` of the layer below into its errors, given this layer's."""
    for i in range(input_count):
        total = layer[i] * errors[0]
        for unit in range(1, units):
            total = fma(layer[layer_size(input_count, unit) + i], errors[unit], total)
        slopes[i] = slopes[i] * total


@inline
def add_gradient(
    target: Vectors, keep: Lanes, errors: Vectors, units: int, inputs: Vectors, input_count: int, biased: int
) -> None:
    """Add the layer's gradient to `target`, after scaling its weights by `keep`.

    With a buffer as the target and `keep` 1, this sums a batch. With the layer itself, errors times
    minus the rate, and `keep` 1 - rate x decay, it is a whole step of descent with no buffer.
    """
    for unit in range(units):
        row = target + layer_size(input_count, unit)
        error = errors[unit]
        for i in range(input_count):
            row[i] = fma(error, inputs[i], keep * row[i])
        if biased > 0:
            row[input_count] = row[input_count] + error
