import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gansignal import InputError, Settings, compute_votes, run_backtest
from tests.made_up import ROOT, quick, random_bars

BARS = random_bars(200)
SIDES = np.sign(BARS["Close"].diff())
MOMENTUM = (100 * SIDES).fillna(0).tolist()


def votes_by(signal, prices=BARS, **changes):
    return compute_votes(prices, Settings(**changes), signal=signal)["vote"].tolist()


class LeastSquares:
    def __init__(self, penalty):
        self.penalty = penalty

    def fit(self, inputs, targets):
        assert not hasattr(self, "weights")
        self.weights = np.linalg.solve(inputs.T @ inputs + self.penalty * np.eye(5), inputs.T @ targets)

    def predict(self, inputs):
        return inputs @ self.weights


@pytest.mark.parametrize(
    "signal",
    [
        SIDES,
        100 * SIDES.dropna().iloc[::-1],
        SIDES.tz_localize("Asia/Tokyo"),
        SIDES.set_axis(SIDES.index.strftime("%Y-%m-%d")),
        SIDES.to_frame("Vote").assign(other=7),
        {"prices": SIDES},
        lambda bars: np.sign(bars["Close"].diff()),
        lambda bars: 100 * np.sign(bars["Close"].diff().to_numpy()),
    ],
)
def test_votes_in_any_form_are_the_same_votes(signal):
    assert votes_by(signal) == MOMENTUM


def test_a_column_votes_and_the_result_says_what_was_done_to_it():
    BARS.assign(Vote=SIDES).to_csv("prices.csv")
    result = run_backtest(settings=Settings(data="prices.csv", signal="column"))
    assert result.votes.columns.tolist() == ["time", "signal", "vote"]
    assert result.votes["vote"].tolist() == MOMENTUM
    late = run_backtest(BARS, signal=SIDES.shift()).table["return_pct"].iloc[0]
    for words in [
        "multiplied by 100",
        "cannot be checked for look-ahead",
        f"later, it returned {late:+.1f}%",
    ]:
        assert words in repr(result)


def test_fractions_are_cut_but_keep_their_side():
    assert votes_by(pd.Series([49.9, -0.2, np.nan, -100], BARS.index[:4]))[:5] == [49, -1, 0, -100, 0]
    assert votes_by(pd.Series([0.29, -0.57], BARS.index[:2]))[:2] == [29, -57]


@pytest.mark.parametrize("changes", [{}, {"window": 30, "retrain_every": 4, "start": "2022-04-01"}])
def test_an_estimator_is_fitted_afresh_on_what_ridge_sees(changes):
    assert votes_by(LeastSquares(1000), **changes) == votes_by("ridge", **changes)
    assert votes_by(LeastSquares(0), **changes) != votes_by("ridge", **changes)


def test_a_classifier_learns_sides():
    class Majority:
        predict_proba = None

        def fit(self, inputs, sides):
            assert set(sides) == {-1, 1}
            self.side = np.sign(sides.sum())

        def predict(self, inputs):
            return [self.side]

    expected = 100 * np.sign(SIDES.rolling(21).sum())
    assert votes_by(Majority, window=21)[26:] == expected.iloc[26:].tolist()


@pytest.mark.parametrize(
    ("peeking", "first"),
    [
        (lambda close: np.sign(close.shift(-1) - close), "2022-03-01"),
        (lambda close: close > close.rolling(9, center=True).mean(), "2022-0[23]"),
        (lambda close: close > close.mean(), "2022-0[123]"),
        (lambda close: close.pct_change().shift(-1) > 0.015, "2022-"),
    ],
)
def test_a_function_that_looks_ahead_is_stopped_at_its_first_such_bar(peeking, first):
    with pytest.raises(InputError, match=f"looks ahead: its vote of {first}"):
        votes_by(lambda bars: peeking(bars["Close"]), start="2022-03-01")


def test_a_function_may_spoil_its_argument_or_need_some_history():
    def signal(bars):
        bars["Close"] = bars["Close"].diff() + 0 * bars["Close"].iloc[30]
        return np.sign(bars["Close"])

    assert votes_by(signal) == MOMENTUM


@pytest.mark.parametrize(
    ("signal", "words"),
    [
        (150 * SIDES, "150 on 2022-01-04.*clip"),
        (SIDES.replace(1, np.inf), "inf"),
        (SIDES.shift(freq="1D"), "other dates.*2022-01-08.*reindex"),
        (SIDES.shift(freq="17h"), "other dates"),
        (SIDES.shift(freq="700D"), "other dates"),
        (pd.concat([SIDES, SIDES[3:4]]), "twice on 2022-01-06"),
        (SIDES.map({1: "buy", -1: "sell"}), "'(buy|sell)' at 2022-01-04"),
        ({"EURUSD": SIDES}, "no votes for prices"),
        (lambda bars: [1, 2], "one vote for each of the 200"),
        (lambda bars: None, "one vote for each"),
        (lambda bars: np.random.default_rng().uniform(-1, 1, len(bars)), "other votes each time"),
        ("column", "no column named vote"),
        (7, "type int"),
    ],
)
def test_bad_votes_get_the_cure(signal, words):
    with pytest.raises(InputError, match=words):
        votes_by(signal)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = 1", "it has none"),
        ("def a(bars): pass\ndef b(bars): pass", "it has a, b"),
        ("def a(bars):\n    return 1 / 0", "mine.py, line 2: ZeroDivisionError"),
        ("import sys\ndef a(bars):\n    sys.exit()", "line 3: SystemExit"),
    ],
)
def test_a_faulty_file_is_pointed_at(commands, source, words):
    Path("mine.py").write_text(source)
    assert words in commands.refusal("backtest", "--signal", "mine.py")


def test_a_file_votes_with_any_strategy_and_only_what_applies_is_shown(commands):
    files = ["--signal", ROOT / "strategies/breakout.py", "--strategy", ROOT / "strategies/trailing_exit.py"]
    printed = commands.run("backtest", *files, "--out", "out")
    summary = commands.json("backtest", "--config", "out/settings.toml", "--out", "again")
    (run,) = summary["runs"]
    assert (run["signal"], run["trades"] > 0) == ("breakout", True)
    shown = (
        printed
        + str(summary)
        + Path("out/report.html").read_text("utf-8").partition("<main>")[2].partition("</main>")[0]
    )
    assert not re.findall("schedule|seed|generator|epochs", re.sub("<.*?>", "", shown.lower()))


def test_a_schedule_may_be_any_callable():
    def votes(schedule):
        return compute_votes(BARS, quick(schedule=schedule))

    pd.testing.assert_frame_equal(votes(lambda epoch, epochs, lr: lr), votes("fixed"))
    pd.testing.assert_frame_equal(votes(lambda count: 0.02 * 0.5 ** (count // 3)), votes("step"))
    for schedule, words in [
        (lambda epoch, rate: rate, "by their names"),
        (lambda epoch: -1, "-1 at epoch 0"),
        (3, "function"),
    ]:
        with pytest.raises(InputError, match=words):
            votes(schedule)
