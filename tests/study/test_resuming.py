"""Sweeps in processes of their own: stopped, carried on, and spread over a cluster."""

import contextlib
import json
import os
import signal
import socket
import sqlite3
import time
from pathlib import Path

import pytest

from tests.made_up import QUICK_FLAGS, ROOT

SWEEP = ["--vary", "lr=0.01,0.02,0.03", "--vary", "schedule=all", "--window", "100", "--no-controls"]
BLOCKS = 30

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and file size limits")


def saved_blocks(folder):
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

    process = start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    assert "free some space" in process.communicate()[1]
    assert process.returncode == 2

    for stop, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        before = saved_blocks("out")
        process = start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        wait_for(lambda before=before: saved_blocks("out") > before > 0)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
    assert saved_blocks("out") < BLOCKS
    assert not Path("out/results.csv").exists()
    commands.run("sweep", *SWEEP, "--out", "out")
    assert outputs("out") == unbroken


def test_a_finished_sweep_trains_nothing_again_and_other_work_stays_out_of_its_folder(commands, monkeypatch):
    own = ["--seeds", 2, "--schedule", "cosine", "step", *QUICK_FLAGS, "--out", "out"]
    commands.run("sweep", *own)
    before = outputs("out")
    monkeypatch.delattr("gansignal.study.sweeping.work.cast_votes")
    for other, words in {
        "--lr=0.01": "lr",
        "--symbol=EURUSD": "the prices",
        "--seed=1": "seeds",
        "--start=2023-02-01": "period",
    }.items():
        assert words in commands.refusal("sweep", *own, other)
    assert "must not replace" in commands.refusal("backtest", "--out", "out")
    assert outputs("out") == before
    commands.run("sweep", "--config", "out/settings.toml", "--out", "out")
    assert outputs("out") == before


def test_a_sweep_that_fails_at_once_leaves_nothing(commands):
    Path("faulty.py").write_text(
        "import gansignal\nclass Faulty(gansignal.VoteStrategy):\n    def next(self): 1 / 0"
    )
    assert "faulty.py, line 3" in commands.refusal(
        "sweep", "--strategy", "faulty.py", "--jobs", 2, *QUICK_FLAGS, "--out", "out"
    )
    assert not Path("out").exists()


def test_a_scheduler_that_does_not_answer_gets_a_message(commands, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("gansignal.study.sweeping.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "No Dask scheduler answers" in commands.refusal("sweep", "--scheduler", address)


def test_a_dask_cluster_gives_the_same_results_though_a_worker_is_killed(spawn, commands, unbroken):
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
    wait_for(lambda: saved_blocks("out") >= 4 or process.poll() is not None)
    workers[0].kill()
    assert saved_blocks("out") < BLOCKS
    assert process.wait(120) == 0, process.stderr.read()
    assert outputs("out") == unbroken

    own = [
        "--strategy",
        ROOT / "strategies/trailing_exit.py",
        "--seeds",
        2,
        "--schedule",
        "step",
        *QUICK_FLAGS,
    ]
    assert commands.json("sweep", *own, "--scheduler", address, "--out", "far") == commands.json(
        "sweep", *own
    )
