import dataclasses

import numpy as np
import pandas as pd
import pytest

from benchmarks.patterns import planted
from gansignal import Settings
from gansignal.learning import gan, samples
from gansignal.learning.training import Training, first_state
from gansignal.markets.market import Market
from gansignal.optimizers import OPTIMIZERS
from gansignal.signals.inputs import Inputs
from tests.learning import oracle
from tests.made_up import market_of

CLOSES = planted("momentum", 0, 120).closes.to_numpy()
VOLUME = np.random.default_rng(0).lognormal(9, 1, 860)
SHORT = {"window": 60, "epoch_samples": 27, "epochs": 3, "warmup": 3, "schedule": "cosine", "seed": 5}


def observe(closes, settings):
    market = market_of(list(closes))
    extras = pd.DataFrame({"volume": VOLUME[: len(closes)]}, market.times)
    return Inputs.of(settings).observe(Market(dataclasses.replace(market.prices, extras=extras), 0))


def train(closes, first, all_settings):
    trainings = [Training.of(settings) for settings in all_settings]
    data = samples.training_data(observe(closes, all_settings[0]), first, trainings[0].recipe)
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
        {"lr": 0.3, "discriminator_decay": 0.3, "adversarial_weight": 1},  # decay weighs on pending updates
        {"lr": 0.3, "discriminator_decay": 0.3, "adversarial_weight": 1, "mirrored_fakes": False},
        {"lr": 0.002, "hidden": 256, "weight_jitter": 0.1, "initial_weight": 0},
        {"batch_size": 8, "adversarial_weight": 0.3},
        {"batch_size": "full", "optimizer": "adam", "lr": 0.01},
        {"renew_every": 2},
        {"initial_weight": 0, "weight_jitter": 0.1},
        {"initial_weight": 0, "weight_jitter": 0.1, "renew_every": 0},
        {"renew_every": 1, "retrain_every": 2, "lags": 2, "hidden": 3, "generator_decay": 0},
        {"renew_every": 1, "hidden": 1, "initial_weight": 1.5, "weight_jitter": 0.1},
        {"features": "volume", "lags": 4},
        {"inputs": "trends", "discriminator_decay": 0},  # at this rate, float32 rounds its decay by a tenth
        {"inputs": "trends", "lr": 0.02, "renew_every": 3, "adversarial_weight": 0.5, "lags": 9},
        {"inputs": "trends", "features": "volume", "optimizer": "adam", "batch_size": 4, "lr": 0.003},
        *({"optimizer": name} for name in OPTIMIZERS if name != "sgd"),
    ],
    ids=str,
)
def test_the_engine_agrees_with_the_oracle(changes, monkeypatch):
    monkeypatch.setattr(samples, "RESCUE_EVERY", 3)
    settings = Settings(**SHORT | changes)
    outputs = train(CLOSES, 114, [settings])
    expected = oracle.train_gan(CLOSES, 114, settings, [VOLUME] * len(settings.features), rescue_every=3)
    for name, values in expected.items():
        np.testing.assert_allclose(getattr(outputs, name)[0], values, atol=3e-5, err_msg=name)


def test_a_short_history_trains_on_what_there_is_and_votes_from_twenty_samples():
    settings = Settings(**SHORT)
    logits = train(CLOSES[:30], 0, [settings]).logit[0]
    assert np.isnan(logits[:25]).all()
    expected = oracle.train_gan(CLOSES[:30], 25, Settings(**SHORT | {"warmup": 25}))["logit"]
    np.testing.assert_allclose(logits[25:], expected, atol=3e-5)


@pytest.mark.parametrize("optimizer", ["sgd", "nadam"])
def test_a_training_depends_on_neither_its_lane_nor_its_neighbours_nor_the_width(optimizer):
    def run(**changes):
        return Settings(**SHORT | {"optimizer": optimizer, "renew_every": 7} | changes)

    neighbours = [
        run(seed=seed, lr=10.0 ** (seed % 8 - 3), adversarial_weight=seed % 2) for seed in range(32)
    ]
    alone = train(CLOSES, 60, [run()])
    for count, lane in [(3, 2), (32, 0), (32, 19), (32, 31)]:
        among = train(CLOSES, 60, [*neighbours[:lane], run(), *neighbours[lane + 1 : count]])
        for single, other in zip(alone, among, strict=True):
            np.testing.assert_array_equal(single[0], other[lane])


def test_a_huge_rate_diverges_and_leaves_the_float_mode_as_it_was():
    outputs = train(CLOSES, 60, [Settings(lr=lr) for lr in (0.02, 100)])
    assert outputs.diverged[:, -1].tolist() == [False, True]
    assert np.float32(1e-38) / np.float32(100) > 0


def test_windows_are_cut_where_the_oracle_cuts_them_and_soon_after_a_break():
    closes = planted("momentum turns to reversal", 3).closes.to_numpy()
    observations = observe(closes, Settings())
    changes, bars = observations.moves, np.arange(0, 860, 13)
    np.testing.assert_allclose(changes, oracle.changes_of(closes), atol=1e-6)
    sizes = samples.training_data(observations, 0, Training.of(Settings()).recipe).windows[bars]
    assert sizes.tolist() == [oracle.window_at(changes.astype(float), bar, 5, 750) for bar in bars]
    assert np.abs(bars - sizes - 600)[bars > 700].max() < 60
