"""The result of a backtest, as Python users get it."""

import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gansignal.markets.market import Market
from gansignal.settings import Settings
from gansignal.settings.users_object import UsersObject
from gansignal.signals import Signal, Votes
from gansignal.study import findings, portfolio
from gansignal.trading import metrics
from gansignal.trading.traded import Traded
from gansignal.verdict.intervals import Interval, total_interval
from gansignal.wording import said_once


@dataclasses.dataclass(frozen=True)
class Outcome:
    """What a signal, or buy-and-hold, made on all the markets together."""

    name: str
    sub_accounts: list[Traded]  # by market
    figures: dict[str, Any]
    equity: np.ndarray
    trades: pd.DataFrame
    interval: Interval | None  # None after ruin or without a trade, when luck is not the question

    @staticmethod
    def of(name: str, sub_accounts: list[Traded], tried: int = 1) -> "Outcome":
        """The interval allows for this being the best of so many `tried`."""
        markets = [traded.market for traded in sub_accounts]
        account = portfolio.combined(markets, [traded.account for traded in sub_accounts])
        equity, trades = account.equity[0], _by_market(markets, [traded.trades for traded in sub_accounts])
        if len(markets) == 1:
            figures = sub_accounts[0].figures
        else:
            trades = trades.sort_values("exit_time", kind="stable", ignore_index=True)
            figures = metrics.run_figures(account, trades, portfolio.yearly_bars(markets)) | {"units": None}
        # Shares of the starting cash add up to the return, which shares of the equity would not.
        interval = total_interval(np.diff(equity) / equity[0], tried) if figures["status"] == "ok" else None
        return Outcome(name, sub_accounts, figures, equity, trades, interval)


@dataclasses.dataclass(frozen=True)
class Run(Outcome):
    """A signal's outcome, with its votes and with how much the profit owes to the seed or the fill."""

    signal: Signal
    market_votes: list[Votes]
    other_seeds: list[float]  # their net profits; NaN for one that diverged
    filled_late: float | None  # the net profit a bar late, for votes that could not be checked

    @cached_property
    def votes(self) -> pd.DataFrame:
        markets = [traded.market for traded in self.sub_accounts]
        tables = [votes.table(market.times) for market, votes in zip(markets, self.market_votes, strict=True)]
        return _by_market(markets, [table.rename_axis("time").reset_index() for table in tables])

    @cached_property
    def notes(self) -> list[str]:
        by_market = {
            traded.market.prices.name: [*votes.notes, *traded.notes]
            for traded, votes in zip(self.sub_accounts, self.market_votes, strict=True)
        }
        return said_once(by_market)


@dataclasses.dataclass(frozen=True, repr=False, kw_only=True)
class BacktestResult:
    settings: Settings
    markets: list[Market]
    signals: list[Signal]
    schedules: dict[str, str | UsersObject]  # that each signal was made from, by its label
    runs: list[Run]
    diverged: dict[str, str]  # the labels that have no run, each with its message
    buy_and_hold: Outcome
    strategy_digest: str | None

    @property
    def heading(self) -> str:
        """The heading of the runs' names in tables: schedule or signal."""
        return self.signals[0].heading

    @property
    def outcomes(self) -> list[Outcome]:
        return [*self.runs, self.buy_and_hold]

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
        rows |= {outcome.name: outcome.figures for outcome in self.outcomes}
        table = pd.DataFrame(rows.values(), index=pd.Index(rows, name=self.heading))
        return table.astype(
            {name: "Int64" for name, value in self.best.figures.items() if isinstance(value, int)}
        )

    @property
    def by_market(self) -> pd.DataFrame:
        """The same figures for each market's sub-account."""
        tables = {
            outcome.name: pd.DataFrame(
                {"symbol": traded.market.prices.name} | traded.figures for traded in outcome.sub_accounts
            )
            for outcome in self.outcomes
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
        curves = {outcome.name: outcome.equity for outcome in self.outcomes}
        return pd.DataFrame(curves, index=portfolio.calendar_of(self.markets))

    def equity_by_market(self, name: str | None = None) -> pd.DataFrame:
        """Each sub-account's, in the run of that name or else in the best."""
        outcomes = {outcome.name: outcome for outcome in self.outcomes}
        calendar = portfolio.calendar_of(self.markets)
        curves = {
            traded.market.prices.name: traded.equity[portfolio.latest_bars(traded.market, calendar)]
            for traded in outcomes[name or self.best.name].sub_accounts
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
