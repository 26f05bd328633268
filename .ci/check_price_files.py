"""Read real and faulty price files against their expected.json: python .ci/check_price_files.py FOLDER

FOLDER holds prices/ (real exports), broker_daily/ (a broker's pairs) and files/ (one for each kind of fault).
"""

import json
import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from findings import Findings, report

from gansignal import Settings, run_backtest, run_sweep
from gansignal.errors import InputError
from gansignal.markets import Prices, load_prices, open_prices
from gansignal.markets.calendar import bars_per_year
from gansignal.markets.sources import open_all_prices
from gansignal.settings.data import DataSettings

YAHOO = "yahoo_old_null_rows_eurjpy.csv"
DAILY = "mt5_export_daily_eurjpy.csv"
FOUR_HOURLY = "mt5_export_h4_eurjpy.csv"
WITH_FILLERS = ("binance", "dukascopy")
# What the message must name.
STOPPED = {
    "plain_split.csv": ["2021-07-30", "Split", "--start"],
    "plain_spike.csv": ["2021-07-30", "delete", "--start"],
    "plain_hole.csv": ["2021-07-29", "2031-08-01"],
}
# What the output must say. Of the other files, it has no notes.
SAID = {
    "split_alphavantage.csv": "1 split",
    "dividend.csv": "1 dividend",
    "negative_close.csv": "History begins after 2024-01-16",
    "plain_stray_date.csv": "missing before 2021-01-04",
    "walk_with_bad_ticks.csv": "15 spikes",
}
COUNTED = {
    "pence_100x.csv": {"bars in another unit rescaled": 3},
    "cdd_near_duplicate.csv": {"near duplicates dropped": 1},
}
# The rows that are rightly left out: those up to a negative price, and an unfinished minute.
LEFT_OUT = {"negative_close.csv": ("first", 11), "ticks_same_stamp.txt": ("last", 1)}


def matches(bar: pd.Series, expected: dict) -> bool:
    prices = {role: expected.get(role.lower()) for role in bar.index}
    return bar.name == pd.Timestamp(expected["timestamp"]).tz_localize(None) and all(
        math.isclose(bar[role], price, rel_tol=1e-12) for role, price in prices.items() if price
    )


def check_export(path: Path, expected: dict) -> Findings:
    written = load_prices(path, repair=False)
    ends_match = matches(written.iloc[0], expected["first"]) and matches(written.iloc[-1], expected["last"])
    yield len(written) == expected["rows"] and ends_match, f"{path.name}: {len(written):,} bars as written"

    prices = open_prices(DataSettings(data=str(path)))
    again = open_prices(DataSettings(), load_prices(path))
    yield again.checksum == prices.checksum and not again.repairs, "  a second pass changes nothing"
    yield not prices.notes, f"  no alarm {prices.notes or ''}"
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
    lengths = range(5, len(lines), 53)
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


def check_no_false_alarm(folder: Path) -> Findings:
    def is_untouched(prices: Prices, bars: pd.DataFrame) -> bool:
        return not prices.notes and prices.bars.to_numpy().tolist() == bars.to_numpy().tolist()

    broker = open_all_prices(None, DataSettings(data=str(folder)))
    sound = sum(is_untouched(prices, pd.read_csv(prices.path, sep="\t").iloc[:, 1:5]) for prices in broker)
    yield sound == 28, f"{sound} of a broker's 28 pairs are left alone"
    bundled = open_all_prices(None, DataSettings(symbol="all"))
    sound = sum(is_untouched(open_prices(DataSettings(), p.bars["Close"]), p.bars) for p in bundled)
    yield sound == 28, f"{sound} of the 28 bundled pairs pass the checks of a file"


def check_fault(path: Path, expected: dict) -> Findings:
    name, settings = path.name, DataSettings.among(expected["options"] | {"data": path})
    try:
        prices = open_prices(settings)
    except InputError as error:
        yield name in STOPPED and all(word in str(error) for word in STOPPED[name]), str(error)
        return
    is_said = SAID[name] in " ".join(prices.notes) if name in SAID else not prices.notes
    is_right = is_said and name not in STOPPED and COUNTED.get(name, {}).items() <= prices.repairs.items()
    if "rows" in expected:
        quoted = prices.bars.div(prices.extras.get("adjustment", 1), axis=0)
        cut_end, left_out = LEFT_OUT.get(name, ("", 0))
        is_right &= len(quoted) == expected["rows"] - left_out
        ends = {"first": quoted.iloc[0], "last": quoted.iloc[-1]}
        is_right &= all(matches(bar, expected[end]) for end, bar in ends.items() if end != cut_end)
    yield is_right, f"{name}: {len(prices.bars):,} bars {prices.repairs or ''}"


def check_figures(folder: Path) -> Findings:
    def held(name: str, **settings: str) -> pd.Series:
        result = run_backtest(settings=Settings(data=str(folder / name), signal="momentum", **settings))
        return result.table.iloc[-1]

    split = held("split_alphavantage.csv")["return_pct"]
    yield round(split, 1) == 7.3, f"Buy-and-hold across a split: {split:+.2f}%"
    # Taken as cash it would be -2.0%. It is reinvested, as in the file's own Adj Close.
    written = pd.read_csv(folder / "dividend.csv")
    entry = written["Open"][1] * written["Adj Close"][1] / written["Close"][1]
    expected, dividend = 100 * (written["Close"].iloc[-1] / entry - 1), held("dividend.csv")["return_pct"]
    yield abs(dividend - expected) < 0.03, f"Buy-and-hold across a dividend: {dividend:+.2f}%"
    drawdown = held("pence_100x.csv")["max_drawdown_pct"]
    yield drawdown < 10, f"Pounds among pence leave a drawdown of {drawdown:.1f}%"
    plain, stray = (held(f"plain{kind}.csv", start="2021-01-02")["sharpe"] for kind in ("", "_stray_date"))
    yield plain == stray, f"Sharpe is {plain:.3f}, and {stray:.3f} after a stray date"
    yearly = bars_per_year(load_prices(folder / "one_session_5min.csv").index)
    yield yearly == 78 * 252, f"One session of 5-minute bars counts {yearly:,.0f} a year"
    for name in "dst_offsets.csv", "dst_naive.csv":
        low = load_prices(folder / name, resample="1D").loc["2024-11-03", "Low"]
        yield low == 2500, f"{name}: the low of the repeated hour is {low:g}"
    settings = Settings(data=str(folder / "walk_with_bad_ticks.csv"))
    answer = run_sweep(settings=settings, vary={"schedule": "all"}, seeds=4).attrs["verdict"]["edge_answer"]
    yield answer == "no", f"Is there an edge on a walk with bad ticks? {answer}"


def expectations(folder: Path) -> Iterator[tuple[Path, dict]]:
    for name, expected in json.loads((folder / "expected.json").read_text(encoding="utf-8")).items():
        yield folder / name, expected


def main(folder: Path) -> None:
    exports, faulty = folder / "prices", folder / "files"
    checks = [
        *(check_export(*expected) for expected in expectations(exports)),
        *(check(exports) for check in (check_yahoo_repair, check_cuts, check_resampling)),
        check_no_false_alarm(folder / "broker_daily"),
        *(check_fault(*expected) for expected in expectations(faulty)),
        check_figures(faulty),
    ]
    report(*checks)


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
