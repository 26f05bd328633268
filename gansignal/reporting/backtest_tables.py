"""What is said of a backtest, on the terminal and on its page."""

from typing import Any

import numpy as np

from gansignal.reporting import formats, repeating
from gansignal.reporting.formats import Column, Table
from gansignal.settings import Settings
from gansignal.study.outcomes import BacktestResult, ScheduleRun

_MOST_LISTED = 500


def repeat_settings(result: BacktestResult) -> Settings:
    return repeating.with_stand_ins(result.settings, result.market, result.strategy_digest is not None)


def config(result: BacktestResult) -> dict[str, Any]:
    schedules = result.schedules
    return repeating.repeatable(repeat_settings(result)) | {
        "schedule": schedules[0] if len(schedules) == 1 else schedules
    }


def findings(result: BacktestResult) -> list[str]:
    said, best = [result.sentence], result.best
    if best.other_seeds:
        returns = 100 * np.array(best.other_seeds) / result.settings.cash
        low, high = (formats.signed_percent(end.reduce(returns)) for end in (np.fmin, np.fmax))
        lost = f", and {np.isnan(returns).sum()} diverged" if np.isnan(returns).any() else ""
        said.append(f"Under {len(returns)} other seeds it returned from {low} to {high}{lost}.")
    notes = [f"{run.name}: {note}" for run in result.runs for note in run.notes]
    return said + notes + list(result.diverged.values())


def results(result: BacktestResult) -> Table:
    cash = result.settings.cash
    columns = [
        Column("name", "Schedule"),
        Column("net_profit", formats.profit_label(result.market.prices), formats.money(cash, "+")),
        Column("return_pct", "Return", formats.signed_percent),
        Column("max_drawdown", "Maximal\ndrawdown", formats.money(cash)),
        Column("recovery_factor", "Recovery\nfactor", formats.ratio),
        Column("profit_factor", "Profit\nfactor", formats.ratio),
        Column("sharpe", "Sharpe", formats.ratio),
        Column("trades", "Trades", formats.count),
        Column("win_rate_pct", "Win\nrate", formats.percent),
    ]
    return Table.of(columns, _records(result))


def _records(result: BacktestResult) -> list[dict[str, Any]]:
    return [
        row | {"name": name if row["status"] in ("ok", "no trades") else f"{name} ({row['status']})"}
        for name, row in result.table.to_dict("index").items()
    ]


def tester_table(result: BacktestResult, run: ScheduleRun) -> Table:
    money = formats.money(result.settings.cash)
    columns = [
        Column("name", f"Money in {formats.currency(result.market.prices)}"),
        Column("net_profit", "Net profit", money),
        Column("gross_profit", "Gross profit", money),
        Column("gross_loss", "Gross loss", money),
        Column("expected_payoff", "Expected payoff", money),
        Column("balance_drawdown", "Balance drawdown, maximal", money),
        Column("max_drawdown", "Equity drawdown, maximal", money),
        Column("max_drawdown_pct", "Equity drawdown, relative", formats.percent),
        Column("long_trades", "Long trades", formats.count),
        Column("long_won_pct", "Long trades won", formats.percent),
        Column("short_trades", "Short trades", formats.count),
        Column("short_won_pct", "Short trades won", formats.percent),
        Column("largest_win", "Largest win", money),
        Column("largest_loss", "Largest loss", money),
        Column("most_wins_in_a_row", "Most wins in a row", formats.count),
        Column("most_losses_in_a_row", "Most losses in a row", formats.count),
        Column("units", "Units in a full position", formats.count),
    ]
    return Table.of(
        columns, [own.figures | {"name": own.name} for own in (run, result.buy_and_hold)]
    ).turned()


def trade_table(result: BacktestResult, run: ScheduleRun, pattern: str) -> Table:
    price = formats.number(".7g")
    columns = [
        Column("entry_time", "Entry", lambda time: time.strftime(pattern)),
        Column("size", "Side", lambda size: "long" if size > 0 else "short"),
        Column("size", "Units", lambda size: formats.count(abs(size))),
        Column("entry_price", "Entry price", price),
        Column("exit_time", "Exit", lambda time: time.strftime(pattern)),
        Column("exit_price", "Exit price", price),
        Column(
            "pnl",
            f"Profit ({formats.currency(result.market.prices)})",
            formats.money(result.settings.cash, "+"),
        ),
        Column("open", "", lambda still: "still open" if still else ""),
    ]
    return Table.of(columns, run.trades.tail(_MOST_LISTED).to_dict("records"))


def seed_table(result: BacktestResult) -> Table:
    seeds = result.settings.seeds_from_own(1 + len(result.best.other_seeds))
    rows = [
        [
            run.name,
            *(
                formats.signed_percent(100 * profit / result.settings.cash)
                for profit in [run.figures["net_profit"], *run.other_seeds]
            ),
        ]
        for run in result.runs
    ]
    return Table(["Schedule", f"Seed {seeds[0]} (this run)", *(f"Seed {seed}" for seed in seeds[1:])], rows)
