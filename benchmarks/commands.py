"""Each command from start to finish, small and large: python -m benchmarks.commands"""

import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.loading import minute_bars
from benchmarks.scorecard import Scorecard, fastest, peak_megabytes, python, seconds
from gansignal import Settings, load_prices, run_backtest, write_report

LONG = 72_000


def command(name: str, *words: object, **options):
    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            python("-m", f"gansignal.{name}", *words, *(["--out", folder] * (name != "vote")), **options)

    return run


def starting(card: Scorecard, folder: Path) -> None:
    for name in ("backtest", "sweep", "vote", "fit"):
        slowest = max(
            fastest(
                command(name, "--help"),
                command(name, "--epochs", 0, expect=2),
                command(name, "--typo", expect=2),
            )
        )
        card.at_most(f"{name}: seconds for --help or a usage error", slowest, 0.5)
    main_job = command("backtest", "--schedule", "cosine")
    warm, imports = fastest(
        main_job, lambda: python("-c", "import numba, backtesting, matplotlib.pyplot"), rounds=10
    )
    card.at_most(f"one schedule in {warm:.2f} s, over {imports:.2f} s of imports", warm / imports, 1.5)
    cold = seconds(command("backtest", "--schedule", "cosine", NUMBA_CACHE_DIR=str(folder / "cache")))
    card.at_most("seconds of compiling in a first run", cold - warm, 20)


def reporting(card: Scorecard, folder: Path) -> None:
    cases = {
        "one schedule": (None, Settings(), "cosine"),
        "ten schedules": (None, Settings(), "all"),
        "ten schedules, 25 years": (None, Settings(start="2000-01-01", end="2024-12-31"), "all"),
        f"ten schedules, {LONG:,} bars": (load_prices(folder / f"{LONG}.csv"), Settings(), "all"),
    }
    for name, (prices, settings, schedules) in cases.items():
        results = []
        running = seconds(lambda: results.append(run_backtest(prices, settings, schedules=schedules)))  # noqa: B023
        writing = seconds(lambda: write_report(results[0], folder / "out"))  # noqa: B023
        card.at_most(f"{name}: seconds for the report, after {running:.1f} s", writing, round(running + 2, 1))
        card.at_most(f"{name}: its MB", (folder / "out/report.html").stat().st_size / 1e6, 10)


def growing(card: Scorecard, folder: Path) -> None:
    costs = []
    for bars in (LONG // 10, LONG):
        words = ["--schedule", "cosine", "--data", folder / f"{bars}.csv", "--out", folder / "out"]
        began = time.perf_counter()
        memory = peak_megabytes("-m", "gansignal.backtest", *words)
        costs.append((time.perf_counter() - began, memory))
    for unit, before, after in zip(("s", "MB"), *costs, strict=True):
        card.at_most(f"ten times the bars: from {before:.1f} to {after:.1f} {unit}", after / before, 11)


def surveying(folder: Path) -> None:
    table = folder / "table.csv"
    pd.read_csv(folder / f"{LONG // 10}.csv").drop(columns="time").head(1500).to_csv(table, index=False)
    for words in [
        "backtest",
        "backtest --schedule cosine --start 2000-01-01 --end 2024-12-31",
        "backtest --schedule cosine --optimizer adam",
        "backtest --schedule cosine --batch-size full",
        "backtest --schedule cosine --lags 10 --hidden 32",
        "backtest --schedule cosine --ensemble 16",
        "vote",
        "fit TABLE --target Close",
        "fit TABLE --target Close --hidden 64 64 --epochs 300",
        "sweep",
        "sweep --vary hidden=4,8,16 --vary lags=3,5,8",
        "sweep --strategy strategies/trailing_exit.py",
    ]:
        (took,) = fastest(command(*(table if word == "TABLE" else word for word in words.split())), rounds=2)
        print(f"{took:6.1f} s  {words}", flush=True)


def main() -> None:
    card = Scorecard()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for bars in (LONG // 10, LONG):
            minute_bars(bars).to_csv(folder / f"{bars}.csv", index_label="time")
        surveying(folder)
        for part in (starting, reporting, growing):
            part(card, folder)
    card.finish()


if __name__ == "__main__":
    main()
