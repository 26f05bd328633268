"""A backtest's tables, for the terminal and for its page."""

import pandas as pd

from gansignal.reporting import formats
from gansignal.reporting.formats import Column, Table
from gansignal.study.outcomes import BacktestResult, Run

_MOST_LISTED = 2000  # trades, shared among the runs
_FEWEST_LISTED = 500


def results(result: BacktestResult) -> Table:
    columns = _main_columns(result, result.heading.title(), result.settings.cash)
    rows = result.table.reset_index(names="name")
    if len(result.markets) > 1:
        columns.append(Column("gaining", "Markets\ngaining", formats.count))
        by_market = result.by_market
        gaining = (by_market["net_profit"] > 0).groupby(by_market[result.heading]).sum()
        rows["gaining"] = rows["name"].map(gaining)
    return _with_statuses(columns, rows)


def market_table(result: BacktestResult, run: Run) -> Table:
    rows = pd.DataFrame({"name": traded.market.prices.name} | traded.figures for traded in run.sub_accounts)
    return _with_statuses(_main_columns(result, "Market", result.settings.cash / len(result.markets)), rows)


def market_heatmap(result: BacktestResult) -> Table:
    returns = result.by_market.pivot_table("return_pct", "symbol", result.heading, sort=False)
    return Table.heatmap(returns, "Market", formats.signed_percent)


def _main_columns(result: BacktestResult, first: str, cash: float) -> list[Column]:
    return [
        Column("name", first),
        Column("net_profit", formats.profit_label(result.markets), formats.money(cash, "+")),
        Column("return_pct", "Return", formats.signed_percent),
        Column("max_drawdown", "Maximal\ndrawdown", formats.money(cash)),
        Column("recovery_factor", "Recovery\nfactor", formats.ratio),
        Column("profit_factor", "Profit\nfactor", formats.ratio),
        Column("sharpe", "Sharpe", formats.ratio),
        Column("trades", "Trades", formats.count),
        Column("win_rate_pct", "Win\nrate", formats.percent),
    ]


def _with_statuses(columns: list[Column], rows: pd.DataFrame) -> Table:
    names = rows["name"].where(
        rows["status"].isin(["ok", "no trades"]), rows["name"] + " (" + rows["status"] + ")"
    )
    return Table.of(columns, rows.assign(name=names).to_dict("records"))


def tester_table(result: BacktestResult, run: Run) -> Table:
    money, signed = (formats.money(result.settings.cash, sign) for sign in ("", "+"))
    columns = [
        Column("name", f"Money in {formats.currency(result.markets)}"),
        Column("profit_before_costs", "Profit before costs", signed),
        Column("spread_paid", "Spread paid", money),
        Column("commission_paid", "Commission paid", money),
        Column("swap", "Swap", signed),
        Column("net_profit", "Net profit", signed),
        Column("break_even_spread_pips", "Break-even spread, in pips", formats.ratio),
        Column("gross_profit", "Sum of the wins", money),
        Column("gross_loss", "Sum of the losses", money),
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
        Column("units", "Units in the largest position", formats.units),
        Column("max_exposure", "Largest position over equity", formats.ratio),
    ]
    outcomes = (run, result.buy_and_hold)
    return Table.of(columns, [outcome.figures | {"name": outcome.name} for outcome in outcomes]).transposed()


def trade_table(result: BacktestResult, run: Run, pattern: str) -> Table:
    cash = result.settings.cash / len(result.markets)
    price, money, signed = formats.number(".7g"), formats.money(cash), formats.money(cash, "+")
    columns = [
        Column("symbol", "Market"),
        Column("entry_time", "Entry", lambda time: time.strftime(pattern)),
        Column("size", "Side", lambda size: "long" if size > 0 else "short"),
        Column("size", "Units", lambda size: formats.units(abs(size))),
        Column("entry_price", "Entry price", price),
        Column("exit_time", "Exit", lambda time: time.strftime(pattern)),
        Column("exit_price", "Exit price", price),
        Column("spread", "Spread", money),
        Column("commission", "Commission", money),
        Column("swap", "Swap", signed),
        Column("pnl", f"Net profit\n({formats.currency(result.markets)})", signed),
        Column("open", "", lambda still: "still open" if still else ""),
    ]
    listed = run.trades.tail(max(_MOST_LISTED // len(result.runs), _FEWEST_LISTED))
    shown = [column for column in columns if column.key in listed and listed[column.key].astype(bool).any()]
    return Table.of(shown, listed.to_dict("records"))


def seed_table(result: BacktestResult) -> Table:
    first, *others = result.settings.first_seeds(1 + len(result.best.other_seeds))
    returns = {
        run.name: 100 * pd.Series([run.figures["net_profit"], *run.other_seeds]) / result.settings.cash
        for run in result.runs
    }
    return Table(
        [result.heading.title(), f"Seed {first} (this run)", *(f"Seed {seed}" for seed in others)],
        [[name, *map(formats.signed_percent, values)] for name, values in returns.items()],
    )
