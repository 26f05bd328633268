import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings, compute_votes
from gansignal.signals import SIGNALS, signal_for
from tests.made_up import random_bars

BARS = random_bars(300)
CLOSE = BARS["Close"]


@pytest.mark.parametrize(
    ("signal", "look_back", "expected"),
    [
        ("momentum", None, CLOSE - CLOSE.shift(1)),
        ("momentum", 7, CLOSE - CLOSE.shift(7)),
        ("Reversal", None, CLOSE.shift(1) - CLOSE),
        ("average", None, CLOSE - sum(CLOSE.shift(lag) for lag in range(50)) / 50),
        ("average", 3, CLOSE - sum(CLOSE.shift(lag) for lag in range(3)) / 3),
    ],
)
def test_a_plain_rule_votes_in_full_for_its_side(signal, look_back, expected):
    votes = compute_votes(BARS, Settings(signal=signal, signal_bars=look_back))
    assert list(votes) == ["vote"]
    assert votes["vote"].tolist() == (100 * np.sign(expected)).fillna(0).tolist()


@pytest.mark.parametrize("signal", sorted(SIGNALS.keys() - {"gan", "column"}))
def test_later_bars_change_no_earlier_vote(signal):
    settings = Settings(signal=signal, start="2022-05-02", retrain_every=3, window=60)
    whole = compute_votes(BARS, settings)
    for cut in np.random.default_rng(1).integers(100, 299, 5):
        earlier = compute_votes(BARS.iloc[:cut], settings)
        pd.testing.assert_frame_equal(earlier, whole.iloc[: len(earlier)], check_freq=False)


def test_a_signal_is_equal_to_itself_under_settings_that_it_ignores():
    average = signal_for(Settings(signal="average"))
    assert signal_for(Settings(signal="average", signal_bars=50, lr=0.5, seed=3)).with_seed(9) == average
    assert signal_for(Settings(signal="average", signal_bars=51)) != average


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"signal": "avrage"}, "one of .*average"),
        ({"signal": "average", "signal_bars": 400}, "Too little history"),
    ],
)
def test_bad_input_is_named(changes, words):
    with pytest.raises(InputError, match=words):
        compute_votes(BARS, Settings(**changes))
