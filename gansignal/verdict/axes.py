"""What each value of each axis gives, other things being equal."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gansignal.verdict.evidence import Axis

MOST_COMPARED = 50  # every pair is tested, so the cost is quadratic


class Contenders(NamedTuple):
    labels: list[str]
    series: np.ndarray  # (contenders, spans)


def effects(series: np.ndarray, axes: Mapping[str, Axis]) -> dict[str, Contenders]:
    """Of each axis with two values or more among the trials of `series` (trials, spans).

    In a full grid, two values differ as the means of their trials do. In one that is sampled, or has lost
    trials, such means would credit one axis with another's effect; so all are fitted at once, by least
    squares. An axis that the trials at hand cannot tell from the others is left out.
    """
    pooled = {name: _pooled(axis) for name, axis in axes.items()}
    pooled = {name: axis for name, axis in pooled.items() if len(axis.values) > 1}
    if not pooled:
        return {}
    design = np.hstack([_indicators(axis) for axis in pooled.values()])
    products = design.T @ design
    inverse = np.linalg.pinv(products, rcond=1e-9, hermitian=True)
    fitted = inverse @ (design.T.astype(series.dtype) @ series)
    ambiguity = np.eye(len(products)) - inverse @ products

    separable, start = {}, 0
    for name, axis in pooled.items():
        rows = slice(start, start := start + len(axis.values))
        if np.ptp(ambiguity[rows], axis=0).max() < 1e-6:
            separable[name] = Contenders(list(axis.values), fitted[rows])
    return separable


def _pooled(axis: Axis) -> Axis:
    """Only the values that are present. A long axis pools its neighbours."""
    present = np.unique(axis.places[axis.places >= 0])
    pools = np.array_split(present, min(len(present), MOST_COMPARED)) if len(present) else []
    labels = [
        axis.values[pool[0]] + (f" to {axis.values[pool[-1]]}" if len(pool) > 1 else "") for pool in pools
    ]
    places = np.searchsorted([pool[-1] for pool in pools], axis.places)
    return Axis(labels, np.where(axis.places >= 0, places, -1))


def _indicators(axis: Axis) -> np.ndarray:
    """(trials, values), centred among the trials that the axis applies to, and zero for the rest."""
    applies = axis.places >= 0
    indicators = (axis.places[:, None] == np.arange(len(axis.values))).astype(float)
    indicators[applies] -= indicators[applies].mean(axis=0)
    return indicators
