import tracemalloc

import numpy as np
import pytest

from gansignal.learning import gan
from gansignal.markets.market import Market
from gansignal.signals import cast_votes, signal_for
from tests.made_up import market_of, quick, random_bars

BARS = random_bars(150)


def market(end, first=70):
    return Market(market_of(BARS[:end]).prices, first)


def assert_same(votes, expected):
    for name in ("vote", "failed", "forecast", "columns", "losses", "flags", "notes"):
        np.testing.assert_equal(getattr(votes, name), getattr(expected, name))


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"optimizer": "adam", "retrain_every": 3, "epoch_samples": 17},
        {"ensemble": 11},
        {"lr": 100},
        {"inputs": "trends"},
    ],
    ids=str,
)
def test_carrying_on_gives_an_unbroken_runs_votes_bit_for_bit(changes, tmp_path, monkeypatch):
    signal, seeds, state = signal_for(quick(renew_every=3, **changes)), [4, 0, 9], None
    for end, narrow in [(71, 8), (72, 1), (72, 8), (110, 2), (149, 8), (150, 3)]:
        monkeypatch.setattr(gan, "NARROW", narrow)  # so that the trainings change lanes and blocks
        carried, state = signal.carry_on(market(end), seeds, state)
        np.savez(tmp_path / "state.npz", **state)
        state = dict(np.load(tmp_path / "state.npz", allow_pickle=False))
        assert [len(votes.vote) for votes in carried] == [end - 70, 1, 1]
    unbroken = cast_votes(market(150), [signal.with_seed(seed) for seed in seeds])
    assert_same(carried[0], unbroken[0])
    for name in ("vote", "failed", "forecast"):
        np.testing.assert_equal(*([getattr(votes, name)[-1] for votes in run] for run in (carried, unbroken)))


def test_carrying_on_trains_only_the_new_bars_and_leaves_the_old_state_alone(monkeypatch):
    signal = signal_for(quick())
    _, state = signal.carry_on(market(148), [0], None)
    before, bar_counts = {name: values.copy() for name, values in state.items()}, []

    train = gan.train

    def counted(data, trainings, state, bar_count, *others):
        bar_counts.append(bar_count)
        return train(data, trainings, state, bar_count, *others)

    monkeypatch.setattr(gan, "train", counted)
    signal.carry_on(market(150), [0], state)
    assert bar_counts == [2]
    np.testing.assert_equal(state, before)


def test_an_ensemble_averages_its_members_logits():
    signals = [signal_for(quick(seed=1, ensemble=3)), *(signal_for(quick(seed=seed)) for seed in (3, 4, 5))]
    whole, *members = (np.arctanh(votes.forecast) for votes in cast_votes(market(150), signals))
    np.testing.assert_allclose(whole, np.mean(members, axis=0), atol=1e-7)


def test_an_ensemble_does_not_keep_its_members_outputs(monkeypatch):
    signal, long_market = (
        signal_for(quick(ensemble=64, epochs=1, epoch_samples=1)),
        market_of(random_bars(4000)),
    )
    expected = signal.cast(long_market)
    monkeypatch.setattr(gan, "_OUTPUTS_AT_ONCE", 10_000)
    tracemalloc.start()
    votes = signal.cast(long_market)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 64 * 4000 * 6 * 4 / 2  # half of the members' six float32 outputs
    assert_same(votes, expected)
