"""A sweep's report.html."""

from typing import Any

import pandas as pd

from gansignal.reporting import context, formats, verdict_report
from gansignal.reporting import sweep_commands as commands
from gansignal.reporting import sweep_findings as findings
from gansignal.reporting import sweep_pictures as pictures
from gansignal.reporting import sweep_tables as tables
from gansignal.reporting.formats import Table
from gansignal.reporting.page import render
from gansignal.study.sweeping.result import SweepResult

LEADING = 20
_ON_PAGE, _BY_YEAR, _BY_MARKET = 500, 50, 50


def page(result: SweepResult) -> str:
    grid, trials = result.grid, result.leading.trials[:_ON_PAGE]
    rows, columns = tables.ranked_rows(result, trials), tables.columns_for(result)
    return render(
        "sweep.html",
        title=context.headline(result.period.markets),
        size=grid.describe(),
        bad_news=findings.bad_news(result),
        answers=findings.answers(result),
        scope=findings.scope(result),
        verdict=verdict_report.page_part(result.verdict),
        ranking=Table.of(columns, rows[:LEADING] + tables.control_rows(result)),
        leading=len(rows[:LEADING]),
        others=Table.of(columns, rows[LEADING:]),
        legend=tables.legend(result, len(rows)),
        has_deaf_seeds=any(column.key == "deaf_seeds" for column in columns),
        notes=findings.notes(result),
        forward=_forward_section(result),
        scenarios=_scenario_section(result),
        markets=_market_section(result),
        spreads=pictures.spreads(result.ranking.loc[trials]) if len(grid.seeds) > 1 else [],
        heatmaps=pictures.axis_heatmaps(result),
        years=_year_section(result),
        rows=rows,
        vote_command=commands.best_vote_command(result) if findings.is_worth_following(result) else None,
        settings={name: value for name, value in commands.config(result).items() if name != "vary"},
        command=commands.sweep_command(result),
    )


def _forward_section(result: SweepResult) -> dict[str, Any] | None:
    if not result.forward:
        return None
    return {
        "period": context.headline(result.forward.period.markets),
        "table": tables.forward_table(result),
        "verdict": verdict_report.page_part(result.forward.verdict, held_out=True),
    }


def _scenario_section(result: SweepResult) -> dict[str, Any] | None:
    if not result.leading.label:
        return None
    judged = [scenario for scenario in result.scenarios if scenario.verdict]
    return {
        "table": tables.scenario_table(
            result, result.scenarios if len(result.scenarios) <= _ON_PAGE else judged
        ),
        "count": len(result.scenarios),
        "judged": len(judged),
        "others": [
            {
                "label": scenario.label,
                "answers": verdict_report.answers(scenario.verdict),
                "ranking": Table.of(
                    tables.columns_for(result), tables.ranked_rows(result, scenario.trials[:LEADING])
                ),
            }
            for scenario in judged
            if scenario.verdict and scenario is not result.leading
        ],
    }


def _market_section(result: SweepResult) -> dict[str, Any] | None:
    if result.by_market is None:
        return None
    from gansignal.reporting.charts import equity_chart  # matplotlib, which most of this page does without

    equity = result.equity
    return {
        "best": tables.label(result, result.best),
        "heatmaps": pictures.market_heatmaps(result, _BY_MARKET),
        "table": tables.market_table(result),
        "chart": None if equity is None else equity_chart(equity, formats.currency(result.markets)),
    }


def _year_section(result: SweepResult) -> dict[str, Any] | None:
    if not result.years:
        return None
    from gansignal.reporting.charts import walk_chart

    trials, walk = result.leading.trials[:_BY_YEAR], result.years.walk_forward

    def by_year(figures: pd.DataFrame, write: formats.Format) -> list[Table]:
        rows = [[tables.label(result, trial), *map(write, figures.loc[trial])] for trial in trials]
        return pictures.in_parts(Table(["Setting", *map(str, figures.columns)], rows))

    lines = {"net_profit": "walk-forward", "median_setting": "median setting", "buy_and_hold": "buy-and-hold"}
    return {
        "sentence": findings.walk_sentence(result),
        "chart": None
        if walk.empty
        else walk_chart(walk[list(lines)].rename(columns=lines), formats.currency(result.markets)),
        "walk": tables.walk_table(result),
        "profit": by_year(result.years.net_profit, tables.money(result)),
        "recovery": by_year(result.years.recovery_factor, formats.ratio),
    }
