"""A backtest's report.html."""

from gansignal.reporting import backtest_tables as tables
from gansignal.reporting import charts, context, formats, repeating
from gansignal.reporting.page import render
from gansignal.reporting.price_chart import MOST_TRADES, price_chart
from gansignal.study.outcomes import BacktestResult


def page(result: BacktestResult) -> str:
    market, equity = result.market, result.equity
    pattern = formats.time_pattern(market.times)
    details = [
        {
            "name": run.name,
            "networks": charts.network_chart(
                run.votes, dict(zip(("generator", "discriminator"), run.losses, strict=True))
            ),
            "figures": tables.tester_table(result, run),
            "trades": tables.trade_table(result, run, pattern),
            "trade_count": len(run.trades),
        }
        for run in result.runs
    ]
    return render(
        "backtest.html",
        title=context.headline(market),
        findings=tables.findings(result),
        best=result.best.name,
        cards=_cards(result),
        results=tables.results(result),
        notes=context.price_notes(market) + context.cost_notes(market, result.settings),
        seeds=tables.seed_table(result) if result.best.other_seeds else None,
        equity=charts.equity_chart(equity, formats.currency(market.prices)),
        rates=charts.rate_chart({run.name: run.rates for run in result.runs}),
        prices=price_chart(market.bars["Close"], {run.name: run.trades for run in result.runs}, pattern),
        most_charted=MOST_TRADES,
        details=details,
        settings=tables.config(result),
        command=repeating.command(
            "backtest",
            *repeating.flag("schedule", result.schedules),
            *repeating.flags(tables.repeat_settings(result), ["schedule"]),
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
