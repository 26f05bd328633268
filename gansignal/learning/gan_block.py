"""A block of GANs as its kernel takes it: the whole state, so that training can stop after any bar."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.compiler import inline
from gansignal.learning.descent import first_state, optimizer_index
from gansignal.learning.fixed import Fixed
from gansignal.learning.layers import weight_mask
from gansignal.learning.network import Network, network, scratch_size
from gansignal.learning.processor import block_width
from gansignal.learning.rows import Rows, aligned_zeros, in_lanes, rows_of
from gansignal.learning.samples import Windows
from gansignal.learning.training import Training
from gansignal.settings.model import MAX_HIDDEN, MAX_LAGS, ModelSettings

# The discriminator's loss weights for the real, the generated and the mirrored candidate.
WITH_MIRROR = (2.0, 0.2, 1.8)
WITHOUT_MIRROR = (1.0, 1.0, 0.0)

# What each bar records.
LOGIT, REALISM, LEAN, UNSEEN, GENERATOR_LOSS, DISCRIMINATOR_LOSS, WEIGHT_SIZE = range(7)
READINGS = 7


class Block(NamedTuple):
    """From `seeds` on, arrays have the lanes on their last axis."""

    width: Fixed
    direct: Fixed  # 1 for SGD on single samples, which goes straight into the weights
    scratch: Fixed
    lags: int  # Fixed for the usual shape, which is unrolled; one more kernel serves all others
    units: int
    epoch_samples: int
    batch_size: int
    optimizer: int
    loss_weights: tuple[float, float, float]
    adversarial: bool
    changes: np.ndarray
    first_bar: int
    windows: np.ndarray  # by bar of training
    drifts: np.ndarray
    weight_mask: np.ndarray
    updates: np.ndarray  # how many the generator and the discriminator have had
    seeds: np.ndarray
    rates: np.ndarray  # by epoch
    strengths: np.ndarray  # the generator's decay, the discriminator's, and the adversarial weight
    generator: np.ndarray
    discriminator: np.ndarray
    coins: np.ndarray
    forecasts: np.ndarray  # by sample of a batch
    errors: np.ndarray  # the generator's, likewise
    readings: np.ndarray  # by bar of training


def first_block(changes: np.ndarray, first_bar: int, windows: Windows, runs: Sequence[Training]) -> Block:
    layout, width = runs[0].layout, block_width(len(runs))
    usual = (layout.lags, layout.hidden) == (ModelSettings.lags, ModelSettings.hidden)
    count = Fixed if usual else int
    mask = weight_mask([layout.lags, layout.hidden, 1])
    parameters = np.array([first_parameters(run, mask) for run in runs])
    strengths = [(run.generator_decay, run.discriminator_decay, run.adversarial_weight) for run in runs]
    return Block(
        width=Fixed(width),
        direct=Fixed(layout.optimizer == "sgd" and layout.batch_size == 1),
        scratch=Fixed(
            scratch_size(layout.lags, layout.hidden) if usual else scratch_size(MAX_LAGS, MAX_HIDDEN)
        ),
        lags=count(layout.lags),
        units=count(layout.hidden),
        epoch_samples=layout.epoch_samples,
        batch_size=layout.batch_size,
        optimizer=optimizer_index(layout.optimizer),
        loss_weights=WITH_MIRROR if layout.mirrored_fakes else WITHOUT_MIRROR,
        adversarial=any(run.adversarial_weight for run in runs),
        changes=changes,
        first_bar=first_bar,
        windows=windows.sizes,
        drifts=windows.drifts,
        weight_mask=mask,
        updates=np.zeros(2, np.int64),
        seeds=np.resize(np.array([run.seed for run in runs], np.int64), width),
        rates=in_lanes([run.rates for run in runs], width),
        strengths=in_lanes(strengths, width),
        generator=first_state(parameters[:, 0], width),
        discriminator=first_state(parameters[:, 1], width),
        coins=aligned_zeros(width),
        forecasts=aligned_zeros(layout.batch_size, width),
        errors=aligned_zeros(layout.batch_size, width),
        readings=aligned_zeros(len(windows.sizes), READINGS, width),
    )


def first_parameters(run: Training, mask: np.ndarray) -> np.ndarray:
    """The generator's and the discriminator's."""
    jitter = np.random.default_rng(run.seed).uniform(-1, 1, (2, len(mask)))
    return np.where(mask, run.initial_weight + run.weight_jitter * jitter, run.initial_bias)


@inline
def networks(block: Block, scratch: Rows, other_scratch: Rows) -> tuple[Network, Network]:
    """The generator and the discriminator, inside a kernel."""
    return (
        network(block.lags, block.units, rows_of(block.generator, block.width), scratch),
        network(block.lags, block.units, rows_of(block.discriminator, block.width), other_scratch),
    )
