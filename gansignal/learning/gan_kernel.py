"""The GAN's training loop, compiled: some bars of one block at a call."""

from typing import Any, NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning import coins
from gansignal.learning.activations import logistic, softplus
from gansignal.learning.descent import Step, descend
from gansignal.learning.gan_block import (
    DISCRIMINATOR,
    DISCRIMINATOR_LOSS,
    GENERATOR,
    GENERATOR_LOSS,
    READINGS,
    GanBlock,
    networks,
)
from gansignal.learning.gan_readings import take_readings
from gansignal.learning.lanes import Lanes, fma, if_positive
from gansignal.learning.network import (
    Network,
    backward,
    candidate_slope,
    descend_on_sample,
    forward,
    set_candidate,
    set_context,
    set_inputs,
)
from gansignal.learning.processor import FLUSH_DENORMALS, swap_float_mode
from gansignal.learning.renewal import renew
from gansignal.learning.samples import NOTHING
from gansignal.learning.vectors import Vectors, local_vectors, vectors_of


class Epoch(NamedTuple):
    step: int  # bars since training began
    number: int
    window: int
    samples: int
    offset: int
    drift: np.float32
    rate: Lanes
    measured: bool  # whether its losses are recorded
    readings: Vectors


def advance(block: GanBlock, first_step: int, readings_by_bar: np.ndarray) -> None:
    """Train through one bar for each entry of `readings_by_bar`, and fill it."""
    float_mode = swap_float_mode(FLUSH_DENORMALS)
    size = block.scratch.network_size
    generator, discriminator = networks(
        block, local_vectors(size, block.width), local_vectors(size, block.width)
    )
    rates, epochs = vectors_of(block.settings.rates, block.width), len(block.settings.rates)

    for step in range(first_step, first_step + len(readings_by_bar)):
        bar = block.data.first_bar + step
        window, drift = block.data.windows[bar], block.data.drifts[bar]
        samples = min(window, block.settings.epoch_samples)
        readings = vectors_of(readings_by_bar, block.width) + len(READINGS) * (step - first_step)
        if block.data.renewals[bar] != NOTHING:
            renew(block, step)
        for number in range(epochs):
            # Golden-ratio steps move the evenly spaced samples along, so that every one gets its turn.
            offset = (step * epochs + number) * 40503 % 65536 * window // 65536
            last = number == epochs - 1
            epoch = Epoch(step, number, window, samples, offset, drift, rates[number], last, readings)
            _train_epoch(block, generator, discriminator, epoch)
        take_readings(block, bar, readings)
    swap_float_mode(float_mode)


@inline
def _train_epoch(block: GanBlock, generator: Network, discriminator: Network, epoch: Epoch) -> None:
    """A batch's mirrored update waits until the next batch's forecast has begun.

    Neither needs the other, so the result is the same, and the processor can overlap the two.
    """
    fractions, zero = vectors_of(block.scratch.coins, block.width), 0.0 * epoch.rate
    size = 1 if block.settings.direct > 0 else block.settings.batch_size
    batches, count = (epoch.samples + size - 1) // size, size
    for batch in range(batches + 1):
        first, last_count = batch * size, count
        count = 1 if block.settings.direct > 0 else min(size, epoch.samples - first)
        if batch < batches:
            _forecast(block, generator, epoch, first, count)
        if batch > 0 and block.settings.loss_weights.mirrored:
            _train_discriminator(block, discriminator, epoch, first - size, last_count, zero, True)
        if batch < batches:
            if batch % coins.TOSSES_PER_DRAW == 0:
                coins.draw(block.settings.seeds, epoch.step, epoch.number, batch, block.scratch.coins)
            generated, fractions[0] = coins.toss(fractions[0])
            for _ in range(2):
                _train_discriminator(block, discriminator, epoch, first, count, generated, False)
                generated = 1.0 - generated
            _train_generator(block, generator, epoch, first, count)


@inline
def _sample(block: GanBlock, epoch: Epoch, place: int) -> tuple[Any, np.float32]:
    """The bar of an epoch's sample, oldest first, and the move that is to be forecast."""
    age = np.uint64((epoch.samples - 1 - place) * epoch.window + epoch.offset) // np.uint64(epoch.samples)
    bar = block.data.first_bar + epoch.step - np.int64(age)
    return bar, block.data.observations.moves[np.uint64(bar)] - epoch.drift


