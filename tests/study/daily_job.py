"""A trader's scheduled job, on a clock that the caller sets."""

import contextlib
import io
import itertools
import json
import multiprocessing
import os
import shutil
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import gansignal.vote
from gansignal.markets import clock

DAY, MINUTE = pd.Timedelta(days=1), pd.Timedelta(minutes=1)
EXPORT, LOG = Path("EURJPY_D1.csv"), Path("forward.csv")


def on_server(time):
    """The instant at which MetaTrader's usual clock shows that time."""
    return (pd.Timestamp(time) - pd.Timedelta(hours=7)).tz_localize("America/New_York").tz_convert("UTC")


def at(instant):
    return mock.patch.object(clock, "now", lambda: instant)


def export_lines(bars):
    """As MetaTrader's terminal writes them, heading first."""
    table = pd.DataFrame({"<DATE>": bars.index.strftime("%Y.%m.%d"), "<TIME>": bars.index.strftime("%X")})
    table[["<OPEN>", "<HIGH>", "<LOW>", "<CLOSE>"]] = bars[["Open", "High", "Low", "Close"]].to_numpy()
    table[["<TICKVOL>", "<VOL>", "<SPREAD>"]] = 1000, 0, 4
    return table.to_csv(sep="\t", index=False, float_format="%.3f").splitlines()


def save(lines, instant, path=EXPORT):
    Path(path).write_text("\n".join(lines) + "\n")
    os.utime(path, (instant.timestamp(),) * 2)


def vote(instant, *words):
    """The command's JSON, with its exit status as `status`."""
    printed, status = io.StringIO(), 0
    with at(instant), contextlib.redirect_stdout(printed):
        try:
            gansignal.vote.main([*map(str, words), "--json"])
        except SystemExit as stop:
            status = stop.code
    return json.loads(printed.getvalue() or "{}") | {"status": status}


def vote_until_killed(moment, instant, *words):
    """In a process that dies, with no clearing up, before or after the n-th file that it puts in place."""

    def doomed():
        moments, replace = itertools.count(), Path.replace

        def replace_or_die(draft, path):
            if next(moments) == moment:
                os.truncate(draft, draft.stat().st_size // 2)
                os._exit(9)
            replace(draft, path)
            if next(moments) == moment:
                os._exit(9)

        with mock.patch.object(Path, "replace", replace_or_die):
            vote(instant, *words)

    process = multiprocessing.get_context("fork").Process(target=doomed)
    process.start()
    process.join()
    assert process.exitcode == 9


def still_running(line):
    """A row as it stood just after its open, far from where it will close."""
    cells = line.split("\t")
    opening = float(cells[-7])
    return "\t".join([*cells[:-6], f"{opening * 1.01:.3f}", cells[-7], f"{opening * 1.01:.3f}", *cells[-3:]])


def live_through(lines, first_day, days, words, mishaps=0.08, kept_rows=900):
    """Run the job ten minutes into each daily bar, on a rolling export whose last row is unfinished.

    Returns the bars whose rows were in time, and how often each mishap came.
    """
    heading, *rows = lines
    times = pd.to_datetime([row[:10] for row in rows], format="%Y.%m.%d")
    first = times.searchsorted(pd.Timestamp(first_day))
    words = ["--data", EXPORT, "--log", LOG, *words]
    kinds = ["missed day", "double run", "kill", "kill and rerun", "missed export", "damaged state"]
    lot = np.resize(kinds, round(days * mishaps * len(kinds)))
    fates = np.random.default_rng(0).permutation([*lot, *[""] * (days - 2 - len(lot))])
    in_time, earlier = [], b""
    for today, fate in enumerate(["", *fates, ""], first):
        instant = on_server(times[today] + 10 * MINUTE)
        oldest = 0 if today == first else max(0, today - kept_rows)
        if fate == "missed export":
            # A day that may be a holiday is given the benefit of the doubt.
            assert vote(instant, *words)["status"] == 3 or times[today - 1].strftime("%m") in ("12", "01")
            continue
        save([heading, *rows[oldest:today], still_running(rows[today])], instant)
        if fate == "damaged state":
            for state in Path(f"{LOG}.state").glob("*.training.npz"):
                shutil.copy(EXPORT, state)
        if fate.startswith("kill"):
            vote_until_killed(today % 5, instant, *words)
        if fate not in ("missed day", "kill"):
            answer = vote(instant, *words)
            assert (answer["status"], answer["time"]) == (0, times[today - 1].isoformat()), answer
            assert answer["order"]["bar"] == times[today].isoformat()
            in_time.append(times[today - 1])
        if fate == "double run":
            written = LOG.read_bytes()
            assert vote(instant + MINUTE, *words)["order"] == answer["order"]
            assert LOG.read_bytes() == written
        assert LOG.read_bytes().startswith(earlier)
        earlier = LOG.read_bytes()
    return pd.DatetimeIndex(in_time), Counter(map(str, fates[fates != ""]))


def read_log(path=LOG):
    return pd.read_csv(path, index_col="time", parse_dates=["time"])


def orders_in(result):
    """Each close's action and units, worked out from a backtest's list of trades alone."""
    times = result.equity.index
    held, wanted = np.zeros((2, len(times)))
    for trade in result.trades.itertuples():
        entry, exit = times.get_loc(trade.entry_time), times.get_loc(trade.exit_time) + trade.open
        held[entry:exit] = trade.size
        left_at_the_open = not trade.open and exit > entry and _was_ordered_out(result, trade, exit)
        wanted[entry - 1 : exit - left_at_the_open] = trade.size
    actions = {"hold": wanted == held, "open": held == 0, "close": wanted == 0}
    action = np.select(list(actions.values()), list(actions), "reverse")
    return pd.DataFrame({"action": action, "units": wanted}, times)


def _was_ordered_out(result, trade, exit):
    return -np.sign(trade.size) * result.votes["vote"].iloc[exit - 1] >= result.settings.close_threshold
