import numpy as np
import pandas as pd
import pytest

from gansignal import Settings
from gansignal.markets.prices import ASK
from gansignal.reporting.market_notes import cost_notes, money_line, price_notes
from tests.made_up import market_of, random_bars
from tests.trading.engines import on_ledger

BARS = random_bars(30)
DIPPING = BARS.assign(Open=BARS["Close"].shift().bfill() - 0.03)


@pytest.mark.parametrize(
    ("bars", "facts", "settings", "words"),
    [
        (BARS, {}, {}, "Spread: 1 bp, the default. Commission: none. Swap: none is counted, as no rate"),
        (
            BARS,
            {"pip_size": None, "extras": (BARS + 0.02).set_axis(ASK, axis=1)},
            {"spread_bps": 1},
            "ask (2.0 bp on average), in",
        ),
        (
            BARS,
            {"extras": pd.DataFrame({"spread": 0.05}, BARS.index)},
            {},
            "raised to MetaTrader's spread column",
        ),
        (DIPPING, {"symbol": "EURJPY"}, {"spread_pips": 2}, "2 pips, plus the rollover's"),
        (
            BARS,
            {"symbol": "EURJPY"},
            {"commission_per_lot": 3.5},
            "3.5 a lot on each side. Swap: central banks'",
        ),
        (BARS, {"symbol": "XAUUSD"}, {"swap_long": -18}, "long, -18 points of 0.01; short, none is counted"),
        (BARS, {"symbol": "EURJPY"}, {"swap": False}, "switched off"),
        (random_bars(30, start="2098-01-01"), {"symbol": "EURJPY"}, {}, "the last rates are used"),
        (
            random_bars(30, start="2098-01-01"),
            {"symbol": "EURJPY", "account": "USD"},
            {},
            "fixings. They end",
        ),
        (
            random_bars(30, start="1998-12-20"),
            {"symbol": "USDJPY"},
            {},
            "No swap is counted before 1999-01-01",
        ),
    ],
)
def test_the_notes_say_which_costs_were_used(bars, facts, settings, words):
    assert words in " ".join(cost_notes([market_of(bars, **facts)], Settings(**settings)))


def test_of_several_markets_each_note_comes_once_with_those_that_it_is_about():
    symbols = ["EURUSD", "GBPUSD", "AUDUSD", "NZDUSD", "AAPL"]
    markets = [market_of(BARS, name=symbol, symbol=symbol, repairs={"rows dropped": 2}) for symbol in symbols]
    costs, currency = cost_notes(markets, Settings(rollover_spread=False), varied=["spread_bps"])
    assert costs.startswith("Spread: as varied. Commission: none. [4 markets] Swap: central")
    assert currency == "[AAPL] The prices' currency is not known, and is taken to be USD."
    assert price_notes(markets)[1:] == ["Repairs: 10 rows dropped."]


def test_the_money_line_adds_up():
    market = market_of([150, 150, 151], symbol="USDJPY")
    costs = {"lots": 1, "spread_pips": 2, "commission_per_lot": 500, "swap_long": 3, "swap_short": 0}
    assert money_line(on_ledger(market, np.full(3, 100), **costs).figures, "JPY") == (
        "Gross +100,000, spread -2,000, commission -500, swap +300: net +97,800 JPY. "
        "Break-even spread: 99.8 pips."
    )
    assert money_line(on_ledger(market, np.full(3, -100), **costs).figures, None).endswith("a spread of 0.")
