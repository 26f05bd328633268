"""What decides a training, in a form that can be compared and grouped."""

from typing import Any, NamedTuple

from gansignal.settings import ModelSettings


class Recipe(NamedTuple):
    """What the trainings of a block must have in common."""

    lags: int
    hidden: int
    window: int
    epoch_samples: int
    drift_sigmas: float
    epochs: int
    batch_size: int
    optimizer: str
    mirrored_fakes: bool
    warmup: int
    retrain_every: int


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
        values: dict[str, Any] = vars(settings) | {"batch_size": batch_size, "rates": settings.rates}
        values["recipe"] = Recipe(**{name: values[name] for name in Recipe._fields})
        return cls(**{name: values[name] for name in cls._fields})
