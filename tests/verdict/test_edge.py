import numpy as np
import pytest

from gansignal.verdict.delays import choose_delays
from gansignal.verdict.edge import Reason
from tests.verdict.arrays import coins, knowing, verdict_on, walk


def test_timing_is_a_yes_and_every_figure_beside_it_agrees():
    changes = walk(0)
    edge = verdict_on([coins(0, 255), knowing(changes, 0.5)], changes).edge
    assert (edge.answer, edge.trial, edge.delay_test.copies_beaten) == (
        "yes",
        "trial 1",
        edge.delay_test.copies,
    )
    assert edge.timing_pct.low > 0
    assert edge.deflated_sharpe > 0.95
    assert edge.p_value == 1 / (1 + edge.delay_test.copies)  # no finer than the draws can tell


def test_the_answer_goes_from_no_through_borderline_to_yes_as_skill_grows():
    changes = walk(3)
    answers = [verdict_on(knowing(changes, share), changes).edge.answer for share in np.arange(0, 0.5, 0.02)]
    assert list(dict.fromkeys(answers)) == ["no", "borderline", "yes"]


def test_votes_are_replayed_only_when_the_first_test_passes():
    changes, replayed = walk(0), []
    assert verdict_on(-knowing(changes, 0.3), changes, replayed=replayed).edge.reason is Reason.LOSS
    assert replayed == []


@pytest.mark.parametrize("source", ["drift", "swap"])
def test_holding_one_side_is_no_edge(source):
    changes, swap = walk(0, drift=0.004 * (source == "drift")), 0.004 * (source == "swap")
    mostly_long = np.random.default_rng(0).choice([1, 1, 1, 0], 255)
    edge = verdict_on([np.ones(255), mostly_long], changes, swap=swap).edge
    assert edge.return_pct > 50
    assert (edge.answer, edge.delay_test) == ("no", None)


def test_rounding_error_is_no_edge():
    for seed in range(5):
        edge = verdict_on(np.full(255, 0.7), walk(seed, drift=0.004)).edge
        assert (edge.reason, edge.p_value) == (Reason.STILL, 1)


def test_a_trial_that_never_trades_is_not_the_surest():
    changes = walk(0)
    assert verdict_on([0 * changes, -np.sign(changes)], changes).edge.trial == "trial 1"


def test_among_losers_it_speaks_of_the_one_that_lost_least():
    changes = walk(0)
    positions = [-0.1 * np.sign(changes), -5 * knowing(changes, 0.3)]
    assert verdict_on(positions, changes).edge.trial == "trial 0"


def test_good_timing_that_still_loses_money_is_no_edge():
    changes = walk(0, drift=-0.01)
    edge = verdict_on(1.0 * (changes > -0.01), changes).edge
    assert edge.timing_p_value < 0.001
    assert edge.reason is Reason.LOSS


def test_what_the_prices_pay_to_any_votes_is_no_edge():
    edges = [verdict_on(coins(seed, 255), walk(seed), gift=0.002).edge for seed in range(150)]
    assert max(edge.timing_p_value for edge in edges) < 0.025
    assert np.mean([edge.answer == "yes" for edge in edges]) <= 0.06
    assert np.mean([edge.delay_test.copies_return_pct for edge in edges]) == pytest.approx(
        100 * 255 * 0.002, rel=0.02
    )


def test_a_sure_but_false_gain_does_not_hide_a_real_one():
    changes = walk(0)
    positions = np.array([0.001 * coins(0, 255), knowing(changes, 0.5)])
    gift = 0.005 * (np.abs(positions) < 1).astype(float)
    returns = np.float32(positions * changes + np.abs(positions) * gift)[None]
    replayed = []
    edge = verdict_on(positions, changes, returns=returns, return_pct=np.ones(2), replayed=replayed).edge
    assert (replayed, edge.trial, edge.answer) == ([0, 1], "trial 1", "yes")


@pytest.mark.parametrize("bars", [4, 8])
def test_a_handful_of_winning_bars_in_a_flat_year_is_no_yes(bars):
    changes, positions = walk(0), np.zeros(255)
    wins = np.argsort(-np.abs(changes))[:bars]
    positions[wins] = np.sign(changes[wins])
    edge = verdict_on(positions, changes).edge
    assert edge.timing_p_value < 0.05
    assert edge.reason is Reason.HANDFUL


