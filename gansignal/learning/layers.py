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
def plus_products(total: Lanes, weights: Vectors, inputs: Vectors, count: int) -> Lanes:
    for i in range(count):
        total = fma(weights[i], inputs[i], total)
    return total


@inline
def unit_sum(row: Vectors, inputs: Vectors, input_count: int) -> Lanes:
    return plus_products(row[input_count], row, inputs, input_count)


@inline
def dense(layer: Vectors, inputs: Vectors, input_count: int, sums: Vectors, units: int) -> None:
    for unit in range(units):
        sums[unit] = unit_sum(layer + layer_size(input_count, unit), inputs, input_count)


@inline
def pass_back(layer: Vectors, errors: Vectors, units: int, slopes: Vectors, input_count: int) -> None:
    """Turn the `slopes` of the layer below into its errors, given this layer's."""
    for i in range(input_count):
        total = layer[i] * errors[0]
        for unit in range(1, units):
            total = fma(layer[layer_size(input_count, unit) + i], errors[unit], total)
        slopes[i] = slopes[i] * total


@inline
def add_unit_gradient(
    row: Vectors, keep: Lanes, error: Lanes, inputs: Vectors, input_count: int, biased: int
) -> None:
    """Add a unit's gradient to `row`, after scaling its weights by `keep`.

    With a buffer as the row and `keep` 1, this sums a batch. With the unit itself, the error times
    minus the rate, and `keep` 1 - rate x decay, it is a whole step of descent with no buffer.
    """
    for i in range(input_count):
        row[i] = fma(error, inputs[i], keep * row[i])
    if biased > 0:
        row[input_count] = row[input_count] + error


@inline
def add_gradient(
    target: Vectors, keep: Lanes, errors: Vectors, units: int, inputs: Vectors, input_count: int, biased: int
) -> None:
    for unit in range(units):
        add_unit_gradient(
            target + layer_size(input_count, unit), keep, errors[unit], inputs, input_count, biased
        )
