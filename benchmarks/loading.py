"""How quickly price files load, against a bare pandas.read_csv: python -m benchmarks.loading"""

import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from gansignal.markets import load_prices

ROWS = 1_000_000
MAX_RATIO = 3
# Ten times the rows may cost this much more, which leaves room for caches and noise.
MAX_GROWTH = 15


def minute_bars(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    path = 150 * np.exp(np.cumsum(random.normal(0, 1e-4, rows + 1)))
    opening, close = path[:-1], path[1:]
    reach = random.uniform(0, 0.02, (2, rows))
    high, low = np.maximum(opening, close) + reach[0], np.minimum(opening, close) - reach[1]
    volume = random.integers(1, 500, rows)
    columns = {"Open": opening, "High": high, "Low": low, "Close": close, "Volume": volume}
    return pd.DataFrame(columns, index=pd.date_range("2020-01-01", periods=rows, freq="min")).round(3)


def write_iso(bars: pd.DataFrame, path: Path) -> None:
    bars.to_csv(path, index_label="Date")


def read_iso(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, parse_dates=["Date"], index_col="Date")


def write_metatrader(bars: pd.DataFrame, path: Path) -> None:
    stamps = bars.index.astype(str)
    table = bars.rename(columns=lambda name: f"<{name.upper()}>").rename(columns={"<VOLUME>": "<TICKVOL>"})
    table.insert(0, "<TIME>", stamps.str[11:])
    table.insert(0, "<DATE>", stamps.str[:10].str.replace("-", "."))
    table.assign(**{"<VOL>": 0, "<SPREAD>": 5}).to_csv(path, sep="\t", index=False)


def read_metatrader(path: Path) -> pd.DataFrame:
    """Parses the days and leaves the times as text, which favours pandas."""
    return pd.read_csv(path, sep="\t", parse_dates=["<DATE>"], date_format="%Y.%m.%d")


LAYOUTS = {"ISO": (write_iso, read_iso), "MetaTrader": (write_metatrader, read_metatrader)}


def seconds(read: Callable[[Path], object], path: Path) -> float:
    start = time.perf_counter()
    read(path)
    return time.perf_counter() - start


def peak_megabytes(path: Path) -> float:
    """What Python and NumPy allocate. The C parser's own buffer has a fixed size and is not counted."""
    tracemalloc.start()
    load_prices(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main() -> int:
    bars = minute_bars(ROWS)
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        for name, (write, bare_read) in LAYOUTS.items():
            write(bars.iloc[: ROWS // 10], small)
            write(bars, large)
            pd.testing.assert_frame_equal(
                load_prices(large), bars.drop(columns="Volume").rename_axis("time"), check_freq=False
            )
            # In turns, so that a busy moment of the machine slows all three alike.
            runs = (bare_read, large), (load_prices, large), (load_prices, small)
            bare, ours, tenth = np.min([[seconds(*run) for run in runs] for _ in range(3)], axis=0)
            memory, tenth_memory = peak_megabytes(large), peak_megabytes(small)
            print(f"{name}, {ROWS:,} rows, {large.stat().st_size / 1e6:.0f} MB")
            print(
                f"  load_prices {ours:.2f} s, read_csv {bare:.2f} s: {ours / bare:.2f}x (limit {MAX_RATIO}x)"
            )
            print(
                f"  ten times the rows: {ours / tenth:.1f}x the time, {memory / tenth_memory:.1f}x the memory"
            )
            print(f"  peak memory {memory:.0f} MB")
            missed |= ours / bare > MAX_RATIO or max(ours / tenth, memory / tenth_memory) > MAX_GROWTH
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
