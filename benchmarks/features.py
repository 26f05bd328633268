"""Each feature on some input and on ten times as much: python -m benchmarks.features"""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.loading import minute_bars
from benchmarks.scorecard import Scorecard, peak_megabytes, seconds
from gansignal import Settings, next_vote, run_backtest, run_sweep, write_report

BARS, MARKETS, MOST_GROWTH = 10_000, 5, 11
LIGHT = {"schedule": "cosine", "retrain_every": 50}  # so that training does not hide the rest
ESTIMATOR = "from sklearn.linear_model import Ridge\nsignal = Ridge()\n"

# Each is a command, the file that it reads, and its settings.
FEATURES = {
    "momentum": ("backtest", "EURJPY.csv", {"signal": "momentum"}),
    "ridge": ("backtest", "EURJPY.csv", {"signal": "ridge"}),
    "a column": ("backtest", "EURJPY.csv", {"signal": "column"}),
    "a function": ("backtest", "EURJPY.csv", {"signal": "strategies/breakout.py"}),
    "an estimator": ("backtest", "EURJPY.csv", {"signal": "ESTIMATOR", "retrain_every": 50}),
    "a strategy": (
        "backtest",
        "EURJPY.csv",
        {"signal": "average", "strategy": "strategies/trailing_exit.py"},
    ),
    "trends and a feature": ("backtest", "EURJPY.csv", LIGHT | {"inputs": "trends", "features": "volume"}),
    "every cost": (
        "backtest",
        "EURJPY.csv",
        {"signal": "average", "account": "USD", "commission_per_lot": 3},
    ),
    "ticks in an archive": ("backtest", "ticks.csv.gz", {"signal": "average", "resample": "1min"}),
    "many markets": ("backtest", "markets", {"signal": "average"}),
    "a verdict": ("sweep", "EURJPY.csv", {"signal": "ridge"}),
    "a verdict on many markets": ("sweep", "markets", {"signal": "average"}),
    "a vote": ("vote", "EURJPY.csv", {"signal": "average"}),
}


def write_files(folder: Path, scale: int) -> None:
    (folder / "markets").mkdir(parents=True)
    bars = minute_bars(BARS * scale)
    bars.assign(vote=np.sign(bars["Close"].diff(30))).to_csv(folder / "EURJPY.csv", index_label="time")
    bids = minute_bars(10 * BARS * scale)["Close"]
    times = pd.date_range("2020-01-01", periods=len(bids), freq="6s")
    pd.DataFrame({"time": times, "bid": bids.array, "ask": bids.array + 0.01}).round({"ask": 3}).to_csv(
        folder / "ticks.csv.gz", index=False
    )
    for market in range(MARKETS * scale):
        bars[market * 100 :][:5000].set_axis(pd.bdate_range("2001-01-01", periods=5000)).to_csv(
            folder / f"markets/M{market}.csv", index_label="time"
        )
    (folder / "estimator.py").write_text(ESTIMATOR)


def costs(folder: Path, command: str, file: str, changes: dict) -> tuple[float, float, float]:
    """The command's seconds and megabytes, and the seconds of the same call in Python."""
    values = {
        name: folder / "estimator.py" if value == "ESTIMATOR" else value for name, value in changes.items()
    }
    values["data"] = folder / file
    flags = [word for name, value in values.items() for word in (f"--{name.replace('_', '-')}", value)]
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        memory = peak_megabytes("-m", f"gansignal.{command}", *flags, "--out", Path(out, "command"))
        taken, settings = time.perf_counter() - began, Settings(**values)
        calls = {
            "backtest": lambda: write_report(run_backtest(settings=settings), Path(out, "python")),
            "sweep": lambda: run_sweep(settings=settings, out=Path(out, "python")),
            "vote": lambda: next_vote(settings=settings),
        }
        return taken, memory, seconds(calls[command])


def main() -> None:
    card = Scorecard()
    with tempfile.TemporaryDirectory() as name:
        folders = [Path(name, str(scale)) for scale in (1, 10)]
        for folder in folders:
            write_files(folder, int(folder.name))
        for feature, run in FEATURES.items():
            costs(folders[0], *run)  # compiles and imports
            small, large = (costs(folder, *run) for folder in folders)
            pairs = zip(small, large, ("s", "MB", "s in Python"), strict=True)
            what = ", ".join(f"{before:.3g} to {after:.3g} {unit}" for before, after, unit in pairs)
            card.at_most(f"{feature}: {what}; the most growth", max(np.divide(large, small)), MOST_GROWTH)
    card.finish()


if __name__ == "__main__":
    main()
