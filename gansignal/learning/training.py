"""What decides a training, in a form that can be compared and grouped, and the state that it is in."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from gansignal.learning.descent import first_descent_state
from gansignal.learning.layers import weight_mask
from gansignal.settings import ModelSettings
from gansignal.settings.inputs import INPUT_KINDS


class Recipe(NamedTuple):
    """What the trainings of a block must have in common."""

    input_count: int
    hidden: int
    gain: int
    biased: bool
    break_inputs: int  # how many of the first inputs are searched for a break
    window: int
    epoch_samples: int
    drift_sigmas: float
    epochs: int
    batch_size: int
    optimizer: str
    mirrored_fakes: bool
    warmup: int
    retrain_every: int
    renew_every: int


class Training(NamedTuple):
    """One pair of networks under one seed. Equal trainings give equal outputs."""

    recipe: Recipe
    rates: tuple[float, ...]
    initial_weight: float
    weight_jitter: float
    initial_bias: float
    generator_decay: float
    discriminator_decay: float
    adversarial_weight: float
    seed: int

    @classmethod
    def of(cls, settings: ModelSettings) -> "Training":
        whole = settings.epoch_samples
        batch_size = whole if isinstance(settings.batch_size, str) else min(settings.batch_size, whole)
        kind = INPUT_KINDS[settings.inputs]
        values: dict[str, Any] = settings.in_force() | {
            "input_count": settings.price_input_count + len(settings.features),
            "gain": kind.gain,
            "biased": kind.biased,
            "break_inputs": settings.price_input_count if kind.cuts_at_breaks else 0,
            "batch_size": batch_size,
            "rates": settings.rates,
            "initial_bias": settings.initial_bias if kind.biased else 0.0,
        }
        values["recipe"] = Recipe(**{name: values[name] for name in Recipe._fields})
        return cls(**{name: values[name] for name in cls._fields})


class GanState(NamedTuple):
    """All that training changes. It goes in and comes out, so training can stop after any bar and carry on.

    Each array has a training on each first index, whatever lane or width it trained in.
    """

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
