"""Sweeps in processes of their own: stopped, carried on, and spread over a cluster."""

import contextlib
import json
import os
import shutil
import signal
import socket
import sqlite3
import threading
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, VoteStrategy, run_sweep
from gansignal.study.sweep.saved_votes import SavedVotes
from gansignal.study.sweep.store import Store, open_store
from gansignal.study.sweep.workers import Task, Workers
from tests.made_up import QUICK_FLAGS, ROOT, quick, random_bars
from tests.study.sweeps import watch_casting

SWEEP = ["--vary", "lr=0.01,0.02,0.03", "--vary", "schedule=all", "--window", "100", "--no-controls"]
SAVED_RUNS = 30 * 32
SMALL = ["--seeds", 2, "--schedule", "cosine", "step", *QUICK_FLAGS, "--out", "out"]
RELEASED_COLUMNS = {
    "results.csv": "schedule,spread_bps,seed,status,net_profit,return_pct,max_drawdown,recovery_factor,"
    "sharpe,trades,dropped_orders,deaf_discriminator,units",
    "ranking.csv": "schedule,spread_bps,net_profit,return_pct_min,return_pct_q1,return_pct,return_pct_q3,"
    "return_pct_max,recovery_factor_min,recovery_factor_q1,recovery_factor,recovery_factor_q3,"
    "recovery_factor_max,sharpe,trades,dropped_orders,deaf_seeds,failed_seeds,median_seed,difference,"
    "difference_low,difference_high,setting,command",
}

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and file size limits")


def saved_results(folder):
    with (
        contextlib.suppress(sqlite3.OperationalError),
        contextlib.closing(sqlite3.connect(f"file:{folder}/sweep.sqlite?mode=ro", uri=True)) as store,
    ):
        return store.execute("SELECT count(*) FROM blocks").fetchone()[0]
    return 0


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    from gansignal.sweep import main

    folder = tmp_path_factory.mktemp("unbroken")
    main([*SWEEP, "--out", str(folder)])
    return {name: (folder / name).read_bytes() for name in ("results.csv", "summary.json")}


def outputs(folder):
    return {name: Path(folder, name).read_bytes() for name in ("results.csv", "summary.json")}


@posix_only
def test_after_a_full_disk_ctrl_c_and_a_kill_the_same_command_ends_with_the_same_results(
    spawn, commands, unbroken
):
    import resource

    def start(**options):
        return spawn("-m", "gansignal.sweep", *SWEEP, "--jobs", 1, "--out", "out", **options)

    process = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000)))
    assert "free some space" in process.communicate()[1]
    assert process.returncode == 2

    for stop, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        before = saved_results("out")
        process = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        wait_for(lambda before=before: saved_results("out") > before > 0)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
    assert saved_results("out") < SAVED_RUNS
    assert not Path("out/results.csv").exists()
    commands.run("sweep", *SWEEP, "--out", "out")
    assert outputs("out") == unbroken


def test_a_finished_sweep_trains_nothing_again_and_other_work_stays_out_of_its_folder(commands, monkeypatch):
    commands.run("sweep", *SMALL)
    before = outputs("out")
    batches = watch_casting(monkeypatch)
    for other, words in {
        "--lr=0.01": "lr",
        "--symbol=EURUSD": "the prices",
        "--seed=1": "seeds",
        "--start=2023-02-01": "period",
    }.items():
        assert words in commands.refusal("sweep", *SMALL, other)
    assert "must not replace" in commands.refusal("backtest", "--out", "out")
    assert outputs("out") == before
    commands.run("sweep", "--config", "out/settings.toml", "--out", "out")
    assert outputs("out") == before
    assert batches == []


def test_one_more_seed_or_market_trains_only_what_is_new(monkeypatch):
    markets = {"EURUSD": random_bars(90, seed=1) / 100, "USDJPY": random_bars(80, seed=2)}
    options = {"settings": quick(), "vary": {"lr": [0.01, 0.02]}, "controls": False}
    run_sweep({"USDJPY": markets["USDJPY"]}, seeds=2, out="out", **options)
    batches = watch_casting(monkeypatch)
    run_sweep(markets, seeds=3, out="out", **options)
    assert sorted(map(len, batches)) == [2, 6]
    run_sweep(markets, seeds=3, out="fresh", **options)
    assert outputs("out") == outputs("fresh")
    with pytest.raises(InputError, match="differs from this one in the seeds"):
        run_sweep(markets, seeds=2, out="out", **options)


