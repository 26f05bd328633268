"""The GAN's training loop, compiled: some bars of one block at a call.

The optimizer is passed down as an argument: where that is None, Numba compiles none of the rules.
"""

from typing import Any, NamedTuple

import numpy as np

from gansignal.compiler import inline, shared
from gansignal.learning import coins
from gansignal.learning.activations import logistic, softplus
from gansignal.learning.descent import Step, descend
from gansignal.learning.gan_block import (
    DISCRIMINATOR,
    DISCRIMINATOR_LOSS,
    GENERATOR,
    GENERATOR_LOSS,
    LEAN,
    LOGIT,
    READINGS,
    REALISM,
    UNSEEN,
    WEIGHT_SIZE,
    GanBlock,
    networks,
)
from gansignal.learning.lanes import Lanes, fma, if_positive
from gansignal.learning.network import (
    Network,
    backward,
    descend_on_sample,
    first_input_share,
    forward,
    set_candidate,
    set_context,
    set_inputs,
)
from gansignal.learning.pending import (
    Pending,
    add_pending,
    apply_pending,
    candidate_slope,
    forward_with_pending,
)
from gansignal.learning.processor import FLUSH_DENORMALS, swap_float_mode
from gansignal.learning.renewal import renew
from gansignal.learning.samples import NOTHING
from gansignal.learning.vectors import Vectors, local_vectors, vectors_of
from gansignal.optimizers import unbias_at

PROBE = 0.6  # the size of a typical move, at which the discriminator is asked up or down


class Batch(NamedTuple):
    first: int  # its place among the epoch's samples
    size: int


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
    generator, discriminator = networks(block)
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
            _train_epoch(block, generator, discriminator, epoch, block.settings.optimizer)
        _take_readings(block, bar, readings)
    swap_float_mode(float_mode)


