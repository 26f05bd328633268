"""Trains a block of regression networks, each on its own split of one table."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.compiler import kernel
from gansignal.learning.descent import HUGE, first_state, optimizer_index
from gansignal.learning.fixed import Fixed
from gansignal.learning.layers import weight_mask
from gansignal.learning.processor import NARROW
from gansignal.learning.regression_kernel import Block, learn, measure
from gansignal.learning.rows import aligned_zeros
from gansignal.optimizers import OPTIMIZERS
from gansignal.parallel import Tick, ignore
from gansignal.settings import FitSettings
from gansignal.settings.fit import ACTIVATIONS

_WORK_PER_CALL = 50_000_000  # weights x rows; some hundredths of a second, so that Ctrl-C is heard


class Split(NamedTuple):
    """The rows that one run trains on and those that it is judged on."""

    train: np.ndarray
    held_out: np.ndarray
    seed: int


def train(
    table: np.ndarray, splits: Sequence[Split], optimizer: str, settings: FitSettings, tick: Tick = ignore
) -> np.ndarray:
    """Mean squared errors in the target's units, as (splits, epochs, training or held out); NaN if diverged.

    The target is the table's last column. There is at most a narrow block of splits, and they train
    on equally many rows.
    """
    sizes = [table.shape[1] - 1, *settings.hidden, 1]
    training_rows = len(splits[0].train)
    lanes = aligned_zeros(training_rows + max(len(split.held_out) for split in splits), sizes[0] + 2, NARROW)
    variances = np.array([_fill(lanes[..., lane], table, split) for lane, split in enumerate(splits)])
    mask = weight_mask(sizes)
    batch_size = (
        training_rows if isinstance(settings.batch_size, str) else min(settings.batch_size, training_rows)
    )
    block = Block(
        width=Fixed(NARROW),
        table=lanes,
        training_rows=training_rows,
        sizes=np.array(sizes),
        weight_mask=mask,
        activation=ACTIVATIONS.index(settings.activation),
        optimizer=optimizer_index(optimizer),
        batch_size=batch_size,
        state=first_state(np.array([first_parameters(sizes, split.seed) for split in splits]), NARROW),
        values=aligned_zeros(sum(sizes), NARROW),
        slopes=aligned_zeros(sum(sizes), NARROW),
    )

    stride = max(1, _WORK_PER_CALL // len(mask))
    losses = aligned_zeros(settings.epochs, 2, NARROW)
    shuffler = np.random.default_rng(0)  # each split's rows are in an order of its own already
    for epoch, rate in enumerate(settings.rates_from(OPTIMIZERS[optimizer].fit_lr)):
        order = shuffler.permutation(training_rows)
        for begin in range(0, training_rows, stride):
            kernel(learn, NARROW)(block, order, begin, min(begin + stride, training_rows), epoch, rate)
            tick(min(stride, training_rows - begin) / training_rows / settings.epochs)
        for begin in range(0, len(lanes), stride):
            kernel(measure, NARROW)(block, begin, min(begin + stride, len(lanes)), losses[epoch])
            tick(0)

    sound = (np.abs(block.state[: len(mask)]).mean(axis=0, dtype=float) < HUGE) & np.isfinite(losses[-1]).all(
        axis=0
    )
    return np.moveaxis(np.where(sound, losses, np.nan), -1, 0)[: len(splits)] * variances[:, None, None]


def _fill(lane: np.ndarray, table: np.ndarray, split: Split) -> float:
    """Put a split's rows in its lane, standardized on the training rows, and return the target's variance."""
    training = table[split.train]
    scale = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), 1)
    rows = np.concatenate([split.train, split.held_out])
    counts = [len(split.train), len(split.held_out)]
    lane[: len(rows), :-1] = (table[rows] - training.mean(axis=0)) / scale
    lane[: len(rows), -1] = 1 / np.repeat(counts, counts)
    return scale[-1] ** 2


def first_parameters(sizes: Sequence[int], seed: int) -> np.ndarray:
    """Uniform within sqrt(6 / (inputs + units)), layer by layer (Glorot and Bengio, 2010)."""
    random = np.random.default_rng(seed)
    layers = itertools.pairwise(sizes)
    return np.concatenate([random.uniform(-1, 1, (n + 1) * m) * math.sqrt(6 / (n + m)) for n, m in layers])
