import logging
import os
import sys
import time
import types

import pytest
from rich.console import Console

from gansignal import InputError, Settings, compute_votes, run_backtest, run_fit, write_report
from gansignal.reporting.terminal import progress
from gansignal.study import workload
from tests.made_up import random_bars

BARS = random_bars(60)


def test_a_closed_pipe_is_a_quiet_exit(spawn):
    reading, writing = os.pipe()
    os.close(reading)
    process = spawn("-m", "gansignal.backtest", "--signal", "momentum", stdout=writing)
    os.close(writing)
    assert "Error" not in process.stderr.read()
    assert process.wait() == 141


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: run_backtest(BARS, {"lr": 1}), "settings must be a Settings, not dict"),
        (lambda: run_backtest(BARS, strategy="mine.py"), "subclass of gansignal.VoteStrategy"),
        (lambda: run_backtest(BARS, schedules=7), "schedule cannot be 7"),
        (lambda: compute_votes([1, 2, 3]), "DataFrame"),
        (lambda: run_fit(BARS, Settings()), "FitSettings"),
        (lambda: write_report(BARS), "not DataFrame"),
        (lambda: write_report(run_backtest(BARS, signal="momentum"), 3), "out must be"),
        (lambda: Settings(shedule="step"), "Did you mean 'schedule'"),
    ],
)
def test_a_wrong_type_in_python_gets_a_message(call, words):
    with pytest.raises(InputError, match=words):
        call()


def test_long_work_says_first_how_long_it_will_take(caplog, monkeypatch):
    monkeypatch.setattr("gansignal.study.backtest.cast_votes", lambda *arguments: sys.exit())
    with caplog.at_level(logging.WARNING), pytest.raises(SystemExit):
        run_backtest(random_bars(3000), Settings(epochs=1000))
    assert "This will take about" in caplog.text
    assert [workload.duration(seconds) for seconds in (55, 5400, 9000, 400_000)] == [
        "1 minute",
        "90 minutes",
        "2 hours",
        "5 days",
    ]


def test_work_that_cannot_fit_in_memory_is_refused_before_it_starts(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: types.SimpleNamespace(available=2e8))
    monkeypatch.delattr("gansignal.study.backtest.cast_votes")
    with pytest.raises(InputError, match=r"needs 0\.\d GB of memory, and 0\.2 GB is free"):
        run_backtest(random_bars(150_000, volatility=0.0002, freq="min"), schedules="all")


def test_a_notebook_sees_progress(monkeypatch):
    drawn = []
    output = types.SimpleNamespace(update=lambda shown, raw=False: drawn.append(shown))
    monkeypatch.setitem(
        sys.modules, "IPython.display", types.SimpleNamespace(display=lambda *_, **__: output)
    )
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    with progress() as stages:
        stages("Training")(0.25)
        for _ in range(100):
            time.sleep(0.05 * (not drawn))
    console = Console(force_jupyter=False, width=100)
    with console.capture() as capture:
        console.print(drawn[0])
    assert "Training" in capture.get()
    assert "25%" in capture.get()
    assert drawn[-1] == {"text/plain": ""}
