"""With fixed lots, and without swap and the rollover, trades are those that the first release made."""

import json

import numpy as np
import pandas as pd
import pytest

from gansignal.trading.users_strategy import load_strategy
from tests.made_up import ROOT, market_of
from tests.trading.engines import on_broker, on_ledger

RELEASED = json.loads((ROOT / "tests/released/trades.json").read_text())


@pytest.mark.parametrize("case", RELEASED["cases"])
def test_the_trades_are_the_releases(case):
    bars = pd.read_csv(ROOT / "tests/released/traded_bars.csv", index_col=0, parse_dates=True)
    votes = bars.pop("vote").to_numpy()[1:]
    market = market_of(bars, symbol="EURJPY").cut(1)
    settings = case["settings"] | {"swap": False, "rollover_spread": False}
    if case["strategy"]:
        runs = [
            on_broker(market, votes, load_strategy(str(ROOT / "strategies" / case["strategy"])), **settings)
        ]
    else:
        runs = [engine(market, votes, **settings) for engine in (on_broker, on_ledger)]
    for traded in runs:
        trades = pd.DataFrame(traded.trade_records)[RELEASED["columns"]]
        np.testing.assert_allclose(trades, case["trades"], rtol=0, atol=1e-6)
        assert traded.figures["dropped_orders"] == case["dropped_orders"]
