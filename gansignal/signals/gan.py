"""The GAN as a signal: which networks a run trains, and which train side by side."""

import dataclasses
import functools
import math
import statistics
from collections.abc import Iterator, Sequence
from typing import ClassVar, Self, TypeVar

import numpy as np

from gansignal.learning.gan import (
    Checkpoint,
    Ensemble,
    Outputs,
    Record,
    different_trainings,
    joined,
    sliced,
    train_ensembles,
)
from gansignal.learning.samples import training_data
from gansignal.learning.training import GanState, Training
from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore, part_of
from gansignal.settings import ModelSettings, Settings
from gansignal.settings.group import declared_fields
from gansignal.settings.inputs import INPUT_KINDS
from gansignal.signals.inputs import Inputs
from gansignal.signals.signal import SIGNALS, Signal, State, grouped
from gansignal.signals.veto import votes_of
from gansignal.signals.votes import Votes

RIVALS = ("momentum", "average", "ridge")
# Constants, not this processor's widths, so that every machine makes the same batches and estimates.
_FREE_LANES, _LANES_IN_A_BATCH = 16, 32
_SECONDS_A_WEIGHT = 2.4e-10  # for one step of one lane


@dataclasses.dataclass(frozen=True, kw_only=True)
class Gan(Signal):
    inputs: Inputs
    training: Training
    ensemble: int
    agreement: str
    discriminator_say: float
    advice: tuple[str, ...] = dataclasses.field(default=(), compare=False, repr=False)

    heading: ClassVar[str] = "schedule"
    seeded: ClassVar[bool] = True

    @classmethod
    def of(cls, settings: ModelSettings) -> Self:
        return cls(
            label=str(settings.schedule),
            inputs=Inputs.of(settings),
            training=Training.of(settings),
            ensemble=settings.ensemble,
            agreement=settings.agreement,
            discriminator_say=INPUT_KINDS[settings.inputs].discriminator_say,
            advice=_advice(settings),
        )

    @property
    def reads(self) -> frozenset[str]:
        idle = {"lags"} if self.training.recipe.biased else {"lags", "initial_bias"}
        return self.inputs.reads | (declared_fields(ModelSettings).keys() - idle)

    @property
    def history(self) -> int:
        return self.inputs.history

    @property
    def checked_for_look_ahead(self) -> bool:
        return not self.inputs.features

    @property
    def rates(self) -> tuple[float, ...]:
        return self.training.rates

    @functools.cached_property
    def members(self) -> Ensemble:
        """The trainings that vote as one. Two seeds share none."""
        first = self.training.seed * self.ensemble
        return tuple(self.training._replace(seed=first + member) for member in range(self.ensemble))

    def with_seed(self, seed: int) -> Self:
        return dataclasses.replace(self, training=self.training._replace(seed=seed))

    def controls(self, settings: Settings) -> dict[str, Signal]:
        recipe = self.training.recipe._replace(epochs=1, epoch_samples=1, renew_every=0)
        idle = self.training._replace(recipe=recipe, rates=(0.0,))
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
        """Each fills the lanes of the widest block. Signals that differ only in their veto share lanes."""
        for alike in _alike(signals):
            batch: list[Self] = []
            free = _LANES_IN_A_BATCH
            for members, sharing in _by_members(alike).items():
                if batch and free < len(members):
                    yield batch
                    batch, free = [], _LANES_IN_A_BATCH
                batch, free = batch + sharing, free - len(members)
            yield batch

    @classmethod
    def cast_all(cls, market: Market, signals: Sequence[Self], tick: Tick, jobs: int | None) -> list[Votes]:
        votes: dict[Gan, Votes] = {}
        for alike in _alike(signals):
            by_members = _by_members(alike)
            share = part_of(tick, len(alike) / len(signals))
            outputs = alike[0].trained(market, list(by_members), None, share, jobs).outputs
            for row, sharing in enumerate(by_members.values()):
                in_period = sliced(outputs, np.s_[row, -len(market.times) :])
                votes |= {signal: signal.votes_from(in_period) for signal in sharing}
        return [votes[signal] for signal in signals]

    def carry_on(
        self, market: Market, seeds: Sequence[int], state: State | None, tick: Tick = ignore
    ) -> tuple[list[Votes], State]:
        """The seeds after the first get their last bar's vote alone, which keeps the state small."""
        market.require_history(self.history)
        earlier = None
        if state:
            earlier = Checkpoint(_unpacked(Outputs, "last", state), _unpacked(GanState, "now", state))
        checkpoint = self.trained(
            market, [self.with_seed(seed).members for seed in seeds], earlier, tick, None
        )
        first_seed = sliced(checkpoint.outputs, 0)
        if state:
            first_seed = joined([_unpacked(Outputs, "past", state), first_seed])
        others = [
            self.votes_from(sliced(checkpoint.outputs, np.s_[row, -1:])) for row in range(1, len(seeds))
        ]
        return [self.votes_from(sliced(first_seed, np.s_[-len(market.times) :])), *others], _packed(
            past=sliced(first_seed, np.s_[:-1]),
            last=sliced(checkpoint.outputs, np.s_[:, -1:]),
            now=checkpoint.state,
        )

    @classmethod
    def seconds(cls, market: Market, signals: Sequence[Self]) -> float:
        total = 0.0
        for alike in _alike(signals):
            recipe = alike[0].training.recipe
            trainings = different_trainings([signal.members for signal in alike])
            lanes = _FREE_LANES * math.ceil(len(trainings) / _FREE_LANES)
            bars = (len(market.times) + recipe.warmup) / recipe.retrain_every
            steps = bars * recipe.epochs * min(recipe.epoch_samples, recipe.window)
            total += lanes * steps * recipe.hidden * (recipe.input_count + 2) * _SECONDS_A_WEIGHT
        return total

    def trained(
        self,
        market: Market,
        ensembles: Sequence[Ensemble],
        earlier: Checkpoint | None,
        tick: Tick,
        jobs: int | None,
    ) -> Checkpoint:
        """Ensembles that have this signal's inputs and recipe, trained up to the market's last bar."""
        steps_done = earlier.steps if earlier else 0
        data = training_data(self.inputs.observe(market), market.first, self.training.recipe, steps_done)
        return train_ensembles(data, ensembles, earlier, tick, jobs)

    def votes_from(self, outputs: Outputs) -> Votes:
        failure = (
            f"Training diverged under {self.label} with {self.training.recipe.optimizer} at rates up to "
            f"{max(self.rates):g}, so there is no result. Lower lr."
        )
        notes = [*self.inputs.notes, *self.advice]
        return votes_of(outputs, self.agreement, self.discriminator_say, failure, notes)


