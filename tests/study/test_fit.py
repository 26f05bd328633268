from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gansignal import FitSettings, InputError, run_fit
from gansignal.study.fit_table import folds, holdout

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(RANDOM.normal([0, 500, 0], [1, 100, 0], (803, 3)), columns=["a", "b", "constant"])
SIGNAL = 3 * TABLE["a"].abs() + TABLE["b"] / 50
TABLE.insert(0, "y", SIGNAL + RANDOM.normal(0, 1, 803))


def test_every_optimizer_comes_near_the_best_possible_r_squared():
    result = run_fit(TABLE, FitSettings(target="Y", hidden=[8], folds=5, seeds=17))
    y = TABLE["y"].to_numpy()

    def best(rows):
        return 1 - np.mean((y - SIGNAL.to_numpy())[rows] ** 2) / y[rows].var()

    splits = [holdout(803, seed) for seed in range(17)]
    expected = [
        best(splits[0].train),
        np.median([best(split.held_out) for split in splits]),
        np.mean([best(fold.held_out) for fold in folds(splits[0], 5)]),
    ]
    assert (len(result.table), result.training_rows, result.held_out_rows) == (6, 562, 241)
    np.testing.assert_allclose(
        result.table[["r2_train", "r2_test_median", "r2_folds_mean"]], [expected] * 6, atol=0.03
    )
    assert len(set(result.table.loc["adam", "r2_folds"])) == 5


def test_noise_can_be_memorized_but_neither_the_held_out_rows_nor_the_folds_show_it():
    noise = pd.DataFrame(RANDOM.normal(size=(60, 9)))
    row = run_fit(noise, FitSettings(target="0", hidden=(32, 32), optimizer="adam", folds=3)).table.iloc[0]
    assert row["r2_train"] > 0.95
    assert max(row["r2_test"], row["r2_folds_mean"]) < 0


def test_the_order_of_the_columns_changes_nothing():
    settings = FitSettings(target="y", epochs=2)
    assert run_fit(TABLE, settings).table.equals(run_fit(TABLE.iloc[:, ::-1], settings).table)


@pytest.mark.parametrize("in_a_file", [False, True])
def test_dates_text_and_row_numbers_are_left_out_so_sorted_noise_is_not_fitted(in_a_file):
    noise = pd.DataFrame(RANDOM.normal(size=(300, 3)), columns=["y", 2019, "spare"]).sort_values("y")
    table = noise.assign(
        ID=range(1000, 1600, 2), day=pd.date_range("2020", periods=300), city="Oslo", note=np.nan
    )
    table.to_csv("table.csv", index=False)
    source = "table.csv" if in_a_file else table
    result = run_fit(source, FitSettings(target="y", exclude="Spare", epochs=20))
    assert result.inputs == ["2019"]
    assert result.left_out == {
        "city": "dates or text",
        "day": "dates or text",
        "ID": "row numbers",
        "note": "empty",
    }
    assert result.table["r2_test"].max() < 0.05
    assert "'ID' (row numbers)" in repr(result)
    assert run_fit(source, FitSettings(target="y", include="ID", epochs=20)).table["r2_test"].max() > 0.8


def test_the_winner_goes_by_the_medians_and_must_beat_the_mean():
    for changes, figure in [({"seeds": 5}, "r2_test_median"), ({"folds": 5}, "r2_folds_median")]:
        result = run_fit(TABLE, FitSettings(target="y", epochs=3, **changes))
        assert f"{result.table[figure].max():.3f}, by {result.table[figure].idxmax()}" in result.findings[0]
    hopeless = run_fit(TABLE, FitSettings(target="y", epochs=1, lr=1e-9))
    assert hopeless.table["r2_test"].max() < 0
    assert hopeless.findings[0].startswith("No optimizer predicts")


def test_a_fit_in_which_everything_diverged_says_so_first_and_fails(commands, capsys):
    TABLE.to_csv("table.csv", index=False)
    with pytest.raises(SystemExit, match="2"):
        commands.run("fit", "table.csv", "--target", "y", "--lr", 1000, "--optimizer", "sgd")
    assert capsys.readouterr().out.startswith("Every optimizer diverged")


def test_folds_validate_each_training_row_once_and_never_train_on_it():
    whole = holdout(103, seed=1)
    parts = folds(whole, 10)
    assert sorted(np.concatenate([part.held_out for part in parts])) == sorted(whole.train)
    assert not any(set(part.train) & {*part.held_out, *whole.held_out} for part in parts)


def test_the_command_writes_its_files_repeats_and_reports_divergence(commands):
    TABLE.to_csv("table.csv", sep=";", decimal=",", index=False)
    words = "--target y --hidden 4 3 --optimizer sgd,adadelta --lr 9 --batch-size full --activation tanh"
    summary = commands.json("fit", "table.csv", *words.split(), "--out", "out")
    assert [(run["optimizer"], run["status"], run["r2_test"] is None) for run in summary["runs"]] == [
        ("sgd", "diverged", True),
        ("adadelta", "ok", False),
    ]
    assert len(pd.read_csv("out/losses.csv")) == 200
    assert "log10 loss" in Path("out/report.html").read_text("utf-8")
    assert commands.json("fit", "--config", "out/settings.toml")["runs"] == summary["runs"]
    assert "Time per" in commands.run("fit", "table.csv", "--target", "y", "--epochs", 1)


@pytest.mark.parametrize(
    ("table", "changes", "words"),
    [
        (TABLE, {"target": "z"}, "'z'.*y, a, b"),
        (TABLE, {"target": None}, "No target"),
        (TABLE, {"target": "constant"}, "never varies"),
        (TABLE.assign(c=[*TABLE["a"][1:], "n.a."]), {}, "'c' has no number in row 802"),
        (TABLE.assign(city="Oslo"), {"target": "city"}, "'city' has no number"),
        (TABLE, {"exclude": "c"}, "'c' names no columns"),
        (TABLE, {"exclude": "a,b,constant"}, "No column is left"),
        (TABLE.set_axis(["y", "a", "a", "b"], axis=1), {}, "Two columns are named 'a'"),
        (TABLE.to_numpy(), {}, "DataFrame"),
        (TABLE.mask(TABLE.loc[7, "b"] == TABLE), {}, "'b' has no number in row 7"),
        (TABLE.head(5), {}, "5 rows"),
        (TABLE.head(20), {"folds": 10}, "too many"),
        (TABLE, {"hidden": [1024] * 3}, "limit"),
    ],
)
def test_bad_input_is_named(table, changes, words):
    with pytest.raises(InputError, match=words):
        run_fit(table, FitSettings(**{"target": "y"} | changes))
