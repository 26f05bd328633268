import numpy as np
import pytest

from gansignal.verdict.differences import axis_effects, find_differences
from gansignal.verdict.evidence import Axis
from tests.verdict.arrays import coins, forecasts_of, grid, knowing, verdict_on, walk


def differences_of(series, axes=None, tried=0):
    labels = [str(trial) for trial in range(len(series))]
    return find_differences(series, labels, axes or {}, int(series.sum(axis=1).argmax()), tried)


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def test_the_p_value_is_that_of_archs_model_confidence_set():
    from arch.bootstrap import MCS

    series = noise(0, 6, 500)
    series -= series.mean(axis=1, keepdims=True)
    series[4] -= 0.19
    peer = MCS(-series.T, 0.1, 4000, 2, bootstrap="circular", seed=0)
    peer.compute()
    differences = differences_of(series)
    assert differences.p_value == pytest.approx(peer.pvalues["Pvalue"].min(), abs=0.01)
    assert differences.trials.rejected == [str(trial) for trial in peer.excluded] == ["4"]


def test_a_p_value_of_four_percent_is_borderline_and_earlier_trials_count():
    series = np.array([np.zeros(400), np.tile([1.0, 1, -1, -1], 100)])
    answers = {z: differences_of(series + np.array([[0], [z / 20]])) for z in (1, 2.054, 3)}
    assert [differences.answer for differences in answers.values()] == ["no", "borderline", "yes"]
    assert answers[2.054].p_value == pytest.approx(0.04, abs=0.005)
    assert differences_of(series + np.array([[0], [3 / 20]]), tried=1000).answer == "no"


def test_no_yes_while_every_trial_is_within_reach_of_the_first():
    quiet = noise(0, 255)
    series = np.array([30 * noise(1, 255), quiet, quiet - 0.5 + noise(2, 255)])
    series[0] += 1 - series[0].mean()
    differences = differences_of(series)
    assert differences.p_value < 0.001
    assert differences.answer == "borderline"


def test_the_smallest_difference_shows_four_times_in_five():
    visible = np.mean([differences_of(noise(seed, 2, 60)).visible_pct for seed in range(20)]) / 100
    gap = np.array([[0], [visible / 60]])
    shown = [differences_of(noise(seed, 2, 60) + gap).answer == "yes" for seed in range(200)]
    assert np.mean(shown) == pytest.approx(0.8, abs=0.08)


def test_trials_of_very_different_variance_seldom_differ():
    sizes = np.geomspace(0.01, 100, 6)[:, None]
    answers = [differences_of(sizes * noise(seed, 6, 100)).answer for seed in range(200)]
    assert answers.count("yes") <= 12


def test_the_axis_that_matters_is_named_with_what_it_rejects():
    axes = grid(schedule=["fixed", "cosine", "step"], stop_pips=[0, 50, 150])
    series = noise(0, 9, 255) - 0.5 * (axes["stop_pips"].value_of == 2)[:, None]
    differences = differences_of(series, axes)
    assert {name: axis.answer for name, axis in differences.axes.items()} == {
        "schedule": "no",
        "stop_pips": "yes",
    }
    assert (differences.axes["stop_pips"].rejected, differences.axes["stop_pips"].kept) == (
        ["150"],
        ["0", "50"],
    )


def test_in_a_full_grid_an_axis_is_compared_by_its_means():
    axes, series = grid(a=range(3), b=range(4)), noise(0, 12, 40)
    means = series.reshape(3, 4, 40).mean(axis=1)
    fitted = axis_effects(series, axes)["a"].series
    np.testing.assert_allclose(fitted - fitted[0], means - means[0], atol=1e-12)


def test_an_axis_that_changes_nothing_shows_no_difference_through_rounding():
    axes = grid(real=range(40), idle=range(30))
    series = np.float32(1 + noise(0, 40, 64))[axes["real"].value_of]
    assert differences_of(series, axes).axes["idle"].p_value == 1


def test_a_sampled_grid_does_not_credit_one_axis_with_anothers_effect():
    strong, idle = np.repeat([0, 1], 40), np.repeat([0, 1, 0, 1], [35, 5, 5, 35])
    axes = {"strong": Axis(["a", "b"], strong), "idle": Axis(["c", "d"], idle)}
    differences = differences_of(noise(0, 80, 100) + strong[:, None], axes)
    assert [axis.answer for axis in differences.axes.values()] == ["yes", "no"]
    assert differences_of(noise(0, 80, 100), axes | {"idle": Axis(["c", "d"], strong)}) is None


def test_an_axis_is_judged_only_where_it_applies():
    signal, schedule = np.array([0, 0, 0, 1]), np.array([0, 1, 2, -1])
    axes = {"signal": Axis(["gan", "ridge"], signal), "schedule": Axis(["a", "b", "c"], schedule)}
    differences = differences_of(noise(1, 4, 255) + signal[:, None], axes)
    assert [(axis.answer, axis.rejected) for axis in differences.axes.values()] == [
        ("yes", ["gan"]),
        ("no", []),
    ]


def test_thousands_of_trials_are_compared_by_axis():
    changes, positions = walk(0), coins(0, 3000, 255)
    positions[1000:2000, ::3] = np.sign(changes[::3])
    differences = verdict_on(positions, changes, axes=grid(agreement="abc", window=range(1000))).differences
    assert (differences.trials, differences.axes["agreement"].kept) == (None, ["b"])
    assert (differences.axes["window"].answer, differences.axes["window"].kept[0]) == ("no", "0 to 19")


def test_forecasts_are_scored_against_no_change():
    moves = noise(0, 500)
    informed = 0.1 * (moves + 3 * noise(1, 500))
    forecasts = np.array([0.5 * noise(2, 500), informed, 8 * informed])
    skill = verdict_on(np.sign(forecasts), moves / 200, forecasts=forecasts_of(forecasts, moves)).skill
    errors = 100 * ((moves - forecasts) ** 2).sum(axis=1) / (moves**2).sum()
    assert [link.error_pct for link in skill.chain] == pytest.approx(sorted(errors), rel=1e-5)
    assert (skill.answer, skill.best.forecaster) == ("yes", "trial 1")
    assert skill.differences.trials.rejected == ["trial 2", "trial 0"]
    unlike = 100 * np.mean(np.sign(forecasts[0]) != np.sign(informed))
    assert [link.votes_differing_pct for link in skill.chain] == [0, unlike, 0]


def test_a_forecast_that_errs_more_than_no_change_has_no_skill_however_well_it_calls_the_side():
    moves = walk(0)
    wild = 0.05 * knowing(moves, 0.5)[None]
    skill = verdict_on(np.sign(wild), moves, forecasts=forecasts_of(wild, moves)).skill
    assert skill.best.hit_rate_pct > 70
    assert (skill.answer, skill.differences) == ("no", None)
