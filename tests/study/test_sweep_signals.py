"""Sweeps over signals other than the GAN."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gansignal import Settings, run_backtest, run_sweep
from gansignal.settings import SweepSettings
from gansignal.study.sweep.axes import make_grid
from tests.made_up import quick, random_bars
from tests.study.sweeps import whole_sweep

BARS = random_bars(200)
AXES = {"signal": "gan,momentum,ridge", "lr": [0.01, 0.02], "signal_bars": [1, 2, 3], "lags": [2, 5]}


def test_each_signal_is_varied_only_in_what_it_reads_and_runs_once_without_seeds():
    runs = run_sweep(BARS, quick(), AXES, seeds=3)
    assert runs.groupby("signal").size().to_dict() == {"gan": 4 * 3, "momentum": 3, "ridge": 2}
    assert runs.attrs["verdict"]["settings_tried"] == 4 + 3 + 2
    names = ["schedule", "lr", "signal_bars", "lags", "seed", "deaf_discriminator"]
    applies = runs.groupby("signal")[names].count() > 0
    assert applies.astype(int).to_numpy().tolist() == [
        [1, 1, 0, 1, 1, 1],
        [0, 0, 1, 0, 0, 0],
        [0, 0, 0, 1, 0, 0],
    ]
    for _, row in runs.iloc[-6:].iterrows():
        alone = run_backtest(BARS, quick(**row[[*AXES, "seed"]].dropna())).runs[0].figures
        assert row["net_profit"] == pytest.approx(alone["net_profit"])


@pytest.mark.parametrize("inputs", ["changes,trends", "trends,changes"])
def test_a_choice_within_a_signal_may_decide_what_it_reads(inputs):
    grid = make_grid(Settings(), SweepSettings(vary={"lags": [2, 5], "inputs": inputs}))
    labels = {"lags=2 inputs=changes", "lags=5 inputs=changes", "inputs=trends"}
    assert sorted(grid.labels(np.arange(len(grid)))) == sorted(labels)


def test_a_sample_is_drawn_evenly_from_the_trials_of_every_signal():
    options = [SweepSettings(vary=AXES, sample=sample) for sample in (None, 3)]
    whole = make_grid(Settings(), options[0])
    drawn = [
        label for seed in range(300) for label in make_grid(Settings(seed=seed), options[1]).labels([0, 1, 2])
    ]
    counts = pd.Series(drawn).value_counts()
    assert set(counts.index) == set(whole.labels(np.arange(9)))
    assert counts.between(70, 130).all()


def test_a_plain_rule_is_one_run_and_its_outputs_say_nothing_of_networks(commands):
    said = commands.run("sweep", "--signal", "momentum", "--out", "out")
    assert said.startswith("1 setting without seeds = 1 run\n")
    for name in ("report.html", "results.csv", "ranking.csv", "settings.toml"):
        said += Path("out", name).read_text().replace("1 setting without seeds", "")
    assert not [
        word
        for word in ("schedule", "deaf", "--seed", "_seed,", "Spread over seeds", "epochs")
        if word in said.replace("failed_seeds", "")
    ]
    assert tomllib.loads(Path("out/settings.toml").read_text())["signal"] == "momentum"
    ignored = commands.run("sweep", "--signal", "momentum", "--vary", "lr=0.1,0.2")
    assert "= 1 run\n" in ignored
    assert "momentum does not read it here: lr" in ignored


def test_all_signals_are_the_built_in_ones_and_none_is_a_control_too():
    result = whole_sweep(BARS, quick(), vary={"signal": "all"}, seeds=2)
    assert set(result.runs["signal"]) == {"gan", "momentum", "reversal", "average", "ridge"}
    assert result.controls["control"].tolist()[2:] == ["untrained networks", "no veto"]
    assert result.ranking["deaf_seeds"].sort_index().notna().tolist() == result.grid.seeded.tolist()


def test_users_functions_that_share_a_name_are_told_apart():
    rules = [lambda bars, sign=sign: sign * 100 * np.sign(bars["Close"].diff()) for sign in (1, -1)]
    runs = run_sweep(BARS, Settings(), {"signal": [*rules, "momentum", "reversal"]}, out="out")
    assert runs["signal"].is_unique
    assert runs["net_profit"].tolist()[:2] == runs["net_profit"].tolist()[2:]
    assert "YOUR-SIGNAL.py" in Path("out/settings.toml").read_text()


def test_ready_votes_keep_the_late_fill_even_without_controls():
    peeking = 100 * np.sign(BARS["Close"].diff().shift(-1))
    result = whole_sweep(BARS, Settings(signal=peeking), controls=False)
    assert result.controls["control"].tolist() == ["buy-and-hold", "filled one bar later"]
    assert result.controls["net_profit"].iloc[1] < result.ranking["net_profit"].iloc[0] / 3
    assert "look" in " ".join(result.notes)
    assert result.notes[0] in run_sweep(BARS, signal=peeking).attrs["notes"]


def test_a_schedule_of_ones_own_is_swept_beside_the_others():
    runs = run_sweep(BARS, quick(schedule=lambda epoch, epochs, lr: lr), seeds=1).set_index("schedule")
    assert len(runs) == 11
    assert runs["net_profit"].iloc[0] == runs.loc["fixed", "net_profit"]
