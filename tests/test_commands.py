import json
import os
from pathlib import Path

import pandas as pd
import pytest

from gansignal.schedules import SCHEDULES
from tests.made_up import QUICK_FLAGS, ROOT, random_bars
from tests.markets.fake_yahoo import FakeYahoo

COSINE = ["--schedule", "cosine", *QUICK_FLAGS]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_the_main_job(commands):
    printed = commands.run("backtest", "--schedule", "cosine")
    for words in [
        "JPY",
        "indicative",
        "Recovery",
        "one fixing a day",
        "swap",
        "buy-and-hold",
        "95% interval",
    ]:
        assert words in printed
    (folder,) = Path("reports").iterdir()
    assert set(contents(folder)) == {
        "summary.json",
        "settings.toml",
        "votes.csv",
        "trades.csv",
        "report.html",
        "votes_EURJPY_D1.csv",
    }
    summary, votes, trades = (
        json.loads(contents(folder)["summary.json"]),
        pd.read_csv(folder / "votes.csv"),
        pd.read_csv(folder / "trades.csv"),
    )
    (run,) = summary["runs"]
    assert (summary["format"], summary["data"]["source"], len(votes), len(trades)) == (
        1,
        "ecb",
        255,
        run["trades"],
    )
    assert {"time", "schedule", "generator", "discriminator", "vote"} <= set(votes)
    assert run["recovery_factor"] == pytest.approx(trades["pnl"].sum() / run["max_drawdown"])
    assert f"{run['net_profit']:+,.0f}" in printed


def test_json_is_alone_on_standard_output_though_a_strategy_prints(commands):
    Path("chatty.py").write_text(
        "import gansignal\nprint('hello')\nclass Chatty(gansignal.VoteStrategy): pass"
    )
    assert commands.json("backtest", "--strategy", "chatty.py", *COSINE)["runs"]


def test_no_schedule_is_all_of_them(commands):
    assert [run["schedule"] for run in commands.json("backtest", *QUICK_FLAGS)["runs"]] == list(SCHEDULES)


def test_the_same_input_gives_the_same_bytes(spawn):
    for folder, zone in [("a", "Asia/Tokyo"), ("b", "America/Denver")]:
        assert (
            spawn(
                "-m", "gansignal", "backtest", *COSINE, "--out", folder, env=os.environ | {"TZ": zone}
            ).wait()
            == 0
        )
    assert contents("a") == contents("b")


def test_the_settings_file_repeats_a_run_from_anywhere_and_flags_override_it(commands, monkeypatch):
    random_bars(150).to_csv("EURUSD.csv")
    first = commands.json(
        "backtest",
        "--data",
        "EURUSD.csv",
        "--schedule",
        "step",
        "cosine",
        "--stop-pips",
        5000,
        "--no-mirrored-fakes",
        "--initial-bias",
        -0.1,
        "--start",
        "2022-04-01",
        "--out",
        "out",
    )
    monkeypatch.chdir("out")
    assert commands.json("backtest", "--config", "settings.toml")["runs"] == first["runs"]
    changed = commands.json(
        "backtest",
        "--config",
        "settings.toml",
        "--source",
        "ecb",
        "--stop-pips",
        0,
        "--mirrored-fakes",
        *COSINE,
    )
    assert (
        changed["settings"].items()
        >= {"data": None, "mirrored_fakes": True, "schedule": "cosine", "initial_bias": -0.1}.items()
    )


def test_a_download_is_named_and_a_second_run_needs_no_network(commands, monkeypatch, tmp_path):
    yahoo = FakeYahoo(monkeypatch, tmp_path / "zones")
    yahoo.bars = random_bars(400)
    first = commands.json("backtest", "--source", "yahoo", *COSINE, "--out", "out")
    requests = len(yahoo.asked)
    assert (first["data"]["first_bar"][:10], first["data"]["history_bars"]) == ("2023-01-02", 260)
    assert commands.json("backtest", "--config", "out/settings.toml")["runs"] == first["runs"]
    assert "yahoo_EURJPY=X_1d.csv" in commands.run("vote", "--source", "yahoo", *COSINE)
    assert len(yahoo.asked) == requests