@inline
def _train_epoch(
    block: GanBlock, generator: Network, discriminator: Network, epoch: Epoch, optimizer: int | None
) -> None:
    settings, fractions = block.settings, vectors_of(block.scratch.coins, block.width)
    candidates = local_vectors(settings.turns, block.width)
    errors = local_vectors(settings.turns, block.width)
    keep = _left_by_decay(block, DISCRIMINATOR, epoch.rate)
    first = Pending(settings.pending[0], candidates, errors, keep)
    second = Pending(settings.pending[1], candidates, errors, keep)
    third = Pending(settings.pending[2], candidates, errors, keep)
    size = 1 if optimizer is None else settings.batch_size
    for number in range((epoch.samples + size - 1) // size):
        batch = Batch(number * size, 1 if optimizer is None else min(size, epoch.samples - number * size))
        if number % coins.TOSSES_PER_DRAW == 0:
            coins.draw(settings.seeds, epoch.step, epoch.number, number, block.scratch.coins)
        generated, fractions[0] = coins.toss(fractions[0])
        _forecast(block, generator, epoch, batch)
        # Each turn is written out, since its count of pending updates is Fixed.
        _train_discriminator(block, discriminator, epoch, batch, first, generated, False, optimizer)
        _train_discriminator(block, discriminator, epoch, batch, second, 1.0 - generated, False, optimizer)
        if settings.turns > 2:
            _train_discriminator(block, discriminator, epoch, batch, third, 0.0 * generated, True, optimizer)
        _train_generator(block, generator, epoch, batch, optimizer)
        if optimizer is None:
            apply_pending(discriminator, Pending(settings.turns, candidates, errors, keep))


@inline
def _sample(block: GanBlock, epoch: Epoch, place: int) -> tuple[Any, np.float32]:
    """The bar of an epoch's sample, oldest first, and the move that is to be forecast."""
    age = np.uint64((epoch.samples - 1 - place) * epoch.window + epoch.offset) // np.uint64(epoch.samples)
    bar = block.data.first_bar + epoch.step - np.int64(age)
    return bar, block.data.observations.moves[np.uint64(bar)] - epoch.drift


@inline
def _forecast(block: GanBlock, generator: Network, epoch: Epoch, batch: Batch) -> None:
    for i in range(batch.size):
        bar, move = _sample(block, epoch, batch.first + i)
        set_inputs(generator, block.data.observations.inputs, bar - 1)
        logit = forward(generator)
        vectors_of(block.scratch.forecasts, block.width)[i] = logistic(logit)
        if epoch.measured:
            loss = softplus(logit)[0] - logit * (0.5 + 0.5 * move)
            epoch.readings[GENERATOR_LOSS] += loss / epoch.samples


@inline
def _train_discriminator(
    block: GanBlock,
    net: Network,
    epoch: Epoch,
    batch: Batch,
    pending: Pending,
    generated: Lanes,
    mirrored: bool,
    optimizer: int | None,
) -> None:
    """One update: on the generated move where `generated` is 1, else on the real or the mirrored one."""
    forecasts = vectors_of(block.scratch.forecasts, block.width)
    errors = vectors_of(block.scratch.errors, block.width)
    weights = block.settings.loss_weights
    fake = if_positive(generated, 1.0, 1.0 if mirrored else 0.0)
    weight = if_positive(generated, weights.generated, weights.mirrored if mirrored else weights.real)
    for i in range(batch.size):
        bar, move = _sample(block, epoch, batch.first + i)
        forecast = forecasts[i]
        set_context(net, block.data.observations.inputs, bar - 1)
        set_candidate(net, if_positive(generated, fma(2.0, forecast, -1.0), -move if mirrored else move))
        logit = forward_with_pending(net, pending)
        surprise, doubt = softplus(-logit)  # -ln d and 1 - d
        if not mirrored:
            error = surprise * (forecast - (0.5 + 0.5 * move))
            if block.settings.adversarial:
                strength = vectors_of(block.settings.adversarial_weights, block.width)[0]
                by_logit = 2.0 * forecast * (1.0 - forecast)  # the candidate's slope, by G's logit
                error -= strength * doubt * candidate_slope(net, pending) * by_logit
            errors[i] = if_positive(generated, error, errors[i])
        if epoch.measured:
            loss = fma(logit, fake, surprise) * weight
            epoch.readings[DISCRIMINATOR_LOSS] += loss / (2 * weights.real * epoch.samples)
        if optimizer is None:
            add_pending(net, pending, (fake - doubt) * (weight * -epoch.rate))
        else:
            _learn(block, optimizer, net, DISCRIMINATOR, epoch.rate, (fake - doubt) * (weight / batch.size))
    if optimizer is not None:
        _end_batch(block, optimizer, net, DISCRIMINATOR, epoch.rate)


@inline
def _train_generator(
    block: GanBlock, net: Network, epoch: Epoch, batch: Batch, optimizer: int | None
) -> None:
    for i in range(batch.size):
        if batch.size > 1:  # the network holds the activations of one sample only
            bar, _ = _sample(block, epoch, batch.first + i)
            set_inputs(net, block.data.observations.inputs, bar - 1)
            forward(net)
        error = vectors_of(block.scratch.errors, block.width)[i]
        if optimizer is None:
            backward(net, error * -epoch.rate, net.weights, _left_by_decay(block, GENERATOR, epoch.rate))
        else:
            _learn(block, optimizer, net, GENERATOR, epoch.rate, error * (1.0 / batch.size))
    if optimizer is not None:
        _end_batch(block, optimizer, net, GENERATOR, epoch.rate)


@inline
def _left_by_decay(block: GanBlock, which: int, rate: Lanes) -> Lanes:
    return 1.0 - rate * vectors_of(block.settings.decays, block.width)[which]


@inline
def _learn(block: GanBlock, optimizer: int, net: Network, which: int, rate: Lanes, error: Lanes) -> None:
    """A batch of one needs no sum of gradients, and goes to the optimizer here and now."""
    if block.settings.batch_size == 1:
        descend_on_sample(net, error, _next_step(block, optimizer, which, rate))
    else:
        backward(net, error, net.weights + len(block.settings.weight_mask), 1.0)


@inline
def _end_batch(block: GanBlock, optimizer: int, net: Network, which: int, rate: Lanes) -> None:
    if block.settings.batch_size > 1:
        descend(_next_step(block, optimizer, which, rate), net.weights, block.settings.weight_mask)


@inline
def _next_step(block: GanBlock, optimizer: int, which: int, rate: Lanes) -> Step:
    settings, updates = block.settings, block.state.updates
    updates[which] += 1
    decay = vectors_of(settings.decays, block.width)[which]
    return Step(optimizer, len(settings.weight_mask), rate, decay, unbias_at(updates[which]))


@shared
def _take_readings(block: GanBlock, bar: int, readings: Vectors) -> None:
    """What the trained networks say at a bar's close."""
    generator, discriminator = networks(block)
    set_inputs(generator, block.data.observations.inputs, bar)
    readings[LOGIT] = forward(generator)
    readings[UNSEEN] = first_input_share(generator)
    set_context(discriminator, block.data.observations.inputs, bar)
    readings[REALISM] = _judge(discriminator, fma(2.0, logistic(readings[LOGIT]), -1.0))
    readings[LEAN] = _judge(discriminator, PROBE) - _judge(discriminator, -PROBE)
    for i in range(len(block.settings.weight_mask)):
        readings[WEIGHT_SIZE] += abs(generator.weights[i]) + abs(discriminator.weights[i])


@shared
def _judge(discriminator: Network, candidate: Lanes) -> Lanes:
    set_candidate(discriminator, candidate)
    return forward(discriminator)
