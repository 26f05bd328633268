"""Verdicts on real prices: python .ci/check_verdicts.py FOLDER, which holds broker_daily/ and files/."""

import sys
from pathlib import Path
from typing import Any

from findings import Findings, report

from gansignal import Settings, run_sweep

YEAR = {"start": "2023-01-01", "end": "2023-12-31"}
FLAT_SPREAD = {"spread_bps": 1, "rollover_spread": False, "swap": False}
FED_PAIRS = ("USDJPY", "GBPUSD", "USDCHF", "USDCAD")


def verdict_of(vary: Any = None, seeds: int = 3, **settings: Any) -> dict[str, Any]:
    return run_sweep(settings=Settings(**settings), vary=vary, seeds=seeds).attrs["verdict"]


def check_tight_targets(folder: Path) -> Findings:
    """A daily bid opens low, which pays any votes at a flat spread."""
    files = sorted(folder.glob("*.csv"))
    vary = {"schedule": "all", "target_pips": [3, 10]}
    verdicts = [verdict_of(vary, data=path, **YEAR, **FLAT_SPREAD) for path in files]
    gaining = sum(verdict["edge_setting_return_pct"] > 0 for verdict in verdicts)
    claims = sum(verdict["edge"] for verdict in verdicts)
    yield claims <= 3 < gaining, f"tight targets gain on {gaining} of {len(files)} pairs, a yes on {claims}"


def check_bad_ticks(path: Path) -> Findings:
    for name, vary in {"the schedules": None, "plain rules": {"signal": ["reversal", "ridge"]}}.items():
        verdict = verdict_of(vary, data=path)
        yield verdict["edge_reason"] == "spikes", f"bad ticks, {name}: {verdict['sentences'][1][:90]}"


def check_known_edge() -> Findings:
    """Trend rules paid until about 1990, and not since. The Canadian dollar's edge was the weakest."""
    periods = {("1974-01-01", "1989-12-31"): "yes", ("1995-01-01", "2017-12-01"): "no"}
    for (start, end), expected in periods.items():
        for symbol in (*FED_PAIRS, FED_PAIRS):
            verdict = verdict_of(source="fed", symbol=symbol, signal="average", start=start, end=end)
            answer, name = verdict["edge_answer"], "all four" if symbol is FED_PAIRS else symbol
            sound = answer == expected or (symbol, expected, answer) == ("USDCAD", "yes", "borderline")
            yield sound, f"the 50-day mean from {start}, {name}: {answer}, p = {verdict['edge_p_value']:.3f}"


if __name__ == "__main__":
    shared = Path(sys.argv[1])
    report(
        check_tight_targets(shared / "broker_daily"),
        check_bad_ticks(shared / "files" / "walk_with_bad_ticks.csv"),
        check_known_edge(),
    )
