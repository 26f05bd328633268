"""The GAN's training loop, compiled: some bars of one block of runs at a call."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline, kernel, shared
from gansignal.learning import coins
from gansignal.learning.activations import logistic, softplus
from gansignal.learning.descent import STATE_PARTS, descend
from gansignal.learning.lanes import Lanes, fma, if_positive
from gansignal.learning.network import (
    Network,
    backward,
    first_input_share,
    forward,
    last_input_slope,
    network,
    scratch_size,
    show,
)
from gansignal.learning.processor import FLUSH_DENORMALS, swap_float_mode
from gansignal.learning.rows import Rows, local_rows, rows_of
from gansignal.settings.model import MAX_HIDDEN, MAX_LAGS

# The discriminator's loss weights for the real, the generated and the mirrored candidate.
WITH_MIRROR = (2.0, 0.2, 1.8)
WITHOUT_MIRROR = (1.0, 1.0, 0.0)

PROBE = 0.6  # the size of a typical move, at which the discriminator is asked up or down

# What each bar records, in this order.
READINGS = ("logit", "realism", "lean", "unseen", "generator_loss", "discriminator_loss", "weight_size")


class Block(NamedTuple):
    """A block's whole state. Arrays of float32 have the lanes on their last axis, but for the first two."""

    changes: np.ndarray
    weight_mask: np.ndarray
    first_bar: int
    windows: np.ndarray  # the samples that each bar of training draws on; 0 to skip it
    lags: int
    units: int
    epoch_samples: int
    batch_size: int
    optimizer: int
    loss_weights: tuple[float, float, float]
    adversarial: bool
    seeds: np.ndarray
    rates: np.ndarray  # by epoch
    strengths: np.ndarray  # the generator's decay, the discriminator's, the adversarial weight
    state: np.ndarray  # the generator's, then the discriminator's
    updates: np.ndarray  # how many each has had
    fractions: np.ndarray
    pending: np.ndarray  # for each sample of a batch: its forecast, and the generator's error
    readings: np.ndarray  # by bar


