import dataclasses

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings, compute_votes
from gansignal.markets.market import Market
from gansignal.signals import signal_for
from gansignal.signals.inputs import Inputs, trends
from tests.learning import oracle
from tests.made_up import market_of, quick, random_bars

BARS = random_bars(160)
VOLUME = np.random.default_rng(1).lognormal(9, 1, 160)


def market_with(bars=BARS, first=0, **columns):
    prices = market_of(bars).prices
    return Market(dataclasses.replace(prices, extras=pd.DataFrame(columns, bars.index)), first)


def feature(values, name="volume"):
    market = market_with(random_bars(len(values)), volume=values)
    return Inputs.of(Settings(features=name)).observe(market).inputs[:, -1]


def test_each_trend_of_noise_varies_as_much_as_the_noise():
    assert trends(np.random.default_rng(0).standard_normal(400_000)).std(axis=0) == pytest.approx(1, abs=0.03)


@pytest.mark.parametrize("inputs", ["changes", "trends"])
def test_ridge_is_the_textbooks_on_the_oracles_inputs(inputs):
    settings = Settings(signal="ridge", inputs=inputs, features="volume", window=100)
    changes = oracle.changes_of(BARS["Close"].to_numpy())
    seen = oracle.inputs_of(changes, settings, [VOLUME])
    x, y = seen[-101:-1], changes[-100:]
    expected = seen[-1] @ np.linalg.solve(x.T @ x + 1000 * np.eye(6), x.T @ y)
    assert signal_for(settings).cast(market_with(volume=VOLUME)).forecast[-1] == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize("signal", ["gan", "ridge"])
@pytest.mark.parametrize("inputs", ["changes", "trends"])
@pytest.mark.parametrize("features", [(), ("volume",)], ids=str)
def test_later_bars_change_no_earlier_forecast(signal, inputs, features):
    signal = signal_for(quick(signal=signal, inputs=inputs, features=features, renew_every=7))
    whole = signal.cast(market_with(first=30, volume=VOLUME))
    assert np.isfinite(whole.forecast).all()
    for end in (31, 77, 159):
        other_bars = pd.concat([BARS[:end], 3 * random_bars(160, seed=end)[end:]])
        other_volume = np.concatenate([VOLUME[:end], 1e6 * VOLUME[end:]])
        for length in (end, 160):
            votes = signal.cast(market_with(other_bars[:length], 30, volume=other_volume[:length]))
            np.testing.assert_array_equal(votes.forecast[: end - 30], whole.forecast[: end - 30])
            np.testing.assert_array_equal(votes.vote[: end - 30], whole.vote[: end - 30])


@pytest.mark.parametrize("signal", ["gan", "ridge"])
@pytest.mark.parametrize("inputs", ["changes", "trends"])
def test_a_column_that_foretells_the_next_move_is_learned(signal, inputs):
    hint, noise = np.random.default_rng(2).standard_normal((2, 600))
    closes = 100 * np.exp(0.005 * (0.5 * np.roll(hint, 1) + noise).cumsum())
    frame = pd.DataFrame({"Close": closes, "Rate gap": 7 + hint / 50}, pd.bdate_range("2020", periods=600))
    settings = Settings(signal=signal, inputs=inputs, features="rate_gap", start=frame.index[500], epochs=4)
    sides = np.sign(compute_votes(frame, settings)["vote"])
    assert sides.to_numpy() @ hint[500:] / np.abs(hint[500:]).sum() > 0.85


def test_a_features_unit_and_level_do_not_matter():
    np.testing.assert_allclose(feature(1e9 + VOLUME / 1000), feature(VOLUME), atol=1e-5)


def test_a_feature_is_scaled_by_its_last_thousand_bars_and_is_zero_while_it_stands_still():
    values = np.concatenate([np.zeros(5), 1e4 * VOLUME, np.full(1100, 0.1)])
    expected = [oracle.feature_at(values, bar) for bar in range(len(values))]
    np.testing.assert_allclose(feature(values), expected, atol=1e-5)
    assert not feature(values)[-100:].any()


def test_a_feature_may_begin_with_empty_cells():
    np.testing.assert_array_equal(feature([np.nan] * 14 + [*VOLUME]), [0] * 14 + [*feature(VOLUME)])


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([1, 2, np.nan, 4, np.nan], "no value at 2 of its bars, first at 2022-01-05. Fill"),
        (["1", "2", "high"], "holds 'high' at 2022-01-05"),
        ([1, np.inf, 3], "holds 'inf' at 2022-01-04"),
        ([0, 0, 0], "is always 0"),
        ([np.nan] * 3, "is empty"),
        (pd.date_range("2020", periods=3).to_numpy(), "holds times"),
    ],
)
def test_an_unusable_feature_is_refused_with_its_cause(values, words):
    with pytest.raises(InputError, match=f"'volume' of test .*{words}"):
        feature(values)


@pytest.mark.parametrize("name", ["Volume", "<TICKVOL>", "tick_volume"])
def test_a_feature_may_be_named_as_in_the_file(name):
    np.testing.assert_array_equal(feature(VOLUME, name), feature(VOLUME))


def test_an_unknown_feature_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"no column 'rsi' .* it has volume"):
        feature(VOLUME, "rsi")


def test_features_need_a_source_with_columns_and_have_a_limit():
    with pytest.raises(InputError, match="It has only prices"):
        signal_for(quick(features="volume")).cast(market_with())
    with pytest.raises(InputError, match="at most 32"):
        Settings(features=[f"column {number}" for number in range(33)])


def test_trends_bring_their_own_defaults_and_what_is_given_counts():
    windows = [
        signal_for(dataclasses.replace(Settings(**given), inputs="trends", signal="ridge")).window
        for given in ({}, {"window": 750})
    ]
    assert windows == [2500, 750]
    assert Settings(inputs="trends").rates[0] == pytest.approx(0.001)
    assert Settings(inputs="trends", lr=0.02).rates[0] == 0.02


def test_the_values_that_old_settings_files_spell_out_are_the_defaults_and_get_a_note_under_trends():
    spelled = {"window": 750, "drift_sigmas": 1.5, "generator_decay": 0.0004}
    assert signal_for(Settings(**spelled)) == signal_for(Settings())
    market = market_with(first=150)
    assert "remove them" in signal_for(Settings(inputs="trends", **spelled)).cast(market).notes[-1]
    assert not signal_for(Settings(inputs="trends", window=750)).cast(market).notes
