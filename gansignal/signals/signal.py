"""What every signal is, and how any mix of them is cast."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import ClassVar, Self, TypeVar

import numpy as np

from gansignal.markets.market import Market
from gansignal.parallel import Tick, ignore, part_of
from gansignal.settings import Settings
from gansignal.signals.votes import Votes

State = dict[str, np.ndarray]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Signal:
    """A way to cast votes, with all that decides them. Equal signals cast equal votes."""

    label: str = dataclasses.field(compare=False, repr=False)

    heading: ClassVar[str] = "signal"  # what its label is a choice of, in tables and files
    seeded: ClassVar[bool] = False

    @property
    def reads(self) -> frozenset[str]:
        """Those of SignalSettings that apply to it."""
        return frozenset()

    @property
    def history(self) -> int:
        """How many bars, its own included, the first vote needs."""
        return 1

    @property
    def identity(self) -> str | None:
        """The same in every process. None for a user's code, whose votes may rest on anything."""
        return repr(self)

    @property
    def checked_for_look_ahead(self) -> bool:
        """False where the votes rest on values that the user has dated."""
        return True

    @property
    def rates(self) -> tuple[float, ...]:
        """The learning rate at each epoch, if it has epochs."""
        return ()

    def with_seed(self, seed: int) -> Self:
        return self

    def controls(self, settings: Settings) -> dict[str, "Signal"]:
        """What a sweep sets it beside, by label. `settings` are those that it was made from."""
        return {}

    def cast(self, market: Market, tick: Tick = ignore) -> Votes:
        raise NotImplementedError

    @classmethod
    def batches(cls, signals: Sequence[Self]) -> Iterator[list[Self]]:
        """The signals, in the groups that are cheapest to cast together. Each is one core's work."""
        return ([signal] for signal in signals)

    @classmethod
    def cast_all(cls, market: Market, signals: Sequence[Self], tick: Tick, jobs: int | None) -> list[Votes]:
        votes = []
        for signal in signals:
            votes.append(signal.cast(market, lambda share: tick(0)))
            tick(1 / len(signals))
        return votes

    @classmethod
    def seconds(cls, market: Market, signals: Sequence[Self]) -> float:
        """Roughly how long one core takes to cast them. It is counted, not timed, so every machine agrees."""
        return 0.0

    def carry_on(
        self, market: Market, seeds: Sequence[int], state: State | None, tick: Tick = ignore
    ) -> tuple[list[Votes], State]:
        """The votes under each seed, and the state that spares the next call their work.

        The first seed's cover the period; the others may have its last bar only.
        `state` is from a call on the same market when it had fewer bars.
        """
        return cast_votes(market, [self.with_seed(seed) for seed in seeds], tick), {}


SIGNALS: dict[str, Callable[[Settings], Signal]] = {}
"""The built-in signals, by their names for --signal."""

AnySignal = TypeVar("AnySignal", bound=Signal)
Key = TypeVar("Key")


def grouped(signals: Iterable[AnySignal], key: Callable[[AnySignal], Key]) -> dict[Key, list[AnySignal]]:
    """Each different signal once, under its key, in the order given."""
    groups: dict[Key, list[AnySignal]] = {}
    for signal in dict.fromkeys(signals):
        groups.setdefault(key(signal), []).append(signal)
    return groups


def _by_kind(signals: Iterable[Signal]) -> dict[type[Signal], list[Signal]]:
    return grouped(signals, type)


def in_batches(signals: Iterable[Signal]) -> Iterator[list[Signal]]:
    """Each different signal once, in groups that depend on the signals alone, never on the machine."""
    return (batch for kind, alike in _by_kind(signals).items() for batch in kind.batches(alike))


def cast_votes(
    market: Market, signals: Sequence[Signal], tick: Tick = ignore, jobs: int | None = None
) -> list[Votes]:
    """Each signal's votes, on up to `jobs` cores. Work that several share is done once."""
    market.require_history(max(signal.history for signal in signals))
    kinds = _by_kind(signals)
    votes: dict[Signal, Votes] = {}
    for kind, alike in kinds.items():
        votes |= dict(
            zip(alike, kind.cast_all(market, alike, part_of(tick, 1 / len(kinds)), jobs), strict=True)
        )
    return [votes[signal] for signal in signals]
