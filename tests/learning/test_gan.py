import numpy as np
import pytest

from benchmarks.patterns import planted
from gansignal import Settings
from gansignal.learning import gan
from gansignal.learning.gan_state import first_state
from gansignal.learning.samples import scaled_changes, training_data
from gansignal.learning.training import Training
from gansignal.optimizers import OPTIMIZERS
from tests.learning import oracle

CLOSES = planted("momentum", 0, 120).closes.to_numpy()
SHORT = {"window": 60, "epoch_samples": 27, "epochs": 3, "warmup": 3, "schedule": "cosine", "seed": 5}


def train(closes, first, trainings):
    data = training_data(closes, first, trainings[0].recipe)
    outputs, _ = gan.train(data, trainings, first_state(trainings), len(closes) - data.first_bar, jobs=1)
    return gan.sliced(outputs, np.s_[:, first - data.first_bar :])


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"epoch_samples": 250, "drift_sigmas": 0, "lr": 0.1},
        {"mirrored_fakes": False, "weight_jitter": 0, "generator_decay": 0, "discriminator_decay": 0},
        {"adversarial_weight": 0.5, "generator_decay": 0.05, "discriminator_decay": 0.02},
        {"lags": 3, "hidden": 11, "retrain_every": 2, "initial_weight": -0.2, "initial_bias": 0.3},
        {"lags": 1, "hidden": 1},
        {"batch_size": 8, "adversarial_weight": 0.3},
        {"batch_size": "full", "optimizer": "adam", "lr": 0.01},
        *({"optimizer": name} for name in OPTIMIZERS if name != "sgd"),
    ],
    ids=str,
)
def test_the_engine_agrees_with_the_oracle(changes):
    settings = Settings(**SHORT | changes)
    found = np.array(train(CLOSES, 114, [Training.of(settings)])[:6])[:, 0]
    np.testing.assert_allclose(found, oracle.train_gan(CLOSES, 114, settings), atol=3e-5)


def test_a_short_history_trains_on_what_there_is_and_votes_from_twenty_samples():
    settings = Settings(**SHORT)
    logits = train(CLOSES[:30], 0, [Training.of(settings)]).logit[0]
    assert np.isnan(logits[:25]).all()
    expected = oracle.train_gan(CLOSES[:30], 25, Settings(**SHORT | {"warmup": 25}))[0]
    np.testing.assert_allclose(logits[25:], expected, atol=3e-5)


@pytest.mark.parametrize("optimizer", ["sgd", "nadam"])
def test_a_run_depends_on_neither_its_lane_nor_its_neighbours_nor_the_width(optimizer):
    def run(**changes):
        return Training.of(Settings(**SHORT | {"optimizer": optimizer} | changes))

    neighbours = [
        run(seed=seed, lr=10.0 ** (seed % 8 - 3), adversarial_weight=seed % 2) for seed in range(32)
    ]
    alone = train(CLOSES, 60, [run()])
    for count, lane in [(3, 2), (32, 0), (32, 19), (32, 31)]:
        among = train(CLOSES, 60, [*neighbours[:lane], run(), *neighbours[lane + 1 : count]])
        for own, other in zip(alone, among, strict=True):
            np.testing.assert_array_equal(own[0], other[lane])


def test_a_huge_rate_diverges_and_leaves_the_float_mode_as_it_was():
    outputs = train(CLOSES, 60, [Training.of(Settings(lr=lr)) for lr in (0.02, 100)])
    assert outputs.diverged[:, -1].tolist() == [False, True]
    assert np.float32(1e-38) / np.float32(100) > 0


def test_windows_are_cut_where_the_oracle_cuts_them_and_soon_after_a_break():
    closes = planted("momentum turns to reversal", 3).closes.to_numpy()
    changes, bars = scaled_changes(closes)[0], np.arange(0, 860, 13)
    np.testing.assert_allclose(changes, oracle.changes_of(closes), atol=1e-6)
    sizes = training_data(closes, 0, Training.of(Settings()).recipe).windows[bars]
    assert sizes.tolist() == [oracle.window_at(changes.astype(float), bar, 5, 750) for bar in bars]
    assert np.abs(bars - sizes - 600)[bars > 700].max() < 60
