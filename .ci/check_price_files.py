"""Read a folder of real price files against its expected.json: python .ci/check_price_files.py FOLDER"""

import json
import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from gansignal.errors import InputError
from gansignal.markets import load_prices, open_prices, prices_from_frame
from gansignal.settings.data import DataSettings

YAHOO = "yahoo_old_null_rows_eurjpy.csv"
DAILY = "mt5_export_daily_eurjpy.csv"
FOUR_HOURLY = "mt5_export_h4_eurjpy.csv"
WITH_FILLERS = ("binance", "dukascopy")

Findings = Iterator[tuple[bool, str]]


def matches(bar: pd.Series, expected: dict) -> bool:
    return bar.name == pd.Timestamp(expected["timestamp"]) and all(
        math.isclose(price, expected[role.lower()], rel_tol=1e-12) for role, price in bar.items()
    )


def check_file(path: Path, expected: dict) -> Findings:
    written = load_prices(path, repair=False)
    ends_match = matches(written.iloc[0], expected["first"]) and matches(written.iloc[-1], expected["last"])
    yield len(written) == expected["rows"] and ends_match, f"{path.name}: {len(written):,} bars as written"

    prices = open_prices(DataSettings(data=str(path)))
    again = prices_from_frame(prices.bars, DataSettings())
    yield again.checksum == prices.checksum and not again.repairs, "  a second pass changes nothing"
    if path.name == YAHOO:
        return
    kept, dropped = written.loc[prices.bars.index], written.drop(prices.bars.index)
    ends = kept[["Open", "Close"]]
    sound = (kept["High"] >= ends.max(axis=1)) & (kept["Low"] <= ends.min(axis=1))
    only_fillers = (dropped["High"] == dropped["Low"]).all() and (
        dropped.empty != path.name.startswith(WITH_FILLERS)
    )
    untouched = prices.bars[sound].equals(kept[sound]) and prices.bars[ends.columns].equals(ends)
    yield untouched and only_fillers, f"  sound bars are left alone {prices.repairs or ''}"


def check_yahoo_repair(folder: Path) -> Findings:
    broker = load_prices(folder / DAILY)["Close"].pct_change().loc["2023"]
    before, after = (
        load_prices(folder / YAHOO, repair=repair)["Close"].pct_change().corr(broker)
        for repair in (False, True)
    )
    yield after > 0.95, f"Yahoo's 2023 returns against the broker's: {before:.3f}, repaired {after:.3f}"


def check_cuts(folder: Path) -> Findings:
    whole = load_prices(folder / YAHOO)
    lines = (folder / YAHOO).read_bytes().splitlines(keepends=True)
    lengths = range(25, len(lines), 53)
    changed = []
    with tempfile.TemporaryDirectory() as scratch:
        for length in lengths:
            cut = Path(scratch, "cut.csv")
            cut.write_bytes(b"".join(lines[:length]))
            bars = load_prices(cut)
            if not bars.equals(whole.iloc[: len(bars)]):
                changed.append(length)
    yield not changed, f"{len(lengths)} cuts of the Yahoo file change no earlier bar {changed or ''}"


def check_resampling(folder: Path) -> Findings:
    same = load_prices(folder / FOUR_HOURLY, resample="1D").equals(load_prices(folder / DAILY))
    yield same, "The four-hour bars, resampled to days, equal the daily ones"


def main(folder: Path) -> int:
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    checks = [check_file(folder / name, reading) for name, reading in expected.items()]
    faults = 0
    for check in *checks, check_yahoo_repair(folder), check_cuts(folder), check_resampling(folder):
        try:
            findings = list(check)
        except InputError as error:
            findings = [(False, str(error))]
        for passed, finding in findings:
            print("ok   " if passed else "FAULT", finding)
            faults += not passed
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
