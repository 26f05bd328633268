"""tests/released/backtest was written by 0.1.0."""

import json

import pandas as pd
import pytest

from tests.made_up import ROOT

RELEASED = ROOT / "tests/released/backtest"


def test_its_settings_give_its_votes_trades_and_figures_once_swap_is_off(commands):
    summary = commands.json("backtest", "--config", RELEASED / "settings.toml", "--no-swap", "--out", "out")
    for name in ("votes.csv", "trades.csv"):
        released = pd.read_csv(RELEASED / name)
        today = pd.read_csv(f"out/{name}").iloc[:, : released.shape[1]]
        pd.testing.assert_frame_equal(today, released, atol=0.01, rtol=0)

    released = json.loads((RELEASED / "summary.json").read_text())
    assert released.keys() <= summary.keys()
    assert released["data"].items() <= summary["data"].items()
    for run, today in zip(released["runs"], summary["runs"], strict=True):
        assert today["other_seeds"] == pytest.approx(run.pop("other_seeds"))
        assert today["notes"] == run.pop("notes")
        del run["sharpe"]  # it is taken of shares of the equity now
        assert {name: today[name] for name in run} == pytest.approx(run)
