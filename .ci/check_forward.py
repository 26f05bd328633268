"""The daily job and the Expert Advisor, on a broker's bars: python .ci/check_forward.py FOLDER

FOLDER has prices/mt5_export_daily_eurjpy.csv.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import numpy as np
from check_price_files import DAILY
from findings import Findings, report

sys.path.insert(0, str(Path(__file__).parent.parent))

from gansignal import Settings, load_prices, run_backtest, write_report
from tests.advisor import mock
from tests.study import daily_job

YEAR = 260


def check_daily_job(path: Path) -> Findings:
    chosen = {"schedule": "cosine", "start": "2022-07-01", "stop_pips": 80, "target_pips": 150}
    words = [word for name, value in chosen.items() for word in (f"--{name.replace('_', '-')}", value)]
    in_time, mishaps = daily_job.live_through(path.read_text().splitlines(), "2023-01-04", YEAR, words)
    logged, backtest = daily_job.read_log(), run_backtest(settings=Settings(data=path, **chosen))
    votes = backtest.votes.set_index("time").loc[logged.index[0] : logged.index[-1]]
    counts = ", ".join(f"{count} x {mishap}" for mishap, count in sorted(mishaps.items()))
    yield len(logged) == YEAR and logged.index.equals(votes.index), f"a row for each bar, through {counts}"
    columns = ["vote", "generator", "discriminator", "agrees"]
    yield np.array_equal(logged[columns], votes[columns]), "  the votes are the backtest's, bit for bit"
    orders = daily_job.orders_in(backtest).loc[logged.index]
    given = (orders["action"] != "hold").sum()
    yield np.array_equal(logged[orders.columns], orders) and given > 0, f"  and so are the {given} orders"
    yield (
        not logged.loc[in_time, "late"].any(),
        f"  {logged['late'].sum()} rows are late, none of a run's own",
    )


def check_advisor(path: Path) -> Findings:
    program, bars = mock.compile_terminal(Path()).resolve(), load_prices(path)["2019":"2023"]
    period = {"data": path, "start": "2019-01-01", "end": "2023-12-31"}
    for levels in ({}, {"stop_pips": 80, "target_pips": 150}):
        # The mock's spread does not widen at midnight.
        result = run_backtest(
            settings=Settings(schedule="cosine", cash=1e7, rollover_spread=False, **period, **levels)
        )
        write_report(result, mock.FOLDER)
        terminal = mock.Terminal(program, shut_at_midnight=1)
        terminal.trade_for_another("EURJPY", 7, 1)
        terminal.play(bars, restarts=0.01)
        held, deals = terminal.events("held")["lots"], terminal.events("deal").query("cause != 'other'")
        terminal.close()
        same = np.isclose(held, mock.lots_at_closes(result))
        what = (
            f"{same.sum()} of {len(bars)} closes, in {len(result.trades)} trades {levels or 'without stops'}"
        )
        yield same.all(), f"the Expert Advisor holds the backtest's position at {what}"
        yield (deals["owner"] != 7).all(), "  and leaves another program's alone"


if __name__ == "__main__":
    export = Path(sys.argv[1], "prices", DAILY).resolve()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        report(check_daily_job(export), check_advisor(export))