@inline
def _forecast(block: GanBlock, generator: Network, epoch: Epoch, first: int, count: int) -> None:
    for i in range(count):
        bar, move = _sample(block, epoch, first + i)
        set_inputs(generator, block.data.observations.inputs, bar - 1)
        logit = forward(generator)
        vectors_of(block.scratch.forecasts, block.width)[i] = logistic(logit)
        if epoch.measured:
            epoch.readings[GENERATOR_LOSS] += (
                softplus(logit)[0] - logit * (0.5 + 0.5 * move)
            ) / epoch.samples


@inline
def _train_discriminator(
    block: GanBlock, net: Network, epoch: Epoch, first: int, count: int, generated: Lanes, mirrored: bool
) -> None:
    """One update: on the generated move where `generated` is 1, else on the real or the mirrored one."""
    forecasts = vectors_of(block.scratch.forecasts, block.width)
    errors = vectors_of(block.scratch.errors, block.width)
    weights = block.settings.loss_weights
    fake = if_positive(generated, 1.0, 1.0 if mirrored else 0.0)
    weight = if_positive(generated, weights.generated, weights.mirrored if mirrored else weights.real)
    for i in range(count):
        bar, move = _sample(block, epoch, first + i)
        forecast = forecasts[i]
        set_context(net, block.data.observations.inputs, bar - 1)
        set_candidate(net, if_positive(generated, fma(2.0, forecast, -1.0), -move if mirrored else move))
        logit = forward(net)
        surprise, doubt = softplus(-logit)  # -ln d and 1 - d
        if not mirrored:
            error = surprise * (forecast - (0.5 + 0.5 * move))
            if block.settings.adversarial:
                strength = vectors_of(block.settings.adversarial_weights, block.width)[0]
                error -= strength * doubt * candidate_slope(net) * (2.0 * forecast * (1.0 - forecast))
            errors[i] = if_positive(generated, error, errors[i])
        if epoch.measured:
            loss = fma(logit, fake, surprise) * weight
            epoch.readings[DISCRIMINATOR_LOSS] += loss / (2 * weights.real * epoch.samples)
        _learn(block, net, DISCRIMINATOR, epoch.rate, fake - doubt, weight / count)
    _update(block, net, DISCRIMINATOR, epoch.rate)


@inline
def _train_generator(block: GanBlock, net: Network, epoch: Epoch, first: int, count: int) -> None:
    for i in range(count):
        if count > 1:  # the network holds the activations of one sample only
            bar, _ = _sample(block, epoch, first + i)
            set_inputs(net, block.data.observations.inputs, bar - 1)
            forward(net)
        error = vectors_of(block.scratch.errors, block.width)[i]
        _learn(block, net, GENERATOR, epoch.rate, error, 1.0 / count)
    _update(block, net, GENERATOR, epoch.rate)


@inline
def _learn(block: GanBlock, net: Network, which: int, rate: Lanes, error: Lanes, weight: Lanes) -> None:
    """A batch of one needs no sum of gradients, and is learned here and now."""
    if block.settings.direct > 0:
        decay = vectors_of(block.settings.decays, block.width)[which]
        backward(net, error * (weight * -rate), net.weights, 1.0 - rate * decay)
    elif block.settings.batch_size == 1:
        descend_on_sample(net, error * weight, _next_step(block, which, rate))
    else:
        backward(net, error * weight, net.weights + len(block.settings.weight_mask), 1.0)


@inline
def _update(block: GanBlock, net: Network, which: int, rate: Lanes) -> None:
    if block.settings.direct == 0 and block.settings.batch_size > 1:
        descend(_next_step(block, which, rate), net.weights, block.settings.weight_mask)


@inline
def _next_step(block: GanBlock, which: int, rate: Lanes) -> Step:
    settings, updates = block.settings, block.state.updates
    updates[which] += 1
    decay = vectors_of(settings.decays, block.width)[which]
    return Step(settings.optimizer, len(settings.weight_mask), rate, decay, updates[which])
