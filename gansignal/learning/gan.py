"""Trains a block of GANs through a series of closes, and returns what they said at each bar."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.compiler import kernel
from gansignal.learning.descent import HUGE
from gansignal.learning.gan_block import GENERATOR_LOSS, WEIGHT_SIZE, first_block
from gansignal.learning.gan_kernel import advance
from gansignal.learning.samples import scaled_changes, training_windows
from gansignal.learning.training import Training
from gansignal.parallel import Tick, ignore
from gansignal.settings.model import MIN_SAMPLES

_WORK_PER_CALL = 10_000_000  # weights x samples; some hundredths of a second, so that Ctrl-C is heard


class Outputs(NamedTuple):
    """Arrays of (runs, bars). Outputs are NaN at a bar that may not vote, and losses where none trained."""

    logit: np.ndarray  # the generator's
    realism: np.ndarray  # the discriminator's logit for the generator's forecast
    lean: np.ndarray  # its logit for a rise, less that for a fall
    unseen: np.ndarray  # how much the generator rests on the one change that the discriminator lacks
    generator_loss: np.ndarray
    discriminator_loss: np.ndarray
    diverged: np.ndarray  # true from the bar at which the weights grew huge


def train(closes: np.ndarray, first: int, runs: Sequence[Training], tick: Tick = ignore) -> Outputs:
    """Train up to one wide block of runs, and return their outputs from bar `first` to the last."""
    layout = runs[0].layout
    changes, moving = scaled_changes(closes)
    bars = np.arange(max(first - layout.warmup, 0), len(closes))
    windows = training_windows(changes, bars, layout)
    block = first_block(changes, int(bars[0]), windows, runs)

    compiled = kernel(advance, block.width, block.direct, block.scratch)
    bar_work = len(block.weight_mask) * windows.sizes.clip(max=layout.epoch_samples).mean() * layout.epochs
    stride = max(1, int(_WORK_PER_CALL / (bar_work + 1)))
    for begin in range(0, len(bars), stride):
        end = min(begin + stride, len(bars))
        compiled(block, begin, end)
        tick((end - begin) / len(bars))

    readings = block.readings[..., : len(runs)]
    readings[~moving[bars] | (bars - layout.lags < MIN_SAMPLES), :GENERATOR_LOSS] = np.nan
    readings[windows.sizes == 0, GENERATOR_LOSS:WEIGHT_SIZE] = np.nan
    *outputs, weight_size = readings.transpose(1, 2, 0)
    diverged = np.logical_or.accumulate(~(weight_size < HUGE * 2 * len(block.weight_mask)), axis=1)
    return Outputs(*(np.ascontiguousarray(values[:, first - bars[0] :]) for values in [*outputs, diverged]))
