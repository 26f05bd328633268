"""What a signal says over a period. Every vote is made here, so this is where its scale is checked."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from gansignal.errors import InputError

FULL_VOTE = 100


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False)
class Votes:
    """One run's. Arrays have a value for each bar of the period, known at that bar's close."""

    vote: np.ndarray  # int8, from -100 (short) to 100 (long); 0 abstains
    failed: np.ndarray  # true from the bar at which training diverged
    failure: str = ""  # why, and the cure
    forecast: np.ndarray | None = None  # of `inputs.next_moves`; NaN where there is none
    columns: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)  # beside it in votes.csv
    losses: Mapping[str, np.ndarray] = dataclasses.field(default_factory=dict)  # of training, by network
    flags: Mapping[str, bool] = dataclasses.field(default_factory=dict)  # ailments that a sweep counts
    notes: Sequence[str] = ()

    @classmethod
    def checked(cls, values: np.ndarray, times: pd.DatetimeIndex | None = None, **facts: Any) -> Self:
        """From numbers on the scale of votes. NaN abstains, and fractions are cut, but never to zero."""
        values = np.where(np.isnan(values), 0.0, values).round(9)
        strength = np.abs(values)
        if (strength > FULL_VOTE).any():
            bar = (strength > FULL_VOTE).argmax()
            place = "" if times is None else f" on {times[bar]:%Y-%m-%d}"
            raise InputError(
                f"The signal has a vote of {values[bar]:g}{place}, and votes run from -100 to 100. "
                "Scale them, or clip them with votes.clip(-100, 100)."
            )
        vote = (np.sign(values) * np.maximum(np.floor(strength), 1)).astype(np.int8)
        facts.setdefault("failed", np.zeros(len(vote), bool))
        return cls(vote=vote, **facts)

    @classmethod
    def by_side(cls, values: np.ndarray, **facts: Any) -> Self:
        """A full vote for the side of zero that each value is on."""
        return cls.checked(FULL_VOTE * np.sign(values), **facts)

    def require_sound(self) -> Self:
        if self.failed[-1]:
            raise InputError(self.failure)
        return self

    def delayed(self, bars: int) -> Self:
        """The same votes, each cast so many bars later. The first bars abstain."""

        def later(values: np.ndarray) -> np.ndarray:
            return np.pad(values, (bars, 0))[: len(values)]

        columns = {name: later(values) for name, values in self.columns.items()}
        return dataclasses.replace(self, vote=later(self.vote), columns=columns, forecast=None)

    def table(self, times: pd.DatetimeIndex) -> pd.DataFrame:
        return pd.DataFrame({**self.columns, "vote": self.vote.astype(int)}, index=times)
