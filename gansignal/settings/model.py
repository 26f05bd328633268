"""How the networks are built and trained, and how their outputs become a vote."""

from dataclasses import dataclass
from typing import Any

from gansignal.errors import InputError
from gansignal.optimizers import OPTIMIZERS
from gansignal.settings.declaration import setting
from gansignal.settings.inputs import INPUT_KINDS, TREND_BARS, defaults_in_words
from gansignal.settings.schedule import ScheduleSettings

MIN_SAMPLES = 20
MAX_LAGS, MAX_FEATURES, MAX_HIDDEN = 64, 32, 256
MAX_SEED = 2**32 - 1


@dataclass(frozen=True, kw_only=True)
class ModelSettings(ScheduleSettings):
    title = "Model"

    inputs: str = setting(
        "changes",
        "What the model sees: the latest changes, or five trends from fast to slow.",
        choices=INPUT_KINDS,
    )
    features: tuple[str, ...] = setting((), "Columns of your file that the model sees too, such as volume.")
    optimizer: str = setting("sgd", "The update rule.", choices=OPTIMIZERS)
    batch_size: int | str = setting(1, "Samples to an update.", least=1, choices=("full",))
    lags: int = setting(5, "How many recent changes the generator sees.", least=1, most=MAX_LAGS)
    hidden: int = setting(8, "Hidden units in each network.", least=1, most=MAX_HIDDEN)
    window: int | None = setting(
        None,
        f"How many bars back training may look. {defaults_in_words('window')}",
        least=MIN_SAMPLES,
        most=100_000,
    )
    epoch_samples: int = setting(
        250, "The most samples in an epoch, spread evenly over the window.", least=1, most=5000
    )
    drift_sigmas: float | None = setting(
        None,
        "A window's mean move within this many standard errors of zero is not learned. "
        + defaults_in_words("drift_sigmas"),
        least=0,
        most=1000,
    )
    warmup: int = setting(20, "Bars of training before the period.", least=0)
    retrain_every: int = setting(1, "Train at every n-th bar; every bar votes.", least=1, most=1_000_000)
    seed: int = setting(0, "Decides the first weights and the order of updates.", least=0, most=MAX_SEED)
    initial_weight: float = setting(0.1, "The centre of the first weights.", least=-10, most=10)
    weight_jitter: float = setting(1.0, "How far the first weights stray from it.", least=0, most=10)
    initial_bias: float = setting(0.01, "The first biases.", least=-10, most=10)
    generator_decay: float | None = setting(
        None, f"The generator's weight decay. {defaults_in_words('generator_decay')}", least=0, most=1
    )
    discriminator_decay: float = setting(0.0002, "The discriminator's weight decay.", least=0, most=1)
    renew_every: int = setting(
        400,
        "Trained bars between fresh starts for each network's weakest unit; 0 for never.",
        least=0,
        most=1_000_000,
    )
    mirrored_fakes: bool = setting(True, "Also show the discriminator the real move, mirrored.")
    adversarial_weight: float = setting(
        0.0, "How much of the classic GAN loss the generator also follows.", least=0, most=1000
    )
    agreement: str = setting(
        "direction", "When the discriminator agrees.", choices=("direction", "side", "none")
    )
    ensemble: int = setting(1, "How many seeds vote as one.", least=1, most=256)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.features) > MAX_FEATURES:
            raise InputError(f"features names {len(self.features)} columns: keep at most {MAX_FEATURES}.")

    def in_force(self) -> dict[str, Any]:
        """Every setting's value, with the defaults that come with the inputs filled in."""
        defaults = INPUT_KINDS[self.inputs].defaults
        return vars(self) | {name: value for name, value in defaults.items() if getattr(self, name) is None}

    @property
    def price_input_count(self) -> int:
        return len(TREND_BARS) if self.inputs == "trends" else self.lags

    @property
    def rates(self) -> tuple[float, ...]:
        return self.rates_from(OPTIMIZERS[self.optimizer].gan_lr * INPUT_KINDS[self.inputs].lr_share)

    def first_seeds(self, count: int) -> list[int]:
        return [(self.seed + i) % (MAX_SEED + 1) for i in range(count)]