class UsersCode:
    """A signal and a strategy that rest on a constant which no digest sees."""

    def __init__(self):
        self.side = 1
        outer = self

        class Strategy(VoteStrategy):
            vote = property(lambda self: outer.side * float(np.nan_to_num(self.data.vote[-1])))

        self.strategy = Strategy

    def signal(self, bars):
        return self.side * 100 * np.sign(bars["Close"].diff())

    def sweep(self, kind, out="out"):
        markets = {"EURUSD": random_bars(60, seed=1) / 100, "GBPUSD": random_bars(60, seed=2) / 100}
        code = (
            {"signal": self.signal} if kind == "signal" else {"signal": "momentum", "strategy": self.strategy}
        )
        return run_sweep(markets, vary={"spread_bps": [1, 2, 3]}, out=out, jobs=1, controls=False, **code)[
            "net_profit"
        ].tolist()


@pytest.mark.parametrize("kind", ["signal", "strategy"])
def test_results_of_users_code_are_reused_only_to_carry_on_and_only_if_one_still_matches(
    kind, monkeypatch, caplog
):
    monkeypatch.setattr("gansignal.study.sweep.scorer._STRATEGY_BARS", 1)
    saves, save = [], Store.save
    monkeypatch.setattr(
        Store, "save", lambda store, results, author: (saves.append(author), save(store, results, author))
    )
    code = UsersCode()

    def tasks_run(expected):
        saves.clear()
        assert code.sweep(kind) == expected
        return sum(author is not None for author in saves)

    def stop_before_the_report():
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("gansignal.reporting.files.write_all", Mock(side_effect=KeyboardInterrupt))
            code.sweep(kind)

    as_it_is, code.side = code.sweep(kind, None), -1
    reversed_, code.side = code.sweep(kind, None), 1
    assert as_it_is != reversed_
    whole = tasks_run(as_it_is)
    assert tasks_run(as_it_is) == whole > 1  # a finished sweep's are never reused
    stop_before_the_report()
    assert tasks_run(as_it_is) == 1
    assert "no longer gives" not in caplog.text
    stop_before_the_report()
    code.side = -1
    assert tasks_run(reversed_) == whole
    assert "no longer gives the results that were saved" in caplog.text


def test_a_schedule_that_is_redefined_under_its_old_name_is_trained_afresh():
    for rate in (0.01, 0.03):
        vary = {"schedule": [lambda epoch, epochs, lr, rate=rate: rate]}
        again = run_sweep(random_bars(90), quick(), vary, seeds=2, controls=False, out="out")
        fixed = run_sweep(random_bars(90), quick(lr=rate), {"schedule": "fixed"}, seeds=2)
        assert again["net_profit"].tolist() == fixed["net_profit"].tolist()


def test_a_second_sweep_in_the_same_folder_is_refused_and_harms_nothing(commands, monkeypatch):
    refusals, cast = [], SavedVotes.cast

    def start_another(*arguments):
        monkeypatch.setattr(SavedVotes, "cast", cast)
        refusals.append(commands.refusal("sweep", *SMALL))
        cast(*arguments)

    monkeypatch.setattr(SavedVotes, "cast", start_another)
    commands.run("sweep", *SMALL)
    assert "Another sweep is running in out" in refusals[0]
    assert saved_results("out") > 0
    assert not list(Path("out").glob(".*"))


def test_a_folder_that_the_user_made_is_never_removed(monkeypatch):
    monkeypatch.setattr(SavedVotes, "cast", Mock(side_effect=KeyboardInterrupt))
    Path("mine").mkdir()
    for out in ("mine", "mine/new/deeper"):
        with pytest.raises(KeyboardInterrupt):
            run_sweep(out=out)
        assert list(Path("mine").iterdir()) == []


def test_the_releases_store_is_left_alone_and_its_settings_still_run(commands):
    shutil.copytree(ROOT / "tests/released/sweep", "old")
    before = Path("old/sweep.sqlite").read_bytes()
    message = commands.refusal("sweep", "--config", "old/settings.toml", "--out", "old")
    assert "another version" in message
    assert "start again" in message
    assert Path("old/sweep.sqlite").read_bytes() == before
    summary = commands.json("sweep", "--config", "old/settings.toml", "--out", "out")
    assert summary["run_count"] == 8
    for name, header in RELEASED_COLUMNS.items():
        assert set(header.split(",")) <= set(pd.read_csv(f"out/{name}"))


@pytest.mark.parametrize("harm", ["garbage", "cut short", "one byte"])
def test_a_damaged_store_is_named_as_such_and_left_as_it_is(commands, harm):
    commands.run("sweep", *SMALL)
    path = Path("out/sweep.sqlite")
    whole = path.read_bytes()
    at = whole.index(b"forecast") + 40
    harmed = {
        "garbage": b"not a database" * 500,
        "cut short": whole[: len(whole) // 2],
        "one byte": whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :],
    }[harm]
    path.write_bytes(harmed)
    message = commands.refusal("sweep", *SMALL)
    assert "It is damaged" in message
    assert "space" not in message
    assert path.read_bytes() == harmed


