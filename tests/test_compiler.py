import os
import shutil
from pathlib import Path

from tests.made_up import ROOT

TRADES = """
import pandas as pd
from gansignal import Settings
from gansignal.markets.sources import open_market
from gansignal.trading.ledger import settle_one
from gansignal.trading.terms import terms_for
market = open_market(pd.Series([1.0, 1.1, 1.2], pd.bdate_range("2023-01-02", periods=3)), Settings())
print(settle_one(market, [60, 60, 60], terms_for(market, Settings(cash=1))).trades["size"][0])
"""


def test_a_kernel_is_cached_but_not_past_a_change_in_a_function_that_it_inlines(spawn):
    shutil.copytree(ROOT / "gansignal", "gansignal", ignore=shutil.ignore_patterns("__pycache__"))

    def run():
        output, errors = spawn("-c", TRADES, env=os.environ | {"PYTHONPATH": "."}).communicate()
        return float(output), "Compiling" in errors

    assert [run(), run()] == [(1, True), (1, False)]
    rule = Path("gansignal/trading/rules.py")
    rule.write_text(rule.read_text().replace("voted = 1 if vote > 0 else -1", "voted = -1"))
    assert run() == (-1, True)
