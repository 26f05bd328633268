"""The GAN's training loop, compiled: some bars of one block of runs at a call."""

from typing import Any, NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning import coins
from gansignal.learning.activations import logistic, softplus
from gansignal.learning.descent import descend
from gansignal.learning.gan_block import DISCRIMINATOR_LOSS, GENERATOR_LOSS, READINGS, Block, networks
from gansignal.learning.gan_readings import take_readings
from gansignal.learning.lanes import Lanes, fma, if_positive
from gansignal.learning.network import Network, backward, forward, last_input_slope, show
from gansignal.learning.processor import FLUSH_DENORMALS, swap_float_mode
from gansignal.learning.rows import Rows, local_rows, rows_of

GENERATOR, DISCRIMINATOR = 0, 1


class Epoch(NamedTuple):
    step: int  # bars since training began
    number: int
    window: int
    samples: int
    offset: int
    drift: np.float32
    rate: Lanes
    measured: bool  # whether its losses are recorded
    readings: Rows


def advance(block: Block, begin: int, end: int) -> None:
    float_mode = swap_float_mode(FLUSH_DENORMALS)
    generator, discriminator = networks(
        block, local_rows(block.scratch, block.width), local_rows(block.scratch, block.width)
    )
    rates, epochs = rows_of(block.rates, block.width), len(block.rates)

    for step in range(begin, end):
        bar, window = block.first_bar + step, block.windows[step]
        samples = min(window, block.epoch_samples)
        readings = rows_of(block.readings, block.width) + READINGS * step
        for number in range(epochs):
            # Golden-ratio steps move the evenly spaced samples along, so that every one gets its turn.
            offset = (step * epochs + number) * 40503 % 65536 * window // 65536
            drift, last = block.drifts[step], number == epochs - 1
            epoch = Epoch(step, number, window, samples, offset, drift, rates[number], last, readings)
            _train_epoch(block, generator, discriminator, epoch)
        if bar >= block.lags:
            take_readings(block, bar, readings)
    swap_float_mode(float_mode)


@inline
def _train_epoch(block: Block, generator: Network, discriminator: Network, epoch: Epoch) -> None:
    """A batch's mirrored update waits until the next batch's forecast has begun.

    Neither needs the other, so the result is the same, and the processor can overlap the two.
    """
    fractions, zero = rows_of(block.coins, block.width), 0.0 * epoch.rate
    size = 1 if block.direct > 0 else block.batch_size
    batches, count = (epoch.samples + size - 1) // size, size
    for batch in range(batches + 1):
        first, last_count = batch * size, count
        count = 1 if block.direct > 0 else min(size, epoch.samples - first)
        if batch < batches:
            _forecast(block, generator, epoch, first, count)
        if batch > 0 and block.loss_weights[2]:
            _train_discriminator(block, discriminator, epoch, first - size, last_count, zero, True)
        if batch < batches:
            if batch % coins.TOSSES_PER_DRAW == 0:
                coins.draw(block.seeds, epoch.step, epoch.number, batch, block.coins)
            generated, fractions[0] = coins.toss(fractions[0])
            for _ in range(2):
                _train_discriminator(block, discriminator, epoch, first, count, generated, False)
                generated = 1.0 - generated
            _train_generator(block, generator, epoch, first, count)


@inline
def _sample(block: Block, epoch: Epoch, place: int) -> tuple[Any, np.float32]:
    """The bar of an epoch's sample, oldest first, and the move that is to be forecast."""
    age = np.uint64((epoch.samples - 1 - place) * epoch.window + epoch.offset) // np.uint64(epoch.samples)
    bar = block.first_bar + epoch.step - np.int64(age)
    return bar, block.changes[np.uint64(bar)] - epoch.drift


@inline
def _forecast(block: Block, generator: Network, epoch: Epoch, first: int, count: int) -> None:
    for i in range(count):
        bar, move = _sample(block, epoch, first + i)
        show(generator, block.changes, bar - block.lags, block.lags)
        logit = forward(generator)
        rows_of(block.forecasts, block.width)[i] = logistic(logit)
        if epoch.measured:
            epoch.readings[GENERATOR_LOSS] += (
                softplus(logit)[0] - logit * (0.5 + 0.5 * move)
            ) / epoch.samples


@inline
def _train_discriminator(
    block: Block, net: Network, epoch: Epoch, first: int, count: int, generated: Lanes, mirrored: bool
) -> None:
    """One update: on the generated move where `generated` is 1, else on the real or the mirrored one."""
    forecasts, errors = rows_of(block.forecasts, block.width), rows_of(block.errors, block.width)
    real_weight, generated_weight, mirrored_weight = block.loss_weights
    fake = if_positive(generated, 1.0, 1.0 if mirrored else 0.0)
    weight = if_positive(generated, generated_weight, mirrored_weight if mirrored else real_weight)
    for i in range(count):
        bar, move = _sample(block, epoch, first + i)
        forecast = forecasts[i]
        show(net, block.changes, bar - block.lags + 1, block.lags - 1)
        net.inputs[block.lags - 1] = if_positive(
            generated, fma(2.0, forecast, -1.0), -move if mirrored else move
        )
        logit = forward(net)
        surprise, doubt = softplus(-logit)  # -ln d and 1 - d
        if not mirrored:
            error = surprise * (forecast - (0.5 + 0.5 * move))
            if block.adversarial:
                strength = rows_of(block.strengths, block.width)[2]
                error -= strength * doubt * last_input_slope(net) * (2.0 * forecast * (1.0 - forecast))
            errors[i] = if_positive(generated, error, errors[i])
        if epoch.measured:
            loss = fma(logit, fake, surprise) * weight
            epoch.readings[DISCRIMINATOR_LOSS] += loss / (2 * real_weight * epoch.samples)
        _learn(block, net, DISCRIMINATOR, epoch.rate, fake - doubt, weight / count)
    _update(block, net, DISCRIMINATOR, epoch.rate)


@inline
def _train_generator(block: Block, net: Network, epoch: Epoch, first: int, count: int) -> None:
    for i in range(count):
        if count > 1:  # the network holds the activations of one sample only
            show(net, block.changes, _sample(block, epoch, first + i)[0] - block.lags, block.lags)
            forward(net)
        _learn(block, net, GENERATOR, epoch.rate, rows_of(block.errors, block.width)[i], 1.0 / count)
    _update(block, net, GENERATOR, epoch.rate)


@inline
def _learn(block: Block, net: Network, which: int, rate: Lanes, error: Lanes, weight: Lanes) -> None:
    if block.direct > 0:
        decay = rows_of(block.strengths, block.width)[which]
        backward(net, error * (weight * -rate), net.weights, 1.0 - rate * decay)
    else:
        backward(net, error * weight, net.weights + len(block.weight_mask), 1.0)


@inline
def _update(block: Block, net: Network, which: int, rate: Lanes) -> None:
    if block.direct == 0:
        block.updates[which] += 1
        decay = rows_of(block.strengths, block.width)[which]
        descend(block.optimizer, net.weights, block.weight_mask, rate, decay, block.updates[which])