def test_a_store_that_another_program_holds_is_named_as_such(commands, monkeypatch):
    monkeypatch.setattr("gansignal.study.sweep.store._WAIT_SECONDS", 0)
    commands.run("sweep", *SMALL)
    with contextlib.closing(sqlite3.connect("out/sweep.sqlite")) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "Another program has it open" in commands.refusal("sweep", *SMALL)


def test_a_worker_that_dies_gets_a_message(commands):
    Path("dying.py").write_text(
        "import gansignal, os\nclass Dying(gansignal.VoteStrategy):\n    def next(self): os._exit(9)"
    )
    assert "killed or crashed" in commands.refusal("sweep", "--strategy", "dying.py", "--jobs", 2, *SMALL)


def test_a_sweep_that_fails_at_once_leaves_nothing(commands):
    Path("faulty.py").write_text(
        "import gansignal\nclass Faulty(gansignal.VoteStrategy):\n    def next(self): 1 / 0"
    )
    assert "faulty.py, line 3" in commands.refusal(
        "sweep", "--strategy", "faulty.py", "--jobs", 2, *QUICK_FLAGS, "--out", "out"
    )
    assert not Path("out").exists()


@pytest.mark.parametrize("fails", [False, True])
def test_tasks_run_beside_a_rehearsal_and_are_saved_only_if_it_succeeds(fails):
    all_heard = threading.Event()

    def tasks():
        """More than the backlog, so that some have finished by the time the last is asked for."""
        yield from (Task([str(i)], lambda tick: [b"votes"], 1) for i in range(9))
        all_heard.set()

    def rehearse(tick):
        assert all_heard.wait(60)
        if fails:
            raise InputError("faulty")
        return []

    with open_store(None, {}) as store:
        with pytest.raises(InputError) if fails else contextlib.nullcontext():
            Workers(store, 2).run(tasks(), lambda share: None, Task([], rehearse, 0))
        assert len(store.present(list("012345678"))) == (0 if fails else 9)


def test_a_scheduler_that_does_not_answer_gets_a_message(commands, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("gansignal.study.sweep.workers._CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "No Dask scheduler answers" in commands.refusal("sweep", "--scheduler", address)


def test_a_dask_cluster_gives_the_same_results_though_a_worker_is_killed_and_refuses_another_version(
    spawn, commands, unbroken
):
    pytest.importorskip("distributed")
    with Path("cluster.log").open("w") as log:
        local = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            "cluster.json",
        ]
        spawn("-m", "distributed.cli.dask_scheduler", "--port", 0, *local, stderr=log)
        wait_for(
            lambda: Path("cluster.json").exists() and Path("cluster.json").read_text().strip().endswith("}")
        )
        workers = [
            spawn("-m", "distributed.cli.dask_worker", "--no-nanny", "--nthreads", 1, *local, stderr=log)
            for _ in range(2)
        ]
    address = json.loads(Path("cluster.json").read_text())["address"]
    wait_for(lambda: Path("cluster.log").read_text().count("Registered to") == 2)

    process = spawn("-m", "gansignal.sweep", *SWEEP, "--scheduler", address, "--out", "out")
    wait_for(lambda: saved_results("out") >= 4 * 32 or process.poll() is not None)
    workers[0].kill()
    assert saved_results("out") < SAVED_RUNS
    assert process.wait(120) == 0, process.stderr.read()
    assert outputs("out") == unbroken

    own = [
        "--strategy",
        ROOT / "strategies/trailing_exit.py",
        "--seeds",
        2,
        "--schedule",
        "step",
        "--symbol",
        "EURJPY,GBPUSD",
        "--no-controls",
        *QUICK_FLAGS,
    ]
    assert commands.json("sweep", *own, "--scheduler", address, "--out", "far") == commands.json(
        "sweep", *own
    )

    # The only worker now joins after the sweep has begun, and has another version.
    workers[1].kill()
    workers[1].wait()
    process = spawn("-m", "gansignal.sweep", *SWEEP, "--scheduler", address, "--out", "late")
    assert "no workers yet" in process.stderr.readline()
    Path("other.py").write_text(
        "import gansignal.compiler\ngansignal.compiler.source_digest = lambda: 'other'"
    )
    with Path("cluster.log").open("a") as log:
        spawn("-m", "distributed.cli.dask_worker", "--no-nanny", "--preload", "other.py", *local, stderr=log)
    assert "lacks this version" in process.communicate()[1]
    assert (process.returncode, saved_results("late")) == (2, 0)
