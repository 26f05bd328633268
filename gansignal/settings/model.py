"""How the networks are built and trained, and how their outputs become a vote."""

import inspect
from dataclasses import dataclass

from gansignal.errors import InputError
from gansignal.optimizers import OPTIMIZERS
from gansignal.schedules import SCHEDULES
from gansignal.settings.declaration import setting
from gansignal.settings.group import Group

MIN_SAMPLES = 20
MAX_LAGS, MAX_HIDDEN = 64, 256
MAX_SEED = 2**32 - 1


@dataclass(frozen=True, kw_only=True)
class ScheduleSettings(Group):
    title = "Learning rate"

    schedule: str = setting("fixed", "How the rate changes over the epochs.", choices=SCHEDULES)
    epochs: int = setting(10, "Passes over the samples, at every bar.", least=1, most=1000)
    lr: float | None = setting(None, "The learning rate; the optimizer's own by default.", above=0, most=1e6)
    min_lr: float | None = setting(None, "The floor of cosines and cycles; lr / 100 by default.", least=0)
    step_factor: float = setting(0.5, "What the step schedule multiplies the rate by.", above=0, most=1)
    step_epochs: int = setting(3, "Epochs between the step schedule's drops.", least=1)
    decay_rate: float = setting(0.1, "How fast exponential and inverse-time fall.", least=0, most=100)
    power: float = setting(0.5, "The polynomial schedule's exponent.", above=0, most=100)
    cycle_epochs: int | None = setting(
        None, "A cycle's length; all epochs for cyclical, 4 for triangular2, 5 for warm-restarts.", least=2
    )

    def rates_from(self, default_lr: float) -> tuple[float, ...]:
        """The rate at each epoch."""
        formula = SCHEDULES[self.schedule]
        lr = self.lr or default_lr
        min_lr = lr / 100 if self.min_lr is None else self.min_lr
        known = vars(self) | {"lr": lr, "min_lr": min_lr}
        own = {name: known[name] for name in list(inspect.signature(formula).parameters)[1:]}
        if "min_lr" in own and min_lr > lr:
            raise InputError(f"min_lr {min_lr:g} is above lr {lr:g}: lower min_lr or raise lr.")
        return tuple(formula(epoch, **own) for epoch in range(self.epochs))


@dataclass(frozen=True, kw_only=True)
class ModelSettings(ScheduleSettings):
    title = "Model"

    optimizer: str = setting("sgd", "The update rule.", choices=OPTIMIZERS)
    batch_size: int | str = setting(1, "Samples to an update.", least=1, choices=("full",))
    lags: int = setting(5, "How many recent changes the generator sees.", least=1, most=MAX_LAGS)
    hidden: int = setting(8, "Hidden units in each network.", least=1, most=MAX_HIDDEN)
    window: int = setting(750, "How many bars back training may look.", least=MIN_SAMPLES, most=100_000)
    epoch_samples: int = setting(
        250, "The most samples in an epoch, spread evenly over the window.", least=1, most=5000
    )
    drift_sigmas: float = setting(
        1.5,
        "A window's mean move within this many standard errors of zero is not learned.",
        least=0,
        most=1000,
    )
    warmup: int = setting(20, "Bars of training before the period.", least=0)
    retrain_every: int = setting(1, "Train at every n-th bar; every bar votes.", least=1, most=1_000_000)
    seed: int = setting(0, "Decides the first weights and the order of updates.", least=0, most=MAX_SEED)
    initial_weight: float = setting(0.1, "The centre of the first weights.", least=-10, most=10)
    weight_jitter: float = setting(1.0, "How far the first weights stray from it.", least=0, most=10)
    initial_bias: float = setting(0.01, "The first biases.", least=-10, most=10)
    generator_decay: float = setting(0.0004, "The generator's weight decay.", least=0, most=1)
    discriminator_decay: float = setting(0.0002, "The discriminator's weight decay.", least=0, most=1)
    mirrored_fakes: bool = setting(True, "Also show the discriminator the real move, mirrored.")
    adversarial_weight: float = setting(
        0.0, "How much of the classic GAN loss the generator also follows.", least=0, most=1000
    )
    agreement: str = setting(
        "direction", "When the discriminator agrees.", choices=("direction", "side", "none")
    )
    ensemble: int = setting(1, "How many seeds vote as one.", least=1, most=256)

    @property
    def rates(self) -> tuple[float, ...]:
        return self.rates_from(OPTIMIZERS[self.optimizer].gan_lr)

    def seeds_from_own(self, count: int) -> list[int]:
        return [(self.seed + i) % (MAX_SEED + 1) for i in range(count)]
