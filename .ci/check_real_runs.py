"""Whole runs on real data: python .ci/check_real_runs.py PRICE_FOLDER AIRFOIL_FILE"""

import sys
import tempfile
from pathlib import Path

from check_price_files import DAILY, FOUR_HOURLY, YAHOO
from findings import Findings, report

from gansignal import FitSettings, Settings, compute_votes, run_backtest, run_fit

YEAR = {"start": "2023-01-01", "end": "2023-12-31"}


def check_prices(folder: Path) -> Findings:
    daily = run_backtest(settings=Settings(data=folder / DAILY, **YEAR), schedules="all")
    table = daily.table.drop("buy-and-hold")
    yield table[["long_trades", "short_trades"]].min(axis=None) > 0, "every schedule trades both ways"
    yield table["net_profit"].nunique() > 1, "the schedules differ"
    resampled = run_backtest(
        settings=Settings(data=folder / FOUR_HOURLY, resample="1D", **YEAR), schedules="all"
    )
    yield resampled.trades.equals(daily.trades), "four-hour bars, resampled, trade as the daily ones do"

    lines = (folder / YAHOO).read_text().splitlines()
    whole = compute_votes(settings=Settings(data=folder / YAHOO, start=YEAR["start"]))
    with tempfile.TemporaryDirectory() as scratch:
        for cut in (1, 100, 250):
            short = Path(scratch, "short.csv")
            short.write_text("\n".join(lines[:-cut]))
            votes = compute_votes(settings=Settings(data=short, start=YEAR["start"]))
            yield votes.equals(whole.head(len(votes))), f"Yahoo's file, less {cut} rows, votes as before"


def check_airfoil(path: str) -> Findings:
    small = run_fit(path, FitSettings(target="y", seeds=32)).table["r2_test_median"]
    yield small.min() >= 0.6 and small.max() >= 0.72, f"5 units reach {small.min():.3f} to {small.max():.3f}"
    settings = FitSettings(target="y", hidden=(64, 64), epochs=300, optimizer="nadam", seeds=7)
    large = run_fit(path, settings).table["r2_test_median"].max()
    yield large >= 0.94, f"two layers of 64 reach {large:.3f}"


if __name__ == "__main__":
    report(check_prices(Path(sys.argv[1])), check_airfoil(sys.argv[2]))
