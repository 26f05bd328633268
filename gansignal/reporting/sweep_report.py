"""A sweep, for the terminal and as files."""

import dataclasses
from typing import Any

import pandas as pd

from gansignal.reporting import context, files, formats
from gansignal.reporting.formats import Column, Table
from gansignal.reporting.page import render
from gansignal.reporting.sweep_pictures import heatmaps, spreads
from gansignal.settings import Settings
from gansignal.study.sweep import SweepResult
from gansignal.study.verdict.wording import sentences

_LEADING, _ON_PAGE, _IN_SUMMARY, _BY_YEAR = 20, 500, 100, 50


def verdict(result: SweepResult) -> dict[str, Any]:
    found = dataclasses.asdict(result.verdict)
    timing = result.verdict.timing_return_pct
    return found | {
        "timing_return_pct": timing and timing._asdict(),
        "sentences": list(sentences(result.verdict).values()),
    }


def summary(result: SweepResult) -> str:
    years = result.years and _walk(result).reset_index().to_dict("records")
    return files.summary_json(
        "sweep",
        _settings(result),
        data=result.market.describe(),
        run_count=len(result.runs),
        verdict=verdict(result),
        ranking=_ranking(result, _IN_SUMMARY).to_dict("records"),
        controls=_controls(result).to_dict("records"),
        walk_forward=years,
    )


def terminal(result: SweepResult) -> list[str | Table]:
    market, best = result.market, _ranking(result, _LEADING)
    parts: list[str | Table] = [context.headline(market), *context.price_notes(market)]
    parts += [Table.of(_columns(result), _rows(result, best)), _legend(result, len(best))]
    if result.years:
        parts += [_walk_table(result), _walk_sentence(result)]
    parts += [*context.cost_notes(market, result.grid.base, result.grid.axes)]
    parts += [f"The best setting's median seed: {best['command'].iloc[0]}"]
    return parts + [f"\n{question} {answer}" for question, answer in sentences(result.verdict).items()]


def output_files(result: SweepResult) -> dict[str, str]:
    written = {
        "summary.json": summary(result),
        "settings.toml": files.settings_toml(_settings(result)),
        "results.csv": files.csv(result.runs),
        "ranking.csv": files.csv(_ranking(result, len(result.grid))),
        "report.html": _page(result),
    }
    if result.years:
        figures = {"net_profit": result.years.net_profit, "recovery_factor": result.years.recovery_factor}
        yearly = pd.DataFrame({name: table.stack() for name, table in figures.items()}).rename_axis(
            [None, "year"]
        )
        written["years.csv"] = files.csv(result.grid.table().join(yearly.reset_index("year")))
    return written


def _repeat(result: SweepResult) -> Settings:
    return context.with_stand_ins(result.grid.base, result.market, result.has_strategy)


def _settings(result: SweepResult) -> dict[str, Any]:
    fixed = {
        name: value
        for name, value in context.repeatable(_repeat(result)).items()
        if name not in result.grid.vary
    }
    return fixed | context.repeatable(result.options) | {"vary": result.grid.vary}


def _ranking(result: SweepResult, most: int) -> pd.DataFrame:
    grid, best = result.grid, result.ranking.head(most)
    fixed = context.command(
        "backtest", *context.flags(_repeat(result), leaving_out=["schedule", "seed", *grid.axes])
    )
    varied = grid.table().loc[best.index]
    repeat = [
        " ".join([fixed, *(word for name, value in values.items() for word in context.flag(name, value))])
        for values in varied.assign(seed=best["median_seed"]).to_dict("records")
    ]
    return varied.join(best).assign(setting=list(map(grid.label, best.index)), command=repeat)


def _controls(result: SweepResult) -> pd.DataFrame:
    return result.controls.assign(against=result.controls["against"].map(result.grid.label))


def _rows(result: SweepResult, best: pd.DataFrame) -> list[dict[str, Any]]:
    """The ranked settings, then the controls."""
    rows = [row | {"name": f"{i}. {row['setting']}"} for i, row in enumerate(best.to_dict("records"), 1)]
    rows[0] |= {"difference": None}
    rows += [row | {"name": row["control"]} for row in _controls(result).to_dict("records")]
    for row in rows:
        row["quartiles"] = " to ".join(
            formats.signed_percent(row[f"return_pct_{end}"]) for end in ("q1", "q3")
        )
        low, high = (formats.points(row[f"difference_{end}"]) for end in ("low", "high"))
        row["paired"] = (
            "" if pd.isna(row["difference"]) else f"{formats.points(row['difference'])} ({low} to {high})"
        )
    return rows