def test_a_gain_made_on_spikes_is_no_edge():
    changes, suspect = walk(0, 750), np.zeros(750, bool)
    spikes = 3 * np.random.default_rng(0).choice(249, 30, replace=False)
    changes[spikes] += 0.1
    changes[spikes + 1] -= 0.1
    suspect[spikes] = suspect[spikes + 1] = True
    reversal = -np.sign(np.append(0, changes[:-1]))
    assert verdict_on(reversal, changes).edge.answer == "yes"
    assert verdict_on(reversal, changes, suspect=suspect[None]).edge.reason is Reason.SPIKES
    skilled = knowing(changes, 0.4)
    assert verdict_on(np.where(suspect, 0, skilled), changes, suspect=suspect[None]).edge.answer == "yes"
    assert (
        verdict_on(np.where(suspect, reversal, skilled), changes, suspect=suspect[None]).edge.reason
        is Reason.SPIKES
    )


def test_leaving_out_spikes_does_not_flatter_what_loses_on_them():
    changes, suspect = walk(0), np.arange(255) % 10 == 0
    positions = np.where(suspect, -3 * np.sign(changes), knowing(changes, 0.45))
    edge = verdict_on(positions, changes, suspect=suspect[None]).edge
    assert edge.timing_pct.excludes_zero
    assert edge.answer == "no"


def test_a_lead_that_is_small_beside_what_any_votes_get_is_borderline():
    changes = walk(0)
    edge = verdict_on(knowing(changes, 0.5), changes, gift=0.004).edge
    assert edge.p_value < 0.025
    assert edge.reason is Reason.UNTIMED


def test_too_few_delays_for_the_level_cannot_say_yes():
    changes = walk(0, 80)
    assert verdict_on(np.sign(changes), changes).edge.reason is Reason.SHORT
    assert choose_delays(2500, 100)[[0, 1, -1]].tolist() == [0, 100, 1000]


def test_a_ruined_trial_is_no_edge():
    changes = walk(0)
    assert verdict_on(np.sign(changes), changes, ruined=np.array([[0.25]])).edge.reason is Reason.RUIN


def test_trials_of_earlier_sweeps_and_diverged_ones_are_allowed_for():
    changes = walk(0)
    positions = knowing(changes, 0.4)
    alone, late = (verdict_on(positions, changes, tried=tried).edge for tried in (0, 10_000))
    assert alone.answer == "yes" != late.answer
    assert late.timing_p_value == pytest.approx(1 - (1 - alone.timing_p_value) ** 10_001)
    lost = verdict_on([np.sign(changes), positions], changes, diverged=np.array([True, False])).edge
    assert (lost.trial, lost.tries) == ("trial 1", 2)


def test_the_luckiest_of_thousands_is_no_edge():
    edge = verdict_on(coins(0, 3000, 255), walk(0)).edge
    assert edge.timing_pct.excludes_zero
    assert edge.answer == "no"
    assert edge.tries > 1500


def test_markets_that_move_together_count_as_one():
    changes, positions = walk(0), knowing(walk(0), 0.12)
    alone = verdict_on(positions, changes)
    copied = verdict_on(np.tile(positions, (9, 1, 1)), np.tile(changes, (9, 1)))
    assert alone.best_market is None
    assert copied.edge.p_value == pytest.approx(alone.edge.p_value, rel=1e-3)
    assert copied.best_market.tries < 1.3  # the count is drawn, and good to about 7%


def test_many_markets_show_a_weak_edge_and_the_best_of_them_allows_for_all():
    changes = np.array([walk(seed) for seed in range(28)])
    assert verdict_on(knowing(changes, 0.06), changes).edge.answer == "yes"
    positions = coins(0, 28, 255)
    lucky = verdict_on(positions, changes).best_market
    assert (lucky.answer, lucky.tries) == ("no", pytest.approx(28, rel=0.2))
    positions[5] = knowing(changes[5], 0.5)
    real = verdict_on(positions, changes).best_market
    assert (real.answer, real.market) == ("yes", "market 5")
