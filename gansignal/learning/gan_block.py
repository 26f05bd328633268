"""A block of trainings as the kernel takes it. Arrays by training have the lanes on their last axis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.compiler import expanded
from gansignal.learning.descent import optimizer_index
from gansignal.learning.fixed import Fixed
from gansignal.learning.network import Network, Shape, activations_size, network
from gansignal.learning.processor import block_width
from gansignal.learning.samples import TrainingData
from gansignal.learning.training import GanState, Training, network_mask
from gansignal.learning.vectors import aligned_zeros, in_lanes, local_vectors, vectors_of
from gansignal.settings.model import MAX_FEATURES, MAX_HIDDEN, MAX_LAGS, ModelSettings

GENERATOR, DISCRIMINATOR = 0, 1

# What each bar records.
READINGS = ("logit", "realism", "lean", "unseen", "generator_loss", "discriminator_loss", "weight_size")
LOGIT, REALISM, LEAN, UNSEEN, GENERATOR_LOSS, DISCRIMINATOR_LOSS, WEIGHT_SIZE = range(len(READINGS))


class LossWeights(NamedTuple):
    """The discriminator's, by candidate."""

    real: float
    generated: float
    mirrored: float


WITH_MIRROR = LossWeights(real=2.0, generated=0.2, mirrored=1.8)
WITHOUT_MIRROR = LossWeights(real=1.0, generated=1.0, mirrored=0.0)


class LaneSettings(NamedTuple):
    optimizer: int | None  # None for SGD on single samples, which goes straight into the weights
    turns: Fixed  # the discriminator's updates on each batch
    pending: tuple[Fixed, ...]  # how many of them are pending before each; none with an optimizer
    shape: Shape  # the usual count of inputs is Fixed, and so unrolled; one more kernel serves all others
    weight_mask: np.ndarray
    epoch_samples: int
    batch_size: int
    loss_weights: LossWeights
    adversarial: bool
    seeds: np.ndarray
    rates: np.ndarray  # by epoch
    decays: np.ndarray  # by network
    adversarial_weights: np.ndarray


class LaneState(NamedTuple):
    generator: np.ndarray
    discriminator: np.ndarray
    updates: np.ndarray  # by network; the same in every lane


class Scratch(NamedTuple):
    inputs_size: Fixed  # the vectors that a network's `inputs` take on the stack
    activations_size: Fixed  # and those of the generator's activations, with the discriminator's at each turn
    coins: np.ndarray
    forecasts: np.ndarray  # by sample of a batch
    errors: np.ndarray  # the generator's, likewise


class GanBlock(NamedTuple):
    width: Fixed
    settings: LaneSettings
    data: TrainingData
    state: LaneState
    scratch: Scratch


def gan_block(data: TrainingData, trainings: Sequence[Training], state: GanState) -> GanBlock:
    recipe, width = trainings[0].recipe, block_width(len(trainings))
    usual, turns = recipe.input_count == ModelSettings.lags, 3 if recipe.mirrored_fakes else 2
    direct = recipe.optimizer == "sgd" and recipe.batch_size == 1
    input_count, context_count = map(Fixed if usual else int, (recipe.input_count, recipe.input_count - 1))
    settings = LaneSettings(
        optimizer=None if direct else optimizer_index(recipe.optimizer),
        turns=Fixed(turns),
        pending=tuple(Fixed(turn * direct) for turn in range(3)),
        shape=Shape(
            input_count, context_count, recipe.hidden, gain=Fixed(recipe.gain), biased=Fixed(recipe.biased)
        ),
        weight_mask=network_mask(recipe),
        epoch_samples=recipe.epoch_samples,
        batch_size=recipe.batch_size,
        loss_weights=WITH_MIRROR if recipe.mirrored_fakes else WITHOUT_MIRROR,
        adversarial=any(training.adversarial_weight for training in trainings),
        seeds=np.resize(np.array([training.seed for training in trainings], np.int64), width),
        rates=in_lanes([training.rates for training in trainings], width),
        decays=in_lanes([(each.generator_decay, each.discriminator_decay) for each in trainings], width),
        adversarial_weights=in_lanes([training.adversarial_weight for training in trainings], width),
    )
    lane_state = LaneState(
        generator=in_lanes(state.generator, width),
        discriminator=in_lanes(state.discriminator, width),
        updates=state.updates[0].copy(),
    )
    scratch = Scratch(
        inputs_size=Fixed(input_count if usual else MAX_LAGS + MAX_FEATURES),
        activations_size=Fixed((1 + turns) * activations_size(MAX_HIDDEN)),
        coins=aligned_zeros(width),
        forecasts=aligned_zeros(recipe.batch_size, width),
        errors=aligned_zeros(recipe.batch_size, width),
    )
    return GanBlock(Fixed(width), settings, data, lane_state, scratch)


@expanded
def networks(block: GanBlock) -> tuple[Network, Network]:
    """The generator and the discriminator, on the caller's stack.

    There the compiler knows that nothing else overlaps them, so long as they go to no `shared` function.
    """
    shape, scratch, width = block.settings.shape, block.scratch, block.width
    inputs, other_inputs = (
        local_vectors(scratch.inputs_size, width),
        local_vectors(scratch.inputs_size, width),
    )
    activations = local_vectors(scratch.activations_size, width)
    other_activations = activations + activations_size(shape.units)
    return (
        network(shape, vectors_of(block.state.generator, width), inputs, activations),
        network(shape, vectors_of(block.state.discriminator, width), other_inputs, other_activations),
    )
