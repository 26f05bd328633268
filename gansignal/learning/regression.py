"""Trains a block of regression networks, each on its own split of one table.

There are two ways to lay the table out in lanes. In both, a row is its inputs, its target, and its weight in
the loss.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.compiler import kernel
from gansignal.learning.descent import HUGE, first_descent_state, optimizer_index
from gansignal.learning.fixed import Fixed
from gansignal.learning.layers import parameter_count, weight_mask
from gansignal.learning.processor import NARROW
from gansignal.learning.regression_kernel import RegressionBlock, learn, measure
from gansignal.learning.vectors import aligned_zeros, in_lanes
from gansignal.optimizers import OPTIMIZERS
from gansignal.parallel import Tick, ignore
from gansignal.settings import FitSettings
from gansignal.settings.fit import ACTIVATIONS

_WORK_PER_CALL = 20_000_000  # weights x steps; some hundredths of a second, so that Ctrl-C is heard
_LARGE_NETWORK = 200  # parameters


class Split(NamedTuple):
    """The rows that one network trains on and those that it is judged on."""

    train: np.ndarray
    held_out: np.ndarray
    seed: int


class LanePerTraining:
    """Each training has a lane, and a step is one row of each. They all have equally many rows."""

    width = trainings = NARROW

    def __init__(self, parts: Sequence[tuple[np.ndarray, ...]], batch_size: int) -> None:
        self.training_steps, self.batch_steps = len(parts[0][0]), batch_size
        steps = self.training_steps + max(len(held_out) for _, held_out in parts)
        self.table = aligned_zeros(steps, parts[0][0].shape[1], self.width)
        for lane, rows in enumerate(map(np.concatenate, parts)):
            self.table[: len(rows), :, lane] = rows

    def epoch(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A table, and the order of its steps that takes the training rows in `order`."""
        return self.table, order


class LanePerRow:
    """One training has all the lanes, each with a copy of the network, and they share out a batch's rows.

    A large network spends most of its time on arithmetic, which spare lanes would waste.
    """

    width = 8  # the same on every processor, as the sum over lanes depends on it
    trainings = 1

    def __init__(self, parts: Sequence[tuple[np.ndarray, ...]], batch_size: int) -> None:
        ((training, held_out),) = parts
        stepped = [self._in_steps(part) for part in (training, held_out)]
        self.table, self.training_steps = np.concatenate(stepped), len(stepped[0])
        self.batch_steps = -(-batch_size // self.width)
        batch, place = np.divmod(np.arange(len(training)), batch_size)
        self._training, self._places = training, batch * self.batch_steps * self.width + place
        self._weights = 1 / np.bincount(batch)[batch]

    def epoch(self, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.zeros((self._places[-1] + 1, self._training.shape[1]))
        rows[self._places] = self._training[order]
        rows[self._places, -1] = self._weights
        table = self._in_steps(rows)
        return table, np.arange(len(table))

    def _in_steps(self, rows: np.ndarray) -> np.ndarray:
        """Spare places get rows of no weight."""
        padded = np.concatenate([rows, np.zeros((-len(rows) % self.width, rows.shape[1]))])
        return padded.reshape(-1, self.width, rows.shape[1]).swapaxes(1, 2).astype(np.float32, order="C")


def lanes_for(inputs: int, settings: FitSettings) -> type[LanePerRow] | type[LanePerTraining]:
    """It follows from the settings alone, so a training does not depend on how many others there are."""
    shareable = isinstance(settings.batch_size, str) or settings.batch_size >= LanePerRow.width
    large = parameter_count([inputs, *settings.hidden, 1]) >= _LARGE_NETWORK
    return LanePerRow if shareable and large else LanePerTraining


def train(
    table: np.ndarray, splits: Sequence[Split], optimizer: str, settings: FitSettings, tick: Tick = ignore
) -> np.ndarray:
    """Mean squared errors in the target's units, as (splits, epochs, training or held out); NaN if diverged.

    The target is the table's last column. There are at most as many splits as `lanes_for` has `trainings`.
    """
    sizes, rows = [table.shape[1] - 1, *settings.hidden, 1], len(splits[0].train)
    parts, variances = zip(*(_standardized(table, split) for split in splits), strict=True)
    batch_size = rows if isinstance(settings.batch_size, str) else min(settings.batch_size, rows)
    lanes = lanes_for(sizes[0], settings)(parts, batch_size)
    pooled, width, mask = isinstance(lanes, LanePerRow), lanes.width, weight_mask(sizes)
    parameters = [first_parameters(sizes, split.seed) for split in splits] * (width if pooled else 1)
    block = RegressionBlock(
        width=Fixed(width),
        pooled=pooled,
        training_steps=lanes.training_steps,
        batch_steps=lanes.batch_steps,
        sizes=np.array(sizes),
        weight_mask=mask,
        activation=ACTIVATIONS.index(settings.activation),
        optimizer=optimizer_index(optimizer),
        state=in_lanes(first_descent_state(np.array(parameters)), width),
        values=aligned_zeros(sum(sizes), width),
        slopes=aligned_zeros(sum(sizes), width),
    )

    stride = max(1, _WORK_PER_CALL // len(mask))
    losses = aligned_zeros(settings.epochs, 2, width)
    shuffler = np.random.default_rng(0)  # each split's rows are in an order of its own already
    for epoch, rate in enumerate(settings.rates_from(OPTIMIZERS[optimizer].fit_lr)):
        steps, order = lanes.epoch(shuffler.permutation(rows))
        for begin in range(0, len(order), stride):
            end = min(begin + stride, len(order))
            kernel(learn, width)(block, steps, order, begin, end, epoch, rate)
            tick((end - begin) / len(order) / settings.epochs)
        for begin in range(0, len(lanes.table), stride):
            kernel(measure, width)(
                block, lanes.table, begin, min(begin + stride, len(lanes.table)), losses[epoch]
            )
            tick(0)

    by_split = losses.sum(axis=-1, dtype=float)[None] if pooled else np.moveaxis(losses, -1, 0)[: len(splits)]
    weight_sizes = np.abs(block.state[: len(mask), : len(splits)]).mean(axis=0, dtype=float)
    sound = (weight_sizes < HUGE) & np.isfinite(by_split[:, -1]).all(axis=1)
    return by_split * np.where(sound, variances, np.nan)[:, None, None]


def _standardized(table: np.ndarray, split: Split) -> tuple[tuple[np.ndarray, ...], float]:
    """A split's two parts, scaled on the training rows and each weighted to 1, and the target's variance."""
    training = table[split.train]
    centre, scale = training.mean(axis=0), np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 1)
    parts = (
        np.column_stack([(table[rows] - centre) / scale, np.full(len(rows), 1 / len(rows))])
        for rows in (split.train, split.held_out)
    )
    return tuple(part.astype(np.float32) for part in parts), scale[-1] ** 2


def first_parameters(sizes: Sequence[int], seed: int) -> np.ndarray:
    """Biases of zero, and weights uniform within sqrt(6 / (inputs + units)) (Glorot and Bengio, 2010)."""
    reach = [np.full((n + 1) * m, math.sqrt(6 / (n + m))) for n, m in itertools.pairwise(sizes)]
    mask = weight_mask(sizes)
    return mask * np.concatenate(reach) * np.random.default_rng(seed).uniform(-1, 1, len(mask))
