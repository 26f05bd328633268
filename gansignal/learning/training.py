"""What decides a training, in a form that can be compared and grouped."""

from typing import Any, NamedTuple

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
