import json

import numpy as np
import pytest

from gansignal.reporting import verdict_report
from gansignal.reporting.verdict_wording import BAD_NEWS, DIFFER, EDGE
from tests.verdict.arrays import coins, forecasts_of, grid, knowing, verdict_on, walk

CHANGES = walk(0)
RELEASED_KEYS = {
    "settings_tried",
    "settings_tested",
    "settings_differ",
    "differ_p_value",
    "best_set",
    "best_values",
    "smallest_difference_pct",
    "edge",
    "edge_p_value",
    "edge_setting",
    "timing_return_pct",
    "edge_setting_return_pct",
    "deflated_sharpe",
    "overfitting_probability",
    "sentences",
}


def answers_on(positions, changes=CHANGES, **facts):
    return verdict_report.answers(verdict_on(positions, changes, **facts))


def test_each_answer_comes_first_and_the_record_agrees_with_it():
    seen = set()
    for share in np.arange(0, 0.6, 0.03):
        positions = np.array([coins(0, 255), knowing(CHANGES, share)])
        verdict = verdict_on(positions, CHANGES, forecasts=forecasts_of(positions / 2000, CHANGES))
        record, answers = verdict_report.record(verdict), verdict_report.answers(verdict)
        assert json.loads(json.dumps(record)).keys() >= RELEASED_KEYS
        flags = {"differ": "settings_differ"} | {
            name: name for name in ("edge", "forecast_skill", "forecasts_differ")
        }
        for (name, flag), short, whole in zip(
            flags.items(), answers.values(), record["sentences"], strict=True
        ):
            answer = record[f"{name}_answer"]
            assert short.lower().startswith(answer)
            assert record[flag] is (answer == "yes")
            assert whole.startswith(short) and "p " in whole.removeprefix(short)
            assert len(short) < 220
            seen.add((name, answer))
    assert len(seen) == 12


def test_the_axis_that_matters_is_said_in_words():
    axes = grid(schedule=["fixed", "cosine"], stop_pips=[0, 50, 150])
    positions = coins(0, 6, 255)
    positions[axes["stop_pips"].value_of == 2] = -np.sign(CHANGES)
    verdict = verdict_on(positions, CHANGES, axes=axes)
    said = "Yes. A 150-pip stop is worse; the schedule makes no difference that shows."
    assert verdict_report.answers(verdict)[DIFFER].startswith(said)
    record = verdict_report.record(verdict)
    assert (sorted(record["rejected"]), record["axes"]["stop_pips"]["worse"]) == (
        ["trial 2", "trial 5"],
        ["150"],
    )
    assert record["best_values"] == {"schedule": ["fixed", "cosine"], "stop_pips": ["0", "50"]}


def test_settings_that_are_worse_only_in_combination_are_named():
    side = np.sign(CHANGES)
    said = answers_on([side, -side, -side, side], axes=grid(lags=[1, 2], window=[50, 100]))[DIFFER]
    assert said.startswith("Yes. The settings trial 1, trial 2 are worse.")


def test_settings_that_trade_alike_are_said_to():
    assert answers_on(np.tile(coins(0, 255), (3, 1)))[DIFFER].startswith("No. All 3 made the same trades.")


@pytest.mark.parametrize(
    ("facts", "news"),
    [
        ({"diverged": np.ones(3, bool)}, "Training diverged under all 3 settings, so there is no result."),
        ({"ruined": np.ones((1, 3))}, "Every run was ruined."),
        ({"idle_cause": "The signal never voted."}, "Nothing traded. The signal never voted."),
    ],
)
def test_bad_news_comes_first_and_no_figure_follows_it(facts, news):
    verdict = verdict_on(np.tile(np.sign(CHANGES), (3, 1)), CHANGES, **facts)
    record, answers = verdict_report.record(verdict), verdict_report.answers(verdict)
    assert list(answers) == [BAD_NEWS, EDGE]
    assert record["sentences"][0].startswith(news)
    assert (record["edge_answer"], record["edge_setting"], record["edge_p_value"]) == ("no", None, None)


def test_a_few_failures_come_first_and_the_rest_are_still_judged():
    facts = {"diverged": np.array([True, False, False]), "ruined": np.array([[0, 0.5, 0]])}
    answers = answers_on([coins(0, 255), coins(1, 255), np.sign(CHANGES)], **facts)
    assert next(iter(answers)) == BAD_NEWS
    assert "diverged under 1 of the 3" in answers[BAD_NEWS] and "ruined under 1 of the 3" in answers[BAD_NEWS]
    assert answers[EDGE].startswith("Yes")


def test_the_figures_of_a_single_market_name_it():
    changes = np.array([CHANGES, walk(1)])
    sentences = verdict_report.record(verdict_on([coins(0, 255), np.sign(changes[1])], changes))["sentences"]
    assert "The timing of trial 0, " in sentences[1]
    assert "The timing of trial 0 on market 1, " in sentences[2]


def test_too_few_bars_are_not_judged():
    assert "too short" in answers_on(coins(0, 3, 20), CHANGES[:20])[BAD_NEWS]


def test_held_out_prices_get_no_advice_to_hold_some_out():
    verdict = verdict_on(np.sign(CHANGES), CHANGES)
    assert "--forward" in verdict_report.answers(verdict)[EDGE]
    assert "--forward" not in (held_out := verdict_report.answers(verdict, held_out=True))[EDGE]
    assert list(held_out) == [EDGE]