def test_a_sweeps_flags_override_its_file(commands):
    flags = ["--lr", 0.01, "--vary", "optimizer=sgd", "--schedule", "step", "--seeds", 1, *QUICK_FLAGS]
    settings = commands.json("sweep", "--config", ROOT / "strategies/sweep.toml", *flags)["settings"]
    assert settings["vary"] == {"optimizer": ["sgd"], "open_threshold": [50, 52, 54]}
    assert (settings["lr"], settings["schedule"]) == (0.01, "step")


def test_a_sweep_prints_its_size_and_then_its_verdict_on_one_screen(commands):
    lines = commands.run("sweep", "--seeds", 2, *QUICK_FLAGS).strip().splitlines()
    assert lines[0] == "10 settings x 2 seeds = 20 runs"
    assert {"Is there an edge", "Do the settings differ"} <= {line.partition("?")[0] for line in lines[:6]}
    assert len(lines) <= 36


def test_the_vote_starts_where_a_backtest_does_and_says_when_prices_are_stale(commands):
    vote = commands.json("vote", *COSINE)
    commands.run("backtest", *COSINE, "--end", "2099-01-01", "--out", "out")
    last = pd.read_csv("out/votes.csv").iloc[-1]
    assert (vote["time"][:10], vote["vote"], round(vote["generator"], 6)) == (
        last["time"],
        last["vote"],
        last["generator"],
    )
    assert "stale" in commands.run("vote", *COSINE, "--end", "2023-06-30")


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("backtest --schedule cosin", "'cosin'"),
        ("backtest --lr 0", "above 0"),
        ("backtest --min-lr 1", "above lr"),
        ("backtest --start 2023-07-01 --end 2023-07-02", "is empty"),
        ("backtest --start 2023-07-01 --end 2022-07-02", "is empty"),
        ("backtest --end 1999-01-20", "Too little history"),
        (
            "backtest --config typo.toml",
            "In typo.toml: There is no setting 'shedule' here. Did you mean 'schedule'?",
        ),
        ("backtest --config broken.toml", "line 1"),
        ("backtest --config missing.toml", "missing.toml"),
        ("backtest --strategy missing.py", "missing.py"),
        ("backtest --data missing.csv", "missing.csv"),
        ("backtest --shedule cosine", "--shedule"),
        ("backtest --out typo.toml", "is a file"),
        ("backtest --out .", "holds settings.toml"),
        ("sweep --out .", "holds settings.toml"),
        ("sweep --vary lr", "no values"),
        ("sweep --vary lr=0.1,fast", "'fast'"),
        ("sweep --vary symbol=EURUSD", "cannot be varied"),
        ("sweep --vary lr=0.1 --lr 0.2", "both set and varied"),
        ("sweep --seeds 999999", "limit"),
        ("sweep --vary exposure=1,99", "margin"),
        ("vote --schedule all", "'all'"),
        ("fit --target y", "No table"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing_behind(commands, words, named):
    for name, text in {
        "typo.toml": 'shedule = "step"',
        "broken.toml": "schedule = step",
        "settings.toml": "",
    }.items():
        Path(name).write_text(text)
    before = contents(".")
    assert named in commands.refusal(*words.split())
    assert contents(".") == before


@pytest.mark.parametrize("name", ["backtest", "sweep", "vote", "fit"])
@pytest.mark.parametrize(("flag", "status"), [("--help", 0), ("--epochs=0", 2)])
def test_help_and_usage_errors_import_nothing_heavy(spawn, name, flag, status):
    process = spawn("-X", "importtime", "-m", f"gansignal.{name}", flag)
    printed, imports = process.communicate()
    assert process.returncode == status
    assert "epochs" in printed + imports
    assert " numpy\n" not in imports
