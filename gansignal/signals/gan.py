"""The GAN as a signal: which networks a run trains, and which train side by side."""

import dataclasses
import math
import statistics
from collections.abc import Iterator, Sequence
from typing import ClassVar, Self

import numpy as np

from gansignal.learning.gan import Outputs, train
from gansignal.learning.processor import NARROW, WIDE
from gansignal.learning.training import Layout, Training
from gansignal.markets.market import Market
from gansignal.parallel import Tick, core_count, ignore, on_threads, part_of
from gansignal.settings import ModelSettings, Settings
from gansignal.settings.group import declared_fields
from gansignal.settings.model import MIN_SAMPLES
from gansignal.signals.signal import SIGNALS, Signal
from gansignal.signals.veto import votes_of
from gansignal.signals.votes import Votes

RIVALS = ("momentum", "average", "ridge")
_FREE_LANES = 16  # a constant, not this processor's width, so that every machine gives the same estimate
_SECONDS_A_WEIGHT = 2e-10  # for one step of one lane


@dataclasses.dataclass(frozen=True, kw_only=True)
class Gan(Signal):
    training: Training
    ensemble: int
    agreement: str

    heading: ClassVar[str] = "schedule"
    seeded: ClassVar[bool] = True

    @classmethod
    def of(cls, settings: ModelSettings) -> Self:
        return cls(
            label=str(settings.schedule),
            training=Training.of(settings),
            ensemble=settings.ensemble,
            agreement=settings.agreement,
        )

    @property
    def reads(self) -> frozenset[str]:
        return frozenset(declared_fields(ModelSettings))

    @property
    def history(self) -> int:
        return self.training.layout.lags + MIN_SAMPLES + 1

    @property
    def rates(self) -> tuple[float, ...]:
        return self.training.rates

    @property
    def members(self) -> list[Training]:
        """The trainings that vote as one. Two seeds share none."""
        first = self.training.seed * self.ensemble
        return [self.training._replace(seed=first + member) for member in range(self.ensemble)]

    def with_seed(self, seed: int) -> Self:
        return dataclasses.replace(self, training=self.training._replace(seed=seed))

    def controls(self, settings: Settings) -> dict[str, Signal]:
        layout = self.training.layout._replace(epochs=1, epoch_samples=1)
        idle = self.training._replace(layout=layout, rates=(0.0,))
        controls: dict[str, Signal] = {
            "untrained networks": dataclasses.replace(self, training=idle),
            "no veto": dataclasses.replace(self, agreement="none"),
        }
        controls |= {name: SIGNALS[name](settings) for name in RIVALS}
        if len(set(self.rates)) > 1:
            level = self.training._replace(rates=(statistics.fmean(self.rates),) * len(self.rates))
            controls[f"fixed at {self.label}'s mean rate"] = dataclasses.replace(self, training=level)
        return controls

    def cast(self, market: Market, tick: Tick = ignore) -> Votes:
        return self.cast_all(market, [self], tick, None)[0]

    @classmethod
    def batches(cls, signals: Sequence[Self]) -> Iterator[list[Self]]:
        """Each fills the lanes of a wide block. Signals that differ only in their veto share lanes."""
        teams: dict[Layout, dict[tuple[Training, int], list[Self]]] = {}
        for signal in signals:
            alike = teams.setdefault(signal.training.layout, {})
            alike.setdefault((signal.training, signal.ensemble), []).append(signal)
        for alike in teams.values():
            batch: list[Self] = []
            free = WIDE
            for (_, lanes), sharing in alike.items():
                if batch and free < lanes:
                    yield batch
                    batch, free = [], WIDE
                batch, free = batch + sharing, free - lanes
            yield batch

    @classmethod
    def cast_all(cls, market: Market, signals: Sequence[Self], tick: Tick, jobs: int | None) -> list[Votes]:
        votes = {}
        for layout, trainings in _by_layout(signals).items():
            alike = [signal for signal in signals if signal.training.layout == layout]
            outputs = _train(market, trainings, part_of(tick, len(alike) / len(signals)), jobs)
            lanes = {training: lane for lane, training in enumerate(trainings)}
            for signal in alike:
                members = [lanes[training] for training in signal.members]
                votes[signal] = votes_of(outputs, members, signal.agreement, signal.divergence)
        return [votes[signal] for signal in signals]

    @classmethod
    def seconds(cls, market: Market, signals: Sequence[Self]) -> float:
        total = 0.0
        for layout, trainings in _by_layout(signals).items():
            lanes = _FREE_LANES * math.ceil(len(trainings) / _FREE_LANES)
            bars = (len(market.times) + layout.warmup) / layout.retrain_every
            steps = bars * layout.epochs * min(layout.epoch_samples, layout.window)
            total += lanes * steps * layout.hidden * (layout.lags + 2) * _SECONDS_A_WEIGHT
        return total

    @property
    def divergence(self) -> str:
        return (
            f"Training diverged under {self.label} with {self.training.layout.optimizer} at rates up to "
            f"{max(self.rates):g}, so there is no result. Lower lr."
        )


SIGNALS["gan"] = Gan.of


def _by_layout(signals: Sequence[Gan]) -> dict[Layout, list[Training]]:
    """Each different training once."""
    layouts: dict[Layout, list[Training]] = {}
    for training in dict.fromkeys(member for signal in signals for member in signal.members):
        layouts.setdefault(training.layout, []).append(training)
    return layouts


def _train(market: Market, trainings: Sequence[Training], tick: Tick, jobs: int | None) -> Outputs:
    """The outputs of any number of trainings that share a layout, in their order."""
    closes = market.prices.bars["Close"].to_numpy()
    size = NARROW if len(trainings) <= NARROW * (jobs or core_count()) else WIDE
    starts = range(0, len(trainings), size)

    def train_block(start: int, tick: Tick) -> Outputs:
        return train(closes, market.first, trainings[start : start + size], tick)

    if len(starts) == 1:
        return train_block(0, tick)
    blocks = dict(on_threads(train_block, starts, part_of(tick, 1 / len(starts)), jobs))
    return Outputs(*map(np.concatenate, zip(*(blocks[start] for start in starts), strict=True)))
