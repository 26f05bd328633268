"""Where files go, and what is left when they cannot."""

import errno
import os
import shutil
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from gansignal import InputError, Settings, next_vote, run_backtest, write_report
from tests.made_up import ROOT, random_bars

BARS = random_bars(100)
RULE = ["--signal", "momentum"]


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def result(signal="momentum", prices=BARS):
    return run_backtest(prices, Settings(signal=signal))


def test_the_same_result_twice_gives_the_same_bytes():
    assert contents(write_report(result(), "a")) == contents(write_report(result(), "b"))


@pytest.mark.parametrize(
    ("method", "name", "error", "words"),
    [
        ("write_text", "report.html", OSError(errno.ENOSPC, "No space left on device"), "No space"),
        (
            "replace",
            "trades.csv",
            PermissionError(errno.EACCES, "In use", "trades.csv", None, "x"),
            "trades.csv is locked",
        ),
    ],
)
def test_a_full_disk_or_a_locked_file_leaves_the_earlier_report_whole(
    monkeypatch, method, name, error, words
):
    before, real = contents(write_report(result(), "out")), getattr(Path, method)

    def failing(path, *arguments, **options):
        if path.name == name:
            raise error
        return real(path, *arguments, **options)

    monkeypatch.setattr(Path, method, failing)
    with pytest.raises(InputError, match=words):
        write_report(result("reversal"), "out")
    assert contents("out") == before


def test_a_report_takes_the_earlier_ones_files_with_it_and_no_others():
    write_report(result(prices={"A": BARS, "B": BARS}), "out")
    Path("out/mine.txt").write_text("keep")
    assert contents(write_report(result(), "out")).keys() & {"markets.csv", "mine.txt"} == {"mine.txt"}


def test_a_name_is_no_formula_in_a_spreadsheet():
    folder = write_report(result(prices={"=1+1": BARS, "B": BARS}))
    assert set(pd.read_csv(folder / "trades.csv")["symbol"]) == {"'=1+1", "B"}


def test_a_folder_that_cannot_be_written_is_refused_before_training(commands, monkeypatch):
    def refuse(**place):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", refuse)
    monkeypatch.delattr("gansignal.api.run_backtest")
    assert "Cannot write to out: Permission denied" in commands.refusal("backtest", "--out", "out")


def test_the_home_folder_may_be_written_as_a_tilde(commands, monkeypatch, tmp_path):
    home = tmp_path / "home"
    shutil.copytree(ROOT / "strategies", home)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    BARS.to_csv(home / "prices.csv")
    (home / "mine.toml").write_text('data = "~/prices.csv"\nstrategy = "~/trailing_exit.py"')
    commands.run("backtest", "--config=~/mine.toml", "--signal=~/breakout.py", "--out=~/a")
    write_report(result(), Path("~/b"))
    assert [path.parent.name for path in sorted(home.glob("*/report.html"))] == ["a", "b"]
    assert not Path("~").exists()


@pytest.mark.parametrize("layout", ["beside", "inside", "by its old absolute path"])
def test_a_folder_that_is_sent_on_with_its_data_still_repeats(commands, monkeypatch, layout):
    Path("project/prices").mkdir(parents=True)
    BARS.to_csv("project/prices/EURUSD.csv")
    first = commands.json("backtest", *RULE, "--data", "project/prices/EURUSD.csv", "--out", "project/out")
    assert str(Path.cwd()) not in Path("project/out/settings.toml").read_text()
    if layout == "inside":
        shutil.move("project/prices/EURUSD.csv", "project/out")
    elif layout != "beside":
        Path("project/out/settings.toml").write_text(
            "signal = 'momentum'\ndata = 'C:\\me\\prices\\EURUSD.csv'"
        )
    Path("project").rename("sent")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    assert commands.json("backtest", "--config", "../sent/out/settings.toml")["runs"] == first["runs"]


@pytest.mark.skipif(os.name != "posix", reason="only there is a name any bytes")
def test_names_that_are_not_utf_8(commands):
    name = os.fsdecode(b"caf\xe9")
    BARS.to_csv(f"{name}.csv")
    summary = commands.json("backtest", *RULE, "--data", f"{name}.csv", "--out", name)
    assert summary["data"]["name"].startswith("caf")


@pytest.mark.parametrize("flag", ["--out", "--config", "--data", "--strategy", "--signal"])
def test_a_name_that_is_too_long(commands, flag):
    assert "xxx.py" in commands.refusal("backtest", flag, "x" * 5000 + ".py")


def test_a_vote_has_no_report_and_the_message_says_where_its_file_comes_from():
    with pytest.raises(InputError, match=r"not NextVote\..*out="):
        write_report(next_vote(BARS, Settings(signal="momentum")))