def _columns(result: SweepResult) -> list[Column]:
    columns = [
        Column("name", "Setting or control"),
        Column(
            "net_profit",
            formats.profit_label(result.market.prices),
            formats.money(result.grid.base.cash, "+"),
        ),
        Column("return_pct", "Return", formats.signed_percent),
        Column("quartiles", "Middle half\nof the seeds"),
        Column("recovery_factor", "Recovery\nfactor", formats.ratio),
        Column("sharpe", "Sharpe", formats.ratio),
        Column("trades", "Trades", formats.count),
        Column("paired", "Difference\n(95% interval)"),
    ]
    troubles = {
        "failed_seeds": "Ruined or\ndiverged",
        "deaf_seeds": "Deaf\nseeds",
        "dropped_orders": "Dropped\norders",
    }
    seen = [key for key in troubles if result.ranking[key].any() or result.controls[key].any()]
    return columns + [Column(key, troubles[key], formats.count) for key in seen]


def _legend(result: SweepResult, shown: int) -> str:
    size, rank_by = len(result.grid), result.options.rank_by.replace("_", " ")
    cut = f" The best {shown} of {size:,} are shown; ranking.csv has them all." if shown < size else ""
    deaf = (
        " In a deaf seed the discriminator has stopped responding to its candidate, "
        "most likely from too high an lr or discriminator_decay."
    )
    return (
        f"Figures are medians over {len(result.grid.seeds):,} seeds, ranked by {rank_by}, and losers by "
        f"profit.{cut} A difference is in points of mean return, paired bar by bar with the first "
        "setting; a fixed rate is paired with its own schedule."
    ) + deaf * bool(result.ranking["deaf_seeds"].any() or result.controls["deaf_seeds"].any())


def _walk(result: SweepResult) -> pd.DataFrame:
    assert result.years
    walk = result.years.walk_forward
    return walk.assign(setting=walk["setting"].map(result.grid.label))


def _walk_table(result: SweepResult) -> Table:
    money = formats.money(result.grid.base.cash, "+")
    columns = [
        Column("year", "Year"),
        Column("setting", "Chosen on the\nyears before"),
        Column("net_profit", formats.profit_label(result.market.prices), money),
        Column("recovery_factor", "Recovery\nfactor", formats.ratio),
        Column("mean_setting", "Average\nsetting", money),
        Column("buy_and_hold", "Buy-and-hold", money),
    ]
    return Table.of(columns, _walk(result).reset_index().to_dict("records"))


def _walk_sentence(result: SweepResult) -> str:
    walk, money = _walk(result), formats.money(result.grid.base.cash, "+")
    own, mean, held = (money(walk[key].sum()) for key in ("net_profit", "mean_setting", "buy_and_hold"))
    return (
        f"Walking forward from {walk.index[0]}, each year with the most profitable setting so far, "
        f"made {own}, against {mean} for the average setting and {held} for buy-and-hold."
    )


def _year_section(result: SweepResult) -> dict[str, Any] | None:
    if not result.years:
        return None
    from gansignal.reporting.charts import walk_chart  # no other part of this page needs matplotlib

    def table(figures: pd.DataFrame, write: formats.Format) -> Table:
        rows = [[result.grid.label(i), *map(write, figures.loc[i])] for i in result.ranking.index[:_BY_YEAR]]
        return Table(["Setting", *map(str, figures.columns)], rows)

    lines = {"net_profit": "walk-forward", "mean_setting": "average setting", "buy_and_hold": "buy-and-hold"}
    return {
        "sentence": _walk_sentence(result),
        "chart": walk_chart(
            _walk(result)[list(lines)].rename(columns=lines), formats.currency(result.market.prices)
        ),
        "walk": _walk_table(result),
        "profit": table(result.years.net_profit, formats.money(result.grid.base.cash, "+")),
        "recovery": table(result.years.recovery_factor, formats.ratio),
    }


def _page(result: SweepResult) -> str:
    market, grid, best = result.market, result.grid, _ranking(result, _ON_PAGE)
    rows, leading = _rows(result, best), min(len(best), _LEADING)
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
        ranking=Table.of(_columns(result), rows[:leading] + rows[len(best) :]),
        leading=leading,
        others=Table.of(_columns(result), rows[leading : len(best)]),
        legend=_legend(result, len(best)),
        notes=context.price_notes(market) + context.cost_notes(market, grid.base, grid.axes),
        spreads=spreads(rows[: len(best)]),
        heatmaps=heatmaps(grid, result.ranking),
        years=_year_section(result),
        commands={row["name"]: row["command"] for row in rows[: len(best)]},
        settings={name: value for name, value in _settings(result).items() if name != "vary"},
        command=context.command(
            "sweep",
            *axes,
            *context.flags(_repeat(result), grid.vary),
            *context.flags(result.options, ["vary"]),
        ),
    )
