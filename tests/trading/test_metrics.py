import numpy as np
import pandas as pd
import pytest

from gansignal.markets.calendar import bars_per_year
from gansignal.trading import metrics


@pytest.mark.parametrize(
    ("equity", "deepest", "percent", "recovery"),
    [([100, 90, 95], 10, 10, -0.5), ([100, 50, 400, 300], 100, 50, 2), ([100, 101, 105], 0, 0, np.nan)],
)
def test_drawdown_and_recovery_factor(equity, deepest, percent, recovery):
    equity = np.array(equity, float)
    figures = metrics.profit_figures(equity)
    np.testing.assert_allclose([figures["max_drawdown"], figures["recovery_factor"]], [deepest, recovery])
    assert metrics.max_drawdown_pct(equity) == pytest.approx(percent)


def test_drawdown_is_the_worst_fall_between_any_two_bars():
    equity = 100 + np.random.default_rng(0).normal(size=(20, 30)).cumsum(axis=1)
    slow = [max(row[i] - row[j] for j in range(30) for i in range(j + 1)) for row in equity]
    np.testing.assert_allclose(metrics.profit_figures(equity)["max_drawdown"], slow)


def test_returns_are_shares_of_the_equity_and_end_with_ruin():
    assert metrics.bar_returns(np.array([100, 200, 150, -30, -30.0])).tolist() == [1, -0.25, -1, 0]


def test_sharpe_and_its_annualization():
    returns = np.random.default_rng(0).normal(0.1, 1, 50)
    assert metrics.sharpe(returns) == pytest.approx(pd.Series(returns).mean() / pd.Series(returns).std())
    assert np.isnan(metrics.sharpe(np.zeros(5)))
    hours = pd.date_range("2020", "2024", freq="h")
    assert bars_per_year(hours) == pytest.approx(8766)
    assert bars_per_year(hours[hours.day_of_week < 5]) == pytest.approx(8766 * 5 / 7, rel=0.005)


def test_the_testers_figures():
    trades = pd.DataFrame(
        {"pnl": [10, 20, -5, -10, -15, 30.0], "size": [1, -1, 1, 1, -1, -1], "open": [0] * 5 + [1]}
    )
    assert metrics.tester_figures(np.array([100, 140, 98, 130.0]), trades) == pytest.approx(
        {
            "gross_profit": 60,
            "gross_loss": -30,
            "profit_factor": 2,
            "expected_payoff": 5,
            "win_rate_pct": 50,
            "max_drawdown_pct": 30,
            "balance_drawdown": 30,
            "long_trades": 3,
            "long_won_pct": 100 / 3,
            "short_trades": 3,
            "short_won_pct": 200 / 3,
            "largest_win": 30,
            "largest_loss": -15,
            "most_wins_in_a_row": 2,
            "most_losses_in_a_row": 3,
        }
    )
