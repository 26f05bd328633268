"""The result of a backtest, as Python users get it."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.settings import Settings
from gansignal.verdict.intervals import Interval, return_sentence


@dataclasses.dataclass(frozen=True)
class Outcome:
    """One schedule's run, or buy-and-hold."""

    name: str
    figures: dict[str, Any]
    equity: np.ndarray
    trades: pd.DataFrame
    interval: Interval
    notes: list[str]


@dataclasses.dataclass(frozen=True)
class ScheduleRun(Outcome):
    votes: pd.DataFrame
    rates: tuple[float, ...]
    losses: np.ndarray  # the generator's and the discriminator's, by bar
    other_seeds: list[float]  # their net profits; NaN for one that diverged


@dataclasses.dataclass(frozen=True, repr=False)
class BacktestResult:
    settings: Settings
    market: Market
    schedules: tuple[str, ...]
    runs: list[ScheduleRun]
    diverged: dict[str, str]  # the schedules that have no run, each with its message
    buy_and_hold: Outcome
    strategy_digest: str | None

    @property
    def best(self) -> ScheduleRun:
        return max(self.runs, key=lambda run: run.figures["net_profit"])

    @property
    def sentence(self) -> str:
        """Whether the return can be told from zero."""
        return return_sentence(self.best.name, self.best.interval, len(self.schedules))

    @property
    def table(self) -> pd.DataFrame:
        """A row of figures for each schedule, and one for buy-and-hold."""
        rows = {name: {"status": "diverged"} for name in self.schedules}
        rows |= {outcome.name: outcome.figures for outcome in [*self.runs, self.buy_and_hold]}
        table = pd.DataFrame(rows.values(), index=pd.Index(rows, name="schedule"))
        return table.astype(
            {name: "Int64" for name, value in self.best.figures.items() if isinstance(value, int)}
        )

    @property
    def votes(self) -> pd.DataFrame:
        return self._stacked([run.votes.reset_index() for run in self.runs], schedule_at=1)

    @property
    def trades(self) -> pd.DataFrame:
        return self._stacked([run.trades for run in self.runs], schedule_at=0)

    @property
    def equity(self) -> pd.DataFrame:
        outcomes = [*self.runs, self.buy_and_hold]
        return pd.DataFrame({outcome.name: outcome.equity for outcome in outcomes}, index=self.market.times)

    def _stacked(self, tables: list[pd.DataFrame], schedule_at: int) -> pd.DataFrame:
        stacked = pd.concat(tables, ignore_index=True)
        names = np.repeat([run.name for run in self.runs], [len(table) for table in tables])
        stacked.insert(schedule_at, "schedule", names)
        return stacked

    def __repr__(self) -> str:
        shown = self.table[["net_profit", "return_pct", "max_drawdown", "recovery_factor", "trades"]]
        return f"{shown.round(2)}\n{self.sentence}"
