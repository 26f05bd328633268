"""A block of trainings as the kernel takes it. Arrays by training have the lanes on their last axis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.descent import optimizer_index
from gansignal.learning.fixed import Fixed
from gansignal.learning.network import Network, Shape, network, scratch_size
from gansignal.learning.processor import block_width
from gansignal.learning.samples import TrainingData
from gansignal.learning.training import GanState, Training, network_mask
from gansignal.learning.vectors import Vectors, aligned_zeros, in_lanes, vectors_of
from gansignal.settings.model import MAX_FEATURES, MAX_HIDDEN, MAX_LAGS, ModelSettings

GENERATOR, DISCRIMINATOR = 0, 1
_MOST_SCRATCH = scratch_size(MAX_LAGS + MAX_FEATURES, MAX_HIDDEN)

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
    direct: Fixed  # 1 for SGD on single samples, which goes straight into the weights
    shape: Shape  # the usual sizes are Fixed, and so unrolled; one more kernel serves all others
    weight_mask: np.ndarray
    epoch_samples: int
    batch_size: int
    optimizer: int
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
    network_size: Fixed  # how many vectors a network's activations take on the stack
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
    sizes = recipe.input_count, recipe.hidden
    usual = sizes == (ModelSettings.lags, ModelSettings.hidden)
    input_count, units = map(Fixed if usual else int, sizes)
    settings = LaneSettings(
        direct=Fixed(recipe.optimizer == "sgd" and recipe.batch_size == 1),
        shape=Shape(input_count, units, gain=Fixed(recipe.gain), biased=Fixed(recipe.biased)),
        weight_mask=network_mask(recipe),
        epoch_samples=recipe.epoch_samples,
        batch_size=recipe.batch_size,
        optimizer=optimizer_index(recipe.optimizer),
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
        network_size=Fixed(scratch_size(*sizes) if usual else _MOST_SCRATCH),
        coins=aligned_zeros(width),
        forecasts=aligned_zeros(recipe.batch_size, width),
        errors=aligned_zeros(recipe.batch_size, width),
    )
    return GanBlock(Fixed(width), settings, data, lane_state, scratch)


@inline
def networks(block: GanBlock, scratch: Vectors, other_scratch: Vectors) -> tuple[Network, Network]:
    """The generator and the discriminator, inside a kernel."""
    return (
        network(block.settings.shape, vectors_of(block.state.generator, block.width), scratch),
        network(block.settings.shape, vectors_of(block.state.discriminator, block.width), other_scratch),
    )