SIGNALS["gan"] = Gan.of
AnyGan = TypeVar("AnyGan", bound=Gan)


def _advice(settings: ModelSettings) -> tuple[str, ...]:
    """Older settings files spell out the defaults for changes, which then outlive a switch of inputs."""
    spelled = INPUT_KINDS["changes"].defaults
    if settings.inputs == "changes" or any(getattr(settings, name) != spelled[name] for name in spelled):
        return ()
    return (
        f"The settings {', '.join(spelled)} have the values that suit changes. If they come from a saved "
        f"settings file, remove them from it, so that {settings.inputs} get their own.",
    )


def _alike(signals: Sequence[AnyGan]) -> list[list[AnyGan]]:
    """In groups that can train side by side."""
    return list(grouped(signals, lambda signal: (signal.inputs, signal.training.recipe)).values())


def _by_members(signals: Sequence[AnyGan]) -> dict[Ensemble, list[AnyGan]]:
    return grouped(signals, lambda signal: signal.members)


def _packed(**records: Outputs | GanState) -> State:
    return {
        f"{name}_{field}": values
        for name, record in records.items()
        for field, values in record._asdict().items()
    }


def _unpacked(kind: type[Record], name: str, state: State) -> Record:
    return kind(**{field: state[f"{name}_{field}"] for field in kind._fields})
