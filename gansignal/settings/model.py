"""How the networks are built and trained, and how their outputs become a vote."""

from dataclasses import dataclass

from gansignal.optimizers import OPTIMIZERS
from gansignal.settings.declaration import setting
from gansignal.settings.schedule import ScheduleSettings

MIN_SAMPLES = 20
MAX_LAGS, MAX_HIDDEN = 64, 256
MAX_SEED = 2**32 - 1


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