@functools.cache
def gan_kernel(width: int, direct: bool, shape: tuple[int, int] | None) -> Callable[[Block, int, int], None]:
    """The kernel for blocks of `width` lanes.

    A `direct` one does SGD on single samples, straight into the weights. A `shape` of (lags, units) is
    compiled in and unrolled; without it, one kernel serves every shape.
    """
    unrolled = shape is not None
    most_lags, most_units = shape or (MAX_LAGS, MAX_HIDDEN)
    scratch = scratch_size(most_lags, most_units)
    reading_count = len(READINGS)

    def advance(block: Block, begin: int, end: int) -> None:
        float_mode = swap_float_mode(FLUSH_DENORMALS)
        lags, units = (most_lags, most_units) if unrolled else (block.lags, block.units)
        changes, mask, optimizer = block.changes, block.weight_mask, block.optimizer
        size = len(mask)
        state = rows_of(block.state, width)
        generator = network(lags, units, state, local_rows(scratch, width))
        discriminator = network(lags, units, state + STATE_PARTS * size, local_rows(scratch, width))
        strengths, pending = rows_of(block.strengths, width), rows_of(block.pending, width)
        generator_decay, discriminator_decay, adversarial_weight = strengths[0], strengths[1], strengths[2]
        real_weight, generated_weight, mirrored_weight = block.loss_weights
        fractions = rows_of(block.fractions, width)
        epochs = len(block.rates)
        batch_size = 1 if direct else block.batch_size

        for step in range(begin, end):
            bar, window = block.first_bar + step, block.windows[step]
            samples = min(window, block.epoch_samples)
            readings = rows_of(block.readings, width) + reading_count * step
            for epoch in range(epochs):
                rate = rows_of(block.rates, width)[epoch]
                measured = epoch == epochs - 1
                offset = _offset(step * epochs + epoch, window)
                for batch in range((samples + batch_size - 1) // batch_size):
                    if batch % coins.TOSSES_PER_DRAW == 0:
                        coins.draw(block.seeds, step, epoch, batch, block.fractions)
                    generated_first, fractions[0] = coins.toss(fractions[0])
                    count = 1 if direct else min(batch_size, samples - batch * batch_size)
                    oldest = samples - 1 - batch * batch_size
                    scale = -rate if direct else 1.0 / count

                    for i in range(count):
                        k = bar - ((oldest - i) * window + offset) // samples
                        show(generator, changes, k - lags, lags)
                        logit = forward(generator)
                        pending[2 * i] = logistic(logit)
                        if measured:
                            readings[4] += (softplus(logit)[0] - logit * (0.5 + 0.5 * changes[k])) / samples

                    for turn in range(3 if mirrored_weight else 2):
                        mirrored = turn == 2
                        generated = generated_first if turn == 0 else (1 - mirrored) * (1.0 - generated_first)
                        label = if_positive(generated, 0.0, 1 - mirrored)
                        weight = if_positive(
                            generated, generated_weight, mirrored_weight if mirrored else real_weight
                        )
                        for i in range(count):
                            k = bar - ((oldest - i) * window + offset) // samples
                            forecast, move = pending[2 * i], changes[k]
                            show(discriminator, changes, k - lags + 1, lags - 1)
                            discriminator.inputs[lags - 1] = if_positive(
                                generated, fma(2.0, forecast, -1.0), -move if mirrored else move
                            )
                            logit = forward(discriminator)
                            surprise, doubt = softplus(-logit)  # -ln d and 1 - d
                            if not mirrored:
                                error = surprise * (forecast - (0.5 + 0.5 * move))
                                if block.adversarial:
                                    slope = last_input_slope(discriminator) * 2.0 * forecast * (1.0 - forecast)
                                    error -= adversarial_weight * doubt * slope
                                pending[2 * i + 1] = if_positive(generated, error, pending[2 * i + 1])
                            if measured:
                                loss = fma(logit, 1.0 - label, surprise)
                                readings[5] += loss * weight / (2 * real_weight * samples)
                            error = (1.0 - label - doubt) * (weight * scale)
                            if direct:
                                keep = 1.0 - rate * discriminator_decay
                                backward(discriminator, error, discriminator.weights, keep)
                            else:
                                backward(discriminator, error, discriminator.weights + size, 1.0)
                        if not direct:
                            block.updates[1] += 1
                            descend(
                                optimizer, discriminator.weights, mask, rate, discriminator_decay, block.updates[1]
                            )

                    for i in range(count):
                        if count > 1:
                            k = bar - ((oldest - i) * window + offset) // samples
                            show(generator, changes, k - lags, lags)
                            forward(generator)
                        error = pending[2 * i + 1] * scale
                        if direct:
                            backward(generator, error, generator.weights, 1.0 - rate * generator_decay)
                        else:
                            backward(generator, error, generator.weights + size, 1.0)
                    if not direct:
                        block.updates[0] += 1
                        descend(optimizer, generator.weights, mask, rate, generator_decay, block.updates[0])
            if bar >= lags:
                _read(generator.weights, discriminator.weights, lags, units, local_rows(scratch, width), changes, bar, size, readings)
        swap_float_mode(float_mode)

    return kernel(advance, width, direct, *(shape or ()))


@inline
def _offset(epochs_so_far: int, window: int) -> int:
    """Where an epoch's evenly spaced samples begin. Golden-ratio steps give every sample its turn."""
    return (epochs_so_far * 40503 % 65536) * window // 65536


@shared
def _read(gw, dw, lags, units, scratch, changes, bar, size, readings) -> None:
    generator = network(lags, units, gw, scratch)
    discriminator = network(lags, units, dw, scratch)
    show(generator, changes, bar - generator.lags + 1, generator.lags)
    readings[0] = forward(generator)
    show(discriminator, changes, bar - generator.lags + 2, generator.lags - 1)
    readings[1] = _judge(discriminator, fma(2.0, logistic(readings[0]), -1.0))
    readings[2] = _judge(discriminator, PROBE) - _judge(discriminator, -PROBE)
    readings[3] = first_input_share(generator)
    for i in range(size):
        readings[6] += abs(generator.weights[i]) + abs(discriminator.weights[i])


@shared
def _judge(discriminator: Network, candidate: Lanes) -> Lanes:
    discriminator.inputs[discriminator.lags - 1] = candidate
    return forward(discriminator)
