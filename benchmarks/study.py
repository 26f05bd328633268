"""Runs the study and writes docs/results.md: python -m benchmarks.study METATRADER_DAILY_EURJPY.csv"""

import sys
import tomllib
from pathlib import Path

from gansignal.study.verdict.wording import sentences

from gansignal import Settings
from gansignal.api import sweep_grid
from gansignal.reporting import context, sweep_tables
from gansignal.reporting.formats import Table
from gansignal.settings import SweepSettings
from gansignal.study.sweeping.axes import make_grid

ROOT = Path(__file__).parent.parent
INTRODUCTION = """\
# Results

Every schedule on EURJPY, under 32 seeds, with a million yen and a spread of 1 bp. Swap is not counted. No
default was chosen on these prices. [verdict.md](verdict.md) explains the tests and the controls.

This page is the output of `python -m benchmarks.study FILE`, where FILE is a MetaTrader 5 export of daily
EURJPY bars. The one used here is `currency_data/EURJPY_Daily.csv` of the GitHub repository
Aliyansayz/FxML_Research_v1. On the ECB's fixings, profits are indicative: nobody can deal at those prices.

Figures are medians over seeds. A difference is in points of mean return, paired bar by bar with the first
setting; a fixed rate is paired with its own schedule. In a deaf seed, the discriminator had stopped
responding to its candidate by the end.
"""


def markdown(table: Table) -> str:
    rows = [
        [label.replace("\n", " ") for label in table.labels],
        ["---"] + ["--:"] * (len(table.labels) - 1),
        *table.rows,
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def section(title: str, settings: Settings) -> str:
    options = SweepSettings()
    result, _ = sweep_grid(None, make_grid(settings, options), options, keep=False)
    parts = [f"## {title}", f"{context.headline(result.market)}."]
    parts += [f"**{question}** {answer}" for question, answer in sentences(result.verdict).items()]
    parts.append(markdown(sweep_tables.leaders(result)))
    if result.years:
        parts += [sweep_tables.walk_sentence(result), markdown(sweep_tables.walk_table(result))]
    return "\n\n".join(parts)


def main() -> None:
    studies = {
        "2023": Settings(),
        "2023 on a MetaTrader feed": Settings(data=sys.argv[1], start="2023-01-01", end="2023-12-31"),
        "2023 with the article's model": Settings(
            **tomllib.loads((ROOT / "strategies/article.toml").read_text())
        ),
        "2005 to 2025": Settings(start="2005-01-01", end="2025-12-31"),
    }
    sections = [section(*study) for study in studies.items()]
    (ROOT / "docs/results.md").write_text(INTRODUCTION + "\n" + "\n\n".join(sections) + "\n", "utf-8")


if __name__ == "__main__":
    main()
