"""The trials of a sweep: the points of its grid."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from gansignal.settings import Settings, SignalSettings
from gansignal.settings.declaration import Axes
from gansignal.settings.group import Group, declared_fields
from gansignal.signals import Signal

Part = TypeVar("Part", bound=Group)
Trials = list[int] | np.ndarray

ABSENT = -1  # a trial's place on an axis that its signal does not read
_NAMED_BY_VALUE = ("signal", "schedule")


@dataclasses.dataclass(frozen=True)
class Grid:
    base: Settings
    vary: Axes  # as asked for
    axes: Axes  # the same, less the seed and what no signal reads
    signals: list[Signal]  # one for each branch: the trials that read the same settings
    branch_of: np.ndarray  # by trial
    points: np.ndarray  # (trials, axes): each trial's place on each axis
    seeds: list[int]
    full_size: int  # the trials there were to sample from

    def __len__(self) -> int:
        return len(self.points)

    @cached_property
    def seeded(self) -> np.ndarray:
        """By trial: whether it runs under every seed, or once."""
        return np.array([signal.seeded for signal in self.signals])[self.branch_of]

    @property
    def runs_by_trial(self) -> np.ndarray:
        return np.where(self.seeded, len(self.seeds), 1)

    @property
    def unread(self) -> frozenset[str]:
        """The settings that apply to none of its signals."""
        return frozenset.intersection(*map(unread_by, self.signals))

    @cached_property
    def written(self) -> dict[str, list[str]]:
        """Each axis's values as text."""
        return {name: [_written(value) for value in values] for name, values in self.axes.items()}

    def places(self, axis: str) -> np.ndarray:
        return self.points[:, list(self.axes).index(axis)]

    def values(self, trial: int) -> dict[str, Any]:
        places = zip(self.axes.items(), self.points[trial].tolist(), strict=True)
        return {name: values[place] for (name, values), place in places if place != ABSENT}

    def settings(self, trial: int) -> Settings:
        """Those that its signal does not read are at their defaults."""
        unread = {name: getattr(Settings, name) for name in unread_by(self.signals[self.branch_of[trial]])}
        return self.base.with_checked(unread | self.values(trial))

    def spelled(self, trials: Trials, words: Mapping[str, list[str]]) -> list[str]:
        """For each trial, the `words` for its values on some axes, end to end."""
        columns = [np.array([*texts, ""], object)[self.places(name)[trials]] for name, texts in words.items()]
        return list(map("".join, zip(*columns, strict=True))) if columns else [""] * len(trials)

    def labels(self, trials: Trials, axes: Collection[str] | None = None) -> list[str]:
        """By their values on some axes, or on all. Without any, it is their signal's."""
        words = {
            name: [f" {text}" if name in _NAMED_BY_VALUE else f" {name}={text}" for text in texts]
            for name, texts in self.written.items()
            if axes is None or name in axes
        }
        return [text[1:] or self.signals[0].label for text in self.spelled(trials, words)]

    def label(self, trial: int, axes: Collection[str] | None = None) -> str:
        return self.labels([trial], axes)[0]

    def table(self) -> pd.DataFrame:
        """A row for each trial: its schedule or its signal, and the varied settings. Gaps do not apply."""
        columns: dict[str, Any] = {}
        for heading in sorted({signal.heading for signal in self.signals}, reverse=True):
            labels = [signal.label if signal.heading == heading else None for signal in self.signals]
            columns[heading] = pd.Series(labels).array[self.branch_of]
        for name, values in self.axes.items():
            cells, places = (
                pd.Series(
                    self.written[name] if name in _NAMED_BY_VALUE or isinstance(values[0], tuple) else values
                ),
                self.places(name),
            )
            if (places == ABSENT).any():
                cells = cells.convert_dtypes()  # so that whole numbers stay whole beside the gaps
            columns[name] = cells.array.take(places, allow_fill=True)
        return pd.DataFrame(columns)

    def groups(self, axes: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
        """The first trial with each combination of values on some axes, and which of those each trial has."""
        which = np.zeros(len(self), np.int64)
        for name in self.axes:
            if name in axes:
                which = np.unique(
                    which * (len(self.axes[name]) + 1) + self.places(name), return_inverse=True
                )[1]
        return np.unique(which, return_index=True)[1], which

    def parts(self, part: type[Part], trials: np.ndarray) -> Iterator[Part]:
        """One part of the settings of each of `trials`. There may be a great many."""
        base = part.among(vars(self.base))
        varied = {
            name: np.fromiter([*values, getattr(base, name)], object)[self.places(name)[trials]]
            for name, values in self.axes.items()
            if name in declared_fields(part)
        }  # the base's value comes last, where ABSENT points
        rows = zip(*varied.values(), strict=True) if varied else [()] * len(trials)
        return (base.with_checked(dict(zip(varied, row, strict=False))) for row in rows)

    def pooled(self, axis: str, most: int) -> tuple[list[str], np.ndarray]:
        """Labels for an axis's values, and each trial's place among them. A long axis pools neighbours."""
        words, places = self.written[axis], self.places(axis)
        present = np.unique(places[places != ABSENT])
        pools = np.array_split(present, min(len(present), most)) if len(present) else []
        labels = [words[pool[0]] + (f" to {words[pool[-1]]}" if len(pool) > 1 else "") for pool in pools]
        return labels, np.where(
            places == ABSENT, ABSENT, np.searchsorted([pool[-1] for pool in pools], places)
        )

    def describe(self) -> str:
        sampled = f", drawn from a grid of {self.full_size:,} settings" if self.full_size > len(self) else ""
        seeded = int(self.seeded.sum())
        return size_in_words(seeded, len(self) - seeded, len(self.seeds)) + sampled


def members(group_of: np.ndarray) -> list[np.ndarray]:
    """The trials of each group, from each trial's group."""
    return np.split(np.argsort(group_of, kind="stable"), np.bincount(group_of).cumsum()[:-1])


def unread_by(signal: Signal) -> frozenset[str]:
    return frozenset(declared_fields(SignalSettings)) - signal.reads - {"signal"}


def size_in_words(seeded: int, unseeded: int, seeds: int) -> str:
    def counted(count: int, noun: str) -> str:
        return f"{count:,} {noun}{'s' * (count != 1)}"

    parts = [f"{counted(seeded, 'setting')} x {counted(seeds, 'seed')}"] * bool(seeded)
    parts += [f"{counted(unseeded, 'setting')} without seeds"] * bool(unseeded)
    return f"{' + '.join(parts)} = {counted(seeded * seeds + unseeded, 'run')}"


def _written(value: Any) -> str:
    return "+".join(value) if isinstance(value, tuple) else str(value).removesuffix(".0")
