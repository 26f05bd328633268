"""The trials of a sweep, which are the points of its grid, and the scenarios that they fall into."""

import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from gansignal.settings import Settings
from gansignal.settings.declaration import Axes
from gansignal.settings.group import Group, declared_fields
from gansignal.settings.signal import unread_settings
from gansignal.settings.trading import ScenarioSettings
from gansignal.signals import Signal
from gansignal.verdict.evidence import ABSENT, Axis
from gansignal.wording import counted

AnyGroup = TypeVar("AnyGroup", bound=Group)
Trials = list[int] | np.ndarray

_LABELLED_BY_VALUE = ("signal", "schedule")  # as "cosine", where others are labelled as "lr=0.02"
_COSTS = ("spread", "commission", "rollover")  # how the names begin of those whose higher value is dearer


@dataclasses.dataclass(frozen=True)
class Grid:
    """Trials are numbered from 0. A branch is the trials whose signal reads the same settings."""

    base: Settings
    vary: Axes  # as asked for
    axes: Axes  # the same, less the seed and what no signal reads
    signals: list[Signal]  # one from each branch
    branch_of: np.ndarray  # (trials,)
    points: np.ndarray  # (trials, axes): an index into the axis's values, or ABSENT if the signal ignores it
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
        return unread_by(*self.signals)

    @property
    def scenario_axes(self) -> list[str]:
        """Costs, cash and size. They are not the trader's to choose, so no trial is ranked across them."""
        circumstances = declared_fields(ScenarioSettings)
        return [name for name, values in self.axes.items() if name in circumstances and len(values) > 1]

    @property
    def choice_axes(self) -> list[str]:
        return [name for name in self.axes if name not in self.scenario_axes]

    def axis(self, name: str) -> Axis:
        return Axis(self._value_texts[name], self._value_of(name))

    def settings(self, trial: int) -> Settings:
        """Those that its signal does not read are at their defaults."""
        defaults = {name: getattr(Settings, name) for name in unread_by(self.signals[self.branch_of[trial]])}
        point = zip(self.axes.items(), self.points[trial].tolist(), strict=True)
        varied = {name: values[index] for (name, values), index in point if index != ABSENT}
        return self.base.with_checked(defaults | varied)

    def settings_of(self, group: type[AnyGroup], trials: np.ndarray) -> Iterator[AnyGroup]:
        """One group of the settings of each of `trials`, made quickly, as there may be a million."""
        base = group.among(vars(self.base))
        varied = {
            name: np.fromiter([*values, getattr(base, name)], object)[self._value_of(name)[trials]]
            for name, values in self.axes.items()
            if name in declared_fields(group)
        }  # the base's value comes last, where ABSENT points
        rows = zip(*varied.values(), strict=True) if varied else [()] * len(trials)
        return (base.with_checked(dict(zip(varied, row, strict=False))) for row in rows)

    def groups(self, axes: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
        """Groups the trials that agree on some axes: each group's first trial, and each trial's group."""
        group_of = np.zeros(len(self), np.int64)
        for name, values in self.axes.items():
            if name in axes:
                finer = group_of * (len(values) + 1) + self._value_of(name)
                group_of = np.unique(finer, return_inverse=True)[1]
        return np.unique(group_of, return_index=True)[1], group_of

    def scenarios(self) -> tuple[list[np.ndarray], int]:
        """The trials of each scenario, and the index of the scenario that leads a report.

        Each cash and size comes with its costs in rising order. The dearest of the first leads, so that the
        headline never flatters.
        """
        axes = self.scenario_axes
        costs = [name for name in axes if name.startswith(_COSTS)]
        firsts, scenario_of = self.groups(axes)
        sizes = self.groups([name for name in axes if name not in costs])[1][firsts]
        dearness = [np.array(self.axes[name], float)[self._value_of(name)[firsts]] for name in costs]
        order, trials = np.lexsort([*reversed(dearness), sizes]), trials_by_group(scenario_of)
        return [trials[i] for i in order], int((sizes == 0).sum()) - 1

    def joined_texts(self, trials: Trials, texts: Mapping[str, Sequence[str]]) -> list[str]:
        """`texts` has one for each value of some axes. For each trial, those of its values, end to end."""
        columns = [np.array([*texts[name], ""], object)[self._value_of(name)[trials]] for name in texts]
        return list(map("".join, zip(*columns, strict=True))) if columns else [""] * len(trials)

    def labels(self, trials: Trials, axes: Collection[str] | None = None) -> list[str]:
        """By their values on some axes, or on all. A trial with none has its signal's label."""
        words = {
            name: [f" {text}" if name in _LABELLED_BY_VALUE else f" {name}={text}" for text in texts]
            for name, texts in self._value_texts.items()
            if axes is None or name in axes
        }
        return [text[1:] or self.signals[0].label for text in self.joined_texts(trials, words)]

    def label(self, trial: int, axes: Collection[str] | None = None) -> str:
        return self.labels([trial], axes)[0]

    def table(self) -> pd.DataFrame:
        """A row for each trial: its schedule or its signal, and the varied settings. Gaps do not apply."""
        columns: dict[str, Any] = {}
        for heading in sorted({signal.heading for signal in self.signals}, reverse=True):
            labels = [signal.label if signal.heading == heading else None for signal in self.signals]
            columns[heading] = pd.Series(labels).array[self.branch_of]
        for name, values in self.axes.items():
            as_text = name in _LABELLED_BY_VALUE or isinstance(values[0], tuple)
            cells, value_of = pd.Series(self._value_texts[name] if as_text else values), self._value_of(name)
            if (value_of == ABSENT).any():
                cells = cells.convert_dtypes()  # so that whole numbers stay whole beside the gaps
            columns[name] = cells.array.take(value_of, allow_fill=True)
        return pd.DataFrame(columns)

    def describe(self) -> str:
        sampled = f", drawn from a grid of {self.full_size:,} settings" if self.full_size > len(self) else ""
        seeded = int(self.seeded.sum())
        return size_in_words(seeded, len(self) - seeded, len(self.seeds)) + sampled

    def _value_of(self, axis: str) -> np.ndarray:
        return self.points[:, list(self.axes).index(axis)]

    @cached_property
    def _value_texts(self) -> dict[str, list[str]]:
        return {name: list(map(_value_in_a_label, values)) for name, values in self.axes.items()}


def trials_by_group(group_of: np.ndarray) -> list[np.ndarray]:
    return np.split(np.argsort(group_of, kind="stable"), np.bincount(group_of).cumsum()[:-1])


def unread_by(*signals: Signal) -> frozenset[str]:
    """The signal settings that none of them reads."""
    return unread_settings(name for signal in signals for name in signal.reads)


def size_in_words(seeded: int, unseeded: int, seeds: int) -> str:
    """From the numbers of trials with seeds and without."""
    parts = [f"{counted(seeded, 'setting')} x {counted(seeds, 'seed')}"] * bool(seeded)
    parts += [f"{counted(unseeded, 'setting')} without seeds"] * bool(unseeded)
    return f"{' + '.join(parts)} = {counted(seeded * seeds + unseeded, 'run')}"


def _value_in_a_label(value: Any) -> str:
    """Such as 50 for 50.0, and rsi+volume for a list of features."""
    return "+".join(value) if isinstance(value, tuple) else str(value).removesuffix(".0")
