"""Trains a block of GANs through a series of closes, and returns what they said at each bar."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.learning.descent import HUGE, first_state, optimizer_index
from gansignal.learning.gan_kernel import READINGS, WITH_MIRROR, WITHOUT_MIRROR, Block, gan_kernel
from gansignal.learning.layers import weight_mask
from gansignal.learning.processor import block_width
from gansignal.learning.rows import aligned_zeros, in_lanes
from gansignal.learning.samples import scaled_changes, window_sizes
from gansignal.parallel import Tick, ignore
from gansignal.settings import ModelSettings
from gansignal.settings.model import MIN_SAMPLES

_USUAL_SHAPE = (ModelSettings.lags, ModelSettings.hidden)
_WORK_PER_CALL = 5_000_000  # weights x samples; some hundredths of a second, so that Ctrl-C is heard


class Layout(NamedTuple):
    """What the runs of a block must have in common."""

    lags: int
    hidden: int
    window: int
    epoch_samples: int
    epochs: int
    batch_size: int
    optimizer: str
    mirrored_fakes: bool
    warmup: int
    retrain_every: int


class Run(NamedTuple):
    """All that decides a training. Settings that differ in nothing else give equal runs."""

    layout: Layout
    rates: tuple[float, ...]
    initial_weight: float
    weight_jitter: float
    initial_bias: float
    generator_decay: float
    discriminator_decay: float
    adversarial_weight: float
    seed: int

    @classmethod
    def of(cls, settings: ModelSettings) -> "Run":
        whole = settings.epoch_samples
        batch_size = whole if isinstance(settings.batch_size, str) else min(settings.batch_size, whole)
        values = vars(settings) | {"batch_size": batch_size, "rates": settings.rates}
        layout = Layout(*(values[name] for name in Layout._fields))
        return cls(layout, *(values[name] for name in cls._fields[1:]))


class Outputs(NamedTuple):
    """Arrays of (runs, bars). Outputs are NaN at a bar that may not vote, and losses where none trained."""

    logit: np.ndarray  # the generator's
    realism: np.ndarray  # the discriminator's logit for the generator's forecast
    lean: np.ndarray  # its logit for a rise, less that for a fall
    unseen: np.ndarray  # how much the generator rests on the one change that the discriminator lacks
    generator_loss: np.ndarray
    discriminator_loss: np.ndarray
    diverged: np.ndarray  # true from the bar at which the weights grew huge


def train(closes: np.ndarray, first: int, runs: Sequence[Run], tick: Tick = ignore) -> Outputs:
    """Train up to one wide block of runs, and return their outputs from bar `first` to the last."""
    layout = runs[0].layout
    changes, moving = scaled_changes(closes)
    bars = np.arange(max(first - layout.warmup, 0), len(closes))
    windows = window_sizes(changes, bars, layout.lags, layout.window)
    windows[(bars - bars[0]) % layout.retrain_every != 0] = 0
    block = _block(changes, int(bars[0]), windows, runs)

    shape = (layout.lags, layout.hidden)
    direct = layout.optimizer == "sgd" and layout.batch_size == 1
    advance = gan_kernel(len(block.seeds), direct, shape if shape == _USUAL_SHAPE else None)
    bar_work = len(block.weight_mask) * layout.epoch_samples * layout.epochs // layout.retrain_every
    stride = max(1, _WORK_PER_CALL // (bar_work + 1))
    for begin in range(0, len(bars), stride):
        end = min(begin + stride, len(bars))
        advance(block, begin, end)
        tick((end - begin) / len(bars))

    readings = block.readings[..., : len(runs)]
    readings[~moving[bars] | (bars - layout.lags < MIN_SAMPLES), :4] = np.nan
    readings[windows == 0, 4:6] = np.nan
    *outputs, weight_size = readings.transpose(1, 2, 0)
    diverged = np.logical_or.accumulate(~(weight_size < HUGE), axis=1)
    return Outputs(*(np.ascontiguousarray(values[:, first - bars[0] :]) for values in [*outputs, diverged]))


def _block(changes: np.ndarray, first_bar: int, windows: np.ndarray, runs: Sequence[Run]) -> Block:
    layout, width = runs[0].layout, block_width(len(runs))
    mask = weight_mask([layout.lags, layout.hidden, 1])
    parameters = np.array([_first_parameters(run, mask) for run in runs])
    state = aligned_zeros(2, 4 * len(mask), width)
    state[:] = [first_state(parameters[:, network], width) for network in range(2)]
    strengths = [(run.generator_decay, run.discriminator_decay, run.adversarial_weight) for run in runs]
    return Block(
        changes=changes,
        weight_mask=mask,
        first_bar=first_bar,
        windows=windows,
        lags=layout.lags,
        units=layout.hidden,
        epoch_samples=layout.epoch_samples,
        batch_size=layout.batch_size,
        optimizer=optimizer_index(layout.optimizer),
        loss_weights=WITH_MIRROR if layout.mirrored_fakes else WITHOUT_MIRROR,
        adversarial=any(run.adversarial_weight for run in runs),
        seeds=np.resize([run.seed for run in runs], width),
        rates=in_lanes([run.rates for run in runs], width),
        strengths=in_lanes(strengths, width),
        state=state,
        updates=np.zeros(2, np.int64),
        fractions=aligned_zeros(width),
        pending=aligned_zeros(layout.batch_size, 2, width),
        readings=aligned_zeros(len(windows), len(READINGS), width),
    )


def _first_parameters(run: Run, mask: np.ndarray) -> np.ndarray:
    """The generator's and the discriminator's."""
    jitter = np.random.default_rng(run.seed).uniform(-1, 1, (2, len(mask)))
    return np.where(mask, run.initial_weight + run.weight_jitter * jitter, run.initial_bias)
