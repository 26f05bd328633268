"""A sweep's report.html."""

from typing import Any

import pandas as pd

from gansignal.reporting import context, formats, repeating
from gansignal.reporting import sweep_tables as tables
from gansignal.reporting.formats import Table
from gansignal.reporting.page import render
from gansignal.reporting.sweep_pictures import heatmaps, spreads
from gansignal.study.sweep import SweepResult
from gansignal.study.verdict.wording import sentences

_ON_PAGE, _BY_YEAR = 500, 50


def page(result: SweepResult) -> str:
    market, grid, best = result.market, result.grid, tables.ranking(result, _ON_PAGE)
    rows, leading = tables.records(result, best), min(len(best), tables.LEADING)
    axes = [
        word
        for name, values in grid.vary.items()
        for word in ("--vary", f"{name}={','.join(map(str, values))}")
    ]
    return render(
        "sweep.html",
        title=context.headline(market),
        size=grid.describe(),
        answers=sentences(result.verdict),
        ranking=tables.leaders(result),
        leading=leading,
        others=Table.of(tables.columns_for(result), rows[leading : len(best)]),
        legend=tables.legend(result, len(best)),
        notes=context.price_notes(market) + context.cost_notes(market, grid.base, grid.axes),
        spreads=spreads(rows[: len(best)]),
        heatmaps=heatmaps(grid, result.ranking),
        years=_year_section(result),
        commands={row["name"]: row["command"] for row in rows[: len(best)]},
        settings={name: value for name, value in tables.config(result).items() if name != "vary"},
        command=repeating.command(
            "sweep",
            *axes,
            *repeating.flags(tables.repeat_settings(result), grid.vary),
            *repeating.flags(result.options, ["vary"]),
        ),
    )


def _year_section(result: SweepResult) -> dict[str, Any] | None:
    if not result.years:
        return None
    from gansignal.reporting.charts import walk_chart  # no other part of this page needs matplotlib

    def table(figures: pd.DataFrame, write: formats.Format) -> Table:
        rows = [[result.grid.label(i), *map(write, figures.loc[i])] for i in result.ranking.index[:_BY_YEAR]]
        return Table(["Setting", *map(str, figures.columns)], rows)

    lines = {"net_profit": "walk-forward", "median_setting": "median setting", "buy_and_hold": "buy-and-hold"}
    return {
        "sentence": tables.walk_sentence(result),
        "chart": walk_chart(
            tables.walk_forward(result)[list(lines)].rename(columns=lines),
            formats.currency(result.market.prices),
        ),
        "walk": tables.walk_table(result),
        "profit": table(result.years.net_profit, formats.money(result.grid.base.cash, "+")),
        "recovery": table(result.years.recovery_factor, formats.ratio),
    }
