"""A sweep, for the terminal and as files."""

import dataclasses
from typing import Any

import pandas as pd

from gansignal.reporting import context, files
from gansignal.reporting import sweep_tables as tables
from gansignal.reporting.formats import Table
from gansignal.reporting.sweep_page import page
from gansignal.study.sweep import SweepResult
from gansignal.study.verdict.wording import sentences

_IN_SUMMARY = 100


def terminal(result: SweepResult) -> list[str | Table]:
    market, best = result.market, tables.ranking(result, 1)
    parts: list[str | Table] = [context.headline(market), *context.price_notes(market)]
    parts += [tables.leaders(result), tables.legend(result, tables.LEADING)]
    if result.years:
        parts += [tables.walk_table(result), tables.walk_sentence(result)]
    parts += [*context.cost_notes(market, result.grid.base, result.grid.axes)]
    parts += [f"The best setting's median seed: {best['command'].iloc[0]}"]
    return parts + [f"\n{question} {answer}" for question, answer in sentences(result.verdict).items()]


def output_files(result: SweepResult) -> dict[str, str]:
    written = {
        "summary.json": summary(result),
        "settings.toml": files.settings_toml(tables.config(result)),
        "results.csv": files.csv(result.runs),
        "ranking.csv": files.csv(tables.ranking(result, len(result.grid))),
        "report.html": page(result),
    }
    if result.years:
        figures = {"net_profit": result.years.net_profit, "recovery_factor": result.years.recovery_factor}
        yearly = pd.DataFrame({name: table.stack() for name, table in figures.items()}).rename_axis(
            [None, "year"]
        )
        written["years.csv"] = files.csv(result.grid.table().join(yearly.reset_index("year")))
    return written


def summary(result: SweepResult) -> str:
    years = result.years and tables.walk_forward(result).reset_index().to_dict("records")
    return files.summary_json(
        "sweep",
        tables.config(result),
        data=result.market.describe(),
        run_count=len(result.runs),
        verdict=verdict(result),
        ranking=tables.ranking(result, _IN_SUMMARY).to_dict("records"),
        controls=tables.controls(result).to_dict("records"),
        walk_forward=years,
    )


def verdict(result: SweepResult) -> dict[str, Any]:
    found = dataclasses.asdict(result.verdict)
    timing = result.verdict.timing_return_pct
    return found | {
        "timing_return_pct": timing and timing._asdict(),
        "sentences": list(sentences(result.verdict).values()),
    }
