"""What the verdict costs, and how fine a difference it can show: python -m benchmarks.verdict"""

import time
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.scorecard import Scorecard
from benchmarks.worlds import HISTORY, PIP, closes_of, fair_bars
from gansignal import Settings, run_sweep
from gansignal.study.sweep import result

YEAR_2023 = {"start": "2023-01-01", "end": "2023-12-31"}


def timed(prices: Any, settings: Settings, vary: Any = None) -> tuple[float, float, dict[str, Any]]:
    """The verdict's seconds, the rest of the sweep's, and the verdict."""
    judge, spent = result.verdict_on, []

    def verdict_on(*arguments: Any) -> Any:
        began = time.perf_counter()
        verdict = judge(*arguments)
        spent.append(time.perf_counter() - began)
        return verdict

    with mock.patch.object(result, "verdict_on", verdict_on):
        began = time.perf_counter()
        verdict = run_sweep(prices, settings, vary).attrs["verdict"]
    return sum(spent), time.perf_counter() - began - sum(spent), verdict


def main() -> None:
    card = Scorecard()
    run_sweep(settings=Settings(**YEAR_2023))  # compiles
    judging, rest, alone = timed(None, Settings(**YEAR_2023))
    card.at_most("the verdict, against the rest of the default sweep", judging / rest, 1 / 3)

    closes = closes_of("momentum", 0)
    judging, rest, verdict = timed(closes, Settings(start=closes.index[HISTORY]))
    card.at_most(f"the same with {verdict['delayed_copies']} delayed copies", judging / rest, 1 / 3)

    bars = fair_bars(0)
    settings = Settings(start=bars.index[HISTORY], pip_size=PIP, signal="average")
    for look_backs in (10, 100):
        levels = {"stop_pips": np.arange(10, 410, 10), "target_pips": np.arange(10, 260, 10)}
        judging, rest, verdict = timed(bars, settings, {"signal_bars": range(2, 2 + look_backs), **levels})
        print(
            f"       {verdict['settings_tried']:,} settings: verdict {judging:.1f} s, the rest {rest:.1f} s"
        )

    pooled = run_sweep(settings=Settings(symbol="all", **YEAR_2023)).attrs["verdict"]
    gaps = [verdict["smallest_difference_pct"] for verdict in (alone, pooled)]
    card.at_least(
        f"28 pairs show {gaps[1]:.1f} points where EURJPY shows {gaps[0]:.1f}", gaps[0] / gaps[1], 2.5
    )
    card.finish()


if __name__ == "__main__":
    main()
