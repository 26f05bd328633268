"""The result of a backtest, as Python users get it."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.settings import Settings
from gansignal.settings.own import Own
from gansignal.signals import Signal, Votes
from gansignal.study import findings, portfolio
from gansignal.trading import metrics
from gansignal.trading.traded import Traded
from gansignal.verdict.intervals import Interval, total_interval


@dataclasses.dataclass(frozen=True)
class Outcome:
    """A signal's run on all the markets, or buy-and-hold."""

    name: str
    parts: list[Traded]  # by market
    figures: dict[str, Any]
    equity: np.ndarray
    trades: pd.DataFrame
    interval: Interval | None  # None after ruin or without a trade, when luck is not the question

    @staticmethod
    def of(name: str, markets: Sequence[Market], parts: list[Traded], tried: int = 1) -> "Outcome":
        account = portfolio.combined(markets, [part.account for part in parts])
        equity, trades = account.equity[0], _by_market(markets, [part.trades for part in parts])
        if len(parts) == 1:
            figures = parts[0].figures
        else:
            trades = trades.sort_values("exit_time", kind="stable", ignore_index=True)
            figures = metrics.run_figures(account, trades, portfolio.yearly_bars(markets)) | {"units": None}
        # Shares of the starting cash add up to the return, which shares of the equity would not.
        interval = total_interval(np.diff(equity) / equity[0], tried) if figures["status"] == "ok" else None
        return Outcome(name, parts, figures, equity, trades, interval)


@dataclasses.dataclass(frozen=True)
class Run(Outcome):
    signal: Signal
    cast: list[Votes]  # by market
    other_seeds: list[float]  # their net profits; NaN for one that diverged
    filled_late: float | None  # the net profit a bar late, for votes that could not be checked

    @cached_property
    def votes(self) -> pd.DataFrame:
        markets = [part.market for part in self.parts]
        tables = [cast.table(market.times) for market, cast in zip(markets, self.cast, strict=True)]
        return _by_market(markets, [table.rename_axis("time").reset_index() for table in tables])

    @cached_property
    def notes(self) -> list[str]:
        by_market = {
            part.market.prices.name: [*cast.notes, *part.notes]
            for part, cast in zip(self.parts, self.cast, strict=True)
        }
        return findings.said_once(by_market)


@dataclasses.dataclass(frozen=True, repr=False, kw_only=True)
class BacktestResult:
    settings: Settings
    markets: list[Market]
    signals: list[Signal]
    schedules: dict[str, str | Own]  # that each signal was made from, by its label
    runs: list[Run]
    diverged: dict[str, str]  # the labels that have no run, each with its message
    buy_and_hold: Outcome
    strategy_digest: str | None

    @property
    def heading(self) -> str:
        """What the runs' names are names of: schedule or signal."""
        return self.signals[0].heading

    @property
    def best(self) -> Run:
        """The most profitable of those that traded and survived, if any did."""
        return max(self.runs, key=lambda run: (run.figures["status"] == "ok", run.figures["net_profit"]))

    @property
    def sentence(self) -> str:
        """Whatever went wrong, and whether the return can be told from zero."""
        return " ".join(findings.answer(self))

    @property
    def table(self) -> pd.DataFrame:
        """A row of figures for each run, and one for buy-and-hold."""
        rows = {signal.label: {"status": "diverged"} for signal in self.signals}
        rows |= {outcome.name: outcome.figures for outcome in [*self.runs, self.buy_and_hold]}
        table = pd.DataFrame(rows.values(), index=pd.Index(rows, name=self.heading))
        return table.astype(
            {name: "Int64" for name, value in self.best.figures.items() if isinstance(value, int)}
        )

    @property
    def by_market(self) -> pd.DataFrame:
        """The same figures for each market's sub-account."""
        tables = {
            outcome.name: pd.DataFrame(
                {"symbol": part.market.prices.name} | part.figures for part in outcome.parts
            )
            for outcome in [*self.runs, self.buy_and_hold]
        }
        return _stacked(tables, self.heading)

    @property
    def votes(self) -> pd.DataFrame:
        table = _stacked({run.name: run.votes for run in self.runs}, self.heading)
        return table[["time", *table.columns.drop("time")]]

    @property
    def trades(self) -> pd.DataFrame:
        return _stacked({run.name: run.trades for run in self.runs}, self.heading)

    @property
    def equity(self) -> pd.DataFrame:
        curves = {outcome.name: outcome.equity for outcome in [*self.runs, self.buy_and_hold]}
        return pd.DataFrame(curves, index=portfolio.calendar_of(self.markets))

    def equity_by_market(self, name: str | None = None) -> pd.DataFrame:
        """Each sub-account's, in the run of that name or else in the best."""
        outcomes = {outcome.name: outcome for outcome in [*self.runs, self.buy_and_hold]}
        calendar = portfolio.calendar_of(self.markets)
        curves = {
            part.market.prices.name: part.equity[portfolio.latest_bars(part.market, calendar)]
            for part in outcomes[name or self.best.name].parts
        }
        return pd.DataFrame(curves, index=calendar)

    def __repr__(self) -> str:
        shown = self.table[["net_profit", "return_pct", "max_drawdown", "recovery_factor", "trades"]]
        return "\n".join([self.sentence, *findings.remarks(self), str(shown.round(2))])


def _by_market(markets: Sequence[Market], tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One market's table needs no column for its symbol."""
    named = {market.prices.name: table for market, table in zip(markets, tables, strict=True)}
    return tables[0] if len(markets) == 1 else _stacked(named, "symbol")


def _stacked(tables: Mapping[str, pd.DataFrame], heading: str) -> pd.DataFrame:
    """One under another, with their names in a first column."""
    return pd.concat(tables, names=[heading, None]).reset_index(heading).reset_index(drop=True)
