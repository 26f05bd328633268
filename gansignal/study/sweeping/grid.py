"""The trials of a sweep: the points of its grid."""

import dataclasses
import math
import random
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from gansignal.errors import InputError
from gansignal.settings import Settings, SignalSettings, SweepSettings, TradingSettings
from gansignal.settings.declaration import Axes, declaration
from gansignal.settings.group import Group, declared_fields, find_field
from gansignal.settings.own import Own, named_apart
from gansignal.settings.reading import checked
from gansignal.settings.sweep import MAX_RUNS
from gansignal.signals import SIGNALS, Signal, signal_for

Part = TypeVar("Part", bound=Group)
Trials = list[int] | np.ndarray

ABSENT = -1  # a trial's place on an axis that its signal does not read
_NAMED_BY_VALUE = ("signal", "schedule")


@dataclasses.dataclass(frozen=True)
class Grid:
    base: Settings
    vary: Axes  # as asked for
    axes: Axes  # the same, less the seed and what no signal reads
    signals: list[Signal]  # one for each value of `signal`, to say what applies to it
    points: np.ndarray  # (trials, axes): each trial's place on each axis
    seeded: np.ndarray  # by trial: whether it runs under every seed, or once
    seeds: list[int]
    full_size: int  # the trials there were to sample from

    def __len__(self) -> int:
        return len(self.points)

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

    @property
    def kinds(self) -> np.ndarray:
        """By trial: its place among `signals`."""
        return self.places("signal") if "signal" in self.axes else np.zeros(len(self), int)

    def places(self, axis: str) -> np.ndarray:
        return self.points[:, list(self.axes).index(axis)]

    def values(self, trial: int) -> dict[str, Any]:
        places = zip(self.axes.items(), self.points[trial].tolist(), strict=True)
        return {name: values[place] for (name, values), place in places if place != ABSENT}

    def settings(self, trial: int) -> Settings:
        return self.base.with_checked(self.values(trial))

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
            columns[heading] = pd.Series(labels).array[self.kinds]
        for name, values in self.axes.items():
            cells, places = (
                pd.Series(self.written[name] if name in _NAMED_BY_VALUE else values),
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
        varied = [
            (name, self.axes[name], i) for i, name in enumerate(self.axes) if name in declared_fields(part)
        ]
        for places in map(np.ndarray.tolist, self.points[trials]):
            yield base.with_checked(
                {name: values[places[i]] for name, values, i in varied if places[i] != ABSENT}
            )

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
        return _size(seeded, len(self) - seeded, len(self.seeds)) + sampled


def members(group_of: np.ndarray) -> list[np.ndarray]:
    """The trials of each group, from each trial's group."""
    return np.split(np.argsort(group_of, kind="stable"), np.bincount(group_of).cumsum()[:-1])


def unread_by(signal: Signal) -> frozenset[str]:
    return frozenset(declared_fields(SignalSettings)) - signal.reads - {"signal"}


def make_grid(base: Settings, options: SweepSettings) -> Grid:
    vary = dict(_axis(name, values) for name, values in (options.vary or _default_axes(base)).items())
    first = base.with_checked({name: values[0] for name, values in vary.items()})
    signals = [signal_for(first.with_checked({"signal": name})) for name in vary.get("signal", [base.signal])]
    unread = frozenset.intersection(*map(unread_by, signals))
    axes = {name: values for name, values in vary.items() if name not in unread | {"seed"}}
    seeds = vary.get("seed") or base.seeds_from_own(options.seeds)
    if not any(signal.seeded for signal in signals):
        seeds = seeds[:1]

    # Each signal has a grid of its own, over the axes that it reads, and these are numbered end to end.
    shapes = [
        {name: len(values) for name, values in axes.items() if name not in unread_by(signal) | {"signal"}}
        for signal in signals
    ]
    sizes = [math.prod(shape.values()) for shape in shapes]
    if not options.sample or options.sample >= sum(sizes):
        _require_within_limit(signals, sizes, len(seeds))
    numbers = _draw(sum(sizes), options.sample, base.seed)
    blocks = []
    for kind, (shape, size) in enumerate(zip(shapes, sizes, strict=True)):
        places = _unravel(numbers[(numbers >= 0) & (numbers < size)], shape, list(axes))
        if "signal" in axes:
            places[:, list(axes).index("signal")] = kind
        blocks.append(places)
        numbers = numbers - size
    counts = [len(places) for places in blocks]
    _require_within_limit(signals, counts, len(seeds))
    seeded = np.repeat([signal.seeded for signal in signals], counts)
    return Grid(base, vary, axes, signals, np.concatenate(blocks), seeded, seeds, sum(sizes))


def _default_axes(base: Settings) -> Axes:
    if "schedule" in unread_by(signal_for(base)):
        return {}
    return {"schedule": [base.schedule, "all"] if isinstance(base.schedule, Own) else ["all"]}


def _axis(name: str, values: list[Any]) -> tuple[str, list[Any]]:
    declared = find_field(declared_fields(Settings), name)
    if declared.name not in declared_fields(SignalSettings) | declared_fields(TradingSettings):
        raise InputError(f"{declared.name} cannot be varied: only signal, model and trading settings can.")
    if not values:
        raise InputError(f"{declared.name} is given no values: write --vary {declared.name}=a,b,c.")
    every: Collection[Any] = (True, False) if declared.type is bool else declaration(declared).choices
    if declared.name == "signal":  # few price files have a column of votes, so that one has to be named
        every = sorted(set(SIGNALS) - {"column"}, key=lambda name: (name != Settings.signal, name))
    elif isinstance(declared.default, int | float) and declared.type is not bool:
        every = ()  # a number, which may also take a word
    spelled_out = [
        item
        for value in values
        for item in (every if every and isinstance(value, str) and value == "all" else [value])
    ]
    return declared.name, named_apart(checked(declared, value) for value in spelled_out)


def _draw(full_size: int, sample: int | None, seed: int) -> np.ndarray:
    if not sample or sample >= full_size:
        return np.arange(full_size)
    drawn, draw = set[int](), random.Random(seed)
    while len(drawn) < sample:
        drawn.add(draw.randrange(full_size))
    return np.array(sorted(drawn), object)  # they may not fit 64 bits


def _unravel(numbers: np.ndarray, shape: dict[str, int], axes: list[str]) -> np.ndarray:
    places = np.full((len(numbers), len(axes)), ABSENT, np.int32)
    for name, length in reversed(shape.items()):
        numbers, places[:, axes.index(name)] = numbers // length, numbers % length
    return places


def _require_within_limit(signals: list[Signal], trials: list[int], seeds: int) -> None:
    seeded = sum(count for signal, count in zip(signals, trials, strict=True) if signal.seeded)
    unseeded = sum(trials) - seeded
    if seeded * seeds + unseeded > MAX_RUNS:
        raise InputError(
            f"The grid has {_size(seeded, unseeded, seeds)}, and the limit is {MAX_RUNS:,}. "
            "Draw some of its settings with --sample, or use fewer values or seeds."
        )


def _size(seeded: int, unseeded: int, seeds: int) -> str:
    def counted(count: int, noun: str) -> str:
        return f"{count:,} {noun}{'s' * (count != 1)}"

    parts = [f"{counted(seeded, 'setting')} x {counted(seeds, 'seed')}"] * bool(seeded)
    parts += [f"{counted(unseeded, 'setting')} without seeds"] * bool(unseeded)
    return f"{' + '.join(parts)} = {counted(seeded * seeds + unseeded, 'run')}"


def _written(value: Any) -> str:
    return str(value).removesuffix(".0")
