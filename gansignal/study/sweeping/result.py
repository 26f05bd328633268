"""The result of a sweep."""

import dataclasses
from typing import NamedTuple

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.settings import SweepSettings
from gansignal.study.sweeping.grid import Grid
from gansignal.study.sweeping.periods import Period
from gansignal.study.sweeping.years import Years
from gansignal.verdict.judgement import Verdict


class Scenario(NamedTuple):
    """One set of costs, cash and size."""

    label: str  # empty if there is no other
    trials: np.ndarray  # best first
    verdict: Verdict | None  # of many scenarios, only some are judged
    twin: int | None  # its trial with the same choices as the sweep's best, if that was drawn


class Forward(NamedTuple):
    """The trials on the bars that were kept from the ranking, each with a fresh account."""

    period: Period
    ranking: pd.DataFrame
    holding: pd.Series
    verdict: Verdict  # on the chosen trial alone


@dataclasses.dataclass(frozen=True, kw_only=True)
class SweepResult:
    """With a forward period, all but `markets` and `forward` is of the period before it."""

    grid: Grid
    options: SweepSettings
    markets: list[Market]
    period: Period
    has_strategy: bool
    runs: pd.DataFrame  # a row for each run
    ranking: pd.DataFrame  # a row for each trial, under its number in the grid; the leading scenario first
    scenarios: list[Scenario]
    leading: Scenario
    verdict: Verdict  # the leading scenario's
    controls: pd.DataFrame  # buy-and-hold first
    by_market: pd.DataFrame | None  # the ranking's runs in each market, if there are several
    equity: pd.DataFrame | None  # then, too, the portfolio's in the best row's run, and buy-and-hold's
    years: Years | None
    forward: Forward | None
    notes: list[str]

    @property
    def best(self) -> int:
        return int(self.leading.trials[0])

    @property
    def all_diverged(self) -> bool:
        return bool((self.runs["status"] == "diverged").all())
