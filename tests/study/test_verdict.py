import numpy as np

from benchmarks.calibration import DRIFTLESS, TWO_RATES, sweep_of
from gansignal import Settings
from gansignal.settings import SweepSettings
from gansignal.study.sweeping.grid import make_grid
from gansignal.study.verdict.judgement import Evidence, judge
from gansignal.study.verdict.wording import sentences

SMALL = {"window": 100, "epochs": 4}


def verdict_on(positions, changes, **vary):
    """`positions` are (settings, bars), and trade at no cost."""
    grid = make_grid(Settings(), SweepSettings(vary=vary or {"cash": range(1, len(positions) + 1)}, seeds=1))
    returns = np.float32(positions * changes)
    return judge(Evidence(returns, positions.mean(axis=1), changes, np.ones(len(positions), bool)), grid)


def test_being_long_in_a_rising_market_is_no_edge():
    random = np.random.default_rng(0)
    changes = random.normal(0.004, 0.005, 255)
    verdict = verdict_on(np.array([np.ones(255), np.ones(255), random.choice([1, 1, 1, 0], 255)]), changes)
    assert verdict.edge_setting_return_pct > 50
    assert not verdict.edge


def test_rounding_error_is_no_edge():
    for seed in range(5):
        verdict = verdict_on(np.full((1, 255), 0.7), np.random.default_rng(seed).normal(0.004, 0.005, 255))
        assert verdict.edge_p_value == 1


def test_a_setting_that_never_trades_is_not_the_surest_timing():
    changes = np.random.default_rng(0).normal(0, 0.005, 255)
    assert verdict_on(np.array([0 * changes, -np.sign(changes)]), changes).edge_setting == "cash=2"
    assert "no timing" in sentences(verdict_on(np.zeros((2, 255)), changes))["Is there an edge?"]


def test_good_timing_that_still_loses_money_is_no_edge():
    random = np.random.default_rng(0)
    changes = random.normal(-0.01, 0.005, 255)
    verdict = verdict_on(1.0 * (changes > -0.01)[None], changes)
    assert verdict.edge_p_value < 0.01
    assert not verdict.edge


def test_identical_settings_are_merged_and_too_few_bars_cannot_tell():
    random = np.random.default_rng(0)
    same, changes = np.tile(random.choice([-1, 1], 100), (3, 1)), random.normal(0, 0.005, 100)
    assert "same trades" in sentences(verdict_on(same, changes))["Do the settings differ?"]
    assert all("Cannot tell" in answer for answer in sentences(verdict_on(same[:, :9], changes[:9])).values())


def test_thousands_of_settings_are_compared_by_axis_and_all_counted():
    random = np.random.default_rng(0)
    changes, positions = random.normal(0, 0.005, 255), random.choice([-1.0, 1], (3000, 255))
    axes = {"agreement": "all", "cash": range(1, 1001)}
    lucky = verdict_on(positions, changes, **axes)
    assert lucky.timing_return_pct.excludes_zero
    assert (lucky.settings_tried, lucky.edge, lucky.settings_differ) == (3000, False, False)

    positions[1000:2000, ::3] = np.sign(changes[::3])
    skilled = verdict_on(positions, changes, **axes)
    assert (skilled.edge, skilled.settings_differ, skilled.best_values["agreement"]) == (True, True, ["side"])


def test_sweeps_on_random_walks_seldom_claim_anything():
    walks = [*DRIFTLESS, "walk with drift"] * 25
    verdicts = [
        sweep_of(walk, 500 + seed, 1, 3, spread_bps=0, **SMALL).verdict for seed, walk in enumerate(walks)
    ]
    assert np.mean([verdict.edge for verdict in verdicts]) <= 0.08
    assert (
        np.mean(
            [
                verdict.settings_differ
                for verdict, walk in zip(verdicts, walks, strict=True)
                if walk in DRIFTLESS
            ]
        )
        <= 0.08
    )


def test_sweeps_on_momentum_find_the_edge_and_the_rate_that_learns():
    verdicts = [sweep_of("momentum", 500 + seed, 2, 8, TWO_RATES, **SMALL).verdict for seed in range(10)]
    assert np.mean([verdict.edge for verdict in verdicts]) >= 0.9
    assert (
        np.mean([verdict.best_set == ["lr=0.02"] and verdict.settings_differ for verdict in verdicts]) >= 0.9
    )
