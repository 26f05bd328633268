"""A backtest, for the terminal and as files."""

from pathlib import Path
from typing import Any

import numpy as np

from gansignal.reporting import charts, context, files, formats
from gansignal.reporting.formats import Column, Table
from gansignal.reporting.page import render
from gansignal.reporting.price_chart import MOST_TRADES, price_chart
from gansignal.settings import Settings
from gansignal.study.backtest import BacktestResult, ScheduleRun
from gansignal.trading.metrics import drawdown

_MOST_LISTED = 500


def default_folder(result: BacktestResult) -> Path:
    market, schedules = result.market, result.schedules
    title = (
        f"{market.prices.name} {market.times[0].year} {schedules[0] if len(schedules) == 1 else 'schedules'}"
    )
    return files.default_folder(
        "backtest", title, [_settings(result), market.prices.checksum, result.strategy_digest]
    )


def summary(result: BacktestResult) -> str:
    found = {run.name: run for run in result.runs}
    runs = [
        _run_summary(found[name])
        if name in found
        else {
            "schedule": name,
            **dict.fromkeys(result.best.figures),
            "status": "diverged",
            "notes": [result.diverged[name]],
        }
        for name in result.schedules
    ]
    holding = result.buy_and_hold.figures
    return files.summary_json(
        "backtest",
        _settings(result),
        data=result.market.describe(),
        runs=runs,
        buy_and_hold=holding,
        finding=result.sentence,
    )


def _run_summary(run: ScheduleRun) -> dict[str, Any]:
    interval = {"return_pct_low": run.interval.low, "return_pct_high": run.interval.high}
    return {
        "schedule": run.name,
        **run.figures,
        **interval,
        "other_seeds": run.other_seeds,
        "notes": run.notes,
    }


def terminal(result: BacktestResult) -> list[str | Table]:
    market = result.market
    costs = context.cost_notes(market, result.settings)
    return [
        context.headline(market),
        *context.price_notes(market),
        _results(result),
        *_findings(result),
        *costs,
    ]


def output_files(result: BacktestResult) -> dict[str, str]:
    return {
        "summary.json": summary(result),
        "settings.toml": files.settings_toml(_settings(result)),
        "votes.csv": files.csv(result.votes.round({"generator": 6, "discriminator": 6})),
        "trades.csv": files.csv(result.trades),
        "report.html": _page(result),
    }


def _repeat(result: BacktestResult) -> Settings:
    return context.with_stand_ins(result.settings, result.market, result.strategy_digest is not None)


def _settings(result: BacktestResult) -> dict[str, Any]:
    schedules = result.schedules
    return context.repeatable(_repeat(result)) | {
        "schedule": schedules[0] if len(schedules) == 1 else schedules
    }


def _findings(result: BacktestResult) -> list[str]:
    findings, best = [result.sentence], result.best
    if best.other_seeds:
        returns = 100 * np.array(best.other_seeds) / result.settings.cash
        low, high = (formats.signed_percent(end.reduce(returns)) for end in (np.fmin, np.fmax))
        lost = f", and {np.isnan(returns).sum()} diverged" if np.isnan(returns).any() else ""
        findings.append(f"Under {len(returns)} other seeds it returned from {low} to {high}{lost}.")
    notes = [f"{run.name}: {note}" for run in result.runs for note in run.notes]
    return findings + notes + list(result.diverged.values())


def _records(result: BacktestResult) -> list[dict[str, Any]]:
    return [
        row | {"name": name if row["status"] in ("ok", "no trades") else f"{name} ({row['status']})"}
        for name, row in result.table.to_dict("index").items()
    ]


def _results(result: BacktestResult) -> Table:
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


def _tester_table(result: BacktestResult, run: ScheduleRun) -> Table:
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


def _trade_table(result: BacktestResult, run: ScheduleRun, pattern: str) -> Table:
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


def _seed_table(result: BacktestResult) -> Table:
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


def _page(result: BacktestResult) -> str:
    market, equity = result.market, result.equity
    pattern = formats.time_pattern(market.times)
    details = [
        {
            "name": run.name,
            "networks": charts.network_chart(run.votes, run.losses),
            "figures": _tester_table(result, run),
            "trades": _trade_table(result, run, pattern),
            "trade_count": len(run.trades),
        }
        for run in result.runs
    ]
    return render(
        "backtest.html",
        title=context.headline(market),
        findings=_findings(result),
        best=result.best.name,
        cards=_cards(result),
        results=_results(result),
        notes=context.price_notes(market) + context.cost_notes(market, result.settings),
        seeds=_seed_table(result) if result.best.other_seeds else None,
        equity=charts.equity_chart(equity, drawdown(equity.to_numpy().T), formats.currency(market.prices)),
        rates=charts.rate_chart({run.name: run.rates for run in result.runs}),
        prices=price_chart(market.bars["Close"], {run.name: run.trades for run in result.runs}, pattern),
        most_charted=MOST_TRADES,
        details=details,
        settings=_settings(result),
        command=context.command(
            "backtest",
            *context.flag("schedule", result.schedules),
            *context.flags(_repeat(result), ["schedule"]),
        ),
    )


def _cards(result: BacktestResult) -> dict[str, str]:
    figures, money = result.best.figures, formats.money(result.settings.cash, "+")
    return {
        formats.profit_label(result.market.prices): money(figures["net_profit"]),
        "Return": formats.signed_percent(figures["return_pct"]),
        "Recovery factor": formats.ratio(figures["recovery_factor"]),
        "Buy-and-hold's return": formats.signed_percent(result.buy_and_hold.figures["return_pct"]),
    }
