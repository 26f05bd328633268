"""All that training changes. It goes in and comes out, so training can stop after any bar and carry on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gansignal.learning.descent import first_descent_state
from gansignal.learning.layers import weight_mask
from gansignal.learning.training import Recipe, Training


class GanState(NamedTuple):
    """Plain arrays with a training on each first index, whatever lane or width it trained in."""

    generator: np.ndarray  # parameters, then the optimizer's state
    discriminator: np.ndarray
    updates: np.ndarray  # how many the generator and the discriminator have had
    steps: np.ndarray  # bars since training began; they decide each epoch's samples and coins
    diverged: np.ndarray


def network_mask(recipe: Recipe) -> np.ndarray:
    return weight_mask([recipe.input_count, recipe.hidden, 1])


def first_state(trainings: Sequence[Training]) -> GanState:
    mask = network_mask(trainings[0].recipe)
    generator, discriminator = np.stack([_first_parameters(training, mask) for training in trainings], axis=1)
    return GanState(
        generator=first_descent_state(generator),
        discriminator=first_descent_state(discriminator),
        updates=np.zeros((len(trainings), 2), np.int64),
        steps=np.zeros(len(trainings), np.int64),
        diverged=np.zeros(len(trainings), bool),
    )


def _first_parameters(training: Training, mask: np.ndarray) -> np.ndarray:
    """The generator's and the discriminator's."""
    jitter = np.random.default_rng(training.seed).uniform(-1, 1, (2, len(mask)))
    weights = (training.initial_weight + training.weight_jitter * jitter) / training.recipe.gain
    return np.where(mask, weights, training.initial_bias)
