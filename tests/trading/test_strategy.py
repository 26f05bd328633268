from pathlib import Path

import pytest
from backtesting import Backtest

from gansignal import InputError, Settings, VoteStrategy, compute_votes, run_backtest
from tests.made_up import ROOT, quick, random_bars

BARS = random_bars(300)
HEAD = "from gansignal import VoteStrategy\n\nclass Mine(VoteStrategy):\n"

pytestmark = pytest.mark.filterwarnings("ignore:Some trades remain open")


def with_strategy(source, prices=BARS, **changes):
    Path("mine.py").write_text(source)
    return run_backtest(prices, quick(strategy="mine.py", start="2022-06-01", **changes))


def test_on_its_own_it_gives_what_run_backtest_gives():
    settings = quick(start="2022-06-01", lots=1e6 // BARS["Close"]["2022-06-01"], contract_size=1)
    stats = Backtest(
        BARS.join(compute_votes(BARS, settings)), VoteStrategy, cash=1e6, spread=1e-4, margin=1 / 30
    ).run()
    assert stats["Equity Final [$]"] - 1e6 == pytest.approx(
        run_backtest(BARS, settings).table["net_profit"].iloc[0]
    )


def test_with_backtesting_pys_defaults_no_order_is_dropped_and_it_leaves_when_the_votes_end():
    settings = quick(end="2022-12-30")
    trades = Backtest(BARS.join(compute_votes(BARS, settings)), VoteStrategy).run()["_trades"]
    assert trades["EntryTime"].tolist() == run_backtest(BARS, settings).trades["entry_time"].tolist()
    assert str(trades["ExitTime"].iloc[-1].date()) == "2023-01-02"


def test_votes_join_bars_that_have_a_time_zone():
    zoned = BARS.tz_localize("Europe/London")
    assert (
        zoned.join(compute_votes(zoned, quick()))["vote"].tolist()
        == compute_votes(BARS, quick())["vote"].tolist()
    )


def test_an_indicators_warm_up_costs_no_bar_and_history_is_not_traded():
    result = with_strategy(
        HEAD + "    def init(self): self.mean = self.I(lambda: self.data.Close.s.rolling(50).mean())\n"
        "    def next(self):\n        if not self.position: self.buy(size=self.units)\n"
    )
    assert result.trades.drop(columns="schedule").equals(result.buy_and_hold.trades)


def test_the_trailing_exit_leaves_at_the_first_close_that_has_fallen_back():
    result = run_backtest(BARS, quick(strategy=ROOT / "strategies/trailing_exit.py"))
    assert len(result.trades) > len(run_backtest(BARS, quick()).trades)
    for trade in result.trades.itertuples():
        closes = BARS["Close"][trade.entry_time : trade.exit_time].iloc[:-2]
        best = closes.cummax() if trade.size > 0 else closes.cummin()
        assert ((closes / best - 1).abs() < 0.01).all()


def test_size_by_vote_strength():
    result = run_backtest(
        BARS, quick(strategy=ROOT / "strategies/vote_strength.py", lots=1, contract_size=1000)
    )
    signals = result.votes.set_index("time")["vote"].shift()[result.trades["entry_time"]]
    assert result.trades["size"].abs().tolist() == [
        round(1000 * min((abs(vote) - 49) / 6, 1)) for vote in signals
    ]


def test_orders_of_no_size_are_counted():
    run = with_strategy(HEAD + "    def size(self): return 0\n").runs[0]
    assert run.figures["dropped_orders"] > 0
    assert "dropped" in run.notes[0]


def test_a_ruin_with_several_trades_open_lists_them_all():
    falling = BARS.mul([1.0] * 200 + [0.6] * 100, axis=0)
    result = with_strategy(
        HEAD + "    def next(self):\n        if len(self.trades) < 3: self.buy(size=self.units)\n", falling
    )
    assert (len(result.trades), result.table["status"].iloc[0]) == (3, "ruined")
    assert result.table["net_profit"].iloc[0] == pytest.approx(result.trades["pnl"].sum())


@pytest.mark.parametrize(
    "body",
    [
        "self.buy(size=1, sl=1)",
        "self.buy(size=1, limit=1)",
        "super().next()\n        for trade in self.trades: trade.tp = 1e6",
    ],
)
def test_levels_on_close_only_prices_are_refused(body):
    with pytest.raises(InputError, match="closes only"):
        with_strategy(HEAD + f"    def next(self):\n        {body}\n", BARS["Close"])
    with pytest.raises(InputError, match="closes only"):
        run_backtest(settings=Settings(stop_pips=50))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("x = 1", "it has none"),
        (HEAD + "    pass\nclass Other(VoteStrategy): pass", "it has Mine, Other"),
        (HEAD + "    def next(self): 1 / 0", "mine.py, line 4: ZeroDivisionError"),
        ("def (", "SyntaxError"),
    ],
)
def test_a_faulty_file_gets_a_message(source, words):
    with pytest.raises(InputError, match=words):
        with_strategy(source)
